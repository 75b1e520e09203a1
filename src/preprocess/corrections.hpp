// Holds the settings of the corrections that turn a scan's samples into line integrals. The members of
// Corrections are in the order in which they are applied. docs/corrections.md describes each one.
#pragma once

#include "formats/scan.hpp"

namespace strata::internal {

/// The settings of ring removal. stripe_filter.hpp describes its two methods, `large` and `sorting`.
struct RingFilter {
  bool large = false;  ///< also fills dead columns
  bool sorting = false;
  std::optional<Index> width;  ///< of the sorting method's median, in columns
  double axis = -1e6;          ///< the column onto which the rotation axis projects; far outside if unknown

  bool in_use() const { return large || sorting; }
};

struct Corrections {
  Values values = Values::line_integrals;
  std::vector<float> drift;  ///< for each view, the line integral of air; or empty
  std::optional<double> zingers;
  std::optional<double> phase_length;  ///< the decay length of Paganin's filter, in the file's pixels
  std::vector<double> hardening;       ///< the coefficients of b, b^2, ... for a line integral b; or empty
  RingFilter rings;
  /// For each view, the pose whose shift is taken out of it, in the file's pixels; or empty.
  std::vector<ViewPose> shifts;
};

}  // namespace strata::internal
