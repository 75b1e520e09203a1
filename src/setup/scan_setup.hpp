// Turns the options for reading and correcting a scan into an open Scan, a selection of its pixels, and the
// settings of the corrections. Each function throws an InputError for bad input, and reads at most a few
// pixels.
#pragma once

#include "options/config.hpp"
#include "preprocess/corrections.hpp"

namespace strata::internal {

/// The part of a scan that is used.
struct Selection {
  FrameSelection pick;
  Index bin = 1;
};

/// Stored settings hold absolute paths, so that they repeat the run from any folder.
std::string absolute_path(const std::string& path);
Config with_absolute_paths(Config settings);

/// Whether Paganin's phase retrieval is asked for.
bool is_wanted(const PaganinConfig& paganin);

/// The decay length of Paganin's filter, in samples that are `spacing` mm apart. `sample` is "pixel" or
/// "voxel", for messages.
double paganin_samples(const PaganinConfig& paganin, std::optional<double> spacing, const char* sample);

ScanSource source_of(const Config& request);

/// Whether the scan holds counts, and nothing says how many the open beam gives.
bool lacks_beam(const ScanConfig& config, const Scan& scan);

/// The highest count in the air of the first view. It stands in for flats, so that counts of 0 can be told
/// from a full beam; the drift measured in each view then sets the true level.
double rough_open_beam(const Scan& scan, FrameSelection air);

/// Opens the request's scan, with the user's flats, darks or open beam in place of its own.
Scan open_scan(const Config& request);

Selection selection_of(const ScanConfig& scan, Extent file);

Range air_rows_of(const CorrectionConfig& corrections, Extent file);

/// The rows and columns that the user says are in the open beam. The result has no frames yet.
std::optional<FrameSelection> air_of(const CorrectionConfig& corrections, Extent file);

/// Decides what the pixels hold: counts, transmission or line integrals.
Values values_of(const ScanConfig& config, const Scan& scan, Diagnostics& diagnostics);

/// `rings` with the place of the orbit's axis among the picked pixels.
RingFilter with_axis(RingFilter rings, const OrbitNumbers& orbit, const FrameSelection& pick);

/// Sets the corrections that need no pixels to be read.
Corrections corrections_of(const CorrectionConfig& config, const Scan& scan,
                           const ResolvedGeometry& resolved);

}  // namespace strata::internal
