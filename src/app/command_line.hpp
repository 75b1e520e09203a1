#pragma once

#include "app/options.hpp"

namespace strata {

/// Either options to run with, or the text that --help or --version asks for.
using Request = std::variant<Options, std::string>;

/// Reads the deck too, if there is one; flags win over it.
Request parse_command_line(int argc, const char* const* argv);

}  // namespace strata
