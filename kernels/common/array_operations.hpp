// Pointwise operations that only move data.
#pragma once

#include "kernels/common/site.hpp"

namespace strata {

struct Fill {
  float* data;
  float value;

  STRATA_PORTABLE void operator()(Site site) const { data[site.offset] = value; }
};

/// Some rows of some views of a scan, beside a dense message of the same extent.
struct SharedRows {
  float* scan;
  Extent scan_extent;
  const int* views;
  Index first_row;
  float* message;

  STRATA_PORTABLE float& in_scan(Site site) const {
    return scan[scan_extent.offset(views[site.plane], first_row + site.row, site.column)];
  }
};

struct PackRows : SharedRows {
  STRATA_PORTABLE void operator()(Site site) const { message[site.offset] = in_scan(site); }
};

struct AddRows : SharedRows {
  STRATA_PORTABLE void operator()(Site site) const { in_scan(site) += message[site.offset]; }
};

}  // namespace strata
