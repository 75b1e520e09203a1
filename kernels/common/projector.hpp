// The projector pair of one rank's part, applied a tile at a time.
#pragma once

#include <functional>
#include <optional>

#include "kernels/common/buffer.hpp"
#include "kernels/common/pair.hpp"
#include "kernels/common/sink.hpp"
#include "kernels/common/tiling.hpp"

namespace strata {

enum class Result { replaces, adds };

/// Both arrays are dense over the tile, and in compute memory.
class Projector {
 public:
  Projector() = default;
  Projector(const Projector&) = delete;
  Projector& operator=(const Projector&) = delete;
  virtual ~Projector() = default;

  /// scan = A volume, or scan += A volume
  virtual void forward(const Tile& tile, const float* volume, float* scan, Result result) = 0;

  /// volume += weights * (A^T scan)
  virtual void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) = 0;
};

/// How well a kind of projector serves a geometry. With a poor fit, a later kind is faster.
enum class Fit { none, poor, good };

/// As measured on an H100, or on one core of a CPU. Plans are made from it.
struct KernelSpeed {
  double forward = 0;  ///< samples a second, as Workload counts them
  double back = 0;
  double idle_slices = 0;  ///< a forward tile costs as much as one this much thicker
  LevelSteps steps{};
};

/// One implementation of a pair. All those of one pair compute the same operator, up to rounding.
struct ProjectorKind {
  std::string name;
  Pair pair = Pair::fast;
  bool full_precision = false;
  KernelSpeed speed;
  double peak_updates_per_second = 0;  ///< what the unit that binds it could deliver; 0 if unknown
  std::function<Fit(const Subproblem&)> fit;
  std::function<Index(const TileLimits&)> workspace_bytes;
  std::function<std::unique_ptr<Projector>(const Subproblem&, const Tiling&)> make;
};

/// Describes a class with a constructor, kPair, fit() and workspace_bytes(). Without a back end it can only
/// be planned.
template <class Kind, class OwnBackend>
ProjectorKind projector_kind(OwnBackend* backend, std::string name, bool full_precision, KernelSpeed speed,
                             double peak_updates_per_second = 0) {
  return {std::move(name),
          Kind::kPair,
          full_precision,
          speed,
          peak_updates_per_second,
          [backend](const Subproblem& part) { return Kind::fit(backend, part); },
          &Kind::workspace_bytes,
          [backend](const Subproblem& part, const Tiling& tiling) {
            return std::make_unique<Kind>(*backend, part, tiling);
          }};
}

enum class Precision { automatic, full };

/// The first kind of `pair` that fits `whole` well, or the one `named`. It then serves every part of `whole`.
ProjectorKind choose_projector(const std::vector<ProjectorKind>& kinds, const Subproblem& whole, Pair pair,
                               Precision precision, const std::optional<std::string>& named = std::nullopt);

}  // namespace strata
