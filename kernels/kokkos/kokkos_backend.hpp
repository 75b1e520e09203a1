// The CPU back end.
#pragma once

#include <memory>

#include "kernels/common/backend.hpp"

namespace strata {

/// Starts Kokkos if nothing has yet.
std::unique_ptr<Backend> make_kokkos_backend();

/// The threads that this rank's kernels use: 1 with a Serial-only Kokkos.
int kokkos_threads();

}  // namespace strata
