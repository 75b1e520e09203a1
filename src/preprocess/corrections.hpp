// What is done between a scan's samples and its line integrals, in this order. See docs/corrections.md.
#pragma once

#include "formats/scan.hpp"

namespace strata {

struct RingFilter {
  bool large = false;  ///< dead columns too
  bool sorting = false;
  std::optional<Index> width;  ///< of the sorting method's median
  double axis = -1e6;          ///< the column onto which it projects, if that is known

  bool in_use() const { return large || sorting; }
};

struct Corrections {
  Values values = Values::line_integrals;
  std::vector<float> drift;  ///< for each view, the line integral of air; or empty
  std::optional<double> zingers;
  std::optional<double> phase_length;  ///< of Paganin's filter, in the file's pixels
  std::vector<double> hardening;       ///< coefficients of b, b^2, ...; or empty
  RingFilter rings;
};

}  // namespace strata
