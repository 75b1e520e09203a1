#include "io/tiff.hpp"

#include <array>
#include <cstdarg>

#include "core/error.hpp"
#include "core/text.hpp"

namespace strata::internal {
namespace {

thread_local std::array<char, 256> tiff_complaint{};

TIFF* open_tiff(const std::string& name, const char* mode) {
  [[maybe_unused]] static const bool kQuiet = [] {
    TIFFSetWarningHandler(nullptr);  // the warnings are mostly about manufacturers' private tags
    TIFFSetErrorHandler([](const char* /*module*/, const char* format, va_list arguments) {
      if (std::vsnprintf(tiff_complaint.data(), tiff_complaint.size(), format, arguments) < 0)
        tiff_complaint = {};
    });
    return true;
  }();
  tiff_complaint = {};
  return TIFFOpen(name.c_str(), mode);
}

}  // namespace

bool has_tiff_name(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".tif" || extension == ".tiff" || extension == ".btf" || extension == ".tf8";
}

// "m" turns memory mapping off, since a mapped file that shrinks kills the process that reads it.
Tiff::Tiff(const std::filesystem::path& path)
    : name_(path.string()), handle_(open_tiff(name_, "rm"), &TIFFClose) {
  require(handle_ != nullptr);
}

// "h" makes libtiff read only the header. If it had read a page, it would walk through all pages to find the
// number of the next one that it is sent to.
Tiff::Tiff(const std::filesystem::path& path, std::uint64_t directory)
    : name_(path.string()), handle_(open_tiff(name_, "rmh"), &TIFFClose) {
  require(handle_ != nullptr && TIFFSetSubDirectory(get(), directory) == 1);
}

void Tiff::require(bool success) const {
  if (success) return;
  const char* cause = tiff_complaint.front() == '\0' ? "it is damaged" : tiff_complaint.data();
  throw InputError("cannot read {}: {}. Replace it with a complete TIFF file", name_, cause);
}

bool Tiff::next_page() const {
  if (TIFFLastDirectory(get()) != 0) return false;
  require(TIFFReadDirectory(get()) == 1);
  return true;
}

}  // namespace strata::internal
