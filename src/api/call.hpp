// What surrounds every call of the library.
#pragma once

#include "api/gpu_scope.hpp"
#include "strata/common.hpp"

namespace strata {

class Call {
 public:
  /// Waits for its turn and runs `work`. What that throws becomes an Error, here and on the other ranks.
  static void run(const Context& context, const std::function<void(Call&)>& work);

  const Context& context() const { return context_; }
  /// Before anything selects a GPU.
  void use_gpu(std::optional<int> selected) {
    if (!gpu_) gpu_.emplace(selected);
  }

 private:
  explicit Call(const Context& context) : context_(context) {}

  const Context& context_;
  std::optional<GpuScope> gpu_;
};

}  // namespace strata
