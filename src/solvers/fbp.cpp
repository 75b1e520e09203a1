#include "solvers/fbp.hpp"

#include <numeric>

namespace strata {
namespace {

/// At least twice the rows' own, so that they do not wrap round.
Index length_of(const FbpSettings& settings) {
  return quick_fft_length(2 * settings.weights.geometry.detector.columns);
}

Index pairs_in_batch(const FbpSettings& settings) {
  const Extent scan = settings.weights.geometry.extent();
  return clamped<Index>(settings.batch_bytes / bytes_of<float>(2 * length_of(settings)), 1,
                        divide_up(scan.planes * scan.rows, 128));
}

std::vector<FilterView> views_held(const LinearSystem& system, const FbpWeights& weights) {
  std::vector<FilterView> views;
  views.reserve(system.views.size());
  for (const Index view : system.views) views.push_back(weights.views[view]);
  return views;
}

}  // namespace

Needs Fbp::needs(const FbpSettings& settings) {
  return {.bytes_per_view = sizeof(FilterView),
          .workspace_bytes = bytes_of<float>((4 * pairs_in_batch(settings) + 1) * length_of(settings)),
          .separates = true,
          .projects_forward = false};
}

Fbp::Fbp(LinearSystem system, const FbpSettings& settings)
    : system_(std::move(system)),
      settings_(settings),
      volume_(system_.make_volume()),
      views_(system_.store.backend(), views_held(system_, settings.weights)),
      response_(system_.store.backend(), filter_response(settings.window, length_of(settings))),
      pairs_(system_.store.backend(), 2 * pairs_in_batch(settings) * response_.size()),
      fft_(system_.store.backend().make_fft(pairs_.data(), response_.size(), pairs_in_batch(settings))) {}

void Fbp::prepare(Array& measured) {
  measured_ = &measured;
  system_.store.fill(volume_, 0);
  fill(system_.store.backend(), pairs_.data(), {1, pairs_.size() / response_.size(), response_.size()}, 0);
}

double Fbp::iterate() {
  system_.store.visit_in_order(*measured_, Access::update, [&](const Piece& piece) { filter(piece); });
  const Step confine = [&](const Piece& piece) {
    piece.run(Confine{piece.values, {}, settings_.bounds, system_.mask_of(piece, settings_.circular_mask)});
  };
  system_.projector.back(kAllViews, *measured_, volume_, {},
                         settings_.bounds.limit() || settings_.circular_mask ? confine : Step());
  return 0;
}

void Fbp::filter(const Piece& piece) {
  const FbpWeights& weights = settings_.weights;
  const auto length = static_cast<int>(response_.size());
  const int segment = std::gcd(length, 256);
  const auto fading = static_cast<int>(settings_.extends_edges ? weights.measured_columns.size() / 2 - 1 : 0);
  for_each_piece({0, piece.extent.planes * piece.extent.rows}, pairs_.size() / length, [&](Range lines) {
    const LinePairs pairs{piece.values, piece.extent, lines, pairs_.data(), length, segment};
    const Extent sites{divide_up(lines.size(), 2), length / segment, segment};
    piece.queue.run(LoadLinePairs{pairs, views_.data() + piece.block.planes.first, weights.redundancy,
                                  system_.part.rows.first + piece.block.rows.first, weights.measured_columns,
                                  greater(fading, 0)},
                    sites);
    fft_->transform(LineFft::Direction::forward, sites.planes);
    piece.queue.run(ScaleSpectra{pairs, response_.data()}, sites);
    fft_->transform(LineFft::Direction::inverse, sites.planes);
    piece.queue.run(StoreLinePairs{pairs}, {sites.planes, divide_up(piece.extent.columns, segment), segment});
  });
}

}  // namespace strata
