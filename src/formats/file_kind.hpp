// What a file holds, by its name and its first bytes.
#pragma once

#include <filesystem>

namespace strata {

enum class FileKind { hdf5, tiff, mrc, nikon, skyscan, flexray };

/// HDF5 stands for all that is unknown. An InputError if the file cannot be opened.
FileKind kind_of(const std::filesystem::path& path);

}  // namespace strata
