// Options as TOML.
#pragma once

#include <filesystem>
#include <map>

#include "app/options.hpp"

namespace strata {

/// Sets the options that the deck names. An unknown key is an InputError.
void read_deck(const std::filesystem::path& path, Options& options);

/// The deck that repeats a run with these options.
std::string deck_of(const Options& options);

/// The same keys, each with its value as it would be typed.
std::map<std::string, std::string> settings_of(const Options& options);

}  // namespace strata
