// Reconstructs one slice for each of several values of one option, and lays the slices out on a sheet for the
// user to choose from.
#pragma once

#include "output/run_outputs.hpp"
#include "pipeline/scan_input.hpp"

namespace strata::internal {

struct OptionSweep {
  std::string key = "center";  ///< of the option
  std::vector<double> values;  ///< none if they are to surround the axis that is found

  bool is_of_centre() const { return key == "center"; }
};

/// Parses [OPTION=]FIRST:LAST[:STEP], OPTION=V1,V2,... or "auto".
OptionSweep parse_sweep(const std::string& text);

/// The values from `first` to `last`. Each is exactly the number that its label shows.
std::vector<double> swept_values(double first, double last, double step);

/// `settings` with the sweep's option at `value`.
Config with_swept_value(Config settings, const OptionSweep& sweep, double value);

/// Collective. Writes the sheet, and returns the sharpness of each slice. `input` has the middle value.
std::vector<double> write_sweep(const RunOutputs& outputs, const ScanInput& input, const OptionSweep& sweep);

}  // namespace strata::internal
