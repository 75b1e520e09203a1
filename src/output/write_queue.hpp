// Writes slices on a thread of its own, so that the next block can be read and solved meanwhile. The slices
// are copied into batches, which wait their turn in a bounded amount of host memory.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

#include "core/mapping.hpp"

namespace strata::internal {

/// A failure to write is thrown by a later call. Slices that still wait when it is destroyed are dropped.
class WriteQueue {
 public:
  using Write = std::function<void(Index first, std::span<const float> values)>;

  /// A batch has up to `batch_slices` consecutive slices.
  WriteQueue(Index slice_size, Index batch_slices, Write write);

  /// Copies the slices. It waits as long as `most_batches` are unwritten.
  void put(Index first, std::span<const float> values, Index most_batches);

  /// Whether all slices have been written.
  bool is_idle();
  /// Returns when they are.
  void drain();

 private:
  struct Batch {
    std::unique_ptr<Mapping> memory;
    Range slices;
  };

  float* values_of(const Batch& batch) const { return reinterpret_cast<float*>(batch.memory->data()); }
  void submit();
  /// Waits until at most `batches` are unwritten.
  void wait_for_at_most(Index batches);
  void work(const std::stop_token& stop);

  Index slice_size_;
  Index batch_slices_;
  Write write_;
  Batch filling_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> waiting_;  ///< the first is being written
  std::vector<std::unique_ptr<Mapping>> spare_;
  std::exception_ptr failure_;
  std::jthread worker_;
};

}  // namespace strata::internal
