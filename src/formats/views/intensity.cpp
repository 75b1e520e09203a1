// Implements the functions of view_corrections.hpp that change the values of samples.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <span>
#include <utility>

#include "core/threads.hpp"
#include "formats/views/view_corrections.hpp"

namespace strata::internal {
namespace {

/// The mean of a stack's frames, or else a constant. It is read when it is first needed.
class MeanImage {
 public:
  MeanImage(Frames frames, Extent extent, float constant)
      : frames_(std::move(frames)), extent_(extent), constant_(constant) {}

  const std::vector<float>& pixels() {
    const std::lock_guard lock(mutex_);
    if (!pixels_.empty()) return pixels_;
    const Index count = frame_count(frames_);
    std::vector<float> mean(extent_.plane_size(), count == 0 ? constant_ : 0);
    std::vector<float> frame(count == 0 ? 0 : mean.size());
    for (Index plane = 0; plane < count; ++plane) {
      frames_->read({plane, plane + 1}, {0, extent_.rows}, frame.data());
      for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += frame[i] / static_cast<float>(count);
    }
    return pixels_ = std::move(mean);
  }

 private:
  Frames frames_;
  Extent extent_;
  float constant_;
  std::mutex mutex_;
  std::vector<float> pixels_;
};

FrameMetadata as_floats(FrameMetadata facts) {
  facts.type = {};
  return facts;
}

/// Calls `change(samples, frame, first)` for the rows that are read of each frame. `first` is their offset in
/// it.
template <class Change>
class ChangedFrames final : public FrameStack {
 public:
  ChangedFrames(Frames source, Change change)
      : FrameStack(as_floats(*source)), source_(std::move(source)), change_(std::move(change)) {}

  void read(Range frames, Range rows, Samples to) const override {
    source_->read(frames, rows, to);
    const Index count = rows.size() * extent.columns;
    for (Index frame = frames.first; frame < frames.end; ++frame)
      change_(std::span(std::get<float*>(to) + (frame - frames.first) * count, count), frame,
              rows.first * extent.columns);
  }

 private:
  Frames source_;
  Change change_;
};

template <class Change>
Frames changed(const Frames& source, Change change) {
  return std::make_shared<ChangedFrames<Change>>(source, std::move(change));
}

class ShiftedFrames final : public FrameStack {
 public:
  explicit ShiftedFrames(const Scan& scan)
      : FrameStack(as_floats(*scan.projections)),
        source_(scan.projections),
        shifts_(scan.shifts),
        dark_(scan.darks, extent, 0),
        flat_(scan.flats.empty() ? nullptr : scan.flats.front().frames, extent,
              static_cast<float>(scan.open_beam.value_or(kAnyBeam))) {}

  void read(Range frames, Range rows, Samples to) const override {
    for_each_part(*this, frames.size(), [&](Index i) {
      read_frame(frames.first + i, rows, std::get<float*>(to) + i * rows.size() * extent.columns);
    });
  }

 private:
  /// Stands in for a missing flat. Any level above the darks gives the same result.
  static constexpr double kAnyBeam = 1 << 20;

  /// The two samples between which an output lies, and the weight of the second. Edges are repeated.
  struct Between {
    std::array<Index, 2> indices;
    float share;
  };

  static Between source_of(Index index, double shift, Index count) {
    const double position =
        std::clamp(static_cast<double>(index) - shift, 0., static_cast<double>(count - 1));
    const auto first = static_cast<Index>(position);
    return {{first, lesser(first + 1, count - 1)}, static_cast<float>(position - static_cast<double>(first))};
  }

