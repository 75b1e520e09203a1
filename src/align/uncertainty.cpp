#include "align/uncertainty.hpp"

#include "align/object_position.hpp"
#include "core/statistics.hpp"

namespace strata::internal {

std::vector<double> variance_inflations(JointFit& fit, const TrialGeometry& geometry,
                                        const Unknowns& constants) {
  constexpr Index kIterations = 20;
  constexpr double kNudge = 0.3;  // of the fit's pixels
  const Index count = count_of(constants);
  if (count == 0) return {};
  const HostVolume volume = fit.volume();
  const auto slopes_at = [&](TrialGeometry trial, std::vector<double>* curvatures) {
    fit.restart(&volume);
    fit.iterate(trial, {}, {kIterations});
    return fit.slopes(trial, constants, curvatures);
  };
  std::vector<double> curvatures;
  const std::vector<double> unmoved = slopes_at(geometry, &curvatures);
  // The second derivatives with a free volume, relative to those with a still one.
  SymmetricMatrix relative(count);
  for (Index i = 0; i < count; ++i) {
    const double nudge = kNudge * static_cast<double>(fit.factor()) / constants[i].reach(geometry);
    const std::vector<double> moved = slopes_at(constants[i].changed(geometry, nudge), nullptr);
    for (Index j = 0; j < count; ++j) {
      const double scale = std::sqrt(curvatures[i] * curvatures[j]);
      const double entry = scale > 0 ? (moved[j] - unmoved[j]) / nudge / scale : 0;
      relative.set(i, j, relative(i, j) + (i == j ? entry : entry / 2));
    }
  }
  slopes_at(geometry, nullptr);
  const SymmetricMatrix inverse = relative.inverse();
  return tabulate(count, [&](Index i) { return inverse(i, i) > 0 ? inverse(i, i) : INFINITY; });
}

std::vector<double> deviations_of(JointFit& fit, const TrialGeometry& geometry, const Unknowns& constants,
                                  const std::vector<double>& inflations) {
  // The residual is mostly the model's error, which does not average out over the pixels as noise does. It
  // counts as at most this many independent samples.
  constexpr double kMostSamples = 2000;
  // The next two are shares of the fit's pixels, as simulated scans show them. The grid and the penalty pull
  // on every constant by about kPull, and one that the views hold less firmly than a plain shift yields that
  // much more.
  constexpr double kPull = 0.0005;
  // The laminography angle and the pitch also stretch the volume, which changes its total variation.
  constexpr double kStretchBias = 0.04;
  std::vector<double> curvatures;
  fit.slopes(geometry, constants, &curvatures);
  const double variance = fit.misfit() / lesser(fit.samples(), kMostSamples);
  return tabulate(count_of(constants), [&](Index i) -> double {
    if (!(curvatures[i] > 0)) return INFINITY;
    const double reach = constants[i].reach(geometry);
    const double pixel = static_cast<double>(fit.factor()) / reach;
    const double bias = constants[i].moves_source() && !constants[i].keeps_image ? kStretchBias * pixel : 0;
    const double weakness = curvatures.front() * reach * reach / curvatures[i];
    // The curvature is then only that of the grid's own roughness, as for the roll of a ball.
    if (constexpr double kWeakest = 400; weakness > kWeakest) return INFINITY;
    const double pull = kPull * pixel * inflations[i] * std::sqrt(weakness);
    return std::sqrt((variance / curvatures[i] + bias * bias) * inflations[i] + pull * pull);
  });
}

/// In less than a full turn, the object's position takes a part of the mean, about as the volume does.
double scatter_of_mean(const TrialGeometry& geometry, const Unknown& constant, double inflation) {
  constexpr double kMostInflation = 30;
  double squares = 0;
  for (const ViewPose& pose : geometry.poses) squares += std::pow(pose.*pose_member_like(constant), 2);
  return std::sqrt(squares * lesser(inflation, kMostInflation)) / static_cast<double>(geometry.view_count());
}

}  // namespace strata::internal
