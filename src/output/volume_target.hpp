// Defines the interface through which a volume reaches its destination: a file, or an array of the library's
// caller.
#pragma once

#include "io/alignment.hpp"
#include "io/volume_formats.hpp"
#include "operators/strided_array.hpp"
#include "output/volume_export.hpp"

namespace strata::internal {

/// The methods are called in the order in which they are declared. All but survey() and put() are collective.
class VolumeTarget {
 public:
  VolumeTarget() = default;
  VolumeTarget(const VolumeTarget&) = delete;
  VolumeTarget& operator=(const VolumeTarget&) = delete;
  virtual ~VolumeTarget() = default;

  /// Refuses a destination that would lose something. It is called again whenever more inputs have been
  /// opened.
  virtual void claim() {}
  /// Takes any memory that the volume needs. This comes before the plan, so that the plan does not count it
  /// as free.
  virtual void reserve(Extent /*volume*/) {}
  /// The host memory that a rank will take for the volume later on, and that the plan must leave free.
  virtual Index host_bytes(Extent /*volume*/) const { return 0; }
  /// Creates any file, once the plan is known to fit. `later_numbers` is how many numbers the `annotate` of
  /// finish() will store.
  virtual void open(const Config& /*settings*/, Extent /*volume*/, Index /*later_numbers*/,
                    Delivery /*delivery*/) {}
  /// If so, survey() must be given every slice, on one rank and on the host, before the first is put.
  virtual bool wants_survey() const { return false; }
  virtual void survey(const StridedArray& /*slices*/) {}
  /// Says that the slices up to `end` are put next.
  virtual void begin_slices(Index /*end*/) {}
  /// Whether slices are best left on the device for put().
  virtual bool is_on_device() const { return false; }
  /// Takes whole slices, from the slice `first` on. Each slice is put once, by one rank.
  virtual void put(Index first, const StridedArray& slices) = 0;
  /// Keeps what an alignment found, and returns the settings to store, which may refer to it.
  virtual Config keep(const Alignment& /*alignment*/, const Config& settings) { return settings; }
  /// Completes the volume. `facts` need only hold the grid and the units. `annotate` adds to an HDF5 file.
  virtual void finish(const Config& settings, VolumeMetadata facts, const Annotate& annotate) = 0;
};

}  // namespace strata::internal
