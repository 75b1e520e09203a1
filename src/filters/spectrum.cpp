#include "filters/spectrum.hpp"

namespace strata::internal {

Index SpectrumShape::planes_in_batch(Index ranks, Index block) const {
  return clamped<Index>(block * lengths.columns / lengths.planes, 1, divide_up(kept_kx(), ranks));
}

Index SpectrumShape::floats(Index ranks, Index block) const {
  const Index own_kx = divide_up(kept_kx(), ranks);
  const Index transformed =
      2 * block * lengths.plane_size() + planes_in_batch(ranks, block) * lengths.rows * lengths.planes;
  // A transform's work space is as large as its lines.
  return 2 * (own_kx * (volume.planes + ranks * block) * lengths.rows + 2 * transformed);
}

Spectrum::Spectrum(const FilterContext& context, const SpectrumShape& shape, const Slabs& slabs)
    : context_(context),
      shape_(shape),
      slabs_(slabs),
      batch_(shape.planes_in_batch(slabs.ranks, slabs.block)) {
  Backend& backend = context.backend;
  const Extent lengths = shape.lengths;
  context.world.collective_try([&] {
    const auto zeros = [&](Index lines, Index length) {
      Buffer<float> buffer(backend, 2 * lines * length);
      fill(backend, buffer.data(), {1, lines, 2 * length}, 0);
      return buffer;
    };
    planes_ = {backend, 2 * own_kx().size() * shape.volume.planes * lengths.rows};
    by_rows_ = zeros(slabs.block * lengths.rows, lengths.columns);
    by_columns_ = zeros(slabs.block * lengths.columns, lengths.rows);
    by_pencils_ = zeros(batch_ * lengths.rows, lengths.planes);
    in_transit_ = {backend,
                   slabs.ranks == 1 ? 0 : 2 * slabs.ranks * own_kx().size() * slabs.block * lengths.rows};
    along_x_ = backend.make_fft(by_rows_.data(), lengths.columns, slabs.block * lengths.rows);
    along_y_ = backend.make_fft(by_columns_.data(), lengths.rows, slabs.block * shape.kept_kx());
    along_z_ = backend.make_fft(by_pencils_.data(), lengths.planes, batch_ * lengths.rows);
    side_queue_ = backend.make_side_queue();
  });
  if (slabs.ranks == 1) return;
  std::vector<int> peers;
  for (int rank = 0; rank < slabs.ranks; ++rank) {
    if (rank != context.world.rank()) peers.push_back(rank);
  }
  transport_ = make_transport(backend, context.world, context.transport);
  transport_->connect(backend, peers);
}

void Spectrum::load(Feed& feed, Direction direction) {
  Backend& backend = context_.backend;
  for (Index round = 0; round < slabs_.rounds(); ++round) {
    context_.world.collective_try([&] {
      const Range slices = slabs_.block_of(context_.world.rank(), round);
      if (slices.empty()) return;
      const Extent block{slices.size(), shape_.lengths.rows, shape_.lengths.columns};
      const Index lines = block.planes * block.rows;
      shape_.is_real ? backend.run(LoadRealSlices{feed(slices), shape_.volume, by_rows_.data(), block}, block)
                     : backend.copy(by_rows_.data(), feed(slices), 2 * block.size());
      along_x_->transform(direction, lines);
      backend.run(TransposePairs{by_rows_.data(), {1, lines, block.columns}, by_columns_.data()},
                  {1, shape_.kept_kx(), lines});
      along_y_->transform(direction, shape_.kept_kx() * block.planes);
    });
    exchange(round, Way::to_planes);
  }
}

float* Spectrum::open(Range kx, Direction direction) {
  const Extent stored{kx.size(), shape_.volume.planes, shape_.lengths.rows};
  const Extent pencils{kx.size(), shape_.lengths.rows, shape_.lengths.planes};
  context_.backend.run(TransposePairs{planes_.data() + 2 * (kx.first - own_kx().first) * stored.plane_size(),
                                      stored, by_pencils_.data(), pencils.columns},
                       pencils);
  along_z_->transform(direction, pencils.planes * pencils.rows);
  return by_pencils_.data();
}

void Spectrum::close(Range kx, std::optional<Direction> direction) {
  const Extent stored{kx.size(), shape_.volume.planes, shape_.lengths.rows};
  const Extent pencils{kx.size(), shape_.lengths.rows, shape_.lengths.planes};
  if (direction) along_z_->transform(*direction, pencils.planes * pencils.rows);
  context_.backend.run(TransposePairs{by_pencils_.data(), pencils,
                                      planes_.data() + 2 * (kx.first - own_kx().first) * stored.plane_size()},
                       stored);
}

void Spectrum::unload(std::optional<Direction> direction, const TakeSlices& take) {
  Backend& backend = context_.backend;
  for (Index round = 0; round < slabs_.rounds(); ++round) {
    exchange(round, Way::to_slices);
    context_.world.collective_try([&] {
      const Range slices = slabs_.block_of(context_.world.rank(), round);
      if (slices.empty()) return;
      const Extent block{slices.size(), shape_.lengths.rows, shape_.lengths.columns};
      const Index lines = block.planes * block.rows;
      const Index kept = shape_.kept_kx();
      if (direction) along_y_->transform(*direction, kept * block.planes);
      fill(backend, by_columns_.data() + 2 * kept * lines,
           {block.columns - kept, block.planes, 2 * block.rows}, 0);
      backend.run(TransposePairs{by_columns_.data(), {1, block.columns, lines}, by_rows_.data()},
                  {1, lines, block.columns});
      if (direction) along_x_->transform(*direction, lines);
      if (!shape_.is_real) return take(slices, by_rows_.data());
      backend.run(StoreRealSlices{by_rows_.data(), block, by_columns_.data()},
                  {block.planes, shape_.volume.rows, shape_.volume.columns});
      take(slices, by_columns_.data());
    });
  }
}

/// The all-to-all exchange of one block from each rank.
void Spectrum::exchange(Index round, Way way) {
  const Index line = 2 * shape_.lengths.rows;
  const int own = context_.world.rank();
  const Index own_slices = slabs_.block_of(own, round).size();
  const auto of_own_block = [&](int rank) {
    return std::span(by_columns_.data() + kx_of(rank).first * own_slices * line,
                     kx_of(rank).size() * own_slices * line);
  };
  const auto of_own_kx = [&](int rank) {
    if (rank == own) return of_own_block(own);
    return std::span(in_transit_.data() + rank * own_kx().size() * slabs_.block * line,
                     own_kx().size() * slabs_.block_of(rank, round).size() * line);
  };
  const auto move_planes = [&] {
    for (int rank = 0; rank < slabs_.ranks; ++rank) {
      if (of_own_kx(rank).empty()) continue;
      const Range slices = slabs_.block_of(rank, round);
      float* kept = planes_.data() + slices.first * line;
      const Index bytes = bytes_of<float>(slices.size() * line);
      const Index pitch = bytes_of<float>(shape_.volume.planes * line);
      way == Way::to_planes
          ? context_.backend.copy_runs(kept, of_own_kx(rank).data(), {own_kx().size(), bytes, pitch, bytes})
          : context_.backend.copy_runs(of_own_kx(rank).data(), kept, {own_kx().size(), bytes, bytes, pitch});
    }
  };

  if (way == Way::to_slices) move_planes();
  if (transport_) {
    std::vector<Swap> swaps;
    for (int rank = 0; rank < slabs_.ranks; ++rank) {
      if (rank == own) continue;
      swaps.push_back(way == Way::to_planes ? Swap{rank, of_own_block(rank), of_own_kx(rank)}
                                            : Swap{rank, of_own_kx(rank), of_own_block(rank)});
    }
    context_.backend.synchronize();
    transport_->exchange(*side_queue_, swaps);
  }
  if (way == Way::to_planes) move_planes();
}

}  // namespace strata::internal
