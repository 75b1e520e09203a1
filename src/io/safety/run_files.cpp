#include "io/safety/run_files.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "core/error.hpp"

namespace strata::internal {
namespace {

namespace fs = std::filesystem;

std::atomic<RunFiles*> newest = nullptr;

/// Whether two paths are the same name in the same folder. The files need not exist yet.
bool are_one_name(const fs::path& one, const fs::path& other) {
  const auto folder = identity_of(folder_of(one));
  return one.filename() == other.filename() && folder && folder == identity_of(folder_of(other));
}

std::set<FileIdentity> folders_above(const fs::path& path) {
  std::set<FileIdentity> folders;
  std::error_code unreachable;  // nothing can be written to a folder that cannot be reached
  for (fs::path folder = fs::canonical(folder_of(path), unreachable); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (const auto identity = identity_of(folder)) folders.insert(*identity);
  }
  return folders;
}

}  // namespace

void note_input(const fs::path& path, InputKind kind) {
  RunFiles* files = newest;
  if (files == nullptr || !files->keeps_list_) return;
  const fs::path absolute = fs::absolute(path);
  if (const auto known = files->inputs_.find(absolute); known != files->inputs_.end()) {
    known->second.kind = std::max(known->second.kind, kind);
  } else if (const auto stamp = stamp_of(path)) {
    files->inputs_.emplace(absolute, RunFiles::Input{path, kind, *stamp});
  }
}

RunFiles::RunFiles(bool keeps_list) : keeps_list_(keeps_list) { newest = this; }

RunFiles::~RunFiles() {
  RunFiles* self = this;
  newest.compare_exchange_strong(self, nullptr);
}

void RunFiles::add_output(const std::string& noun, const fs::path& path,
                          const std::vector<fs::path>& replaced) {
  std::vector<FileIdentity>& identities = outputs_.emplace_back(Output{noun, path, {}}).replaced;
  if (const auto identity = identity_of(path)) identities.push_back(*identity);
  for (const fs::path& file : replaced) {
    if (const auto identity = identity_of(path / file)) identities.push_back(*identity);
  }
  std::ranges::sort(identities);
}

const RunFiles::Input* RunFiles::input_under(const Output& output) const {
  const std::set<FileIdentity> above = folders_above(output.path);
  const bool exists = !output.replaced.empty();
  for (const auto& [absolute, input] : inputs_) {
    if (std::ranges::binary_search(output.replaced, input.stamp.identity) ||
        (input.kind == InputKind::tree && exists && above.contains(input.stamp.identity)))
      return &input;
  }
  return nullptr;
}

void RunFiles::refuse_clashes() const {
  for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
    if (const Input* input = input_under(*output)) {
      const bool is_it = identity_of(output->path) == input->stamp.identity;
      throw InputError("the {} {} {} the input {}. Give it a name of its own", output->noun,
                       output->path.string(), is_it ? "is" : "would replace part or all of",
                       input->name.string());
    }
    const auto own = identity_of(output->path);
    for (auto other = outputs_.begin(); other != output; ++other) {
      if (are_one_name(output->path, other->path) ||
          (own && std::ranges::binary_search(other->replaced, *own)))
        throw InputError("the {} {} is also the {}. Give it a name of its own", output->noun,
                         output->path.string(), other->noun);
    }
  }
}

std::vector<fs::path> RunFiles::input_files() const {
  std::vector<fs::path> files;
  for (const auto& [absolute, input] : inputs_) {
    if (input.kind == InputKind::text || input.kind == InputKind::pixels) files.push_back(absolute);
  }
  return files;
}

std::optional<fs::path> RunFiles::changed_input() const {
  for (const auto& [absolute, input] : inputs_) {
    if (input.kind != InputKind::pixels) continue;
    if (const auto now = stamp_of(absolute); now && !input.stamp.is_unchanged_in(*now)) return input.name;
  }
  return std::nullopt;
}

}  // namespace strata::internal
