// The Fourier transform of a volume, spread over ranks. Each transforms its slices in x and y, and an
// all-to-all then gives it some kx of every slice, which it transforms along z.
#pragma once

#include <optional>

#include "filters/slabs.hpp"
#include "filters/slice_source.hpp"

namespace strata {

struct SpectrumShape {
  Extent volume;
  Extent lengths;  ///< where they are longer, the volume's faces go on
  bool is_real;    ///< else its slices are interleaved pairs

  Index kept_kx() const { return is_real ? lengths.columns / 2 + 1 : lengths.columns; }
  /// The most that a rank holds.
  Index floats(Index ranks, Index block) const;
  /// The kx that are transformed along z together.
  Index planes_in_batch(Index ranks, Index block) const;
};

class Spectrum {
 public:
  using Direction = LineFft::Direction;
  using TakeSlices = std::function<void(Range slices, const float* values)>;

  /// Collective.
  Spectrum(const Team& team, const SpectrumShape& shape, const Slabs& slabs);

  /// Collective. It transforms the slices.
  void load(Feed& feed, Direction direction);

  Range own_kx() const { return kx_of(team_.world.rank()); }
  Index batch() const { return batch_; }
  /// Completes the transform of a batch of them, and returns it as [kx][ky][kz].
  float* open(Range kx, Direction direction);
  /// Keeps the batch that is open, after transforming it along z again if that is wanted.
  void close(Range kx, std::optional<Direction> direction);

  /// Collective. Each rank gets its slab, after the slices are transformed again if that is wanted.
  void unload(std::optional<Direction> direction, const TakeSlices& take);

 private:
  enum class Way { to_planes, to_slices };

  Range kx_of(Index rank) const { return even_share({0, shape_.kept_kx()}, team_.world.size(), rank); }
  void exchange(Index round, Way way);

  Team team_;
  SpectrumShape shape_;
  Slabs slabs_;
  Index batch_;
  Buffer<float> planes_;      ///< [own kx][z][ky]
  Buffer<float> by_rows_;     ///< a block, as [z][y][x]
  Buffer<float> by_columns_;  ///< the same, as [kx][z][y]
  Buffer<float> by_pillars_;  ///< a batch
  Buffer<float> in_transit_;  ///< a block from each rank, as [own kx][z][ky]
  std::unique_ptr<LineFft> along_x_, along_y_, along_z_;
  std::unique_ptr<Queue> side_queue_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace strata
