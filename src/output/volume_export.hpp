// Writes a volume in the format that the output's name asks for. It chooses the samples' coding, gathers the
// statistics that headers hold, and hands the slices to the format's writer.
//
// Integers span the volume's extremes unless the user gives a window. Where those are not known before the
// first slice, the floats go to a temporary file, and are converted at the end.
#pragma once

#include "output/shared_file.hpp"
#include "output/write_queue.hpp"
#include "output/writers/volume_writer.hpp"

namespace strata::internal {

/// How a volume will arrive.
struct Delivery {
  bool may_be_surveyed = false;  ///< whether all of it is at hand before its first slice is put
  bool is_in_whole_slices = true;
  Index queue_bytes = 0;  ///< the host memory in which slices may wait to be written
  Index steps = 0;        ///< see VolumeOutline
};

/// The methods are called in the order in which they are declared.
class VolumeExport {
 public:
  /// Collective. It claims the outputs, and makes the temporary file or folder.
  VolumeExport(RunOutputs& outputs, const Config& settings, Extent volume, Index later_numbers,
               Delivery delivery);

  /// If so, survey() must be given each voxel once, on one rank.
  bool wants_survey() const { return wants_survey_; }
  void survey(std::span<const float> values) { surveyed_.include(totals_of(values)); }

  /// Collective. The slices up to `end` are put next.
  void begin_slices(Index end);

  /// `first` counts voxels from the start of the volume. Each voxel is put once, by one rank.
  void put(Index first, std::span<const float> values);

  /// Collective. Afterwards each slice that was put can be read by one rank, for which holds() is true.
  void settle();
  bool holds(Index slice) const { return is_own_[slice]; }
  void read(Index slice, std::span<float> values);
  /// Nothing if read() gives the very values that were put, and otherwise a text that tells the coding.
  std::optional<std::string> rounding() const;

  /// Collective. Completes the output and gives it its name. `facts` need only hold the grid, the units and
  /// the run.
  void finish(const Config& settings, VolumeMetadata facts, const Annotate& annotate);

  /// Once it is finished: the least and the greatest value of a volume of integers, and the window that those
  /// span.
  std::array<double, 2> extremes() const { return {totals_.lowest, totals_.highest}; }
  std::array<double, 2> window() const { return config_.window.value_or(extremes()); }

 private:
  struct Totals {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    double sum = 0;
    double sum_of_squares = 0;

    double peak() const { return greater(greater(-lowest, highest), 0.); }
    void include(const Totals& more);
  };

  Totals totals_of(std::span<const float> values) const;
  /// Collective.
  Totals over_ranks(const Totals& own) const;
  void choose_coding(const Totals& all);
  void write(Index first_slice, std::span<const float> values);
  void convert_floats();

  Session& session_;
  const RunOutputs& outputs_;
  OutputConfig config_;
  Extent extent_;
  Delivery delivery_;
  SampleCoding coding_;
  bool wants_survey_ = false;
  bool is_last_block_ = false;
  Totals surveyed_;
  Totals totals_;
  std::vector<bool> is_own_;
  std::unique_ptr<VolumeWriter> writer_;
  std::optional<SharedFile> floats_;
  Index batch_slices_ = 0;
  Index most_batches_ = 2;
  std::optional<WriteQueue> queue_;
};

}  // namespace strata::internal
