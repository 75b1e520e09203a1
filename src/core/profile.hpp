// Measures the time that a run spends in each phase, such as reading or forward projection. It keeps totals
// for the closing report and individual spans for a trace, and marks NVTX ranges for profilers.
#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <vector>

namespace strata::internal {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Marks its own lifetime as a named range in an Nsight timeline. It does nothing in a build without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

/// `correct` is the part of loading a scan in which no pixels are being read. `exchange` is the time that the
/// main thread waits for communication. `rows` and `merge` time the exchanges themselves, which run
/// concurrently with the main thread.
enum class Phase { read, correct, forward, back, exchange, checkpoint, write, rows, merge };
inline constexpr std::array kPhaseNames{"read",       "correct", "forward", "back", "exchange",
                                        "checkpoint", "write",   "rows",    "merge"};

inline constexpr std::array kPhases{Phase::read,  Phase::correct,  Phase::forward,
                                    Phase::back,  Phase::exchange, Phase::checkpoint,
                                    Phase::write, Phase::rows,     Phase::merge};

inline bool overlaps_projection(Phase phase) { return phase == Phase::rows || phase == Phase::merge; }
inline const char* name_of(Phase phase) { return kPhaseNames.at(static_cast<std::size_t>(phase)); }

/// Accumulates the time of each phase. Any thread may call measure().
class Profile {
 public:
  /// One measured interval. Its times are in seconds since the Profile was made.
  struct Span {
    Phase phase;
    double start;
    double end;
  };

  /// Runs `work` and adds its duration to `phase`. The device must have finished that work when `work`
  /// returns.
  template <class Work>
  void measure(Phase phase, Work work) {
    const TraceRange range(name_of(phase));
    const double start = since_start_.seconds();
    work();
    add({phase, start, since_start_.seconds()});
  }

  /// Counts some of the time that was measured for one phase as that of another.
  void reassign(double seconds, Phase from, Phase to);

  /// Forgets all that was measured.
  void clear();

  double seconds(Phase phase) const;

  /// The earliest spans. Those beyond a fixed number are not kept, and count only in the totals.
  std::vector<Span> spans() const;

 private:
  void add(Span span);

  Stopwatch since_start_;
  mutable std::mutex mutex_;
  std::array<double, kPhaseNames.size()> seconds_{};
  std::vector<Span> spans_;
};

}  // namespace strata::internal
