// Finds the geometry of an open scan for all ranks, and turns it into geometry settings. The search itself is
// in align/find_geometry.hpp, and works in the selected and binned pixels.
#pragma once

#include "io/alignment.hpp"
#include "runtime/session.hpp"
#include "setup/setup.hpp"

namespace strata::internal {

struct ScanToAlign {
  const Scan& used;      ///< the selected views, rows and columns
  const Setup& stated;   ///< with the geometry that the user and the file give
  const Setup& nominal;  ///< with the axis that a plain search gives, and with all corrections
  Extent file;           ///< of the whole scan
  bool finds_axis;       ///< whether the centre is unknown
};

/// Throws an InputError if what `config` asks for cannot be found in such a scan.
void check_alignable(const AlignConfig& config, const Setup& setup);

/// Collective.
Alignment search_geometry(Session& session, const AlignConfig& config, const ScanToAlign& scan,
                          Diagnostics& diagnostics);

/// `geometry` with what the alignment applies.
GeometryConfig with_alignment(GeometryConfig geometry, const Alignment& alignment);

/// Logs what was found, and what this kind of scan cannot show.
void describe(const Log& log, const Alignment& alignment, const AlignConfig& config, const Setup& setup);

}  // namespace strata::internal
