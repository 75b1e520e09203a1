#include "operators/streamed_operator.hpp"

namespace strata {
namespace {

constexpr Index kInputs = 2;

Index floats_for(const TileLimits& limits, TileLimits::Size volume, TileLimits::Size scan) {
  return greater(volume.slices * limits.grid.extent().plane_size(), scan.views * scan.rows * limits.columns);
}

Index input_floats(const TileLimits& limits) { return floats_for(limits, limits.forward, limits.back); }
Index output_floats(const TileLimits& limits) { return floats_for(limits, limits.back, limits.forward); }

std::vector<Tile> tiles_of(const std::vector<Sweep>& sweeps) {
  std::vector<Tile> tiles;
  for (const Sweep& sweep : sweeps) tiles.insert(tiles.end(), sweep.tiles.begin(), sweep.tiles.end());
  return tiles;
}

}  // namespace

Index StreamedOperator::workspace_bytes(const StreamShape& shape, const TileLimits& limits) {
  return bytes_of<float>(kInputs * input_floats(limits) + shape.outputs * output_floats(limits));
}

StreamedOperator::StreamedOperator(Store& store, const ProjectorKind& kind, const Subproblem& part,
                                   std::span<const Range> batches, const StreamShape& shape)
    : store_(store),
      slab_(part.slab),
      rows_(part.rows),
      slice_rows_(part.grid.ny),
      sweeps_(plan_sweeps(part, batches, shape)),
      loader_(store.backend()) {
  if (!part.empty()) projector_ = kind.make(part, {tiles_of(sweeps_.forward), tiles_of(sweeps_.back)});
  const TileLimits limits =
      stream_limits(shape, part.grid, slab_.size(), part.scan_extent(), longest(batches));
  while (count_of(inputs_) < kInputs) inputs_.emplace_back(store.backend(), input_floats(limits));
  while (count_of(outputs_) < shape.outputs) outputs_.emplace_back(store.backend(), output_floats(limits));
}

void StreamedOperator::forward(Range /*views*/, const Array& volume, Array& scan, const Step& finish) {
  const Index columns = scan.extent().columns;
  run({sweeps_.forward, volume, columns, [&](const Tile& tile) { return in_volume(tile); },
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
  run({sweeps_.back, scan, volume.extent().columns, [&](const Tile& tile) { return in_scan(tile); },
       [&](const Tile& tile) { return in_volume(tile); },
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
        pass.input.read(queue, pass.input_block(tiles[number]), inputs_[number % kInputs].data());
    });
  };
  std::vector<std::vector<std::future<void>>> putting_away(outputs_.size());
  backend.synchronize();
  abandoning_on_failure({&loader_, &store_.lane(0), &store_.lane(1)}, [&] {
    Index number = 0;
    std::future<void> loading = start_loading(number);
    for (std::size_t turn = 0; turn < pass.sweeps.size(); ++turn) {
      const Sweep& sweep = pass.sweeps[turn];
      const std::size_t slot = turn % outputs_.size();
      const Block block = pass.output_block(sweep.output);
      float* output = outputs_[slot].data();
      wait_for(putting_away[slot]);
      fill(backend, output, block.extent(pass.output_columns), 0);
      for (const Tile& tile : sweep.tiles) {
        const float* input = inputs_[number % kInputs].data();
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
