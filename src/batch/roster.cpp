#include "batch/roster.hpp"

#include "core/error.hpp"
#include "output/output_format.hpp"

namespace strata::internal {

namespace fs = std::filesystem;

std::vector<Member> Roster::listed(const std::vector<fs::path>& scans) {
  std::vector<Member> members;
  for (const fs::path& scan : scans) {
    // A watched scan that has changed keeps its numbers, unless it has gained members.
    const auto [entry, is_new] = numbers_.try_emplace(scan);
    Range& numbers = entry->second;
    std::vector<Member> found =
        lister_.members_at(scan, is_new || !batch_.batch.watch ? count_ : numbers.first);
    if (!is_new && batch_.batch.watch && count_of(found) > numbers.size() && numbers.end != count_)
      found = lister_.members_at(scan, count_);
    numbers = {found.front().index, found.back().index + 1};
    count_ = greater(count_, numbers.end);
    members.insert(members.end(), found.begin(), found.end());
  }
  for (const Member& member : members) {
    std::set<fs::path> places{member.path};
    for (const std::string& input : member.inputs) places.insert({input, folder_of(input)});
    for (const fs::path& place : places) {
      if (const auto identity = identity_of(place)) inputs_.emplace(*identity, member.path);
    }
  }
  return members;
}

std::optional<std::string> Roster::admit(Member& member) {
  const fs::path output = fs::weakly_canonical(fs::absolute(output_path(request_of(batch_, member).output)));
  const auto existing = identity_of(output);
  if (const auto input = existing ? inputs_.find(*existing) : inputs_.end(); input != inputs_.end())
    return format_message(
        "the output {} is or holds an input of the scan {}. Give <<output>> a folder of its own",
        member.output, input->second);
  member.is_finished =
      batch_.checkpoint.resume && member.error.empty() && lister_.digest_in(output) == member.digest;
  const auto [entry, is_new] =
      outputs_.try_emplace(output, Owner{member.path, member.name, existing && !member.is_finished});
  if (is_new) return std::nullopt;
  const Owner& owner = entry->second;
  if (batch_.batch.watch && owner.scan == member.path && owner.name == member.name) {
    member.replaces_own_output = !owner.was_foreign;
    return std::nullopt;
  }
  return format_message(
      "the scans {} and {} would both be written to {}. Put {{index}} or {{folder}} into <<output>>",
      owner.scan, member.path, member.output);
}

std::vector<Member> Roster::named() {
  std::vector<fs::path> scans;
  for (const std::string& given : batch_.batch.scans) {
    const std::vector<fs::path> found = scan_paths(given, batch_.scan.raw.shape.has_value());
    if (found.empty() && batch_.batch.scans.size() == 1)
      throw InputError("there is no scan at {}. Check the path", given);
    // A name that leads nowhere is a bad scan like any other.
    found.empty() ? static_cast<void>(scans.emplace_back(given))
                  : static_cast<void>(scans.insert(scans.end(), found.begin(), found.end()));
  }
  std::vector<Member> members = listed(scans);
  for (Member& member : members) {
    if (const auto clash = admit(member)) throw InputError("{}", *clash);
  }
  if (const auto series = batch_.batch.as_4d ? identity_of(batch_.output.path.value()) : std::nullopt;
      series && inputs_.contains(*series))
    throw InputError("the output {} is an input of the scan {}. Give it a name of its own",
                     *batch_.output.path, inputs_.at(*series));
  return members;
}

std::vector<Member> Roster::arrived(const std::vector<fs::path>& scans) {
  std::vector<Member> members = listed(scans);
  for (Member& member : members) {
    if (const auto clash = admit(member)) {
      member.error = *clash;
      member.is_finished = false;
    }
  }
  return members;
}

}  // namespace strata::internal
