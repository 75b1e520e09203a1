// Admits scans to a batch. It numbers them, keeps their outputs off each other and off every input, and finds
// those that an earlier run has finished. Only rank 0 has a roster.
#pragma once

#include <map>
#include <set>

#include "batch/members.hpp"
#include "core/file_stamp.hpp"

namespace strata::internal {

class Roster {
 public:
  Roster(const Config& batch, const ScanLister& lister) : batch_(batch), lister_(lister) {}

  /// The members of the scans that the request names. A clash of names is an InputError.
  std::vector<Member> named();

  /// The members of scans that have been completed in a watched folder. A clash is the error of its member.
  std::vector<Member> arrived(const std::vector<std::filesystem::path>& scans);

 private:
  std::vector<Member> listed(const std::vector<std::filesystem::path>& scans);
  /// A message if the member's output is another's, or is an input.
  std::optional<std::string> admit(Member& member);

  struct Owner {
    std::string scan;
    std::string name;
    bool was_foreign;  ///< whether something else had the output's name before this run
  };

  const Config& batch_;
  const ScanLister& lister_;
  Index count_ = 0;
  std::map<std::filesystem::path, Range> numbers_;  ///< of each scan's members
  std::map<std::filesystem::path, Owner> outputs_;
  std::map<FileIdentity, std::string> inputs_;  ///< and their folders
};

}  // namespace strata::internal
