#include "kernels/kokkos/slicewise_projector.hpp"

#include "kernels/kokkos/host_space.hpp"

namespace strata {
namespace {

using Lanes = float __attribute__((vector_size(32), may_alias));
constexpr int kLanes = 8;
constexpr int kWide = 4;  // vectors of levels in a full block; thin remainders take one
constexpr Index kLinesPerBatch = 128;
constexpr int kLinesInCache = 16;  // a tile's samples of this many lines stay in the L1 cache
constexpr int kTileWidth = 16;
constexpr int kTileHeight = 4;
constexpr Index kBorder = 3;  // positions are clamped to [-1, width], and the sample after that is read too

/// [line][sample + 1][level], with a border of zeros.
struct StagedLines {
  float* data;
  const SliceLine* lines;
  int count;
  int width;

  int pitch() const { return width + static_cast<int>(kBorder); }
};

bool takes_wide_block(Index levels) { return levels > Index{2} * kLanes; }

Index staged_floats(const SlicewisePasses& passes) {
  const auto floats = [](const SlicewisePass& pass) {
    return lesser(kLinesPerBatch, count_of(pass.lines)) * (pass.input.width + kBorder) * kLanes *
           (takes_wide_block(pass.levels) ? kWide : 1);
  };
  Index most = floats(passes.back);
  for (const SlicewisePass& pass : passes.forward) most = greater(most, floats(pass));
  return most;
}

template <int Vectors>
void stage(const ImageStack& stack, const LevelMap& map, Index first_level, Index first_line,
           const StagedLines& staged) {
  constexpr int kLevels = Vectors * kLanes;
  constexpr Index kSquare =
      16;  // whichever of line and sample is adjacent in memory, cache lines are used whole
  parallel_for("stage lines", divide_up(staged.pitch(), kSquare), [&](Index strip) {
    const Range samples = intersection({strip * kSquare, (strip + 1) * kSquare}, {0, staged.pitch()});
    for_each_piece({0, staged.count}, kSquare, [&](Range lines) {
      for (int level = 0; level < kLevels; ++level) {
        const LevelMap::Taps taps = map.taps(first_level + level);
        for (Index line = lines.first; line < lines.end; ++line) {
          for (Index sample = samples.first; sample < samples.end; ++sample) {
            staged.data[(line * staged.pitch() + sample) * kLevels + level] =
                staged.lines[line].gain * read_level(stack, first_line + line, taps, sample - 1);
          }
        }
      }
    });
  });
}

template <int Vectors>
using Levels = std::array<float, std::size_t{Vectors} * kLanes>;

/// Adds `count` lines, from `first`, to the levels of the point (p, q).
template <int Vectors>
void add_lines(const StagedLines& staged, int first, int count, float p, float q, Levels<Vectors>& levels) {
  std::array<int, kLinesInCache> starts;
  std::array<float, kLinesInCache> low_weights;
  std::array<float, kLinesInCache> high_weights;
  for (int i = 0; i < count; ++i) {
    const float position =
        clamped(staged.lines[first + i].position(p, q), -1.0F, static_cast<float>(staged.width));
    const float below = std::floor(position);
    starts[i] = ((first + i) * staged.pitch() + static_cast<int>(below) + 1) * Vectors;
    high_weights[i] = position - below;
    low_weights[i] = 1 - high_weights[i];
  }
  // Two sets of sums keep enough multiply-adds in flight.
  Lanes low[Vectors] = {};   // NOLINT(modernize-avoid-c-arrays): std::array would drop the attributes
  Lanes high[Vectors] = {};  // NOLINT(modernize-avoid-c-arrays)
  for (int i = 0; i < count; ++i) {
    const Lanes* samples = reinterpret_cast<const Lanes*>(staged.data) + starts[i];
    for (int v = 0; v < Vectors; ++v) {
      low[v] += low_weights[i] * samples[v];
      high[v] += high_weights[i] * samples[Vectors + v];
    }
  }
  for (int v = 0; v < Vectors; ++v) reinterpret_cast<Lanes*>(levels.data())[v] += low[v] + high[v];
}

struct Tile {
  Range rows;
  Range points;
  Range levels;
};

template <int Vectors>
STRATA_VECTORISED void project_tile(const StagedLines& staged, const PointRow* rows, const Tile& tile,
                                    const Sink& sink) {
  alignas(Lanes) std::array<std::array<Levels<Vectors>, kTileWidth>, kTileHeight> sums{};
  for (int first = 0; first < staged.count; first += kLinesInCache) {
    for (Index j = 0; j < tile.rows.size(); ++j) {
      const PointRow& row = rows[tile.rows.first + j];
      for (Index i = 0; i < tile.points.size(); ++i) {
        add_lines<Vectors>(staged, first, lesser(kLinesInCache, staged.count - first),
                           row.p_at(static_cast<int>(tile.points.first + i)), row.q, sums[j][i]);
      }
    }
  }
  for (Index j = 0; j < tile.rows.size(); ++j) {
    const PointRow& row = rows[tile.rows.first + j];
    for (Index level = 0; level < tile.levels.size(); ++level) {
      for (Index i = 0; i < tile.points.size(); ++i) {
        sink.add(tile.levels.first + level, row.offset + tile.points.first + i,
                 row.factor * sums[j][i][level]);
      }
    }
  }
}

/// Projects up to Vectors * kLanes levels, from `first_level`, and returns where it stopped.
template <int Vectors>
Index project_block(const SlicewisePass& pass, const float* input, Index first_level, float* storage,
                    const Sink& sink) {
  const Range levels{first_level, lesser(first_level + Index{Vectors} * kLanes, pass.levels)};
  for_each_piece({0, count_of(pass.lines)}, kLinesPerBatch, [&](Range lines) {
    const StagedLines staged{storage, &pass.lines[lines.first], static_cast<int>(lines.size()),
                             static_cast<int>(pass.input.width)};
    stage<Vectors>({pass.input, input}, pass.level_map, first_level, lines.first, staged);
    const Index tile_rows = divide_up(count_of(pass.point_rows), kTileHeight);
    parallel_for("slicewise", tile_rows * divide_up(pass.points_per_row, kTileWidth), [&](Index index) {
      const Index row = index % tile_rows * kTileHeight;
      const Index point = index / tile_rows * kTileWidth;
      const Tile tile{{row, lesser(row + kTileHeight, count_of(pass.point_rows))},
                      {point, lesser(point + kTileWidth, pass.points_per_row)},
                      levels};
      project_tile<Vectors>(staged, pass.point_rows.data(), tile, sink);
    });
  });
  return levels.end;
}

}  // namespace

std::optional<Offer> HostSlicewiseProjector::offer(const Backend& /*backend*/, const Subproblem& part) {
  const auto passes = slicewise_passes(part);
  if (!passes) return std::nullopt;
  return Offer{bytes_of<float>(staged_floats(*passes))};
}

HostSlicewiseProjector::HostSlicewiseProjector(Backend& backend, const Subproblem& part)
    : backend_(backend), passes_(slicewise_passes(part).value()), staged_(backend, staged_floats(passes_)) {}

void HostSlicewiseProjector::forward(const Field& volume, Field& scan) {
  fill(backend_, scan, 0);
  for (const SlicewisePass& pass : passes_.forward)
    run(pass, volume.data(), scan_sink(scan.data(), scan.extent()));
}

void HostSlicewiseProjector::back(const Field& scan, Field& volume, const VoxelWeights& weights) {
  run(passes_.back, scan.data(), volume_sink(volume.data(), volume.extent(), weights));
}

void HostSlicewiseProjector::run(const SlicewisePass& pass, const float* input, const Sink& sink) {
  for (Index level = 0; level < pass.levels;) {
    level = takes_wide_block(pass.levels - level)
                ? project_block<kWide>(pass, input, level, staged_.data(), sink)
                : project_block<1>(pass, input, level, staged_.data(), sink);
  }
}

}  // namespace strata
