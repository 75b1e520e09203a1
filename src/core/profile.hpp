// Where the time goes: totals for the closing report, spans for a trace, and NVTX ranges for profilers.
#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <vector>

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

/// `exchange` is the time that the main thread waits. The exchanges themselves, `rows` and `merge`, run
/// beside it.
enum class Phase { read, forward, back, exchange, checkpoint, write, rows, merge };
inline constexpr std::array kPhaseNames{"read",       "forward", "back", "exchange",
                                        "checkpoint", "write",   "rows", "merge"};

inline constexpr std::array kPhases{Phase::read,       Phase::forward, Phase::back, Phase::exchange,
                                    Phase::checkpoint, Phase::write,   Phase::rows, Phase::merge};

inline bool runs_beside(Phase phase) { return phase == Phase::rows || phase == Phase::merge; }
inline const char* name_of(Phase phase) { return kPhaseNames.at(static_cast<std::size_t>(phase)); }

/// Any thread may measure.
class Profile {
 public:
  /// In seconds since the profile was made.
  struct Span {
    Phase phase;
    double start;
    double end;
  };

  /// Runs `work`, which must have finished on the device when it returns.
  template <class Work>
  void measure(Phase phase, Work work) {
    const TraceRange range(name_of(phase));
    const double start = since_start_.seconds();
    work();
    add({phase, start, since_start_.seconds()});
  }

  double seconds(Phase phase) const;

  /// The earliest ones, up to a limit.
  std::vector<Span> spans() const;

 private:
  void add(Span span);

  Stopwatch since_start_;
  mutable std::mutex mutex_;
  std::array<double, kPhaseNames.size()> seconds_{};
  std::vector<Span> spans_;
};

}  // namespace strata
