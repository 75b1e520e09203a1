// Finding the rotation axis in a scan's images. See docs/corrections.md.
#pragma once

#include "calibrate/opposite_views.hpp"

namespace strata {

struct AxisSearch {
  Fan fan;
  double center_row = 0;               ///< of the scan
  std::optional<double> roll;          ///< degrees, if it is known
  Index spare_bytes = Index{1} << 29;  ///< for reading views
};

struct FoundAxis {
  double center = 0;            ///< the column of the scan, at `center_row`
  double roll = 0;              ///< degrees; 0 unless it clearly improves the match
  double confidence = 0;        ///< from 0 to 1
  const char* doubt = nullptr;  ///< why it cannot be trusted
};

FoundAxis find_axis(const Scan& scan, Values values, const AxisSearch& search, Backend& backend);

}  // namespace strata
