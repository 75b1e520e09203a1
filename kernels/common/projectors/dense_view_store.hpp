// A store of views for the back ends that keep them in the plain layout, and so differ only in back().
#pragma once

#include "kernels/common/backend/buffer.hpp"
#include "kernels/common/backend/view_store.hpp"
#include "kernels/common/projectors/image_stack.hpp"

namespace strata::internal {

class DenseViewStore : public ViewStore {
 public:
  DenseViewStore(Backend& backend, Extent scan)
      : queue_(backend), shape_(view_stack(scan)), views_(backend, scan.size()) {}

  void put(Range views, const float* values) final {
    queue_.copy(views_.data() + views.first * shape_.layer_stride, values,
                views.size() * shape_.layer_stride);
  }

 protected:
  ImageStack stack() const { return {shape_, views_.data()}; }

 private:
  Queue& queue_;
  StackShape shape_;
  Buffer<float> views_;
};

}  // namespace strata::internal
