// Implements the Writer of hdf5.hpp, which creates a file's datasets and attributes. A failure is a RunError.
#include <hdf5.h>

#include "core/error.hpp"
#include "io/hdf5.hpp"

namespace strata::internal::hdf5 {
namespace {

std::int64_t checked(std::int64_t status) {
  if (status < 0) throw RunError("HDF5 cannot write the output: {}", last_error());
  return status;
}

/// The file is opened without a lock, since no other program knows its temporary name.
hid_t open_file(const std::filesystem::path& path, Writer::Mode mode) {
  const Handle access = access_without_locks();
  return checked(mode == Writer::Mode::create
                     ? H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id())
                     : H5Fopen(path.c_str(), H5F_ACC_RDWR, access.id()));
}

Handle space_of(const std::vector<Index>& shape) {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  return Handle(checked(sizes.empty()
                            ? H5Screate(H5S_SCALAR)
                            : H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr)));
}

Handle text_type() {
  Handle type(checked(H5Tcopy(H5T_C_S1)));
  checked(H5Tset_size(type.id(), H5T_VARIABLE));
  checked(H5Tset_cset(type.id(), H5T_CSET_UTF8));
  return type;
}

Handle stored_type(VoxelType type) {
  Handle stored(checked(H5Tcopy(type.kind == 'f' ? H5T_IEEE_F32LE
                                : type.bits == 8 ? H5T_STD_U8LE
                                                 : H5T_STD_U16LE)));
  if (type == VoxelType{'f', 16}) {
    // A half's sign is bit 15. Its exponent has 5 bits from bit 10 on, and its fraction the 10 below.
    checked(H5Tset_fields(stored.id(), 15, 10, 5, 0, 10));
    checked(H5Tset_size(stored.id(), 2));
    checked(H5Tset_ebias(stored.id(), 15));
  }
  return stored;
}

}  // namespace

void ChunkedArray::write(const std::vector<Index>& corner, std::span<const std::byte> chunk) {
  const Turn turn;
  const std::vector<hsize_t> place(corner.begin(), corner.end());
  checked(H5Dwrite_chunk(handle_.id(), H5P_DEFAULT, 0, place.data(), chunk.size(), chunk.data()));
}

void ChunkedArray::read(const std::vector<Index>& corner, ByteBuffer& chunk) const {
  const Turn turn;
  const std::vector<hsize_t> place(corner.begin(), corner.end());
  hsize_t bytes = 0;
  std::uint32_t skipped = 0;
  checked(H5Dget_chunk_storage_size(handle_.id(), place.data(), &bytes));
  checked(H5Dread_chunk(handle_.id(), H5P_DEFAULT, place.data(), &skipped,
                        chunk.resize(static_cast<Index>(bytes)).data()));
}

Writer::Writer(const std::filesystem::path& path, Mode mode)
    : handle_(open_file(path, mode)), with_parents_(checked(H5Pcreate(H5P_LINK_CREATE))) {
  checked(H5Pset_create_intermediate_group(with_parents_.id(), 1));
}

Handle Writer::create_dataset(const std::string& path, std::int64_t type, const std::vector<Index>& shape,
                              std::int64_t properties) {
  return Handle(checked(H5Dcreate2(handle_.id(), path.c_str(), type, space_of(shape).id(), with_parents_.id(),
                                   properties, H5P_DEFAULT)));
}

Index Writer::reserve(const std::string& path, const std::vector<Index>& shape, VoxelType type) {
  const Handle properties(checked(H5Pcreate(H5P_DATASET_CREATE)));
  checked(H5Pset_alloc_time(properties.id(), H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(properties.id(), H5D_FILL_TIME_NEVER));
  const Handle dataset = create_dataset(path, stored_type(type).id(), shape, properties.id());
  return checked(static_cast<Index>(H5Dget_offset(dataset.id())));
}

void Writer::create_chunked(const std::string& path, const std::vector<Index>& shape, VoxelType type,
                            const std::vector<Index>& chunk, const Codecs& codecs) {
  const Handle properties(checked(H5Pcreate(H5P_DATASET_CREATE)));
  const std::vector<hsize_t> sides(chunk.begin(), chunk.end());
  checked(H5Pset_chunk(properties.id(), static_cast<int>(sides.size()), sides.data()));
  checked(add_filters(properties, codecs, as_extent(chunk).size() * type.bytes()) ? 0 : -1);
  create_dataset(path, stored_type(type).id(), shape, properties.id());
}

ChunkedArray Writer::open_chunked(const std::string& path) {
  return ChunkedArray(Handle(checked(H5Dopen2(handle_.id(), path.c_str(), H5P_DEFAULT))));
}

void Writer::write_dataset(const std::string& path, std::int64_t type, const std::vector<Index>& shape,
                           const void* values) {
  const Handle dataset = create_dataset(path, type, shape, H5P_DEFAULT);
  checked(H5Dwrite(dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

void Writer::write(const std::string& path, std::span<const double> values, const std::vector<Index>& shape) {
  write_dataset(path, H5T_NATIVE_DOUBLE, shape, values.data());
}

void Writer::write(const std::string& path, const std::string& text) {
  const char* letters = text.c_str();
  write_dataset(path, text_type().id(), {}, &letters);
}

void Writer::write(const std::string& path, Index value) {
  write_dataset(path, H5T_NATIVE_INT64, {}, &value);
}

void Writer::write_attribute(const std::string& path, const std::string& attribute, std::int64_t type,
                             const std::vector<Index>& shape, const void* values) {
  const Handle owner(
      checked(has_link(handle_, path)
                  ? H5Oopen(handle_.id(), path.c_str(), H5P_DEFAULT)
                  : H5Gcreate2(handle_.id(), path.c_str(), with_parents_.id(), H5P_DEFAULT, H5P_DEFAULT)));
  const Handle created(checked(
      H5Acreate2(owner.id(), attribute.c_str(), type, space_of(shape).id(), H5P_DEFAULT, H5P_DEFAULT)));
  checked(H5Awrite(created.id(), type, values));
}

void Writer::set(const std::string& path, const std::string& attribute, const std::string& text) {
  const char* letters = text.c_str();
  write_attribute(path, attribute, text_type().id(), {}, &letters);
}

void Writer::set(const std::string& path, const std::string& attribute, double value) {
  write_attribute(path, attribute, H5T_NATIVE_DOUBLE, {}, &value);
}

void Writer::set(const std::string& path, const std::string& attribute, Index value) {
  write_attribute(path, attribute, H5T_NATIVE_INT64, {}, &value);
}

void Writer::set(const std::string& path, const std::string& attribute, std::span<const double> values) {
  write_attribute(path, attribute, H5T_NATIVE_DOUBLE, {count_of(values)}, values.data());
}

void Writer::close() { checked(H5Fclose(handle_.release())); }

}  // namespace strata::internal::hdf5
