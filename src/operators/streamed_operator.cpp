#include "operators/streamed_operator.hpp"

#include <algorithm>

namespace strata {
namespace {

void add_tiles(std::vector<Tile>& tiles, const std::vector<Sweep>& sweeps) {
  for (const Sweep& sweep : sweeps) tiles.insert(tiles.end(), sweep.tiles.begin(), sweep.tiles.end());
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
                                   std::span<const Range> batches, Index batch_views,
                                   const StreamShape& shape, Index subsets)
    : store_(store),
      slab_(part.slab),
      rows_(part.rows),
      slice_rows_(part.grid.ny),
      limits_(stream_limits(shape, part.grid, slab_.size(), part.scan_extent(), batch_views)),
      slots_(slots_for(shape, limits_)),
      buffer_(store.backend(), greater(slots_[0].floats(), slots_[1].floats())),
      loader_(store.backend()) {
  Tiling tiling;
  for_each_piece({0, count_of(batches)}, count_of(batches) / subsets, [&](Range some) {
    sweeps_.push_back(plan_sweeps(part, batches.subspan(some.first, some.size()), shape, limits_));
    add_tiles(tiling.forward, sweeps_.back().forward);
    add_tiles(tiling.back, sweeps_.back().back);
  });
  if (!part.empty()) projector_ = kind.make(part, tiling);
}

const Sweeps& StreamedOperator::sweeps_of(Range views) const {
  return *std::ranges::find(sweeps_, views, &Sweeps::views);
}

void StreamedOperator::forward(Range views, const Array& volume, Array& scan, const Step& finish) {
  const Index columns = scan.extent().columns;
  run({sweeps_of(views).forward, slots_[0], volume, columns,
       [&](const Tile& tile) { return in_volume(tile); }, [&](const Tile& tile) { return in_scan(tile); },
       [&](const Tile& tile, const float* input, float* output) {
         projector_->forward(tile, input, output, Result::adds);
       },
       [&](Queue& queue, Desk& desk, Block piece, float* values) {
         desk.apply(queue, piece, columns, values, finish);
         scan.write(queue, piece, values);
       }});
}

void StreamedOperator::back(Range views, Range /*slices*/, const Array& scan, Array& volume,
                            const Weights& weights, const Step& finish) {
  run({sweeps_of(views).back, slots_[1], scan, volume.extent().columns,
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
  std::vector<Tile> tiles;
  add_tiles(tiles, pass.sweeps);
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
