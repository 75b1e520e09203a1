#include "preprocess/shift_views.hpp"

#include <cmath>

#include "preprocess/lanczos.hpp"

namespace strata::internal {
namespace {

/// The two work buffers may each be twice as wide as a view.
constexpr Index kWorkViews = 4;

class ViewShifter {
 public:
  ViewShifter(std::span<const ViewPose> shifts, Extent file, const ScanSelection& selection, Backend& backend,
              Array& output)
      : selection_(selection),
        backend_(backend),
        output_(output),
        rows_(file.rows / selection.sampling.rows),
        columns_(file.columns / selection.sampling.columns) {
    std::vector<float> weights;
    for (const Range run : selection.views) {
      for (Index view = run.first; view < run.end; ++view) {
        const std::array places{shifts[view].row / static_cast<double>(selection.sampling.rows),
                                shifts[view].column / static_cast<double>(selection.sampling.columns)};
        views_.push_back({view, std::llround(std::floor(places[0])), std::llround(std::floor(places[1]))});
        for (const double place : places)
          std::ranges::copy(lanczos_weights(place - std::floor(place)), std::back_inserter(weights));
      }
    }
    weights_ = {backend, weights};
  }

  /// The rows that the views at these positions of the output are taken from, before interpolation widens
  /// them.
  Range source_rows(Range positions) const {
    Range rows;
    for (Index i = positions.first; i < positions.end; ++i) {
      const Range own = selection_.rows.shifted(views_[i].down);
      rows = hull(rows, {clamped<Index>(own.first, 0, rows_ - 1), clamped<Index>(own.end, 1, rows_)});
    }
    return rows;
  }

  Index row_bytes() const { return bytes_of<float>(columns_); }

  /// Writes the part of the views at `positions` that comes from the rows `core`.
  RepairCounts shift(const LoadUnshifted& load, Range positions, Range core) {
    const Range held = with_margin(core, kLanczosReach, rows_);
    std::vector<Range> runs;
    std::vector<std::uint8_t> owned(selection_.owned_rows.empty() ? 0 : positions.size() * held.size());
    for (Index i = positions.first; i < positions.end; ++i) {
      const ShiftedView& view = views_[i];
      append(runs, view.number);
      // A row's repairs are counted by the rank that owns the row to which it moves.
      const Range counted = owned.empty() ? Range{} : intersection(core, selection_.rows.shifted(view.down));
      for (Index row = counted.first; row < counted.end; ++row) {
        owned[(i - positions.first) * held.size() + row - held.first] =
            selection_.owned_rows[i * selection_.rows.size() + row - view.down - selection_.rows.first];
      }
    }
    Array source(backend_, {positions.size(), held.size(), columns_}, Place::compute);
    const Sampling sampling{selection_.sampling.rows, selection_.sampling.columns, 0};
    const RepairCounts counts = load({runs, held, sampling, owned, selection_.spare_bytes / 2}, source);
    const Index piece_rows = lesser(held.size(), selection_.rows.size());
    for (Buffer<float>& buffer : work_) buffer = {backend_, piece_rows * output_.extent().columns};
    for (Index i = positions.first; i < positions.end; ++i) {
      // The first and the last band also supply the rows that come from beyond the detector.
      const Range supplied{core.first == 0 ? -kFar : core.first, core.end == rows_ ? kFar : core.end};
      const float* image = source.resident(source.planes(Range{0, 1}.shifted(i - positions.first)));
      for_each_piece(intersection(selection_.rows, supplied.shifted(-views_[i].down)), piece_rows,
                     [&](Range rows) { write_rows(i, image, held, rows); });
    }
    backend_.synchronize();
    return counts;
  }

 private:
  static constexpr Index kFar = 1 << 20;

  struct ShiftedView {
    Index number;
    Index down;  ///< the whole pixels of its shift
    Index across;
  };

  /// `image` has the rows `held` of the view at `position`, and `rows` are those of the result.
  void write_rows(Index position, const float* image, Range held, Range rows) {
    const ShiftedView& view = views_[position];
    const float* weights = weights_.data() + 2 * position * kLanczosTaps;
    const auto interpolate = [&](const float* from, float* to, Index outer, Index inner, Index length,
                                 Range wanted, const float* taps) {
      backend_.convolve({from, to, outer, inner, static_cast<int>(length), static_cast<int>(length), wanted,
                         taps, kLanczosTaps, kLanczosReach - 1, nullptr, true});
    };
    interpolate(image, work_[0].data(), 1, columns_, held.size(), rows.shifted(view.down - held.first),
                weights);
    interpolate(work_[0].data(), work_[1].data(), rows.size(), 1, columns_,
                Range{0, columns_}.shifted(view.across), weights + kLanczosTaps);
    const Block place{{position, position + 1}, rows.shifted(-selection_.rows.first)};
    const bool widens = output_.extent().columns != columns_;
    if (widens) {
      backend_.run(Resample{work_[1].data(),
                            place.extent(columns_),
                            {1, 1, selection_.sampling.first_column},
                            work_[0].data()},
                   place.extent(output_.extent().columns));
    }
    output_.write(backend_, place, work_.at(widens ? 0 : 1).data());
  }

  const ScanSelection& selection_;
  Backend& backend_;
  Array& output_;
  Index rows_, columns_;  ///< of a view after the selection's binning
  std::vector<ShiftedView> views_;
  Buffer<float> weights_;  ///< for each view, those down its columns and then those along its rows
  std::array<Buffer<float>, 2> work_;
};

}  // namespace

Index least_shifting_bytes(Index views, Index columns) {
  return bytes_of<float>((views + kWorkViews) * 2 * kLanczosTaps * columns);
}

RepairCounts load_shifted(const LoadUnshifted& load, bool needs_all_views, std::span<const ViewPose> shifts,
                          Extent file, const ScanSelection& selection, Backend& backend, Array& output) {
  ViewShifter shifter(shifts, file, selection, backend, output);
  const Range all{0, output.extent().planes};
  // Half of the spare memory is for loading. The rest holds the loaded rows, and the work buffers.
  const Index most_rows = selection.spare_bytes / 2 / shifter.row_bytes();
  const Index margins = kLanczosTaps;
  const Index views_at_once =
      needs_all_views
          ? all.size()
          : greater<Index>(1, most_rows / (shifter.source_rows(all).size() + margins) - kWorkViews);
  RepairCounts counts{};
  for_each_piece(all, views_at_once, [&](Range positions) {
    const Index band = greater(margins, most_rows / (positions.size() + kWorkViews) - margins);
    for_each_piece(shifter.source_rows(positions), band,
                   [&](Range core) { add(counts, shifter.shift(load, positions, core)); });
  });
  return counts;
}

}  // namespace strata::internal
