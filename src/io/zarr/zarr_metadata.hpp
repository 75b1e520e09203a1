// Reads and writes the JSON that describes a Zarr array or group, in versions 2 and 3 of Zarr.
#pragma once

#include <nlohmann/json.hpp>

#include "io/zarr/zarr_array.hpp"

namespace strata::internal {

using ZarrJson = nlohmann::ordered_json;

/// The one file of metadata in version 3.
inline constexpr const char* kZarr3File = "zarr.json";

/// A group's attributes. The object is empty if `folder` has none that can be read.
ZarrJson attributes_of(const std::filesystem::path& folder);

/// Whether `folder` has the metadata of an array.
bool is_zarr_array(const std::filesystem::path& folder);

/// Any axes before the last three must have one element. It throws an InputError for an array that cannot be
/// read, or one of the JSON library's exceptions if the metadata is malformed.
ZarrArray open_zarr_array(const std::filesystem::path& folder);

/// A sharded array is written in version 3, and any other in version 2.
void describe_zarr_array(const ZarrArray& array);
void describe_zarr_group(const std::filesystem::path& folder, const ZarrJson& attributes, bool in_version_3);

}  // namespace strata::internal
