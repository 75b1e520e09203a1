#include "pipeline/tall_object.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.hpp"
#include "geometry/default_grid.hpp"
#include "geometry/orientation.hpp"
#include "geometry/shadow.hpp"
#include "geometry/subproblem.hpp"
#include "geometry/validate.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "pipeline/corrected_views.hpp"

namespace strata::internal {
namespace {

constexpr Index kSampledViews = 8;
constexpr Index kBinnedWidth = 16;  // pixels across the axis, which averages the noise
/// An end is passed if its pixels show this share of the scan's highest line integral.
constexpr double kLeastSignal = 0.1;

/// The share of a slice by which a parallel beam's ray may pass the last slice's middle. A whole row is then
/// that far out in every view, and the slice comes out too high by that share.
constexpr double kHarmlessForParallel = 0.01;
/// A cone's outermost rays are that far out only at the rim.
constexpr double kHarmlessForCone = 0.25;

bool is_level(const ScanGeometry& geometry) {
  const auto is_flat = [](Vec3 vector) { return std::abs(elevation(vector)) <= kSlightTiltDegrees; };
  return std::ranges::all_of(geometry.views,
                             [&](const View& view) {
                               return is_flat(cross(view.u, view.v)) &&
                                      (geometry.beam == Beam::cone || is_flat(view.source));
                             }) &&
         std::abs(elevation(rotation_axis(geometry).direction)) >= 90 - kSlightTiltDegrees;
}

std::vector<Index> evenly_sampled(const std::vector<Index>& views) {
  std::vector<Index> sample(lesser(kSampledViews, count_of(views)));
  for (Index i = 0; i < count_of(sample); ++i) sample[i] = views[i * count_of(views) / count_of(sample)];
  return sample;
}

/// One end of the grid. Its heights are measured outwards: up at the top, and down at the bottom.
struct End {
  Beam beam;
  const Grid& grid;
  double outwards;  ///< 1 or -1

  double last_slice() const { return outwards * grid.origin.z + middle(grid.nz) * grid.height(); }

  /// The height of a pixel's ray where it is `beyond` the middle of the grid, along the detector's normal.
  double height(const View& view, Detector detector, Index row, Index column, double beyond = 0) const {
    const auto [pixel, direction] =
        ray_through(beam, view, detector, static_cast<double>(row), static_cast<double>(column));
    const Vec3 normal = cross(view.u, view.v);
    const Vec3 level = unit({normal.x, normal.y, 0});
    const double along = (dot(level, grid.origin - pixel) + beyond) / dot(level, direction);
    return outwards * (pixel.z + along * direction.z);
  }

  /// The same for the highest ray of a view, which is in a corner.
  double highest(const View& view, Detector detector, double beyond = 0) const {
    double most = -HUGE_VAL;
    for (const Index row : {Index{0}, detector.rows - 1}) {
      for (const Index column : {Index{0}, detector.columns - 1})
        most = greater(most, height(view, detector, row, column, beyond));
    }
    return most;
  }

  /// How many more slices would hold every ray within the grid's cylinder.
  Index missing_slices(const ScanGeometry& geometry) const {
    const double harmless = beam == Beam::cone ? kHarmlessForCone : kHarmlessForParallel;
    const double radius = static_cast<double>(grid.nx) * grid.voxel / 2;
    double most = last_slice();
    for (const View& view : geometry.views) {
      for (const double beyond : {-radius, radius})
        most = greater(most, highest(view, geometry.detector, beyond));
    }
    const auto limit = static_cast<double>(lesser(greater(grid.nx, grid.nz), (kMaxSide - grid.nz) / 2));
    return static_cast<Index>(
        clamped(std::ceil((most - last_slice()) / grid.height() - harmless), 0., limit));
  }

  /// Whether a line of pixels across the axis has rays that pass between the last slice and the next one out.
  bool is_grazed(const ScanGeometry& scan) const {
    const ScanGeometry geometry = lies_sideways(scan) ? transposed(scan) : scan;
    const Detector detector = geometry.detector;
    for (const Index view : evenly_sampled(indices_of({0, count_of(geometry.views)}))) {
      const auto slices_out = [&](Index row, Index column) {
        return (height(geometry.views[view], detector, row, column) - last_slice()) / grid.height();
      };
      for (Index row = 0; row < detector.rows; ++row) {
        const auto [low, high] = std::minmax({slices_out(row, 0), slices_out(row, detector.columns - 1)});
        if (high > kHarmlessForParallel && low < 1 - kHarmlessForParallel) return true;
      }
    }
    return false;
  }
};

/// A few views, binned across the axis. They are read on the CPU, so that every back end decides alike.
class ViewSample {
 public:
  explicit ViewSample(const ScanInput& input)
      : input_(input),
        is_sideways_(lies_sideways(input.setup().geometry())),
        corrections_(input.corrections()),
        backend_(make_cpu_backend()) {
    corrections_.rings = {};  // they would need all views
    const ScanGeometry& geometry = input.setup().geometry();
    const Detector detector = geometry.detector;
    if (is_sideways_) {
      binning_.rows = divide_up(detector.rows, kBinnedWidth);
    } else {
      binning_.columns = divide_up(detector.columns, kBinnedWidth);
    }
    geometry_ =
        resampled(geometry, binning_, {detector.columns / binning_.columns, detector.rows / binning_.rows});
    for (const Index view : evenly_sampled(indices_of({0, count_of(geometry.views)}))) image(view);
  }

