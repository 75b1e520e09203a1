// Wraps libtiff: it opens a TIFF file to read, reads its tags, steps through its pages, and turns libtiff's
// errors into exceptions.
#pragma once

#include <tiffio.h>

#include <filesystem>
#include <memory>
#include <string>

namespace strata::internal {

/// Whether the path has a TIFF extension, in any letter case.
bool has_tiff_name(const std::filesystem::path& path);

/// Failures are InputErrors that name the file.
class Tiff {
 public:
  explicit Tiff(const std::filesystem::path& path);
  /// Opens the file to read the page whose directory is at this offset. The time that takes does not depend
  /// on the number of other pages.
  Tiff(const std::filesystem::path& path, std::uint64_t directory);

  TIFF* get() const { return handle_.get(); }
  const std::string& name() const { return name_; }

  /// Unless `success`, throws an exception with libtiff's latest error message.
  void require(bool success) const;

  /// A tag of the current page, or `absent` if it has neither a value nor a default.
  template <class T>
  T tag(std::uint32_t number, T absent = {}) const {
    T value{};
    return TIFFGetFieldDefaulted(get(), number, &value) == 1 ? value : absent;
  }

  /// Goes to the next page, if there is one.
  bool next_page() const;

 private:
  std::string name_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_;
};

}  // namespace strata::internal
