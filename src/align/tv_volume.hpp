// Holds the volume of a fit, and takes the steps of FISTA on it: an extrapolation, a gradient step, and the
// proximal step of total variation (tv_operations.hpp). Every rank holds the whole volume.
#pragma once

#include "io/stored_volume.hpp"
#include "kernels/common/projectors/projector.hpp"
#include "mpi/transport.hpp"

namespace strata::internal {

/// What the ranks of a fit share. A fit on one rank has no transport.
struct FitContext {
  Backend& backend;
  const Communicator& ranks;
  Transport* transport = nullptr;
  Queue* exchange_queue = nullptr;  ///< a side queue of the back end, in which the transport works
};

struct HostVolume {
  Grid grid;
  std::vector<float> values;

  /// The result refers to this volume.
  StoredVolume as_stored() const;
};

struct VolumeMeasures {
  double variation;  ///< the sum of the gradient's length
  double squared_gradient;
  double squared_values;
};

class TvVolume {
 public:
  static constexpr Index kArrays = 10;

  /// The volume starts at zero. With `is_round`, only the grid's inscribed cylinder is solved for.
  TvVolume(const FitContext& context, const Grid& grid, bool is_round);

  const Grid& grid() const { return grid_; }
  const float* values() const { return values_.data(); }

  void fill_with_noise();
  void scale(double factor);
  /// Also clears the momentum.
  void restart(const HostVolume* from);

  /// Moves on by `momentum` times the last step.
  void extrapolate(double momentum);

  /// The length of a gradient step, which is 1 at first.
  void scale_step(double factor);

  /// Collective. Adds the step's length times the back-projection of every rank's `scan`. A rank without
  /// views has no projector.
  void add_back_projection(Projector* projector, const Tile& tile, const float* scan);

  void smooth(double strength, Bounds bounds);

  VolumeMeasures measures();
  HostVolume to_host() const;

 private:
  using Dual = std::array<Buffer<float>, 3>;

  void mask(Buffer<float>& array) const;
  Neighbours neighbours(const Buffer<float>& array, Side side) const;

  FitContext context_;
  Grid grid_;
  bool is_round_;
  Buffer<float> values_, previous_, primal_, steps_;
  std::array<Dual, 2> duals_;
  Buffer<float> zero_slice_;
  ReductionBuffer sums_;
};

}  // namespace strata::internal
