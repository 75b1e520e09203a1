#include "align/view_matcher.hpp"

#include <numbers>

namespace strata::internal {
namespace {

/// The taps of the filter whose gain at the frequency f is min(|f|, band). That is a constant less a
/// triangle, whose transform is a squared sinc.
std::vector<float> levelled_ramp(double band, Index columns) {
  const Index reach = lesser(columns - 1, kMostTaps / 2);
  std::vector<float> taps;
  for (Index n = -reach; n <= reach; ++n) {
    const double turn = std::numbers::pi * static_cast<double>(n);
    taps.push_back(
        static_cast<float>(n == 0 ? band - band * band : -std::pow(std::sin(band * turn) / turn, 2)));
  }
  return taps;
}

/// Calls `visit(image, b, a)` for each of the terms.
template <class Visit>
void for_each_term(Visit visit) {
  for (int image = 0; image < kBasisImages; ++image) {
    for (int b = 0; b < kPowers; ++b) {
      for (int a = 0; a < kPowers; ++a) visit(image, b, a);
    }
  }
}

}  // namespace

ViewMatcher::ViewMatcher(Backend& backend, const CoarseViews& views, Detector frame, double shared_band,
                         Index derivatives)
    : backend_(backend),
      views_(views),
      extent_{count_of(views.numbers), frame.rows, frame.columns},
      ramp_(backend, levelled_ramp(shared_band, frame.columns)),
      column_sums_(backend, extent_.planes * kBasisImages * kPowers * frame.columns),
      maps_(backend, extent_.planes),
      terms_(backend, extent_.planes),
      sums_(backend) {
  for (Buffer<float>* array : {&measured_, &mask_, &projection_, &residual_, &weighted_})
    *array = {backend, extent_.size()};
  while (count_of(derivatives_) < derivatives)
    fill(backend, derivatives_.emplace_back(backend, extent_.size()).data(), extent_, 0);
  fill(backend, projection_.data(), extent_, 0);
}

BasisImages ViewMatcher::images() const {
  BasisImages result{projection_.data(), {}, extent_};
  for (int i = 0; i < kDerivativeImages; ++i)
    result.derivatives[i] = i < count_of(derivatives_) ? derivatives_[i].data() : projection_.data();
  return result;
}

void ViewMatcher::warp(const std::vector<DetectorMap<float>>& maps) {
  // An image of a few rows would fade away altogether, so its rows are taken to go on.

  const auto half = [&](Index count) {
    return static_cast<float>(count) / static_cast<float>(2 * views_.factor);
  };
  const Extent coarse = views_.extent();
  backend_.copy(maps_.data(), maps.data(), maps_.size());
  backend_.run(WarpViews{views_.images.data(), coarse, maps_.data(), half(views_.measured.columns),
                         coarse.rows < kFewestMovingRows ? INFINITY : half(views_.measured.rows),
                         measured_.data(), mask_.data()},
               extent_);
  backend_.synchronize();
}

void ViewMatcher::weigh(const TermsOfViews& terms, bool with_views) {
  sums_.take();
  backend_.copy(terms_.data(), terms.data(), terms_.size());
  backend_.synchronize();
  backend_.run(CombineImages{images(), terms_.data(), measured_.data(), with_views ? 1.0F : 0.0F,
                             mask_.data(), residual_.data()},
               extent_);
  const auto columns = static_cast<int>(extent_.columns);
  const auto taps = static_cast<int>(ramp_.size());
  backend_.convolve({residual_.data(),
                     weighted_.data(),
                     extent_.planes * extent_.rows,
                     1,
                     columns,
                     columns,
                     {0, columns},
                     ramp_.data(),
                     taps,
                     taps / 2,
                     nullptr,
                     false});
  backend_.run(MaskFiltered{weighted_.data(), mask_.data(), residual_.data()}, extent_, sums_.data());
}

double ViewMatcher::misfit() { return sums_.take().front(); }

TermsOfViews ViewMatcher::moments() {
  backend_.run(SumDownColumns{images(), weighted_.data(), column_sums_.data()},
               {extent_.planes, 1, extent_.columns});
  backend_.run(SumAcrossColumns{column_sums_.data(), extent_.columns, terms_.data()},
               {extent_.planes, kBasisImages, kPowers});
  TermsOfViews result(extent_.planes);
  backend_.copy(result.data(), terms_.data(), terms_.size());
  backend_.synchronize();
  return result;
}

double dot(const BasisTerms& one, const BasisTerms& other) {
  // The separate sums let the loop be vectorised.
  std::array<float, kPowers> sums{};
  for_each_term(
      [&](int image, int b, int a) { sums[a] += one.terms[image][b][a] * other.terms[image][b][a]; });
  return double{sums[0]} + sums[1] + sums[2] + sums[3];
}

void add_scaled(BasisTerms& sum, double factor, const BasisTerms& more) {
  for_each_term([&, scale = static_cast<float>(factor)](int image, int b, int a) {
    sum.terms[image][b][a] += scale * more.terms[image][b][a];
  });
}

}  // namespace strata::internal
