#include <hdf5.h>

#include <iostream>

#include "core/error.hpp"
#include "io/hdf5.hpp"

namespace strata::hdf5 {

static_assert(std::is_same_v<hid_t, std::int64_t>);

Handle::~Handle() {
  if (id_ >= 0 && H5Idec_ref(id_) < 0 && std::uncaught_exceptions() == 0) {
    std::cerr << "strata: warning: HDF5 failed to close an object\n";
  }
}

std::string last_error() {
  std::string cause = "no reason given";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* result) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(result) = error->desc;
    return 0;
  };
  if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause) < 0) return "no reason given";
  // A failed system call comes with a dump of its arguments; only the system's own words help.
  const std::string marker = "error message = '";
  if (const std::size_t at = cause.find(marker); at != std::string::npos) {
    cause.erase(0, at + marker.size());
    cause.erase(std::min(cause.find('\''), cause.size()));
  }
  return cause;
}

bool has_link(const Handle& file, const std::string& path) {
  // A missing group on the way is an error to HDF5, and here only means no.
  return path == "/" || H5Lexists(file.id(), path.c_str(), H5P_DEFAULT) > 0;
}

Quiet::Quiet() {
  if (H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_) < 0 ||
      H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr) < 0)
    throw RunError("HDF5 failed to start");
}

Quiet::~Quiet() {
  if (H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_) < 0)
    std::cerr << "strata: warning: HDF5 stays silent\n";
}

void start() {
  static const herr_t kFirstCall = H5dont_atexit();
  if (kFirstCall < 0 || H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr) < 0)
    throw RunError("HDF5 failed to start");
}

}  // namespace strata::hdf5
