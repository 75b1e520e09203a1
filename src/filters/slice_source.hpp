// A volume that is made a block of slices at a time. Filters are sources that draw on another.
#pragma once

#include <functional>

#include "kernels/common/buffer.hpp"
#include "operators/strided_array.hpp"

namespace strata {

class SliceSource {
 public:
  explicit SliceSource(Extent extent) : extent_(extent) {}
  SliceSource(const SliceSource&) = delete;
  SliceSource& operator=(const SliceSource&) = delete;
  virtual ~SliceSource() = default;

  Extent extent() const { return extent_; }
  /// Dense and in compute memory: at `room`, unless they lie elsewhere already. Each call begins where the
  /// last ended, and asks for one block at most.
  virtual const float* slices(Range wanted, float* room) = 0;
  virtual bool needs_room() const { return true; }

 private:
  Extent extent_;
};

using Slices = std::unique_ptr<SliceSource>;

/// A source with room for one block of it.
class Feed {
 public:
  Feed(Backend& backend, Slices source, Index block)
      : source_(std::move(source)),
        room_(backend, source_->needs_room() ? block * source_->extent().plane_size() : 0) {}

  const float* operator()(Range wanted) { return source_->slices(wanted, room_.data()); }

 private:
  Slices source_;
  Buffer<float> room_;
};

Slices array_slices(Backend& backend, const StridedArray& array);

using ReadSlices = std::function<void(Range slices, float* on_host)>;
/// `chunk` slices are stored together, and so are read together.
Slices file_slices(Backend& backend, Extent extent, Index chunk, ReadSlices read);

}  // namespace strata
