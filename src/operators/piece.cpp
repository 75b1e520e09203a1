#include "operators/piece.hpp"

#include <algorithm>

namespace strata {

const float* Piece::beside(const Array& other, Block wanted) const {
  return desk.fetch(queue, other, wanted);
}

VoxelWeights Weights::beside(const Piece& piece) const {
  if (slices == nullptr) return {};
  const Range planes = piece.block.planes;
  const Block stored{{stored_slice(planes.first), stored_slice(planes.end - 1) + 1}, piece.block.rows};
  return {piece.beside(*slices, stored), piece.extent.plane_size(),
          intersection(equal_slices, planes).shifted(-planes.first)};
}

Desk::Desk(Backend& backend, Index piece_floats, Index operands) : values_(backend, piece_floats) {
  while (count_of(operands_) < operands) operands_.push_back({{backend, piece_floats}, nullptr, {}});
}

std::vector<Block> Desk::pieces(Block block, Index columns) const {
  return pieces_of(block, columns, values_.size() > 0 ? values_.size() : block.extent(columns).size());
}

void Desk::apply(Queue& queue, Block piece, Index columns, float* values, const Step& step) {
  if (step && piece.extent(columns).size() > 0) step({queue, *this, piece, piece.extent(columns), values});
}

void Desk::visit(Queue& queue, Array& array, Block piece, Access access, const Step& step) {
  const Index columns = array.extent().columns;
  if (float* resident = array.resident(piece)) return apply(queue, piece, columns, resident, step);
  if (access != Access::write) array.read(queue, piece, values_.data());
  apply(queue, piece, columns, values_.data(), step);
  if (access != Access::read) array.write(queue, piece, values_.data());
}

const float* Desk::fetch(Queue& queue, const Array& array, Block block) {
  if (const float* resident = array.resident(block)) return resident;
  // The operands stand in order of last use, so the first is the one to replace.
  auto found = std::find_if(operands_.begin(), operands_.end(), [&](const Operand& held) {
    return held.source == &array && held.block == block;
  });
  if (found == operands_.end()) {
    found = operands_.begin();
    array.read(queue, block, operands_.at(0).values.data());
    found->source = &array;
    found->block = block;
  }
  std::rotate(found, found + 1, operands_.end());
  return operands_.back().values.data();
}

void Desk::forget_operands() {
  for (Operand& operand : operands_) operand.source = nullptr;
}

}  // namespace strata
