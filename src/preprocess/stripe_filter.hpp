// Ring removal, on bands of rows with all their views.
#pragma once

#include "kernels/common/buffer.hpp"
#include "preprocess/corrections.hpp"

namespace strata {

class StripeFilter {
 public:
  static Index workspace_bytes(Extent most);

  /// For sinograms of at most `most`.
  StripeFilter(Backend& backend, RingFilter settings, Extent most);

  /// Views are in the scan's order.
  void apply(Sinograms sinograms);

 private:
  void fill_dead_columns(Sinograms sinograms);
  void sort(Sinograms sinograms);

  Backend& backend_;
  RingFilter settings_;
  Buffer<float> sorted_;
  Buffer<float> levels_, moved_, moves_, jumps_;
  Buffer<float> profile_, dead_;
};

}  // namespace strata
