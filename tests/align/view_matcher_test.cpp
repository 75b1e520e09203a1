// Checks the kernels of projection matching against plain sums in double precision, on odd sizes.
#include "align/view_matcher.hpp"

#include <numbers>
#include <random>

#include "align/pose_equations.hpp"
#include "core/statistics.hpp"
#include "tests/support/backends.hpp"

namespace strata::internal::testing {
namespace {

constexpr Extent kMatched{3, 13, 37};
constexpr double kBand = 0.31;

/// Each basis image times each power, at one pixel.
using TermValues = std::array<double, BasisTerms::kCount>;

double term_of(const BasisTerms& terms, int number) {
  return terms.terms[number / 16][number / 4 % 4][number % 4];
}

/// The B-spline from its definition, as the fourth difference of a truncated cube.
double plain_spline(double x) {
  const auto cube = [](double t) { return t > 0 ? t * t * t / 6 : 0; };
  return cube(x + 2) - 4 * cube(x + 1) + 6 * cube(x) - 4 * cube(x - 1) + cube(x - 2);
}

/// An image blurred by a spline that is `width` pixels wide, with its edges repeated.
double plain_sample(const float* image, Extent extent, double row, double column, double width) {
  double sum = 0;
  for (Index y = -20; y < extent.rows + 20; ++y) {
    for (Index x = -20; x < extent.columns + 20; ++x) {
      sum += plain_spline((static_cast<double>(y) - row) / width) *
             plain_spline((static_cast<double>(x) - column) / width) *
             image[extent.offset(0, clamped<Index>(y, 0, extent.rows - 1),
                                 clamped<Index>(x, 0, extent.columns - 1))];
    }
  }
  return sum / (width * width);
}

class Matching : public BackendTest {
 protected:
  std::vector<float> random_images() {
    std::vector<float> values(kMatched.size());
    for (float& value : values) value = uniform();
    return values;
  }
  float uniform() { return std::uniform_real_distribution<float>(-1, 1)(random_); }

  CoarseViews views_of(const std::vector<float>& values, Index factor) {
    const auto load = [&](Range views, Array& to) {
      to.write(backend(), to.whole(), &values[views.first * kMatched.plane_size()]);
    };
    return load_coarse_views(backend(), load, {0, kMatched.planes}, {kMatched.columns, kMatched.rows}, factor,
                             bytes_of<float>(2 * kMatched.plane_size()));
  }

  /// A matcher whose projection and first derivative are random, and whose views are warped a little.
  struct Subject {
    CoarseViews views;
    std::vector<float> projection, derivative;
    std::vector<DetectorMap<float>> maps;
    std::optional<ViewMatcher> matcher{};
  };

  void prepare(Subject& subject) {
    subject.views = {{0, 1, 2}, {kMatched.columns, kMatched.rows}, 1, {backend(), random_images()}};
    ViewMatcher& matcher =
        subject.matcher.emplace(backend(), subject.views, subject.views.measured, kBand, 1);
    backend().copy(matcher.projection(), (subject.projection = random_images()).data(), kMatched.size());
    backend().copy(matcher.derivative(0), (subject.derivative = random_images()).data(), kMatched.size());
    for (Index view = 0; view < kMatched.planes; ++view) {
      subject.maps.push_back(
          {{1, uniform() / 9, 3 * uniform()}, {uniform() / 9, 1, uniform()}, {uniform() / 300, 0, 1}});
    }
    matcher.warp(subject.maps);
  }

  static TermValues terms_at(const Subject& subject, Index offset) {
    const Index row = offset / kMatched.columns % kMatched.rows;
    const Index column = offset % kMatched.columns;
    const auto slope = [&](Index stride, Index place, Index count) {
      const auto at = [&](Index steps) { return double{subject.projection[offset + steps * stride]}; };
      return place < 2 || place > count - 3 ? 0 : (at(-2) - 8 * at(-1) + 8 * at(1) - at(2)) / 12;
    };
    const std::array<double, kBasisImages> images{1,
                                                  slope(1, column, kMatched.columns),
                                                  slope(kMatched.columns, row, kMatched.rows),
                                                  subject.derivative[offset],
                                                  subject.projection[offset],
                                                  subject.projection[offset]};
    const double u = 2 * (static_cast<double>(column) - middle(kMatched.columns)) / kMatched.columns;
    const double v = 2 * (static_cast<double>(row) - middle(kMatched.rows)) / kMatched.rows;
    TermValues values{};
    for (int i = 0; i < BasisTerms::kCount; ++i)
      values.at(i) = images.at(i / 16) * std::pow(v, i / 4 % 4) * std::pow(u, i % 4);
    return values;
  }

