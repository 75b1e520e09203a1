// Writes a volume to a file of any format, and a picture of its three central slices beside it.
#pragma once

#include "io/preview.hpp"
#include "output/volume_export.hpp"
#include "output/volume_target.hpp"

namespace strata::internal {

class VolumeFile final : public VolumeTarget {
 public:
  explicit VolumeFile(RunOutputs& outputs) : outputs_(outputs) {}

  void claim() override { outputs_.claim(); }
  void open(const Config& settings, Extent volume, Index later_numbers) override;
  void put(Index first, const StridedArray& slices) override;
  Config keep(const Alignment& alignment, const Config& settings) override;
  void finish(const Config& settings, VolumeMetadata facts, const Annotate& annotate) override;

  RunOutputs& outputs() const { return outputs_; }

  /// The file that holds the slices that have been put.
  SharedOutput& floats() { return output_.value(); }

  /// The digest to store with the volume, by which a later run knows it for its own.
  void set_run(std::string digest) { run_ = std::move(digest); }

 private:
  RunOutputs& outputs_;
  std::optional<SharedOutput> output_;
  std::optional<VolumeExport> export_;
  std::optional<Preview> preview_;
  Buffer<float> dense_;
  std::optional<std::string> run_;
};

/// Collective. Adds up the ranks' previews and saves them. The volume is safe by now, so a failure is only a
/// warning.
void save_picture(const RunOutputs& outputs, Preview& preview);

}  // namespace strata::internal
