// Whether the shared-memory kernel suits a geometry, and how its blocks should share the outputs.
#pragma once

#include "kernels/cuda/window_kernel.hpp"

namespace strata {

struct WindowPlan {
  struct Forward {
    StackShape planes;
    std::vector<ForwardSource::RowOfRays> rows;
    WindowTiling tiling;
  };

  std::vector<Forward> forward;  ///< one for each driving axis in use
  WindowTiling back;
  float greatest_weight;
  bool beats_textures;  ///< not where samples lie far apart
};

/// Nothing if the geometry does not have this stance.
std::optional<WindowPlan> plan_windows(const Subproblem& part, Stance stance);

inline BackSource back_source(const Subproblem& part, const PixelMap<float>* maps, float greatest_weight) {
  return {maps, static_cast<float>(part.slab.first), greatest_weight, part.grid.nx};
}

inline ForwardSource forward_source(const Subproblem& part, const ForwardSource::RowOfRays* rows) {
  return {rows, static_cast<float>(part.rows.first), static_cast<float>(part.grid.voxel)};
}

}  // namespace strata
