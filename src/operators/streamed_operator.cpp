#include "operators/streamed_operator.hpp"

namespace strata {
namespace {

std::vector<Tile> tiles_of(const std::vector<Sweep>& sweeps) {
  std::vector<Tile> tiles;
  for (const Sweep& sweep : sweeps) tiles.insert(tiles.end(), sweep.tiles.begin(), sweep.tiles.end());
  return tiles;
}

}  // namespace

std::array<StreamedOperator::Slots, 2> StreamedOperator::slots_for(const StreamShape& shape,
                                                                   const TileLimits& limits) {
  const auto volume = [&](TileLimits::Size size) { return size.slices * limits.grid.extent().plane_size(); };
  const auto scan = [&](TileLimits::Size size) { return size.views * size.rows * limits.columns; };
  return {Slots{volume(limits.forward), scan(limits.forward), shape.forward.outputs},
          Slots{scan(limits.back), volume(limits.back), shape.back.outputs}};
}

Index StreamedOperator::workspace_bytes(const StreamShape& shape, const TileLimits& limits) {
  const auto [forward, back] = slots_for(shape, limits);
  return bytes_of<float>(greater(forward.floats(), back.floats()));
}

StreamedOperator::StreamedOperator(Store& store, const ProjectorKind& kind, const Subproblem& part,
                                   std::span<const Range> batches, const StreamShape& shape)
    : store_(store),
      slab_(part.slab),
      rows_(part.rows),
      slice_rows_(part.grid.ny),
      sweeps_(plan_sweeps(part, batches, shape)),
      slots_(slots_for(shape,
                       stream_limits(shape, part.grid, slab_.size(), part.scan_extent(), longest(batches)))),
      buffer_(store.backend(), greater(slots_[0].floats(), slots_[1].floats())),
      loader_(store.backend()) {
  if (!part.empty()) projector_ = kind.make(part, {tiles_of(sweeps_.forward), tiles_of(sweeps_.back)});
}

void StreamedOperator::forward(Range /*views*/, const Array& volume, Array& scan, const Step& finish) {
  const Index columns = scan.extent().columns;
  run({sweeps_.forward, slots_[0], volume, columns, [&](const Tile& tile) { return in_volume(tile); },
       [&](const Tile& tile) { return in_scan(tile); },
       [&](const Tile& tile, const float* input, float* output) {
         projector_->forward(tile, input, output, Result::adds);
       },
       [&](Queue& queue, Desk& desk, Block piece, float* values) {
         desk.apply(queue, piece, columns, values, finish);
         scan.write(queue, piece, values);
       }});
}

void StreamedOperator::back(Range /*views*/, Range /*slices*/, const Array& scan, Array& volume,
                            const Weights& weights, const Step& finish) {
  run({sweeps_.back, slots_[1], scan, volume.extent().columns,
       [&](const Tile& tile) { return in_scan(tile); }, [&](const Tile& tile) { return in_volume(tile); },
       [&](const Tile& tile, const float* input, float* output) {
         projector_->back(tile, input, output, {});
       },
       [&](Queue& queue, Desk& desk, Block block, float* update) {
         desk.visit(queue, volume, block, Access::update, [&](const Piece& piece) {
           piece.run(AddWeighted{piece.values, update, weights.beside(piece)});
           if (finish) finish(piece);
         });
       }});
}

void StreamedOperator::run(const Pass& pass) {
  Backend& backend = store_.backend();
  const std::vector<Tile> tiles = tiles_of(pass.sweeps);
  const auto start_loading = [&](Index number) {
    return loader_.submit([&, number](Queue& queue) {
      if (number < count_of(tiles))
        pass.input.read(queue, pass.input_block(tiles[number]), buffer_.data() + pass.slots.input(number));
    });
  };
  std::vector<std::vector<std::future<void>>> putting_away(pass.slots.outputs);
  backend.synchronize();
  abandoning_on_failure({&loader_, &store_.lane(0), &store_.lane(1)}, [&] {
    Index number = 0;
    std::future<void> loading = start_loading(number);
    for (Index turn = 0; turn < count_of(pass.sweeps); ++turn) {
      const Sweep& sweep = pass.sweeps[turn];
      const Index slot = turn % pass.slots.outputs;
      const Block block = pass.output_block(sweep.output);
      float* output = buffer_.data() + pass.slots.output(slot);
      wait_for(putting_away[slot]);
      fill(backend, output, block.extent(pass.output_columns), 0);
      for (const Tile& tile : sweep.tiles) {
        const float* input = buffer_.data() + pass.slots.input(number);
        std::exchange(loading, start_loading(++number)).get();
        pass.project(tile, input, output);
        backend.synchronize();
      }
      backend.synchronize();
      putting_away[slot] = store_.start(
          block, pass.output_columns, [&pass, block, output](Queue& queue, Desk& desk, Block piece) {
            pass.put_away(queue, desk, piece, output + block.offset_of(piece, pass.output_columns));
          });
    }
    loading.get();
    for (auto& jobs : putting_away) wait_for(jobs);
  });
}

}  // namespace strata
