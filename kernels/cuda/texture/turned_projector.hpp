// Projects any evenly spaced circular scan with the kernels of cuda-symmetric, in which one texture fetch
// serves four views (cuda-turned). A texel's four channels hold four turned copies of the volume, one for
// each run of views (see geometry/orbit_runs.hpp). The copies are interpolated by cubic convolution.
#pragma once

#include "kernels/common/projectors/projector.hpp"
#include "kernels/cuda/cuda_backend.hpp"

namespace strata::internal {

/// `speed` is for full sets of four views, on a canvas as large as the slices. If `backend` is null, the kind
/// can be used only for planning.
ProjectorKind turned_kind(CudaBackend* backend, KernelSpeed speed, double peak_updates_per_second);

}  // namespace strata::internal
