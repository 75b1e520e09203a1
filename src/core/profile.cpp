#include "core/profile.hpp"

#ifdef STRATA_HAS_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace strata::internal {

#ifdef STRATA_HAS_CUDA
TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

void Profile::add(Span span) {
  constexpr std::size_t kMostSpans = 2000;
  const std::lock_guard lock(mutex_);
  seconds_.at(static_cast<std::size_t>(span.phase)) += span.end - span.start;
  if (spans_.size() < kMostSpans) spans_.push_back(span);
}

void Profile::reassign(double seconds, Phase from, Phase to) {
  const std::lock_guard lock(mutex_);
  seconds_.at(static_cast<std::size_t>(from)) -= seconds;
  seconds_.at(static_cast<std::size_t>(to)) += seconds;
}

void Profile::clear() {
  const std::lock_guard lock(mutex_);
  since_start_ = {};
  seconds_ = {};
  spans_.clear();
}

double Profile::seconds(Phase phase) const {
  const std::lock_guard lock(mutex_);
  return seconds_.at(static_cast<std::size_t>(phase));
}

std::vector<Profile::Span> Profile::spans() const {
  const std::lock_guard lock(mutex_);
  return spans_;
}

}  // namespace strata::internal
