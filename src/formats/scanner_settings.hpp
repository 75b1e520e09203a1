// What the readers of laboratory scanners share: a text file of keys and values, beside numbered images.
#pragma once

#include <map>

#include "formats/scan.hpp"

namespace strata {

/// Lines of "key = value" or "key : value". Keys are asked for as the maker spells them, and match in any
/// letter case and spacing. Sections are not told apart; a key's first value counts.
class ScannerSettings {
 public:
  explicit ScannerSettings(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  std::optional<std::string> text(const std::string& key) const;
  std::optional<double> number(const std::string& key) const;

  /// These refuse a file that lacks the key.
  double needed(const std::string& key) const;
  double positive(const std::string& key) const;
  Index count(const std::string& key) const;

 private:
  std::string name_;
  std::map<std::string, std::string> values_;
};

/// Makes the first `stated.planes` of the images named `prefix` the projections, or notes which are missing.
void attach_images(Scan& scan, const std::filesystem::path& folder, const std::string& prefix, Extent stated);

}  // namespace strata
