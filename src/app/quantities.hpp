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

/// "1,-0.5", or with another separator.
std::vector<double> parse_reals(const std::string& text, char separator, const char* flag);

/// "FIRST:END" among `count` things, without END. Either may be left out.
Range parse_range(const std::string& text, Index count, const char* flag);

/// "3,10:20,100::2": numbers, and ranges that may have a step. The result rises.
std::vector<Index> parse_selection(const std::string& text, Index count, const char* flag);

}  // namespace strata
