// Keeps the outcome of each scan of a batch, and writes them as a table, as CSV and as JSON.
//
// The files also keep the rows of earlier batches. While a batch runs, each group of ranks appends its rows
// to a journal beside them, so that a batch that is killed loses none.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/error.hpp"
#include "core/log.hpp"

namespace strata::internal {

struct Outcome {
  Index index = 0;
  std::string name;
  std::string scan;
  std::string output;
  ExitStatus status = ExitStatus::done;
  bool is_from_earlier_run = false;
  std::optional<double> center, detector_roll, seconds;
  std::optional<std::array<double, 2>> window;
  std::vector<std::string> warnings;
  std::string error;
};

const char* status_text(const Outcome& outcome);

/// Outcomes travel between ranks as these lines of JSON.
std::string lines_of(const std::vector<Outcome>& outcomes);
std::vector<Outcome> outcomes_in(const std::string& lines);

/// Replaces the outcome of the same scan and output, or adds one.
void merge(std::vector<Outcome>& outcomes, const std::vector<Outcome>& later);

void print_table(const Log& log, const std::vector<Outcome>& outcomes);

class SummaryFiles {
 public:
  /// The files are `stem` with .csv and .json, and with .html for an index of the scans' reports.
  SummaryFiles(std::filesystem::path stem, bool has_index);

  /// Throws an InputError if a file has one of the names, and is not a summary, or if none can be written.
  void claim() const;

  /// All that the files and the journals hold.
  std::vector<Outcome> load() const;

  /// Only the leader of the `group` may call this. A failure is ignored, since save() meets it again.
  void note(Index group, const Outcome& outcome) const;

  /// Adds `outcomes` to the files, and removes the journals.
  void save(const std::vector<Outcome>& outcomes) const;

  std::filesystem::path path(const char* extension) const {
    return std::filesystem::path(stem_) += extension;
  }

 private:
  std::vector<std::filesystem::path> journals() const;

  std::filesystem::path stem_;
  bool has_index_;
};

}  // namespace strata::internal
