// Sizes, durations and lists as users type them. `flag` names their source, for messages.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/index.hpp"

namespace strata {

/// "64MiB", "1.5 GB", "80G" (binary, as in Slurm), or bytes.
std::optional<Index> parse_bytes(const std::optional<std::string>& text, const char* flag);

/// "90", "90s", "30m", "2h", "1d", or Slurm's "MM:SS", "HH:MM:SS" and "D-HH[:MM[:SS]]".
std::optional<double> parse_seconds(const std::optional<std::string>& text, const char* flag);

/// "3,5,8"
std::vector<Index> parse_indices(const std::string& text, const char* flag);

}  // namespace strata
