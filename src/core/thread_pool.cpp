#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

#include "core/host.hpp"

namespace strata::internal {
namespace {

struct PoolLoop {
  Index count;
  const std::function<void(Index)>& work;
  int vacancies;  ///< how many more helpers may join
  int helping = 0;
  std::atomic<Index> next = 0;
  std::atomic_flag has_failed{};
  std::exception_ptr failure{};

  void take_steps() noexcept {
    try {
      for (Index index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  }
};

class ThreadPool {
 public:
  void run(PoolLoop& loop) {
    std::unique_lock lock(mutex_);
    start_helpers(loop.vacancies);
    const auto place = loops_.insert(loops_.end(), &loop);
    lock.unlock();
    has_work_.notify_all();
    loop.take_steps();
    lock.lock();
    loops_.erase(place);
    has_left_.wait(lock, [&] { return loop.helping == 0; });
  }

 private:
  void start_helpers(int wanted) {
    try {
      for (; helpers_ < wanted; ++helpers_) std::thread([this] { help(); }).detach();
    } catch (const std::system_error&) {
      return;  // The system allows no more threads, so the loop makes do with fewer.
    }
  }

  /// A helper ends when it has been idle for a while, so that none lingers in a program that uses the
  /// library.
  void help() {
    constexpr std::chrono::milliseconds kLongestIdle{500};
    use_all_hardware_threads();
    std::unique_lock lock(mutex_);
    const auto open_loop = [&] {
      return std::ranges::find_if(loops_, [](PoolLoop* loop) { return loop->vacancies > 0; });
    };
    while (has_work_.wait_for(lock, kLongestIdle, [&] { return open_loop() != loops_.end(); })) {
      PoolLoop& loop = **open_loop();
      --loop.vacancies;
      ++loop.helping;
      lock.unlock();
      loop.take_steps();
      lock.lock();
      loop.vacancies = 0;
      if (--loop.helping == 0) has_left_.notify_all();
    }
    --helpers_;
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_left_;
  std::list<PoolLoop*> loops_;
  int helpers_ = 0;
};

/// A pool is never destroyed, since its helpers may outlive the program's statics. A forked process has none
/// of them, and so starts a pool of its own.
ThreadPool& process_pool() {
  static ThreadPool* pool = [] {
    if (const int error = pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; }); error != 0)
      throw std::system_error(error, std::generic_category());
    return new ThreadPool;
  }();
  return *pool;
}

}  // namespace

void run_in_pool(Index count, const std::function<void(Index)>& work, int helpers) {
  PoolLoop loop{count, work, helpers};
  helpers > 0 ? process_pool().run(loop) : loop.take_steps();
  if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace strata::internal
