// Implements the Dataset of hdf5.hpp: its shape, and the reading of its samples. hdf5_chunks.cpp reads its
// compressed chunks, and hdf5_links.cpp finds its sources.
#include <hdf5.h>

#include <array>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/threads.hpp"
#include "io/hdf5.hpp"

namespace strata::internal::hdf5 {

using Sizes = std::vector<hsize_t>;

Extent as_extent(const std::vector<Index>& shape) {
  const std::size_t rank = shape.size();
  return {rank > 2 ? shape[rank - 3] : 1, shape.at(rank - 2), shape.at(rank - 1)};
}

bool is_number(const Handle& type) {
  const H5T_class_t kind = H5Tget_class(type.id());
  return kind == H5T_INTEGER || kind == H5T_FLOAT ||
         kind == H5T_ENUM;  // h5py stores a truth value as an enum
}

Dataset::Dataset(Handle handle, std::string label, std::optional<std::string> obstacle)
    : handle_(std::move(handle)), label_(std::move(label)), obstacle_(std::move(obstacle)) {
  const Handle type(H5Dget_type(handle_.id()));
  check(type.id());
  if (!is_number(type)) {
    throw InputError("{} does not hold plain numbers. Store it as integers or floats", label_);
  }
  const Handle space(H5Dget_space(handle_.id()));
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = H5Sget_simple_extent_dims(space.id(), sizes.data(), nullptr);
  check(rank);
  shape_.assign(sizes.begin(), sizes.begin() + rank);
}

void Dataset::check(std::int64_t status) const {
  if (status < 0) {
    throw InputError(
        "cannot read {}: {}. The file is damaged, or needs a compression plugin that HDF5_PLUGIN_PATH does "
        "not offer",
        label_, last_error());
  }
}

void Dataset::select_step(Index step) {
  if (shape_.size() != 4)
    throw InputError("{} has {} dimensions, and so no steps. Leave out <<step>>", label_, shape_.size());
  if (step >= shape_.front())
    throw InputError("{} has {} steps, which count from 0. Give a lower <<step>>", label_, shape_.front());
  shape_.erase(shape_.begin());
  step_ = step;
}

Dataset::Coordinates Dataset::coordinates(Index step, Extent within_step) const {
  const std::array all{step, within_step.planes, within_step.rows, within_step.columns};
  return {all.end() - count_of(shape_) - (step_ ? 1 : 0), all.end()};
}

Extent Dataset::extent() const {
  if (shape_.size() == 4)
    throw InputError("{} has 4 dimensions, of which the first is taken as time. Choose one <<step>>", label_);
  if (shape_.size() != 2 && shape_.size() != 3)
    throw InputError("{} has {} dimensions. Store it as a 3D stack of images", label_, shape_.size());
  return as_extent(shape_);
}

std::vector<Index> Dataset::stored_chunk() const {
  const Handle properties(H5Dget_create_plist(handle_.id()));
  check(properties.id());
  if (H5Pget_layout(properties.id()) != H5D_CHUNKED) return {};
  std::vector<hsize_t> sizes(shape_.size() + (step_ ? 1 : 0));
  check(H5Pget_chunk(properties.id(), static_cast<int>(sizes.size()), sizes.data()));
  return {sizes.begin(), sizes.end()};
}

Extent Dataset::chunk() const {
  const std::vector<Index> stored = stored_chunk();
  if (stored.empty()) return {1, 1, extent().columns};
  const Extent piece = as_extent(stored);
  const Extent whole = extent();
  const auto within = [](Index size, Index most) { return greater<Index>(lesser(size, most), 1); };
  return {within(piece.planes, whole.planes), within(piece.rows, whole.rows),
          within(piece.columns, whole.columns)};
}

NumberType Dataset::type() const {
  const Handle type(H5Dget_type(handle_.id()));
  check(type.id());
  const bool is_float = H5Tget_class(type.id()) == H5T_FLOAT;
  return {is_float, is_float || H5Tget_sign(type.id()) != H5T_SGN_NONE,
          static_cast<Index>(8 * H5Tget_size(type.id()))};
}

bool Dataset::read_directly(std::int64_t type, Range planes, Range rows, std::byte* destination) const {
  constexpr Index kLeastBytes = Index{1} << 20;
  const Index row_bytes = extent().columns * static_cast<Index>(H5Tget_size(type));
  const Index file_rows = extent().rows;
  // The gaps between the frames' rows count too, since HDF5 would read 64 KiB for each piece, however short.
  if (((planes.size() - 1) * file_rows + rows.size()) * row_bytes < kLeastBytes) return false;
  const haddr_t start = H5Dget_offset(handle_.id());
  const Handle stored_type(H5Dget_type(handle_.id()));
  const Handle properties(H5Dget_create_plist(handle_.id()));
  if (start == HADDR_UNDEF || H5Tequal(stored_type.id(), type) <= 0 ||
      H5Pget_external_count(properties.id()) != 0 || H5Dget_storage_size(handle_.id()) == 0)
    return false;
  planes = planes.shifted(step_.value_or(0) * extent().planes);
  try {
    const File holder(file(), File::Mode::read);
    parallel_for_ranges(planes.size() * rows.size(), row_bytes, [&](Range lines) {
      for (Index line = lines.first; line < lines.end;) {
        const Index row = line % rows.size();
        const Index count = lesser(rows.size() - row, lines.end - line);
        holder.read(static_cast<Index>(start) +
                        ((planes.first + line / rows.size()) * file_rows + rows.first + row) * row_bytes,
                    std::span(destination + line * row_bytes, count * row_bytes));
        line += count;
      }
    });
  } catch (const RunError& error) {
    throw InputError("{}. Give a complete HDF5 file", error.what());
  }
  return true;
}

void Dataset::read_box(std::int64_t type, Extent corner, Extent count, Extent array,
                       void* destination) const {
  const auto box_in = [&](const Handle& space, const Coordinates& first) {
    const Coordinates sides = coordinates(1, count);
    check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, Sizes(first.begin(), first.end()).data(), nullptr,
                              Sizes(sides.begin(), sides.end()).data(), nullptr));
    return space.id();
  };
  const Coordinates sides = coordinates(1, array);
  const Handle in_memory(
      H5Screate_simple(static_cast<int>(sides.size()), Sizes(sides.begin(), sides.end()).data(), nullptr));
  const Handle in_file(H5Dget_space(handle_.id()));
  check(H5Dread(handle_.id(), type, box_in(in_memory, coordinates(0, {})),
                box_in(in_file, coordinates(step_.value_or(0), corner)), H5P_DEFAULT, destination));
}

template <class T>
void Dataset::read(Range planes, Range rows, T* destination) const {
  if (obstacle_) throw InputError("{}", *obstacle_);
  const Turn turn;
  const hid_t type = std::is_same_v<T, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_UINT16;
  if (read_directly(type, planes, rows, reinterpret_cast<std::byte*>(destination))) return;
  const Extent count{planes.size(), rows.size(), extent().columns};
  read_box(type, {planes.first, rows.first, 0}, count, count, destination);
}

template void Dataset::read(Range, Range, float*) const;
template void Dataset::read(Range, Range, std::uint16_t*) const;

std::vector<double> Dataset::read_all() const {
  constexpr double kMostNumbers = 1.2e7;  // 12 numbers for each of the most views that a scan may have
  if (obstacle_) throw InputError("{}", *obstacle_);
  double count = 1;
  for (const Index size : shape_) count *= static_cast<double>(size);
  if (!(count >= 0 && count <= kMostNumbers))
    throw InputError("{} is too large to be a list of angles or vectors. Correct the file", label_);
  std::vector<double> values(static_cast<std::size_t>(count));
  if (!values.empty())
    check(H5Dread(handle_.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

}  // namespace strata::internal::hdf5
