#pragma once

#include <cuda_runtime_api.h>

namespace strata {

/// Throws unless `status` is success. Running out of memory is the user's to mend, so it is an InputError.
void check(cudaError_t status, const char* doing);

inline void check_launch(const char* kernel) { check(cudaGetLastError(), kernel); }

/// For destructors, which cannot throw.
void warn_unless_ok(cudaError_t status, const char* doing) noexcept;

}  // namespace strata
