// Removes stripes from sinograms, which would become rings in the volume; a sinogram is one detector row in
// all views.
//
// Each column is sorted along the views, which makes neighbouring columns nearly alike whatever the object,
// and is reduced to up to 24 quantiles q, which here are the means of equal shares of its sorted values. The
// `sorting` method moves each q towards the median of the neighbouring columns. The `large` method removes
// the stripes that it finds by adding up the jumps between columns that most quantiles have in common. With
// q' the corrected quantiles, each value b of the column becomes
//
//   b + (q' - q), interpolated linearly between the two quantiles around b,
//
// so that noise and detail are kept. The `fitted` method is in stripe_fit.hpp. docs/artefacts.md gives the
// limits of each method.
#pragma once

#include "kernels/common/backend/buffer.hpp"
#include "preprocess/corrections.hpp"
#include "preprocess/stripe_fit.hpp"

namespace strata::internal {

class StripeFilter {
 public:
  static Index workspace_bytes(const RingFilter& settings, Extent most);

  /// `most` is the largest shape, as [view][row][column], that apply() will be given.
  StripeFilter(Backend& backend, RingFilter settings, Extent most);

  /// Filters the sinograms in place. Their views must be in the scan's order.
  void apply(Sinograms sinograms, AxisLine axis);

 private:
  void fill_dead_columns(Sinograms sinograms);
  void match_quantiles(Sinograms sinograms, AxisLine axis);
  void sort(Sinograms sinograms);

  Backend& backend_;
  RingFilter settings_;
  Buffer<float> sorted_;
  Buffer<float> quantiles_, moved_, moves_, jumps_;
  Buffer<float> profile_, dead_;
  std::optional<StripeFit> fit_;
};

}  // namespace strata::internal
