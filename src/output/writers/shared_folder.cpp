#include "output/writers/shared_folder.hpp"

#include <set>

#include "output/output_format.hpp"
#include "output/shared_file.hpp"

namespace strata::internal {
namespace {

void refuse_foreign_files(const std::filesystem::path& folder, OwnFiles own_files,
                          const std::vector<std::filesystem::path>& names) {
  if (!identity_of(folder)) return;
  std::set<std::filesystem::path> own;
  for (const std::filesystem::path& file : own_files(folder)) own.insert(*file.begin());
  for (const std::filesystem::path& name : names) {
    if (!own.contains(name) && identity_of(folder / name))
      throw InputError(
          "{} is not as Strata wrote it, and the output needs that name. Move it, or write elsewhere",
          (folder / name).string());
  }
}

}  // namespace

SharedFolder::SharedFolder(const RunOutputs& outputs, const std::vector<std::filesystem::path>& names,
                           Index bytes)
    : session_(outputs.session()), bytes_(bytes) {
  const Destination& destination = outputs.result.value();
  const OwnFiles own_files = own_files_of(output_format(outputs.config()));
  session_.world().on_rank_zero([&] {
    refuse_foreign_files(destination.path, own_files, names);
    claim_room(pending_.emplace(destination, own_files).placeholder(), destination, bytes);
  });
  temporary_ = session_.world().broadcast(pending_ ? pending_->path().string() : "");
}

void SharedFolder::release(double share) {
  session_.world().on_rank_zero([&] {
    pending_.value().placeholder().resize(std::llround(static_cast<double>(bytes_) * (1 - share)));
  });
}

void SharedFolder::commit() {
  const auto objection = session_.objection_to_result();
  session_.world().on_rank_zero([&] { pending_.value().commit(objection); });
}

}  // namespace strata::internal
