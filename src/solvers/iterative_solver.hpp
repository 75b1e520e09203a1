// What all iterative methods share: the volume, the data, and the weights of its rays.
#pragma once

#include "solvers/linear_system.hpp"
#include "solvers/solver.hpp"

namespace strata {

/// Each method reads those that apply to it.
struct IterativeSettings {
  Bounds bounds;
  bool circular_mask = false;
  OffsetWeights offset;
  bool statistical = false;
  Index subsets = 1;
  double relaxation = 1;
  bool momentum = false;
  double damping = 0;   ///< in voxels
  double strength = 1;  ///< times that which follows from the data
};

class IterativeSolver : public Solver {
 public:
  double misfit() override;
  double misfit_of_zero() final;
  Array& volume() final { return volume_; }

 protected:
  IterativeSolver(LinearSystem system, const IterativeSettings& settings);

  /// The step that finishes a projection treats this rank's own rows, and any other step all.
  enum class Rows { owned, all };

  /// Its Sums go to the tally.
  template <class Formula>
  void run_on_rays(const Piece& piece, Rows rows, const Formula& formula) {
    piece.run(OnRays<Formula>{formula, rays_of(piece, rows)}, tally_.data());
  }

  void run_on_voxels(const Piece& piece, const Operation& operation) { piece.run(operation, tally_.data()); }

  /// The tally over all ranks, which then starts again.
  std::array<double, kMaxSums> take_ray_sums(int count) { return take_sums(count, true); }
  std::array<double, kMaxSums> take_voxel_sums(int count) { return take_sums(count, system_.owns_slab); }

  void set_measured(Array& measured) { measured_ = &measured; }
  Array& measured() { return *measured_; }
  Measurements measurements(const Piece& piece) const {
    return {piece.beside(*measured_), settings_.statistical};
  }

  /// Applies the mask, and the bounds where `weights` are not 0.
  Step confine(const Weights& weights) const;

  const LinearSystem& system() const { return system_; }
  const IterativeSettings& settings() const { return settings_; }
  Store& store() const { return system_.store; }
  Operator& projector() const { return system_.projector; }

  /// A scan to work in.
  Array& projection() { return projection_; }

 private:
  RayTable rays_of(const Piece& piece, Rows rows) const;
  std::array<double, kMaxSums> take_sums(int count, bool counted);

  LinearSystem system_;
  IterativeSettings settings_;
  Array volume_;
  Array projection_;
  Buffer<ViewRays> rays_;
  Tally tally_;
  Array* measured_ = nullptr;
};

}  // namespace strata
