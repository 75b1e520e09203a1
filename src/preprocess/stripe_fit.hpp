// Removes stripes from sinograms by fitting them, each as far as the data can tell it from the object.
//
// The views are averaged in up to 48 groups. A stripe adds the same bend, or second difference along the row,
// to every group, whereas the object's bends come and go. So each column's bend is estimated from the groups
// in which the object is quiet there, together with the variance of that estimate. The stripes are then the
// likeliest ones with these bends, if faint stripes are as strong as the neighbourhood shows, and strong ones
// are few. Where the object leaves the bends uncertain, the fit changes little.
//
// There are three fits: of steady stripes, of those that change during the scan, and of broad steady ones.
// docs/artefacts.md gives the limits.
#pragma once

#include "kernels/common/backend/buffer.hpp"

namespace strata::internal {

class StripeFit {
 public:
  static Index workspace_bytes(Extent most);

  /// `most` is the largest shape, as [view][row][column], that apply() will be given.
  StripeFit(Backend& backend, Extent most);

  /// Filters the sinograms in place. Their views must be in the scan's order.
  void apply(Sinograms sinograms, AxisLine axis);

 private:
  /// Fits stripes to a table whose columns stand for `bin` of the detector's. The result is in stripes_.
  QuantileTable fit(QuantileTable table, GroupWindow window, AxisLine axis, Index bin);

  Backend& backend_;
  Buffer<float> table_, binned_, bends_, scatter_, estimates_, variances_, faint_, uncertainties_, stripes_;
  Buffer<float> quiet_, narrow_;
};

}  // namespace strata::internal
