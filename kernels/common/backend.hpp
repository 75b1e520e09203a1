// Where one rank computes: memory, pointwise operations and projectors.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/common/convolution.hpp"
#include "kernels/common/operation.hpp"

namespace strata {

struct ProjectorKind;
class ViewStore;

enum class Memory {
  compute,   ///< where kernels read and write
  transfer,  ///< on the host, and pinned if there is a GPU to copy to
};

/// Runs of bytes that lie a pitch apart.
struct Runs {
  Index count;
  Index bytes;
  Index to_pitch;
  Index from_pitch;
};

/// Copies and operations run in the order given, and are complete after synchronize(). One thread uses it.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  virtual bool computes_on_host() const = 0;

  /// Between any two places, host or device.
  virtual void copy_runs(void* to, const void* from, Runs runs) = 0;
  virtual void synchronize() = 0;

  /// An operation that returns Sums adds them to `sums`, which is in compute memory.
  void run(const Operation& operation, Extent extent, double* sums = nullptr) {
    if (extent.size() > 0) launch(operation, extent, sums);
  }

  template <class T>
  void copy(T* to, const T* from, Index count) {
    const Index bytes = bytes_of<T>(count);
    if (count > 0) copy_runs(to, from, {1, bytes, bytes, bytes});
  }

 private:
  virtual void launch(const Operation& operation, Extent extent, double* sums) = 0;
};

/// The shortest that is quick to transform, and a multiple of 16.
inline Index quick_fft_length(Index least) {
  for (Index power = 16;; power *= 2) {
    for (const Index factor : {4, 5, 6}) {
      if (factor * power >= least) return factor * power;
    }
  }
}

/// Unnormalised Fourier transforms in place, of lines of interleaved complex floats in compute memory.
class LineFft {
 public:
  enum class Direction { forward, inverse };

  LineFft() = default;
  LineFft(const LineFft&) = delete;
  LineFft& operator=(const LineFft&) = delete;
  virtual ~LineFft() = default;

  /// The lines after the first `count` may change too.
  virtual void transform(Direction direction, Index count) = 0;
};

/// A device, with the queue in which its projectors run.
class Backend : public Queue {
 public:
  virtual std::string description() const = 0;
  virtual Index memory_available() const = 0;

  /// Fastest first. The last of each pair is in full precision, and serves all that the pair can.
  virtual std::vector<ProjectorKind> projector_kinds() = 0;

  /// For the `count` lines at `lines`, in this queue. It takes at most as much memory again.
  virtual std::unique_ptr<LineFft> make_fft(float* lines, Index length, Index count) = 0;

  /// Without `exact`, a GPU's texture units interpolate.
  virtual std::unique_ptr<ViewStore> make_view_store(Extent scan, bool exact) = 0;
  /// In this queue.
  virtual void convolve(const Convolution& convolution) = 0;
  /// Another queue, for the thread that calls this. Its work runs beside the projectors', and ahead of it.
  virtual std::unique_ptr<Queue> make_side_queue() = 0;

  /// For Buffer, which owns what it gets.
  virtual void* allocate(Index bytes, Memory memory) = 0;
  virtual void release(void* pointer, Memory memory) noexcept = 0;

  /// Compute memory is counted as it is taken (positive) and given back (negative).
  void account(Index bytes) noexcept {
    bytes_held_ += bytes;
    peak_bytes_ = greater(peak_bytes_, bytes_held_);
  }
  Index peak_bytes() const { return peak_bytes_; }

 private:
  Index bytes_held_ = 0;
  Index peak_bytes_ = 0;
};

}  // namespace strata
