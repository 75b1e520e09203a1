// Keeps a list of every file that a run reads and every name that it writes. With it, Strata refuses a run
// that would write over its own input, and notices an input that changes during the run. Files are compared
// by identity (see core/file_stamp.hpp), not by the spelling of their paths.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/file_stamp.hpp"

namespace strata::internal {

/// If a path is noted with two kinds, the one that is later in this list counts.
enum class InputKind {
  text,    ///< read once and whole, so that a later change does no harm
  pixels,  ///< read in parts, and perhaps repeatedly, so it must not change during the run
  folder,  ///< named as an input; its files are noted as they are found
  tree,    ///< a folder that is one input together with everything below it, such as a Zarr pyramid
};

/// Each reader calls this for the files that it opens. The file is added to the most recently made RunFiles,
/// if there is one.
void note_input(const std::filesystem::path& path, InputKind kind);

class RunFiles {
 public:
  /// It is enough for one rank of each node to keep the list. Without `keeps_list`, inputs are not recorded.
  explicit RunFiles(bool keeps_list);
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;
  ~RunFiles();

  /// Records an output, which messages call `noun`. For a folder, `replaced` lists the files in it that the
  /// run would replace.
  void add_output(const std::string& noun, const std::filesystem::path& path,
                  const std::vector<std::filesystem::path>& replaced = {});

  /// Throws an InputError if an output is also an input or another output.
  void refuse_clashes() const;

  /// The first input of the kind `pixels` that has changed since it was opened. A file that has been moved or
  /// removed does not count: either it is still open, or reading it fails.
  std::optional<std::filesystem::path> changed_input() const;

  /// The inputs that are files, by their absolute paths.
  std::vector<std::filesystem::path> input_files() const;

  void clear() {
    inputs_.clear();
    outputs_.clear();
  }

 private:
  friend void note_input(const std::filesystem::path& path, InputKind kind);

  struct Input {
    std::filesystem::path name;  ///< as the user spelled it
    InputKind kind;
    FileStamp stamp;
  };
  struct Output {
    std::string noun;
    std::filesystem::path path;
    std::vector<FileIdentity> replaced;
  };

  const Input* input_under(const Output& output) const;

  bool keeps_list_;
  std::map<std::filesystem::path, Input> inputs_;  ///< by absolute path
  std::vector<Output> outputs_;
};

}  // namespace strata::internal
