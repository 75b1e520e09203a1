// From options and files to a complete geometry and grid. Each function throws an InputError for bad input,
// and writes what it resolved back into the options.
#pragma once

#include "app/scan_options.hpp"
#include "core/log.hpp"
#include "geometry/sampling.hpp"

namespace strata {

struct Setup {
  ResolvedGeometry resolved;  ///< of the views and pixels that are used, though its orbit is the raw image's
  Grid grid;
  Grid whole_grid;  ///< of which --slices takes some
  Selection selection;
  Sampling binning;
  Corrections corrections;
  bool is_reduced = false;  ///< by the selection
  Index loading_bytes = 0;

  const ScanGeometry& geometry() const { return resolved.geometry; }
};

/// For a scan that exists: its geometry, overridden by the options, and the grid to reconstruct on.
Setup setup_for_reading(Options& options, const Scan& scan, Remarks& remarks);

/// For a scan that is to be made. `voxel_in_millimetres`, from a volume's file, sets the default pixel.
Setup setup_for_writing(Options& options, std::optional<double> voxel_in_millimetres, Remarks& remarks);

std::string orbit_text(const GeometrySpec& spec);

void describe(const Log& log, const Scan& scan, std::optional<Values> values);
void describe(const Log& log, const Setup& setup);
void describe(const Log& log, const Remarks& remarks);

}  // namespace strata