  void read_frame(Index frame, Range rows, float* to) const {
    const ViewShift shift = shifts_.at(frame);
    const Index columns = extent.columns;
    const Range held{source_of(rows.first, shift.rows, extent.rows).indices[0],
                     source_of(rows.end - 1, shift.rows, extent.rows).indices[1] + 1};
    std::vector<float> counts(held.size() * columns);
    source_->read({frame, frame + 1}, held, counts.data());
    const std::vector<float>& dark = dark_.pixels();
    const std::vector<float>& flat = flat_.pixels();
    parallel_for_ranges(rows.size(), bytes_of<float>(4 * columns), [&](Range share) {
      for (Index row = rows.first + share.first; row < rows.first + share.end; ++row) {
        const Between down = source_of(row, shift.rows, extent.rows);
        for (Index column = 0; column < columns; ++column) {
          const Between across = source_of(column, shift.columns, columns);
          float transmission = 0;
          float weights = 0;
          for (const int corner : {0, 1, 2, 3}) {
            const Index pixel = down.indices.at(corner / 2) * columns + across.indices.at(corner % 2);
            const float weight = (corner / 2 == 1 ? down.share : 1 - down.share) *
                                 (corner % 2 == 1 ? across.share : 1 - across.share);
            const float value =
                (counts[pixel - held.first * columns] - dark[pixel]) / (flat[pixel] - dark[pixel]);
            if (flat[pixel] <= dark[pixel] || !std::isfinite(value)) continue;
            transmission += weight * value;
            weights += weight;
          }
          // Without a valid source, the pixel gets the dark level, and is repaired as any dead pixel is.
          const Index pixel = row * columns + column;
          to[pixel - rows.first * columns] =
              dark[pixel] + (weights > 0 ? transmission / weights * (flat[pixel] - dark[pixel]) : 0);
        }
      }
    });
  }

  Frames source_;
  std::vector<ViewShift> shifts_;
  mutable MeanImage dark_;
  mutable MeanImage flat_;
};

/// Divides `illumination` by `unit`, and empties it if it then differs from 1 by no more than a timer's
/// jitter.
void make_relative(std::vector<double>& illumination, double unit) {
  constexpr double kNegligible = 1e-4;
  for (double& value : illumination) value /= unit;
  if (std::ranges::all_of(illumination, [](double value) { return std::abs(value - 1) < kNegligible; }))
    illumination.clear();
}

}  // namespace

Frames rescaled(const Frames& source, double factor, double offset) {
  return changed(source, [factor, offset](std::span<float> samples, Index /*frame*/, Index /*first*/) {
    for (float& sample : samples) sample = static_cast<float>(factor * sample + offset);
  });
}

void equalise_illumination(Scan& scan) {
  const double unit = scan.illumination.empty() ? 1 : scan.illumination.front();
  make_relative(scan.illumination, unit);
  if (!scan.illumination.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(scan.illumination);
    scan.diagnostics.assume(
        "the views are corrected for the recorded exposure and beam monitor, which give them {:.3g} to "
        "{:.3g} times the first view's light (<<ignore-recorded>>)",
        lowest, highest);
  }
  const auto dark = std::make_shared<MeanImage>(scan.darks, scan.extent(), 0);
  std::vector<double> all;
  for (FlatGroup& group : scan.flats) {
    std::vector<double> light = std::exchange(group.illumination, {});
    make_relative(light, unit);
    if (light.empty()) continue;
    all.insert(all.end(), light.begin(), light.end());
    group.frames = changed(group.frames, [dark, light](std::span<float> samples, Index frame, Index first) {
      const float* level = &dark->pixels()[first];
      for (std::size_t i = 0; i < samples.size(); ++i)
        samples[i] = level[i] + static_cast<float>((samples[i] - level[i]) / light[frame]);
    });
  }
  if (all.empty()) return;
  scan.diagnostics.assume(
      "the flats are scaled, since by the recorded exposure and beam monitor they had {:.3g} times the first "
      "view's light (<<ignore-recorded>>)",
      std::accumulate(all.begin(), all.end(), 0.) / static_cast<double>(all.size()));
}

void undo_shifts(Scan& scan) {
  double largest = 0;
  for (const ViewShift shift : scan.shifts) largest = greater(largest, std::hypot(shift.columns, shift.rows));
  if (largest > 0) {
    if (!scan.values && scan.projections->type.kind != SampleKind::floating) scan.values = Values::counts;
    scan.projections = std::make_shared<ShiftedFrames>(scan);
    scan.diagnostics.assume(
        "the views are moved by the file's shifts, of up to {:.3g} pixels (<<ignore-recorded>>)", largest);
  }
  scan.shifts.clear();
}

}  // namespace strata::internal
