// Defines the interface of the writers of volumes, of which each format has one. A writer puts slices
// straight into the output's temporary file or folder, in any order and from any rank, and adds the metadata
// at the end.
#pragma once

#include "io/hdf5.hpp"
#include "io/volume_formats.hpp"
#include "output/run_outputs.hpp"

namespace strata::internal {

using Annotate = std::function<void(hdf5::Writer&)>;

/// What is known of a volume before its first slice.
struct VolumeOutline {
  RunOutputs& outputs;
  const Config& settings;  ///< as they will be stored, but for small changes
  Extent extent;
  VoxelType type;
  Index later_numbers = 0;  ///< how many numbers will be added to an HDF5 file at the end
  Index steps = 0;          ///< for a 4D file: the slices are those of this many volumes, one after another
};

/// A constructor is collective. It creates the temporary file or folder and claims its room, so that a lack
/// of that shows before the work. put() may run on a second thread, but never beside another call.
class VolumeWriter {
 public:
  explicit VolumeWriter(const VolumeOutline& outline)
      : session_(outline.outputs.session()), extent_(outline.extent) {}
  VolumeWriter(const VolumeWriter&) = delete;
  VolumeWriter& operator=(const VolumeWriter&) = delete;
  virtual ~VolumeWriter() = default;

  /// Whether one slice keeps only one core busy, so that put() should be given many at once.
  virtual bool takes_slices_in_parallel() const { return false; }

  /// Collective, and may run beside put(). It comes before any slice below `end` is put.
  virtual void make_room(Index /*end*/) {}

  /// Takes whole slices, from the slice `first` on. The coding is the same in every call.
  virtual void put(Index first, std::span<const float> values, const SampleCoding& coding) = 0;

  /// Whether put() holds slices back that only exchange() can write.
  virtual bool exchanges() const { return false; }
  /// Collective. It may move slices to other ranks, and changes `is_own` to say which this rank can read.
  virtual void exchange(std::vector<bool>& /*is_own*/, const SampleCoding& /*coding*/) {}

  /// Reads back a slice that this rank has put, or has been given by exchange().
  virtual void read(Index slice, std::span<float> values, const SampleCoding& coding) = 0;

  /// Collective. Adds the metadata, and gives the output its name. `annotate` adds to an HDF5 file.
  virtual void finish(const Config& settings, const VolumeMetadata& facts, const Annotate& annotate) = 0;

 protected:
  Session& session() const { return session_; }
  const Communicator& world() const { return session_.world(); }
  Extent extent() const { return extent_; }

 private:
  Session& session_;
  Extent extent_;
};

std::unique_ptr<VolumeWriter> make_hdf5_writer(const VolumeOutline& outline);
/// For MRC, one TIFF file, and the formats of io/headers.
std::unique_ptr<VolumeWriter> make_plain_writer(const VolumeOutline& outline);
std::unique_ptr<VolumeWriter> make_slice_folder_writer(const VolumeOutline& outline);
std::unique_ptr<VolumeWriter> make_pyramid_writer(const VolumeOutline& outline);

}  // namespace strata::internal
