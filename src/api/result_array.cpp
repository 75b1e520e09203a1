#include "api/result_array.hpp"

#include <algorithm>

namespace strata::internal {

void ResultArray::reserve(Extent extent) {
  const Communicator& world = call_context_.world();
  extent_ = extent;
  world.collective_try([&] {
    if (!call_context_.overlaps_frames(memory_to_resize(output_)))
      data_ = room_ = call_context_.room_for(output_, extent);
  });
  // All ranks stage or none, since results are summed in one way on the host and in another on GPUs.
  if (!world.all(room_ != nullptr && !call_context_.overlaps_frames(std::span(room_, extent.size()))))
    world.collective_try([&] { data_ = call_context_.room_for(staged_, extent); });
  is_put_.resize(extent.planes);
  if (world.size() == 1 || !is_on_device()) return;
  transport_ = make_transport(call_context_.backend(), world, call_context_.session().choose_transport());
  transport_->connect_sums(call_context_.backend(), extent.size());
}

void ResultArray::put(Index first, const StridedArray& slices) {
  std::fill_n(is_put_.begin() + first, slices.extent.planes, true);
  float* to = data_ + first * extent_.plane_size();
  if (to == slices.data) return;
  if (!is_on_device()) return slices.copy_to_host(call_context_.backend(), to);
  slices.copy_to(call_context_.backend(), to);
  if (!slices.on_device) call_context_.backend().synchronize();  // their buffer is about to be used again
}

void ResultArray::zero(Range planes) {
  float* first = data_ + planes.first * extent_.plane_size();
  const Extent extent{planes.size(), extent_.rows, extent_.columns};
  if (is_on_device()) return fill(call_context_.backend(), first, extent, 0);
  std::fill_n(first, extent.size(), 0);
}

void ResultArray::share_slices() {
  for (Index plane = 0; plane < extent_.planes; ++plane) {
    if (!is_put_[plane]) zero({plane, plane + 1});
  }
  add_up();
}

void ResultArray::add_up() {
  call_context_.backend().synchronize();
  if (call_context_.world().size() > 1) sum_over_ranks();
  if (!staged_.empty()) call_context_.world().collective_try([&] { deliver_staged(); });
}

void ResultArray::deliver_staged() {
  if (room_ == nullptr) room_ = call_context_.room_for(output_, extent_);
  if (output_.device == kHost) return values().copy_to_host(call_context_.backend(), room_);
  values().copy_to(call_context_.backend(), room_);
  call_context_.backend().synchronize();
}

void ResultArray::sum_over_ranks() {
  Backend& backend = call_context_.backend();
  const std::span floats(data_, extent_.size());
  if (!is_on_device()) return call_context_.world().sum_in_place(floats);
  const auto queue = backend.make_side_queue();
  transport_->sum_in_place(*queue, floats);
}

}  // namespace strata::internal
