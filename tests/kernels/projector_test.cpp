// Holds every projector of every back end against the double-precision reference.
#include <map>
#include <numeric>
#include <set>

#include "tests/support/backends.hpp"
#include "tests/support/problems.hpp"
#include "tests/support/reference_projector.hpp"

namespace strata::internal::testing {
namespace {

struct Expectation {
  double tolerance;  ///< relative L2 error on white noise
  std::set<Family> must_serve;
};

const std::set<Family> kAnyGeometry(kFamilies.begin(), kFamilies.end());
const std::set<Family> kSlicewise{Family::parallel, Family::parallel_resampled};

// Not every card can run the kinds that must serve nothing; test_kernels.py sees that they are chosen.
const std::map<std::string, Expectation> kExpectations{
    {"cpu-slicewise", {2e-5, kSlicewise}},
    {"cpu-general", {2e-5, kAnyGeometry}},
    {"cuda-tensor", {8e-4, {}}},
    {"cuda-tensor-99k", {8e-4, {}}},
    {"cuda-symmetric", {5.5e-3, {Family::cone_quarter_turns}}},
    {"cuda-upright", {2.5e-3, {}}},
    {"cuda-tilted", {4.5e-3, {}}},
    {"cuda-texture",
     {5.5e-3, kAnyGeometry}},  // the hardware's 8-bit weights: 4.5e-3, and scatter in small samples
    {"cuda-full", {2e-5, kAnyGeometry}},
    {"cpu-slicewise-matched", {2e-5, {Family::parallel}}},
    {"cpu-matched", {2e-5, kAnyGeometry}},
    {"cuda-tensor-matched", {8e-4, {}}},
    {"cuda-tensor-matched-99k", {8e-4, {}}},
    {"cuda-matched", {3e-4, kAnyGeometry}},
    {"cuda-matched-full", {2e-5, kAnyGeometry}},
    {"cpu-fourier", {5e-3, kSlicewise}},  // the error of gridding with 5 x 5 cells
    {"cuda-fourier", {5e-3, kSlicewise}},
    {"kokkos-slicewise", {2e-5, kSlicewise}},
    {"kokkos-general", {2e-5, kAnyGeometry}},
    {"kokkos-slicewise-matched", {2e-5, {Family::parallel}}},
    {"kokkos-matched", {2e-5, kAnyGeometry}},
    {"kokkos-fourier", {5e-3, kSlicewise}},
    {"cuda-turned", {6e-3, {Family::cone_evenly_spaced}}},
    {"rotate-nearest", {2e-2, kSlicewise}},  // a sample within rounding of a tie may go either way
    {"rotate-linear", {2e-5, kSlicewise}},
    {"rotate-cubic", {2e-5, kSlicewise}},
};

class Projectors : public BackendTest {
 protected:
  /// Calls `visit(kind, projector)` for each kind that serves `part`.
  template <class Visit>
  void for_each_kind(const Subproblem& part, Visit visit) {
    for (const ProjectorKind& kind : backend().projector_kinds()) {
      if (kind.fit(part) == Fit::none) continue;
      SCOPED_TRACE(kind.name);
      visit(kind, *kind.adapted_to(part).make(part, {{whole_tile(part)}, {whole_tile(part)}}));
    }
  }

  /// Float positions lose accuracy in proportion to their size; `slack` allows for a wide problem.
  /// With one slice or row, fractions repeat, and their rounding is up to `scatter` times its mean.
  std::set<std::string> expect_reference(const Subproblem& part, double slack = 0, double scatter = 1) {
    const std::vector<float> volume = noise(part.volume_extent().size(), 1);
    const std::vector<float> scan = noise(part.scan_extent().size(), 2);
    std::map<ProjectorModel, std::vector<double>> projected;
    std::map<ProjectorModel, std::vector<double>> smeared;
    std::set<std::string> served;
    for_each_kind(part, [&](const ProjectorKind& kind, Projector& projector) {
      const std::string& name = kind.name;
      if (rotates(kind.model) && !with_rotation_) return;
      const ProjectorModel forward_model =
          kind.model == ProjectorModel::matched ? ProjectorModel::fast : kind.model;
      if (!projected.contains(forward_model))
        projected[forward_model] = reference_forward(part, volume, forward_model);
      if (!smeared.contains(kind.model)) smeared[kind.model] = reference_back(part, scan, kind.model);
      EXPECT_LE(relative_error(forward(projector, part, volume), projected[forward_model]),
                kExpectations.at(name).tolerance * scatter + slack)
          << "forward";
      EXPECT_LE(relative_error(back(projector, part, scan), smeared[kind.model]),
                kExpectations.at(name).tolerance * scatter + slack)
          << "back";
      served.insert(name);
    });
    EXPECT_FALSE(served.empty());
    return served;
  }

