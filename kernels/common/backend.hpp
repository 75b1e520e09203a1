// Where one rank computes: memory, pointwise operations and projectors.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "geometry/subproblem.hpp"
#include "kernels/common/operation.hpp"

namespace strata {

class Operator;

enum class Memory {
  compute,   ///< where kernels read and write
  transfer,  ///< on the host, and pinned if there is a GPU to copy to
};

/// A projector's answer for a geometry that it can serve.
struct Offer {
  Index workspace_bytes = 0;
  bool recommended = true;  ///< false if a later kind would be faster
};

/// One implementation of the projector pair. All compute the same operator, up to rounding.
struct ProjectorKind {
  std::string name;
  bool full_precision = false;
  double peak_updates_per_second = 0;  ///< what the unit that binds it could deliver; 0 if unknown
  std::function<std::optional<Offer>(const Subproblem&)> offer;
  std::function<std::unique_ptr<Operator>(const Subproblem&)> make;
};

/// Copies, operations and projections run in the order given, and are complete after synchronize().
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string description() const = 0;
  virtual bool computes_on_host() const = 0;
  virtual Index memory_available() const = 0;

  /// Fastest first. The last serves any geometry in full precision.
  virtual std::vector<ProjectorKind> projector_kinds() = 0;

  /// For Buffer, which owns what it gets.
  virtual void* allocate(Index bytes, Memory memory) = 0;
  virtual void release(void* pointer, Memory memory) noexcept = 0;

  /// Between any two places, host or device.
  virtual void copy_bytes(void* to, const void* from, Index bytes) = 0;
  virtual void synchronize() = 0;

  /// An operation that returns Sums adds them to `sums`, which is in compute memory.
  void run(const Operation& operation, Extent extent, double* sums = nullptr) {
    if (extent.size() > 0) launch(operation, extent, sums);
  }

  template <class T>
  void copy(T* to, const T* from, Index count) {
    if (count > 0) copy_bytes(to, from, bytes_of<T>(count));
  }

  /// Compute memory is counted as it is taken (positive) and given back (negative).
  void account(Index bytes) noexcept {
    bytes_held_ += bytes;
    peak_bytes_ = greater(peak_bytes_, bytes_held_);
  }
  Index peak_bytes() const { return peak_bytes_; }

 private:
  virtual void launch(const Operation& operation, Extent extent, double* sums) = 0;

  Index bytes_held_ = 0;
  Index peak_bytes_ = 0;
};

}  // namespace strata
