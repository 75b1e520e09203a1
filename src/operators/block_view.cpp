#include "operators/block_view.hpp"

#include <algorithm>

namespace strata::internal {

const float* BlockView::operand(const Array& other, Block wanted) const {
  return staging.fetch(queue, other, wanted);
}

float* BlockView::mutable_operand(Array& other, Block wanted) const {
  return staging.fetch_mutable(queue, other, wanted);
}

Neighbours BlockView::with_neighbours(const Array& volume, Side side, const Array& halo) const {
  const Index row = side == Side::before ? block.rows.first - 1 : block.rows.end;
  const Index plane = side == Side::before ? block.planes.first - 1 : block.planes.end;
  const Block whole = volume.whole();
  return {operand(volume),
          whole.rows.contains(row) ? operand(volume, {block.planes, {row, row + 1}}) : nullptr,
          whole.planes.contains(plane) ? operand(volume, {{plane, plane + 1}, block.rows})
                                       : operand(halo, {{0, 1}, block.rows}),
          extent, side};
}

VoxelWeights Weights::for_block(const BlockView& block) const {
  if (slices == nullptr) return {};
  const Range planes = block.block.planes;
  const Block stored{{stored_slice(planes.first), stored_slice(planes.end - 1) + 1}, block.block.rows};
  return {block.operand(*slices, stored), block.extent.plane_size(),
          intersection(equal_slices, planes).shifted(-planes.first)};
}

StagingBuffers::StagingBuffers(Backend& backend, Index block_floats, Index operands, Index packing_floats)
    : values_(backend, block_floats), packing_(backend, packing_floats) {
  while (count_of(operands_) < operands) operands_.push_back({{backend, block_floats}, nullptr, {}, nullptr});
}

std::vector<Block> StagingBuffers::split(Block region, Index columns) const {
  return split_block(region, columns, values_.size() > 0 ? values_.size() : region.extent(columns).size());
}

void StagingBuffers::apply(Queue& queue, Block block, Index columns, float* values, const BlockOp& op) {
  if (!op || block.extent(columns).size() == 0) return;
  op({queue, *this, block, block.extent(columns), values});
  for (Operand& operand : operands_) {
    if (Array* array = std::exchange(operand.changed, nullptr))
      array->write(queue, operand.block, operand.values.data(), packing());
  }
}

void StagingBuffers::visit(Queue& queue, Array& array, Block block, Access access, const BlockOp& op) {
  const Index columns = array.extent().columns;
  if (float* resident = array.resident(block)) return apply(queue, block, columns, resident, op);
  if (access != Access::write) array.read(queue, block, values_.data(), packing());
  apply(queue, block, columns, values_.data(), op);
  if (access != Access::read) array.write(queue, block, values_.data(), packing());
}

void StagingBuffers::visit_all(Queue& queue, Array& array, Block region, Access access, const BlockOp& op) {
  forget_operands();
  for (const Block& block : split(region, array.extent().columns)) visit(queue, array, block, access, op);
}

void StagingBuffers::store(Queue& queue, Array& scan, Block block, float* values, const BlockOp& finish) {
  apply(queue, block, scan.extent().columns, values, finish);
  if (values != scan.resident(block)) scan.write(queue, block, values, packing());
}

void StagingBuffers::add(Queue& queue, Array& volume, Block block, const float* values,
                         const Weights& weights, const BlockOp& finish) {
  visit(queue, volume, block, Access::update, [&](const BlockView& view) {
    view.run(AddWeighted{view.values, values, weights.for_block(view)});
    if (finish) finish(view);
  });
}

const float* StagingBuffers::fetch(Queue& queue, const Array& array, Block block) {
  if (const float* resident = array.resident(block)) return resident;
  // The operands are kept in order of last use, so the first is the one to replace.
  auto found = std::find_if(operands_.begin(), operands_.end(), [&](const Operand& held) {
    return held.source == &array && held.block == block;
  });
  if (found == operands_.end()) {
    found = operands_.begin();
    array.read(queue, block, operands_.at(0).values.data(), packing());
    found->source = &array;
    found->block = block;
  }
  std::rotate(found, found + 1, operands_.end());
  return operands_.back().values.data();
}

float* StagingBuffers::fetch_mutable(Queue& queue, Array& array, Block block) {
  if (float* resident = array.resident(block)) return resident;
  fetch(queue, array, block);
  operands_.back().changed = &array;
  return operands_.back().values.data();
}

void StagingBuffers::forget_operands() {
  for (Operand& operand : operands_) operand.source = nullptr;
}

}  // namespace strata::internal
