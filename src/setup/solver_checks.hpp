// Checks the solver's options against each other, and fills in the defaults that do not depend on the scan.
#pragma once

#include "core/diagnostics.hpp"
#include "options/config.hpp"

namespace strata::internal {

/// Whether the solver will read its first volume from a file.
bool names_start_file(const SolverConfig& solver);

/// The request with its solver and projector settled as far as they can be before a file is opened. An option
/// that the algorithm does not use is dropped with a warning. Throws an InputError for bad values.
/// With the option `auto` and no algorithm, it must be called again once that is chosen.
Config with_checked_solver(const Config& request, Diagnostics& diagnostics);

/// The algorithm that the request names, or else the one that its options are meant for.
std::optional<Algorithm> implied_algorithm(const Config& request);

/// As with_checked_solver(), for a plan that is made without reading any pixels.
Config with_likely_solver(Config request, Diagnostics& diagnostics);

}  // namespace strata::internal
