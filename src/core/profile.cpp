#include "core/profile.hpp"

#ifdef STRATA_HAS_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace strata {

#ifdef STRATA_HAS_CUDA
TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

}  // namespace strata