  bool shows_object_at(const End& end) {
    const Detector detector = geometry_.detector;
    double top = -HUGE_VAL;
    for (const View& view : geometry_.views) top = greater(top, end.highest(view, detector));
    // Where the field stops short of the grid's end, its own outermost pixels count. A cone's rays climb on
    // beyond the middle of the grid, where their heights are taken.
    const double pixels_below = end.beam == Beam::cone ? 0.5 : kHarmlessForParallel;
    const double least =
        lesser(top, end.last_slice()) - pixels_below * pixel_at_axis(input_.setup().geometry());
    std::vector<Index> views = indices_of({0, count_of(geometry_.views)});
    std::erase_if(views, [&](Index view) { return end.highest(geometry_.views[view], detector) < least; });
    views = evenly_sampled(views);
    double signal = 0;
    for (const Index view : views) {
      const std::vector<float>& values = image(view);
      float lowest = 0;
      float highest = 0;
      for (Index pixel = 0; pixel < count_of(values); ++pixel) {
        const auto height_of = [&](Index place) {
          return end.height(geometry_.views[view], detector, place / detector.columns,
                            place % detector.columns);
        };
        if (height_of(pixel) < least) continue;
        // An object that tapers off within the next pixel does not leave the field. So the value that counts
        // is the one that the fall from the inner neighbour leads to, one pixel further out.
        float next = values[pixel];
        for (const Index neighbour : neighbours_along_axis(pixel)) {
          if (height_of(neighbour) < height_of(pixel))
            next = lesser(next, 2 * values[pixel] - values[neighbour]);
        }
        lowest = lesser(lowest, values[pixel]);
        highest = greater(highest, next);
      }
      // Noise reaches as far below 0 as above it, and so cancels.
      signal += (highest + lowest) / static_cast<double>(views.size());
    }
    return signal > kLeastSignal * peak_;
  }

 private:
  /// At the detector's edge, the pixel itself stands for the neighbour that it lacks.
  std::array<Index, 2> neighbours_along_axis(Index pixel) const {
    const Detector detector = geometry_.detector;
    const Index stride = is_sideways_ ? 1 : detector.columns;
    const Index place = is_sideways_ ? pixel % detector.columns : pixel / detector.columns;
    const Index last = (is_sideways_ ? detector.columns : detector.rows) - 1;
    return {place > 0 ? pixel - stride : pixel, place < last ? pixel + stride : pixel};
  }

  const std::vector<float>& image(Index view) {
    constexpr Index kBufferBytes = Index{1} << 22;
    std::vector<float>& values = images_[view];
    if (values.empty()) {
      values =
          read_corrected(input_, corrections_, {{view, view + 1}, {0, geometry_.detector.rows}, binning_},
                         *backend_, kBufferBytes)
              .values;
      peak_ = greater(peak_, std::ranges::max(values));
    }
    return values;
  }

  const ScanInput& input_;
  bool is_sideways_;
  Corrections corrections_;
  std::unique_ptr<Backend> backend_;
  Sampling binning_;
  ScanGeometry geometry_;
  std::map<Index, std::vector<float>> images_;
  float peak_ = 0;
};

/// Collective. The slices that are missing below the grid and above it. An end counts if it `matters`, and if
/// the object passes it.
template <class Matters>
std::array<Index, 2> slices_lacking(Session& session, const ScanInput& input, const Grid& grid,
                                    Matters matters) {
  const Communicator& world = session.world();
  const ScanGeometry& geometry = input.setup().geometry();
  std::array<Index, 2> lacking{};
  world.on_rank_zero([&] {
    if (!is_level(geometry) || separates_in_z(whole_problem(geometry, grid))) return;
    // Added slices would hide that the grid itself is outside the beam.
    if (shadow_rows(geometry, grid).empty()) return;
    session.profile().measure(Phase::read, [&] {
      std::optional<ViewSample> sample;
      for (const int side : {0, 1}) {
        const End end{geometry.beam, grid, side == 0 ? -1. : 1.};
        const Index missing = end.missing_slices(geometry);
        if (missing == 0 || !matters(end)) continue;
        if (!sample) sample.emplace(input);
        if (sample->shows_object_at(end)) lacking.at(side) = missing;
      }
    });
  });
  return {world.max(lacking[0]), world.max(lacking[1])};
}

}  // namespace

std::optional<Grid> grid_for_tall_object(Session& session, const ScanInput& input, Diagnostics& diagnostics) {
  const Grid& grid = input.setup().whole_grid;
  const auto [below, above] = slices_lacking(session, input, grid, [](const End& /*end*/) { return true; });
  if (below + above == 0) return std::nullopt;
  diagnostics.assume(
      "the object reaches beyond the grid along z, so {} below it and {} above it are solved for too, and "
      "left out of the output (<<pad>>)",
      counted(below, "slice"), above);
  return sliced(grid, {-below, grid.nz + above});
}

void warn_of_grazing_rays(Session& session, const ScanInput& input, const ProblemSpec& problem,
                          Diagnostics& diagnostics) {
  if (problem.geometry.beam != Beam::parallel) return;
  const auto [below, above] = slices_lacking(session, input, problem.grid,
                                             [&](const End& end) { return end.is_grazed(problem.geometry); });
  if (below + above == 0) return;
  diagnostics.warn(
      "the object goes on beyond the grid along z, and rays that graze the grid's end make the slices there "
      "too high and too low in turn. Leave out <<size>> and <<pad>>, and choose slices with <<slices>>, or "
      "use <<algorithm=fbp>>");
}

}  // namespace strata::internal
