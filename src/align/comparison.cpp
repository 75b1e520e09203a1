#include "align/comparison.hpp"

#include <algorithm>

#include "core/statistics.hpp"

namespace strata::internal {
namespace {

/// Whether the two put the images too far apart to share a frame.
bool are_far_apart(const TrialGeometry& one, const TrialGeometry& other) {
  Unknowns placing{Unknown::of_views(&ViewPose::column), Unknown::of_views(&ViewPose::row)};
  if (one.orbit) {
    for (const auto member : {&Orbit::center, &Orbit::center_row, &Orbit::detector_roll})
      placing.push_back(Unknown::of_orbit(member));
  }
  return distance_between(one, other, placing) >
         static_cast<double>(greater(one.detector().columns, one.detector().rows)) / 4;
}

/// The slice in which the volume varies most.
Index busiest_slice(const HostVolume& volume) {
  const Index size = volume.grid.extent().plane_size();
  const std::vector<double> variations = tabulate(volume.grid.nz, [&](Index slice) {
    const float* values = &volume.values[slice * size];
    double sum = 0;
    for (Index i = 1; i < size; ++i) sum += std::abs(values[i] - values[i - 1]);
    return sum;
  });
  return std::ranges::max_element(variations) - variations.begin();
}

}  // namespace

GeometryComparison compare_geometries(const FitContext& context, const CoarseViews& views,
                                      const TrialGeometry& nominal, const TrialGeometry& found,
                                      ObjectModel model, Index freedom) {
  constexpr Index kIterations = 12;
  constexpr double kLeastGain = 0.01;  // of the misfit
  const bool is_far = are_far_apart(found, nominal);
  if (is_far) model.box.reset();
  std::optional<JointFit> fit;
  GeometryComparison result;
  std::array<double, 2> costs{};
  Grid shown;
  Index slice = 0;
  for (const int which : {1, 0}) {
    TrialGeometry geometry = which == 1 ? found : nominal;
    const std::optional<double> strength = fit ? std::optional(fit->strength()) : std::nullopt;
    if (!fit || is_far) fit.emplace(context, views, geometry, model, Unknowns{}, strength);
    fit->restart(nullptr);
    fit->iterate(geometry, {}, {kIterations});
    costs.at(which) = fit->relative_cost();
    result.residuals.at(which) = fit->residual();
    const HostVolume volume = fit->volume();
    if (which == 1) {
      shown = volume.grid;
      slice = busiest_slice(volume);
      result.slices_extent = {2, shown.ny, shown.nx};
      result.slices.resize(result.slices_extent.size());
    }
    const StoredVolume source = volume.as_stored();
    const Index size = result.slices_extent.plane_size();
    VolumeResampler(source, shown).read(slice, std::span(result.slices).subspan(which * size, size));
  }
  const double by_chance = static_cast<double>(freedom) / fit.value().samples();
  result.fits_better = costs[0] - costs[1] > (kLeastGain + by_chance) * std::pow(result.residuals[1], 2);
  return result;
}

}  // namespace strata::internal
