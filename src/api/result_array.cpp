#include "api/result_array.hpp"

#include <algorithm>

namespace strata {

void ResultArray::reserve(Extent extent) {
  place_.world().agree([&] { data_ = place_.room_for(output_, extent); });
  extent_ = extent;
  is_put_.resize(extent.planes);
}

void ResultArray::put(Index first, const StridedArray& slices) {
  std::fill_n(is_put_.begin() + first, slices.extent.planes, true);
  float* to = data_ + first * extent_.plane_size();
  if (to == slices.data) return;
  if (!is_on_device()) return slices.copy_to_host(place_.backend(), to);
  slices.copy_to(place_.backend(), to);
  if (!slices.on_device) place_.backend().synchronize();  // their buffer is about to be used again
}

void ResultArray::zero(Range planes) {
  float* first = data_ + planes.first * extent_.plane_size();
  const Extent extent{planes.size(), extent_.rows, extent_.columns};
  if (is_on_device()) return fill(place_.backend(), first, extent, 0);
  std::fill_n(first, extent.size(), 0);
}

void ResultArray::share_slices() {
  for (Index plane = 0; plane < extent_.planes; ++plane) {
    if (!is_put_[plane]) zero({plane, plane + 1});
  }
  add_up();
}

void ResultArray::add_up() {
  Backend& backend = place_.backend();
  backend.synchronize();
  if (place_.world().size() == 1) return;
  const std::span values(data_, extent_.size());
  if (!is_on_device()) return place_.world().sum_in_place(values);
  const auto queue = backend.make_side_queue();
  make_transport(backend, place_.world(), place_.session().choose_transport(place_.options()))
      ->sum_in_place(*queue, values);
}

}  // namespace strata
