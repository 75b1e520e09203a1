#include "operators/piece.hpp"

#include <algorithm>

namespace strata {

const float* Piece::beside(const Array& other, Block wanted) const {
  return desk.fetch(queue, other, wanted);
}

float* Piece::to_change(Array& other, Block wanted) const {
  return desk.fetch_to_change(queue, other, wanted);
}

Neighbours Piece::around(const Array& volume, Side side, const Array& halo) const {
  const Index row = side == Side::before ? block.rows.first - 1 : block.rows.end;
  const Index plane = side == Side::before ? block.planes.first - 1 : block.planes.end;
  const Block whole = volume.whole();
  return {beside(volume), whole.rows.contains(row) ? beside(volume, {block.planes, {row, row + 1}}) : nullptr,
          whole.planes.contains(plane) ? beside(volume, {{plane, plane + 1}, block.rows})
                                       : beside(halo, {{0, 1}, block.rows}),
          extent, side};
}

VoxelWeights Weights::beside(const Piece& piece) const {
  if (slices == nullptr) return {};
  const Range planes = piece.block.planes;
  const Block stored{{stored_slice(planes.first), stored_slice(planes.end - 1) + 1}, piece.block.rows};
  return {piece.beside(*slices, stored), piece.extent.plane_size(),
          intersection(equal_slices, planes).shifted(-planes.first)};
}

Desk::Desk(Backend& backend, Index piece_floats, Index operands) : values_(backend, piece_floats) {
  while (count_of(operands_) < operands) operands_.push_back({{backend, piece_floats}, nullptr, {}, nullptr});
}

std::vector<Block> Desk::pieces(Block block, Index columns) const {
  return pieces_of(block, columns, values_.size() > 0 ? values_.size() : block.extent(columns).size());
}

void Desk::apply(Queue& queue, Block piece, Index columns, float* values, const Step& step) {
  if (!step || piece.extent(columns).size() == 0) return;
  step({queue, *this, piece, piece.extent(columns), values});
  for (Operand& operand : operands_) {
    if (Array* array = std::exchange(operand.changed, nullptr))
      array->write(queue, operand.block, operand.values.data());
  }
}

void Desk::visit(Queue& queue, Array& array, Block piece, Access access, const Step& step) {
  const Index columns = array.extent().columns;
  if (float* resident = array.resident(piece)) return apply(queue, piece, columns, resident, step);
  if (access != Access::write) array.read(queue, piece, values_.data());
  apply(queue, piece, columns, values_.data(), step);
  if (access != Access::read) array.write(queue, piece, values_.data());
}

void Desk::visit_all(Queue& queue, Array& array, Block block, Access access, const Step& step) {
  forget_operands();
  for (const Block& piece : pieces(block, array.extent().columns)) visit(queue, array, piece, access, step);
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

float* Desk::fetch_to_change(Queue& queue, Array& array, Block block) {
  if (float* resident = array.resident(block)) return resident;
  fetch(queue, array, block);
  operands_.back().changed = &array;
  return operands_.back().values.data();
}

void Desk::forget_operands() {
  for (Operand& operand : operands_) operand.source = nullptr;
}

}  // namespace strata
