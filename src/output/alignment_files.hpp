// Writes the files that come with the result of an alignment: the shifts, their plot, and a slice before and
// after. See docs/alignment.md.
#pragma once

#include "io/alignment.hpp"
#include "output/run_outputs.hpp"

namespace strata::internal {

/// Collective.
void write_alignment_files(const RunOutputs& outputs, const Alignment& alignment);

/// `settings` with the name of the file of shifts in place of the shifts themselves, so that they can be
/// stored.
Config with_shifts_file(Config settings, const RunOutputs& outputs);

}  // namespace strata::internal
