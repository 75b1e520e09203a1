// A volume on its way to a file of any format, with its picture.
#pragma once

#include "app/volume_export.hpp"
#include "app/volume_target.hpp"
#include "io/preview.hpp"

namespace strata {

class VolumeFile final : public VolumeTarget {
 public:
  explicit VolumeFile(Session& session) : session_(session) {}

  void open(const Options& options, Extent volume) override;
  void put(Index first, const StridedArray& slices) override;
  void finish(const Options& resolved, VolumeFacts facts, const Annotate& annotate) override;

  /// The slices that have been put.
  SharedOutput& floats() { return output_.value(); }

 private:
  void save_picture(const Options& options);

  Session& session_;
  std::optional<SharedOutput> output_;
  std::optional<VolumeExport> export_;
  std::optional<Preview> preview_;
  Buffer<float> dense_;
};

}  // namespace strata
