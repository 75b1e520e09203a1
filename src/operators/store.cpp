#include "operators/store.hpp"

namespace strata {

Store::Store(Backend& backend, StoreShape shape, std::filesystem::path scratch_folder)
    : backend_(backend),
      shape_(shape),
      scratch_folder_(std::move(scratch_folder)),
      desks_{Desk(backend, shape.piece_floats, shape.operands),
             Desk(backend, shape.piece_floats, shape.operands)},
      lanes_{Lane(backend), Lane(backend)} {}

void Store::visit(Array& array, Access access, const Step& step) {
  if (!streams()) return visit_in_order(array, access, step);
  backend_.synchronize();
  abandoning_on_failure({&lane(0), &lane(1)}, [&] {
    auto jobs = start(array.whole(), array.extent().columns, [&](Queue& queue, Desk& own, Block piece) {
      own.visit(queue, array, piece, access, step);
    });
    wait_for(jobs);
  });
}

void Store::visit_in_order(Array& array, Access access, const Step& step) {
  desk(0).visit_all(backend_, array, array.whole(), access, step);
}

void Store::fill(Array& array, float value) {
  visit(array, Access::write, [&](const Piece& piece) { piece.run(Fill{piece.values, value}); });
}

std::vector<std::future<void>> Store::start(Block block, Index columns, const Work& work) {
  std::vector<std::future<void>> jobs(kDesks);
  for (int number = 0; number < kDesks; ++number) {
    jobs[number] = lane(number).submit([=, &own = desk(number)](Queue& queue) {
      own.forget_operands();
      const std::vector<Block> pieces = own.pieces(block, columns);
      for (std::size_t i = number; i < pieces.size(); i += kDesks) work(queue, own, pieces[i]);
    });
  }
  return jobs;
}

}  // namespace strata
