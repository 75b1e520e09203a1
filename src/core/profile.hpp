// Where the time goes: totals for the closing report, and NVTX ranges for profilers.
#pragma once

#include <array>
#include <chrono>

namespace strata {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Names its lifetime in an Nsight timeline. It does nothing in a build without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

enum class Phase { read, forward, back, exchange, write };
inline constexpr std::array kPhaseNames{"read", "forward", "back", "exchange", "write"};

class Profile {
 public:
  using Seconds = std::array<double, kPhaseNames.size()>;

  /// Runs `work`, which must have finished on the device when it returns.
  template <class Work>
  void measure(Phase phase, Work work) {
    const auto index = static_cast<std::size_t>(phase);
    const TraceRange range(kPhaseNames.at(index));
    const Stopwatch watch;
    work();
    seconds_.at(index) += watch.seconds();
  }

  const Seconds& seconds() const { return seconds_; }

 private:
  Seconds seconds_{};
};

}  // namespace strata
