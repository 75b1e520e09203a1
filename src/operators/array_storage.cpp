#include "operators/array_storage.hpp"

namespace strata::internal {

Place StorageShape::place_of(Role role) const {
  const bool is_scan = role.kind == Role::exact_scan || role.kind == Role::rounded_scan;
  const bool is_spilled = role.kind == Role::side_volume && role.number < spilled_volumes;
  return streams || is_scan || is_spilled ? place : Place::compute;
}

Encoding StorageShape::encoding_of(Role role) const {
  if (packs && role.kind == Role::rounded_scan) return Encoding::packed;
  return packs && streams && role.kind == Role::projected_volume ? Encoding::both : Encoding::floats;
}

ArrayStorage::ArrayStorage(Backend& backend, StorageShape shape, std::filesystem::path scratch_folder)
    : backend_(backend), shape_(shape), scratch_folder_(std::move(scratch_folder)) {
  while (count_of(workers_) < shape.workers) {
    staging_.emplace_back(backend, shape.block_floats, shape.operands, shape.packing_floats());
    workers_.emplace_back(backend);
  }
}

Array ArrayStorage::make(Extent extent, Role role) {
  return {backend_,
          extent,
          shape_.place_of(role),
          scratch_folder_,
          shape_.encoding_of(role),
          staging(0).packing()};
}

void ArrayStorage::visit(Array& array, Access access, const BlockOp& op) {
  if (shape_.place == Place::compute) return visit_in_order(array, access, op);
  backend_.synchronize();
  abandoning_on_failure({&worker(0), &worker(1)}, [&] {
    auto jobs = start(
        array.whole(), array.extent().columns,
        [&](Queue& queue, StagingBuffers& own, Block block) { own.visit(queue, array, block, access, op); });
    wait_for(jobs);
  });
}

void ArrayStorage::visit_in_order(Array& array, Access access, const BlockOp& op) {
  staging(0).visit_all(backend_, array, array.whole(), access, op);
}

void ArrayStorage::fill(Array& array, float value) {
  if (float* resident = array.resident(array.whole()))
    return internal::fill(backend_, resident, array.extent(), value);
  visit(array, Access::write, [&](const BlockView& block) { block.run(Fill{block.values, value}); });
}

std::vector<std::future<void>> ArrayStorage::start(Block region, Index columns, const Work& work) {
  std::vector<std::future<void>> jobs(StorageShape::kCopiers);
  for (int number = 0; number < StorageShape::kCopiers; ++number) {
    jobs[number] = worker(number).submit([=, &own = staging(number)](Queue& queue) {
      own.forget_operands();
      const std::vector<Block> blocks = own.split(region, columns);
      for (std::size_t i = number; i < blocks.size(); i += StorageShape::kCopiers)
        work(queue, own, blocks[i]);
    });
  }
  return jobs;
}

}  // namespace strata::internal
