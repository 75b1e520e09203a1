// From options and files to a complete geometry and grid. Each function throws an InputError for bad input,
// and writes what it resolved back into the options.
#pragma once

#include "app/options.hpp"
#include "core/log.hpp"
#include "preprocess/load_scan.hpp"

namespace strata {

struct Setup {
  ResolvedGeometry resolved;
  Grid grid;

  const ScanGeometry& geometry() const { return resolved.geometry; }
};

/// Makes a path in the settings hold wherever they are used.
void make_absolute(Options::Text& path);

std::optional<Values> stated_values(const Options& options);

/// For a scan that exists: its geometry, overridden by the options, and the grid to reconstruct on.
Setup setup_for_reading(Options& options, const ScanFile& scan, Remarks& remarks);

/// For a scan that is to be made. `voxel_in_millimetres`, from a volume's file, sets the default pixel.
Setup setup_for_writing(Options& options, std::optional<double> voxel_in_millimetres, Remarks& remarks);

void describe(const Log& log, const ScanFile& scan, std::optional<Values> values);
void describe(const Log& log, const Setup& setup);
void describe(const Log& log, const Remarks& remarks);

}  // namespace strata
