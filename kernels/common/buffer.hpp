// Owners of a back end's memory.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "kernels/common/backend.hpp"

namespace strata {

/// Uninitialised, unless made from host values.
template <class T>
class Buffer {
 public:
  Buffer() = default;

  Buffer(Backend& backend, Index count, Memory memory = Memory::compute) : count_(count) {
    if (count == 0) return;
    const Release release{&backend, memory, memory == Memory::compute ? bytes_of<T>(count) : 0};
    data_ = {static_cast<T*>(backend.allocate(bytes_of<T>(count), memory)), release};
    backend.account(release.accounted_bytes);
  }

  Buffer(Backend& backend, const std::vector<T>& values) : Buffer(backend, count_of(values)) {
    backend.copy(data(), values.data(), count_);
    backend.synchronize();
  }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  Index size() const { return count_; }

 private:
  struct Release {
    Backend* backend;
    Memory memory;
    Index accounted_bytes;

    void operator()(T* pointer) const noexcept {
      backend->release(pointer, memory);
      backend->account(-accounted_bytes);
    }
  };

  std::unique_ptr<T, Release> data_;
  Index count_ = 0;
};

/// A rank's part of a volume or a scan.
class Field : public Buffer<float> {
 public:
  Field(Backend& backend, Extent extent) : Buffer(backend, extent.size()), extent_(extent) {}

  Extent extent() const { return extent_; }
  float* plane(Index index) { return data() + index * extent_.plane_size(); }
  const float* plane(Index index) const { return data() + index * extent_.plane_size(); }

 private:
  Extent extent_;
};

inline void fill(Backend& backend, Field& field, float value) {
  backend.run(Fill{field.data(), value}, field.extent());
}

/// Running totals of the Sums that operations return.
class Tally {
 public:
  explicit Tally(Backend& backend) : backend_(backend), sums_(backend, std::vector<double>(kMaxSums)) {}

  double* data() { return sums_.data(); }

  /// Waits for the totals, and starts again from zero.
  std::array<double, kMaxSums> take() {
    std::array<double, kMaxSums> totals{};
    const std::array<double, kMaxSums> zeros{};
    backend_.copy(totals.data(), sums_.data(), kMaxSums);
    backend_.copy(sums_.data(), zeros.data(), kMaxSums);
    backend_.synchronize();
    return totals;
  }

 private:
  Backend& backend_;
  Buffer<double> sums_;
};

}  // namespace strata