 private:
  std::mt19937 random_{5};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
};

TEST_P(Matching, CoarseViewsAreBlurredAboutTheSameMiddle) {
  const std::vector<float> values = random_images();
  for (const Index factor : {1, 2, 3, 5}) {
    const CoarseViews views = views_of(values, factor);
    const Extent extent = views.extent();
    const std::vector<float> coarse = download(views.images);
    const auto width = static_cast<double>(factor);
    for (Index i = 0; i < extent.size(); i += 7) {
      const double row =
          middle(kMatched.rows) +
          width * (static_cast<double>(i / extent.columns % extent.rows) - middle(extent.rows));
      const double column = middle(kMatched.columns) +
                            width * (static_cast<double>(i % extent.columns) - middle(extent.columns));
      ASSERT_NEAR(coarse[i],
                  plain_sample(&values[i / extent.plane_size() * kMatched.plane_size()], kMatched, row,
                               column, width),
                  1e-5);
    }
  }
}

TEST_P(Matching, TheMisfitAndItsMomentsAreThoseOfPlainSums) {
  Subject subject;
  prepare(subject);
  TermsOfViews terms(kMatched.planes);
  for (BasisTerms& own : terms) {
    for (int i = 0; i < BasisTerms::kCount; ++i) own.terms[i / 16][i / 4 % 4][i % 4] = uniform() / 4;
  }
  const std::vector<float> images = download(subject.views.images);
  std::vector<double> mask(kMatched.size());
  const std::vector<double> residual = tabulate(kMatched.size(), [&](Index i) {
    const Index view = i / kMatched.plane_size();
    const Hit<float> at = subject.maps[view](static_cast<float>(i / kMatched.columns % kMatched.rows),
                                             static_cast<float>(i % kMatched.columns));
    const auto fade = [](double place, Index count) {
      const double t = clamped(lesser(place, static_cast<double>(count - 1) - place) / 2, 0., 1.);
      return 3 * t * t - 2 * t * t * t;
    };
    mask[i] = fade(at.row, kMatched.rows) * fade(at.column, kMatched.columns);
    double sum = plain_sample(&images[view * kMatched.plane_size()], kMatched, at.row, at.column, 1) -
                 subject.projection[i];
    const TermValues values = terms_at(subject, i);
    for (int term = 0; term < BasisTerms::kCount; ++term) sum += values.at(term) * term_of(terms[view], term);
    return mask[i] * sum;
  });
  // The filter's taps come from integrating its gain.
  const std::vector<double> taps = tabulate(kMatched.columns, [](Index n) {
    constexpr int kSteps = 20000;
    double sum = 0;
    for (int step = 0; step < kSteps; ++step) {
      const double frequency = (step + 0.5) / kSteps / 2;
      sum += lesser(frequency, kBand) * std::cos(2 * std::numbers::pi * frequency * static_cast<double>(n)) /
             kSteps;
    }
    return sum;
  });
  double misfit = 0;
  std::vector<TermValues> moments(kMatched.planes);
  for (Index i = 0; i < kMatched.size(); ++i) {
    const Index column = i % kMatched.columns;
    double filtered = 0;
    for (Index other = 0; other < kMatched.columns; ++other)
      filtered += taps[std::abs(other - column)] * residual[i - column + other];
    misfit += filtered * residual[i];
    const TermValues values = terms_at(subject, i);
    for (int term = 0; term < BasisTerms::kCount; ++term)
      moments[i / kMatched.plane_size()].at(term) += mask[i] * filtered * values.at(term);
  }
  ViewMatcher& matcher = subject.matcher.value();
  matcher.weigh(terms, true);
  EXPECT_NEAR(matcher.misfit(), misfit, 1e-5 * misfit);
  const TermsOfViews found = matcher.moments();
  for (Index view = 0; view < kMatched.planes; ++view) {
    for (int term = 0; term < BasisTerms::kCount; ++term)
      ASSERT_NEAR(term_of(found[view], term), moments[view].at(term), 1e-3);
  }
}

TEST_P(Matching, TheEquationsRecoverOwnAndSharedUnknownsAndSkipARedundantOne) {
  Subject subject;
  prepare(subject);
  ViewMatcher& matcher = subject.matcher.value();
  const Communicator alone = Communicator::alone();
  PoseEquations equations(alone, kMatched.planes, 3, 4);
  const ValuesOfViews truth{{0.3, -2, 0, 0.7}, {1, 0.5, 0, 0.7}, {-0.4, 0.1, 0, 0.7}};
  TermsOfViews residual(kMatched.planes);
  // The third unknown repeats the second.
  constexpr std::array kImages{kOnes, kSlopeAcross, kSlopeAcross, kFirstDerivative};
  for (Index unknown = 0; unknown < count_of(kImages); ++unknown) {
    BasisTerms column;
    column.terms[kImages.at(unknown)][0][1] = 1;
    column.terms[kSlopeAcross][0][1] += 0.5;
    equations.set_column(unknown, TermsOfViews(kMatched.planes, column), matcher);
    for (Index view = 0; view < kMatched.planes; ++view)
      add_scaled(residual[view], -truth[view][unknown], column);
  }
  equations.prepare({0, 0, 0});
  matcher.weigh(residual, false);
  const PoseSteps steps = equations.solve(matcher.moments(), truth);
  EXPECT_NEAR(steps.constants.at(0), 0.7, 1e-4);
  for (Index view = 0; view < kMatched.planes; ++view) {
    for (Index unknown = 0; unknown < 3; ++unknown)
      EXPECT_NEAR(steps.own[view][unknown], truth[view][unknown], 1e-4);
  }
}

STRATA_ON_EACH_BACKEND(Matching);

}  // namespace
}  // namespace strata::internal::testing
