// A thread with its own queue, for copies and exchanges that run beside the projectors.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "kernels/common/backend.hpp"

namespace strata {

/// Jobs run in the order given. Declare a lane after all that its jobs use: its end waits for the one
/// running.
class Lane {
 public:
  using Job = std::function<void(Queue&)>;

  explicit Lane(Backend& backend);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  /// The future is ready when the job's work is complete on the device. It carries the job's exception, and
  /// once a job has failed, all later ones fail alike.
  std::future<void> submit(Job job);

  /// Drops the jobs that have not begun, and waits for the one that has.
  void abandon() noexcept;

 private:
  void serve(Backend& backend);

  struct Task {
    Job job;
    std::promise<void> done;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool busy_ = false;
  bool ending_ = false;
  std::thread thread_;
};

/// Jobs use their caller's variables, so an exception must not unwind past them while they run.
template <class Work>
void abandoning_on_failure(std::initializer_list<Lane*> lanes, Work work) {
  try {
    work();
  } catch (...) {
    for (Lane* lane : lanes) lane->abandon();
    throw;
  }
}

}  // namespace strata