  /// Its reference is slow, and it has no tiles or batches for large problems to try.
  void include_rotation() { with_rotation_ = true; }

 private:
  bool with_rotation_ = false;
};

TEST_P(Projectors, MatchTheReferenceOnRandomGeometry) {
  include_rotation();
  for (const Family family : kFamilies) {
    for (unsigned seed = 0; seed < 4; ++seed) {
      SCOPED_TRACE(std::string(name_of(family)) + ", seed " + std::to_string(seed));
      const std::set<std::string> served = expect_reference(random_problem(family, seed));
      for (const ProjectorKind& kind : backend().projector_kinds()) {
        EXPECT_TRUE(served.contains(kind.name) || !kExpectations.at(kind.name).must_serve.contains(family))
            << kind.name;
      }
    }
  }
}

TEST_P(Projectors, MatchTheReferenceForEveryRemainderOfSlices) {
  for (const Index slices : {7, 16, 17, 40, 49, 64, 131}) {
    SCOPED_TRACE(slices);
    expect_reference(whole_problem(plain_orbit({19, slices}, 9), {19, 19, slices, 1, {}}));
  }
}

TEST_P(Projectors, MatchTheReferenceOnAThinSlabAndSomeRows) {
  include_rotation();
  for (const Family family : kFamilies) {
    for (unsigned seed = 10; seed < 13; ++seed) {
      SCOPED_TRACE(std::string(name_of(family)) + ", seed " + std::to_string(seed));
      Subproblem part = random_problem(family, seed);
      part.grid.origin.z = 0;  // so that the rows do more than graze the slab
      part.slab = intersection(part.slab, {part.grid.nz / 2, part.grid.nz / 2 + 1 + Index{seed % 3} * 9});
      part.rows = {part.rows.end / 4, part.rows.end - 1};
      expect_reference(part, 0, 2);
    }
  }
}

TEST_P(Projectors, MatchTheReferenceOn65Columns33Rows91Views) {
  expect_reference(whole_problem(plain_orbit({65, 33}, 91), {65, 65, 33, 1, {}}));
}

TEST_P(Projectors, MatchTheReferenceWithMoreViewsThanAnArrayHasLayers) {
  for (const Index views : {2049, 16385}) {
    expect_reference(whole_problem(plain_orbit({8, 8}, views), {8, 8, 8, 1, {}}));
    expect_reference(whole_problem(cone_orbit({8, 8}, views, 30), {8, 8, 8, 1, {}}));
  }
}

TEST_P(Projectors, MatchTheReferenceOnWideSlicesWithFewOrCloseViews) {
  for (const double arc : {180., 3.}) {
    for (const double voxel : {0.5, 1., 2.}) {
      SCOPED_TRACE("arc " + std::to_string(arc) + ", voxel " + std::to_string(voxel));
      Orbit orbit = plain_orbit({601, 2}, 19, arc);
      for (double& angle : orbit.angles) angle += 43;
      expect_reference(whole_problem(orbit, {523, 489, 2, voxel, {}}), 1e-4);
    }
  }
}

TEST_P(Projectors, FourierMatchesTheReferenceForEveryRadix) {
  const auto kinds = backend().projector_kinds();
  // Along the two axes and the detector, these give each first radix, and no, one and two middle passes.
  for (const Index side : {100, 115, 127, 140, 150, 165, 175, 190, 300, 700, 1500, 3300}) {
    SCOPED_TRACE(side);
    const Index slices = side % 20 == 0 ? 5 : 1;
    const Grid grid = side % 3 == 0 ? Grid{side, 21, slices, 1, {}} : Grid{21, side, slices, 1, {}};
    const Subproblem part = whole_problem(plain_orbit({side, slices}, 7), grid);
    const auto projector = choose_projector(kinds, part, ProjectorModel::fourier, Precision::full)
                               .make(part, {{whole_tile(part)}, {whole_tile(part)}});
    const std::vector<float> volume = noise(part.volume_extent().size(), 1);
    const std::vector<float> scan = noise(part.scan_extent().size(), 2);
    EXPECT_LE(relative_error(forward(*projector, part, volume),
                             reference_forward(part, volume, ProjectorModel::fourier)),
              5e-3);
    EXPECT_LE(
        relative_error(back(*projector, part, scan), reference_back(part, scan, ProjectorModel::fourier)),
        5e-3);
  }
}

TEST_P(Projectors, MatchTheReferenceForExtremeVoxelSizes) {
  include_rotation();
  for (const double voxel : {0.07, 9.}) {
    expect_reference(whole_problem(plain_orbit({61, 17}, 23), {23, 21, 9, voxel, {}}), 1e-4);
    expect_reference(whole_problem(cone_orbit({61, 17}, 24, 900), {23, 23, 9, voxel, {}}), 1e-4);
  }
}

TEST_P(Projectors, MatchTheReferenceWithRowsThatRunDownwards) {
  // Two rows are fewer than the larger voxel covers.
  for (const Index rows : {2, 17}) {
    for (const double voxel : {0.6, 2.3}) {
      Subproblem part = whole_problem(cone_orbit({31, rows}, 14, 90), {15, 13, 11, voxel, {}});
      for (View& view : part.geometry.views) view.v = -1 * view.v;
      expect_reference(part, 0, 2);
    }
  }
}

TEST_P(Projectors, MatchTheReferenceWithTheSourceCloseToTheGrid) {
  for (const double sod : {19.9, 30.}) {
    Orbit orbit = cone_orbit({25, 17}, 16, sod);
    orbit.center += 0.3;
    expect_reference(whole_problem(orbit, {27, 27, 17, 1, {}}), 1e-3, 2);
  }
}

TEST_P(Projectors, MatchedPairsPassTheDotProductTest) {
  // One product of zero-mean vectors may be near zero by chance, so several are taken together.
  constexpr unsigned kProducts = 6;
  std::map<std::string, double> worst;
  for (const Family family : kFamilies) {
    for (unsigned seed = 20; seed < 23; ++seed) {
      SCOPED_TRACE(std::string(name_of(family)) + ", seed " + std::to_string(seed));
      const Subproblem part = random_problem(family, seed);
      for_each_kind(part, [&](const ProjectorKind& kind, Projector& projector) {
        if (kind.model != ProjectorModel::matched && kind.model != ProjectorModel::fourier) return;
        std::vector<std::vector<float>> volumes, projected, scans, smeared;
        for (unsigned i = 0; i < kProducts; ++i) {
          projected.push_back(
              forward(projector, part, volumes.emplace_back(noise(part.volume_extent().size(), 2 * i))));
          smeared.push_back(
              back(projector, part, scans.emplace_back(noise(part.scan_extent().size(), 2 * i + 1))));
        }
        const auto dot = [](const std::vector<float>& a, const std::vector<float>& b) {
          return std::inner_product(a.begin(), a.end(), b.begin(), 0., std::plus(),
                                    [](double x, double y) { return x * y; });
        };
        std::vector<float> in_scan, in_volume;
        for (unsigned i = 0; i < kProducts * kProducts; ++i) {
          in_scan.push_back(static_cast<float>(dot(projected[i / kProducts], scans[i % kProducts])));
          in_volume.push_back(static_cast<float>(dot(volumes[i / kProducts], smeared[i % kProducts])));
        }
        const double mismatch = relative_error(in_volume, in_scan);
        EXPECT_LT(mismatch, kind.full_precision ? 1e-4 : 1e-3);
        worst[kind.name] = greater(worst[kind.name], mismatch);
      });
    }
  }
  EXPECT_FALSE(worst.empty());
  for (const auto& [name, mismatch] : worst) std::cout << name << " differs by up to " << mismatch << '\n';
}

TEST_P(Projectors, GiveTwoForACubeOfEightOnes) {
  const Subproblem part = whole_problem(plain_orbit({2, 2}, 1), {2, 2, 2, 1, {}});
  for_each_kind(part, [&](const ProjectorKind& kind, Projector& projector) {
    EXPECT_LE(relative_error(forward(projector, part, std::vector<float>(8, 1)), std::vector<float>(4, 2)),
              rings(kind.model) ? 2e-3 : 0);
  });
}

TEST_P(Projectors, KeepTheTotalOfADiscAtSpecialAngles) {
  for (const Index side : {40, 41}) {
    Orbit orbit = plain_orbit({side, 1}, 1);
    orbit.angles = {0, 45, 90, 135, 180, 360};
    const Subproblem part = whole_problem(orbit, {side, side, 1, 1, {}});
    std::vector<float> disc;
    for (Index y = 0; y < side; ++y) {
      for (Index x = 0; x < side; ++x) disc.push_back(std::hypot(x - 25, y - 16) < 9 ? 1 : 0);
    }
    const double total = std::accumulate(disc.begin(), disc.end(), 0.);
    for_each_kind(part, [&](const ProjectorKind& /*kind*/, Projector& projector) {
      const std::vector<float> scan = forward(projector, part, disc);
      for (auto view = scan.begin(); view != scan.end(); view += side)
        EXPECT_NEAR(std::accumulate(view, view + side, 0.), total, 0.01 * total);
    });
  }
}

TEST_P(Projectors, AreIndifferentToTheScaleOfTheData) {
  for (const Family family : {Family::parallel, Family::cone_quarter_turns, Family::cone_evenly_spaced}) {
    const Subproblem part = random_problem(family, 0);
    const std::vector<float> volume = noise(part.volume_extent().size(), 3);
    for_each_kind(part, [&](const ProjectorKind& /*kind*/, Projector& projector) {
      for (const int exponent : {-60, 60}) {
        const auto scaled = [exponent](std::vector<float> values) {
          for (float& value : values) value = std::ldexp(value, exponent);
          return values;
        };
        EXPECT_LE(relative_error(forward(projector, part, scaled(volume)),
                                 scaled(forward(projector, part, volume))),
                  1e-6);
      }
    });
  }
}

TEST_P(Projectors, AddAWeightedBackProjectionToTheVolume) {
  for (const Family family :
       {Family::parallel, Family::cone_quarter_turns, Family::cone_evenly_spaced, Family::arbitrary}) {
    const Subproblem part = random_problem(family, 0);
    const Extent extent = part.volume_extent();
    ASSERT_GT(extent.planes, 5);
    const std::vector<float> scan = noise(part.scan_extent().size(), 4);
    const std::vector<float> start = noise(extent.size(), 5);
    const std::vector<float> stored = noise(extent.size() - 2 * extent.plane_size(), 6);
    const Buffer<float> weights(backend(), stored);
    for_each_kind(part, [&](const ProjectorKind& /*kind*/, Projector& projector) {
      std::vector<float> expected = back(projector, part, scan);
      for (Index i = 0; i < extent.size(); ++i) {
        const Index slice = i / extent.plane_size();
        const Index skipped = slice < 2 ? 0 : slice == 2 ? 1 : 2;  // slices 1 to 3 are stored once
        expected[i] = start[i] + stored[i - skipped * extent.plane_size()] * expected[i];
      }
      const Buffer<float> input(backend(), scan);
      Buffer<float> volume(backend(), start);
      projector.back(whole_tile(part), input.data(), volume.data(),
                     {weights.data(), extent.plane_size(), {1, 4}});
      EXPECT_LE(relative_error(download(volume), expected), 1e-6);
    });
  }
}

TEST_P(Projectors, ReachACubeAtTheEndOfMoreThan2To32VoxelsOrPixels) {
  if (!large_tests_wanted() || backend().computes_on_host())
    GTEST_SKIP() << "needs STRATA_TEST_LARGE and a GPU with 24 GiB";
  constexpr Detector kDetector{2048, 1040};
  constexpr Index kCube = 8;
  const auto from_end = [&](const Buffer<float>& field, Index distance) {
    float value = NAN;
    backend().copy(&value, field.data() + field.size() - 1 - distance, 1);
    backend().synchronize();
    return value;
  };
  // In both, the last voxel lies on the ray through the last pixel.
  Orbit two_views = plain_orbit(kDetector, 2);
  Orbit many_views = two_views;
  many_views.angles.assign(2040, 0);
  for (const Subproblem& part : {whole_problem(two_views, {2048, 2048, 1040, 1, {}}),
                                 whole_problem(many_views, {16, 16, 16, 1, {1016, 0, 512}})}) {
    const Extent extent = part.volume_extent();
    Buffer<float> volume(backend(), extent.size());
    Buffer<float> scan(backend(), part.scan_extent().size());
    ASSERT_GT(greater(volume.size(), scan.size()), Index{1} << 32);
    for_each_kind(part, [&](const ProjectorKind& kind, Projector& projector) {
      const double slack = rings(kind.model) ? 0.05 : 0;  // gridding is least exact in the grid's corners
      fill(backend(), volume.data(), extent, 0);
      for (Index z = extent.planes - kCube; z < extent.planes; ++z) {
        for (Index y = extent.rows - kCube; y < extent.rows; ++y) {
          backend().run(Fill{volume.data() + extent.offset(z, y, extent.columns - kCube), 1}, {1, 1, kCube});
        }
      }
      projector.forward(whole_tile(part), volume.data(), scan.data(), Result::replaces);
      EXPECT_NEAR(from_end(scan, 0), kCube, 1e-3 + slack * kCube);
      EXPECT_NEAR(from_end(scan, kCube), 0, 1e-3 + slack);
      projector.back(whole_tile(part), scan.data(), volume.data(), {});
      EXPECT_NEAR(from_end(volume, 0), 1 + kCube * part.scan_extent().planes,
                  0.5 + slack * kCube * static_cast<double>(part.scan_extent().planes));
    });
  }
}

STRATA_ON_EACH_BACKEND(Projectors);

}  // namespace
}  // namespace strata::internal::testing
