#include "output/write_queue.hpp"

#include <algorithm>

#include "core/threads.hpp"

namespace strata::internal {

WriteQueue::WriteQueue(Index slice_size, Index batch_slices, Write write)
    : slice_size_(slice_size),
      batch_slices_(batch_slices),
      write_(std::move(write)),
      worker_([this](const std::stop_token& stop) { work(stop); }) {}

void WriteQueue::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    Batch& batch = waiting_.front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      write_(batch.slices.first, std::span(values_of(batch), batch.slices.size() * slice_size_));
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    spare_.push_back(std::move(batch.memory));
    waiting_.pop_front();
    failure_ = failure;
    changed_.notify_all();
    if (failure) return;
  }
}

void WriteQueue::wait_for_at_most(Index batches) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || count_of(waiting_) <= batches; });
  if (failure_) std::rethrow_exception(failure_);
}

void WriteQueue::submit() {
  if (!filling_.memory) return;
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::exchange(filling_, {}));
  changed_.notify_all();
}

void WriteQueue::put(Index first, std::span<const float> values, Index most_batches) {
  while (!values.empty()) {
    if (filling_.slices.end != first) submit();
    if (!filling_.memory) {
      wait_for_at_most(most_batches - 1);
      const std::scoped_lock lock(mutex_);
      if (spare_.empty())
        spare_.push_back(std::make_unique<Mapping>(bytes_of<float>(batch_slices_ * slice_size_)));
      filling_ = {std::move(spare_.back()), {first, first}};
      spare_.pop_back();
    }
    const Index slices = lesser(count_of(values) / slice_size_, batch_slices_ - filling_.slices.size());
    float* to = values_of(filling_) + filling_.slices.size() * slice_size_;
    parallel_for_ranges(slices * slice_size_, sizeof(float), [&](Range share) {
      std::copy_n(&values[share.first], share.size(), to + share.first);
    });
    first = filling_.slices.end += slices;
    values = values.subspan(slices * slice_size_);
    if (filling_.slices.size() == batch_slices_) submit();
  }
}

bool WriteQueue::is_idle() {
  const std::scoped_lock lock(mutex_);
  return !filling_.memory && waiting_.empty() && !failure_;
}

void WriteQueue::drain() {
  submit();
  wait_for_at_most(0);
}

}  // namespace strata::internal
