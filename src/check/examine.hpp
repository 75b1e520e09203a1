// Checks a scan against itself: the kind of its values, its references, its views and their order. It works
// on thumbnails, and needs no other rank. docs/self-check.md describes each test.
#pragma once

#include "check/findings.hpp"
#include "check/thumbnails.hpp"

namespace strata::internal {

/// A scan, with what it is taken to be.
struct ScanUnderCheck {
  Scan scan;  ///< only the views, rows and columns that are used
  ResolvedGeometry geometry;
  Values values = Values::line_integrals;
  bool values_are_chosen = false;  ///< by the user, who gave them or gave flats
  bool corrects_air = false;
  bool views_move = false;  ///< whether the views are known to be shifted, and so need not follow one another
};

/// Which thumbnails to read.
struct Survey {
  std::vector<Range> rows;
  ScanThumbnails frames;  ///< only their numbers
};

/// Takes probe rows, within `rows`, of all frames if that is quick, or if `wants_all`. Otherwise the file
/// stores large compressed pieces, and the survey takes a sample of the frames.
Survey plan_survey(const Scan& scan, Range rows, Values values, bool wants_all);

/// What is left to do after examine().
enum class Sequel {
  nothing,
  see_all_later,  ///< the frames were a sample, and showed nothing odd
  see_all_now     ///< they were a sample, and suggest that the other frames have faults
};

/// Makes every test that the thumbnails allow. Throws an InputError for counts without any light.
Sequel examine(const ScanUnderCheck& subject, const ScanThumbnails& raw, Backend& backend,
               Findings& findings);

/// Makes only the tests that compare frames with their fellows.
void examine_frames(const ScanUnderCheck& subject, const ScanThumbnails& raw, Backend& backend,
                    Findings& findings);

}  // namespace strata::internal
