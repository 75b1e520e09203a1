// Weights and filters the rows of a scan for back-projection.
#pragma once

#include "kernels/common/buffer.hpp"
#include "solvers/fbp_weights.hpp"
#include "solvers/ramp_filter.hpp"

namespace strata {

struct RowFilterSettings {
  FbpWeights weights;
  FilterWindow window = FilterWindow::ramp;
  bool extends_edges = true;
};

class RowFilter {
 public:
  static Index bytes_per_pair(const RowFilterSettings& settings);
  static Index workspace_bytes(const RowFilterSettings& settings, Index pairs);

  /// For the scan's `views`, and `pairs` of rows at a time. It keeps a reference to `settings`.
  RowFilter(Backend& backend, const RowFilterSettings& settings, const std::vector<Index>& views,
            Index pairs);

  /// In place, in the back end's queue. `first_view` is a position among the views.
  void apply(float* rows, Extent extent, Index first_view, Index first_row);

 private:
  Backend& backend_;
  const RowFilterSettings& settings_;
  Buffer<FilterView> views_;
  Buffer<float> response_;
  Buffer<float> pairs_;
  std::unique_ptr<LineFft> fft_;
};

}  // namespace strata
