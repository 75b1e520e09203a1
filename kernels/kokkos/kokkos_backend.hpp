// Implements Backend for the CPU, with Kokkos for its threads. Compute memory is ordinary host memory.
#pragma once

#include <memory>

#include "kernels/common/backend/backend.hpp"

namespace strata::internal {

/// Initialises Kokkos, unless that has been done already.
std::unique_ptr<Backend> make_kokkos_backend();

/// The number of threads that this rank's kernels use.
int kokkos_threads();

}  // namespace strata::internal
