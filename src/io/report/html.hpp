// Writes the parts of an HTML page that needs no other file and no network.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace strata::internal {

/// `text` as it may stand between tags or in a quoted attribute.
std::string html_text(std::string_view text);

/// The address of a file, relative to a page in `folder`.
std::string link_to(const std::filesystem::path& file, const std::filesystem::path& folder);

inline constexpr std::string_view kPngAddressStart = "data:image/png;base64,";
std::string png_address(std::span<const std::byte> png);

/// How every page begins.
inline constexpr const char* kPageStart = "<!DOCTYPE html>\n<!-- Strata's report -->\n";

/// `title` is plain text. `icon` is the address of the page's thumbnail, or empty. It must be
/// under 60 kB.
std::string html_page(const std::string& title, const std::string& icon, const std::string& body,
                      const std::string& script = {});

/// The address of the thumbnail of a page that html_page() made, or nothing.
std::string icon_of_page(const std::filesystem::path& path);

}  // namespace strata::internal
