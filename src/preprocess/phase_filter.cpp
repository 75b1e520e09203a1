#include "preprocess/phase_filter.hpp"

#include <numbers>

namespace strata {
namespace {

Extent padded_frames(double length, Extent frames) {
  const Index margins = 2 * PhaseFilter::reach(length);
  return {frames.planes, quick_fft_length(frames.rows + margins), quick_fft_length(frames.columns + margins)};
}

}  // namespace

double paganin_length(double delta_over_beta, double energy, double distance) {
  constexpr double kPlanckTimesLight = 1.239841984e-6;  // keV mm
  return std::sqrt(kPlanckTimesLight / energy * distance * delta_over_beta / (4 * std::numbers::pi));
}

Index PhaseFilter::reach(double length) {
  // A filter that has not died out at Nyquist's frequency also has a faint tail, of 1 / distance^2.
  constexpr Index kLeastReach = 32;
  return greater(kLeastReach, static_cast<Index>(std::ceil(12 * length)));
}

Index PhaseFilter::workspace_bytes(double length, Index rows, Index columns) {
  // Two complex arrays, and as much again for their transforms.
  return bytes_of<float>(8 * padded_frames(length, {1, rows, columns}).size());
}

PhaseFilter::PhaseFilter(Backend& backend, double length, Extent most, Index spare_bytes)
    : backend_(backend),
      length_(length),
      padded_(padded_frames(length,
                            {clamped<Index>(spare_bytes / workspace_bytes(length, most.rows, most.columns), 1,
                                            divide_up(most.planes, 2)),
                             most.rows, most.columns})),
      by_rows_(backend, 2 * padded_.size()),
      by_columns_(backend, 2 * padded_.size()),
      along_rows_(backend.make_fft(by_rows_.data(), padded_.columns, padded_.planes * padded_.rows)),
      along_columns_(backend.make_fft(by_columns_.data(), padded_.rows, padded_.planes * padded_.columns)) {
  for (Buffer<float>* buffer : {&by_rows_, &by_columns_})
    fill(backend, buffer->data(), {2 * padded_.planes, padded_.rows, padded_.columns}, 0);
}

void PhaseFilter::apply(const float* frames, Extent extent, Range rows, float* result) {
  using enum LineFft::Direction;
  const Index margin = reach(length_);
  for_each_piece({0, extent.planes}, 2 * padded_.planes, [&](Range some) {
    const Extent upright{divide_up(some.size(), 2), padded_.rows, padded_.columns};
    const Extent turned{upright.planes, upright.columns, upright.rows};
    backend_.run(LoadFramePairs{frames + some.first * extent.plane_size(),
                                {some.size(), extent.rows, extent.columns},
                                rows.first - margin,
                                -margin,
                                by_rows_.data()},
                 upright);
    along_rows_->transform(forward, upright.planes * upright.rows);
    backend_.run(TransposePairs{by_rows_.data(), upright, by_columns_.data()}, turned);
    along_columns_->transform(forward, turned.planes * turned.rows);
    backend_.run(DampSpectra{by_columns_.data(), turned, static_cast<float>(length_)}, turned);
    along_columns_->transform(inverse, turned.planes * turned.rows);
    backend_.run(TransposePairs{by_columns_.data(), turned, by_rows_.data()}, upright);
    along_rows_->transform(inverse, upright.planes * upright.rows);
    backend_.run(
        StoreFramePairs{by_rows_.data(), upright, margin, result + some.first * rows.size() * extent.columns},
        {some.size(), rows.size(), extent.columns});
  });
}

}  // namespace strata
