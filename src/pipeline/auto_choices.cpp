#include "pipeline/auto_choices.hpp"

#include <numbers>

#include "core/text.hpp"
#include "diagnose/view_motion.hpp"
#include "geometry/angles.hpp"
#include "geometry/angular_coverage.hpp"
#include "geometry/orientation.hpp"
#include "pipeline/geometry_search.hpp"
#include "setup/method.hpp"
#include "setup/solver_checks.hpp"

namespace strata::internal {
namespace {

bool is_alignable(const AlignConfig& config, const Setup& setup) try {
  check_alignable(config, setup);
  return true;
} catch (const InputError&) {
  return false;
}

bool has_level_rays(const ScanGeometry& geometry) {
  constexpr double kSlightTilt = 2;  // degrees
  const Vec3 axis = rotation_axis(geometry).direction;
  return std::ranges::all_of(geometry.views, [&](const View& view) {
    const Vec3 along = geometry.beam == Beam::cone ? cross(view.u, view.v) : view.source;
    return std::abs(dot(unit(along), axis)) < std::sin(radians(kSlightTilt));
  });
}

/// Why filtered back-projection cannot give the right volume, whatever the pixels are.
std::optional<std::string> flaw_of_geometry(const Setup& setup, Config settings) {
  settings.solver = {};
  settings.solver.algorithm = Algorithm::fbp;
  settings.projector = {};
  Diagnostics found;
  try {
    choose_method(settings, setup, found);
  } catch (const InputError&) {
    return "filtered back-projection cannot invert this geometry";
  }
  if (helix_of(setup.geometry()) && !found.warnings.empty())
    return "the helix has a gap, or does not complete the whole grid for filtered back-projection";
  if (!has_level_rays(setup.geometry()))
    return "rays that are tilted against the axis leave directions unmeasured";
  found = {};
  warn_of_short_arc(setup.resolved, found);
  if (found.warnings.empty()) return std::nullopt;
  return fmt::format("the views cover only {:.0f} degrees", arc_covered(setup.resolved.spec.angles));
}

/// The noise that filtered back-projection would leave, over the object's mean attenuation. A large volume is
/// judged as it looks when shrunk to a screen.
double noise_in_slice(const SinogramQuality& quality, double views) {
  constexpr double kScreenVoxels = 512;
  // The ramp filter gives pi / sqrt(12 views), of which linear interpolation leaves three quarters.
  const double noise = 0.75 * std::numbers::pi * quality.noise / std::sqrt(12 * views);
  return noise * quality.object_width / quality.contrast /
         std::pow(greater(quality.object_width / kScreenVoxels, 1.), 1.5);
}

}  // namespace

Config with_implied_corrections(Config request) {
  if (!request.is_automatic) return request;
  CorrectionConfig& given = request.corrections;
  if (given.air_rows && !given.air.is_given()) given.air.is_automatic = true;
  if (given.zinger_size && !given.zingers.is_given()) given.zingers.is_automatic = true;
  if (given.ring_width && !given.rings) given.rings = RingMethod::all;
  return request;
}

double choose_alignment(const ScanSampler& sampler, const Setup& setup, const Config& settings,
                        Choices& choices) {
  const ScanGeometry& geometry = setup.geometry();
  const bool keeps_mass = geometry.beam == Beam::parallel && !setup.resolved.spec.angles.empty() &&
                          !setup.resolved.spec.orbit.helix_pitch && has_level_rays(geometry) &&
                          largest_roll(geometry, kAxisZ) < 1;
  const ViewMotion motion = measure_motion(sampler, setup.corrections, azimuths_of(geometry), keeps_mass);
  if (!settings.is_automatic || settings.align.mode || settings.geometry.shifts) return motion.jitter;
  if (motion.jitter == 0 && motion.wander == 0) {
    choices.decline("an alignment", "the views follow one another smoothly");
  } else if (is_alignable({AlignMode::shifts, {}, {}}, setup)) {
    choices.set(
        "align", "shifts",
        motion.jitter > 0
            ? fmt::format("the views jump by {:.2g} pixels or more against their neighbours", motion.jitter)
            : fmt::format("the centre of mass wanders by {:.2g} pixels", motion.wander));
  }
  return motion.jitter;
}

void choose_calibration(const std::optional<FoundAxis>& axis, const GeometryConfig& stated,
                        const Setup& setup, const Config& settings, Choices& choices) {
  constexpr Index kFewViews = 48;
  // An alignment finds the axis by itself.
  if (settings.align.calibrate || settings.align.moves_views() || stated.orbit.center) return;
  const ScanGeometry& geometry = setup.geometry();
  std::string evidence;
  // A calibration works on binned views, and so is no more exact than this.
  const double resolution = static_cast<double>(setup.selection.pick.columns.size()) / 512;
  if (axis && axis->doubt != nullptr && !(axis->is_rough() && axis->uncertainty <= resolution)) {
    evidence = "opposite views do not show the axis";
  } else if (geometry.beam == Beam::cone && count_of(geometry.views) < kFewViews) {
    evidence = fmt::format("{} of a cone are too few to check the axis by",
                           counted(count_of(geometry.views), "view"));
  }
  if (evidence.empty() || !is_alignable({{}, true, {}}, setup)) return;
  // A calibration would change these, whereas an alignment keeps them.
  const OrbitNumbers& orbit = stated.orbit;
  if (!orbit.center_row && !orbit.detector_roll && !orbit.detector_slant) {
    choices.set("calibrate", "true", evidence);
  } else if (!settings.align.mode && !stated.shifts) {
    choices.set("align", "shifts", evidence);
  }
}

void choose_rings(const SinogramSample& sample, const Setup& setup, Choices& choices) {
  constexpr double kLeastSteady = 5e-4;
  constexpr double kLeastChanging = 3.5e-3;
  Corrections corrections = setup.corrections.in_place();
  const CorrectedViews before = sample.sinograms(corrections);
  corrections.rings.fitted = true;
  const RingFilter& rings = corrections.rings;
  const double axis =
      rings.axis +
      rings.axis_per_row * static_cast<double>(sample.first_row() - setup.selection.pick.rows.front());
  const RemovedStripes stripes = removed_stripes(before, sample.sinograms(corrections),
                                                 axis / static_cast<double>(setup.binning.columns));
  const SinogramQuality quality = quality_of(before);
  if (!(quality.contrast > 0)) return choices.decline("ring removal", "the sampled rows are blank");
  // The mean of the noise over the views is a stripe too, but makes no visible ring.
  const double of_noise = quality.noise / std::sqrt(static_cast<double>(before.extent.planes));
  const double share = stripes.size / quality.contrast;
  const std::string evidence =
      fmt::format("stripes near row {} are {} of the object's contrast, and {} of them are steady",
                  sample.first_row(), percent(share), percent(stripes.steady_share));
  const bool is_needed =
      stripes.size > of_noise && share > (stripes.steady_share > 0.5 ? kLeastSteady : kLeastChanging);
  is_needed ? choices.set("rings", "all", evidence) : choices.decline("ring removal", evidence);
}

void choose_algorithm(const SinogramSample& sample, const Setup& setup, const Config& settings,
                      Choices& choices) {
  constexpr double kFewestViewsPerColumn = 0.25;
  constexpr double kMostNoise = 0.15;
  const ScanGeometry& geometry = setup.geometry();
  SinogramQuality quality = quality_of(sample.sinogram(setup.corrections));
  // Rows along the axis show neither the object's width nor its sides.
  if (lies_sideways(geometry)) {
    quality.object_width = static_cast<double>(geometry.detector.rows);
    quality.edges = {};
  }
  const Index views = count_of(geometry.views);
  const auto& angles = setup.resolved.spec.angles;
  const double arc = angles.empty() ? (is_full_turn(azimuths_of(geometry)) ? 360 : 180) : arc_covered(angles);
  // The further turns of a circle add views, but those of a helix see other slices.
  const auto helix = helix_of(geometry);
  const double shared_by = helix ? degrees(helix->arc()) : clamped(arc, 180., 360.);
  const double per_half_turn = static_cast<double>(views) * 180 / shared_by;
  const double noise =
      quality.contrast > 0 ? noise_in_slice(quality, helix ? per_half_turn : static_cast<double>(views)) : 0;
  const std::string sampling = fmt::format("{:.0f} views a half turn see an object {:.0f} columns wide",
                                           per_half_turn, quality.object_width);
  std::optional<Algorithm> algorithm = implied_algorithm(settings);
  if (!algorithm) {
    std::optional<std::string> flaw = flaw_of_geometry(setup, settings);
    if (!flaw && per_half_turn < kFewestViewsPerColumn * quality.object_width) flaw = "only " + sampling;
    if (!flaw && noise > kMostNoise)
      flaw = fmt::format("a filtered back-projection's noise would be {}", percent(noise));
    algorithm = flaw ? Algorithm::mbir : Algorithm::fbp;
    choices.set(
        "algorithm", name_of(*algorithm),
        flaw.value_or(fmt::format("the arc is complete, {}, and the noise is {}", sampling, percent(noise))));
  } else if (!settings.solver.algorithm) {
    choices.set("algorithm", name_of(*algorithm), "the options that are given are for it");
  }
  const bool is_cut = is_truncated(quality, geometry);
  if (algorithm == Algorithm::fbp) {
    if (is_cut && !settings.solver.edges)
      choices.set("edges", "extend", "the object is wider than the field");
    return;
  }
  if (is_cut && !settings.solver.pad)
    choices.set("pad", std::to_string(greater(setup.grid.nx, setup.grid.ny) / 4),
                "the object is wider than the field");
  if (algorithm == Algorithm::mbir && quality.is_positive && !settings.solver.min &&
      settings.solver.max.value_or(1) > 0)
    choices.set("min", "0", "no line integral is clearly negative");
}

}  // namespace strata::internal
