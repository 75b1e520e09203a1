// Holds every projector, tile by tile and from every place, against itself on the whole problem.
#include "operators/streamed_operator.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/problems.hpp"

namespace strata::internal::testing {
namespace {

class Streaming : public BackendTest {
 protected:
  Array array_of(ArrayStorage& storage, Extent extent, const std::vector<float>& values) {
    Array array = storage.make(extent, {Role::volume});
    array.write(backend(), array.whole(), values.data());
    backend().synchronize();
    return array;
  }

  std::vector<float> values_of(const Array& array) {
    std::vector<float> values(array.extent().size());
    array.read(backend(), array.whole(), values.data());
    backend().synchronize();
    return values;
  }

  void expect_as_whole(const ProjectorKind& kind, const Subproblem& part, std::mt19937& random) {
    const auto up_to = [&](Index most) { return 1 + static_cast<Index>(random() % most); };
    const Extent slab = part.volume_extent();
    const Extent views = part.scan_extent();
    std::vector<Range> batches;
    for_each_piece({0, views.planes}, views.planes / 4 + up_to(views.planes / 2),
                   [&](Range batch) { batches.push_back(batch); });
    const Index least = greater(slab.plane_size(), views.planes * views.columns);
    const StreamShape shape{least * (20 + up_to(6)),
                            {least * up_to(9), up_to(2)},
                            {least * up_to(9), up_to(2)},
                            up_to(3),
                            {up_to(4), up_to(4)}};
    ArrayStorage storage(backend(),
                         {.place = random() % 2 == 0 ? Place::host : Place::scratch,
                          .streams = true,
                          .block_floats = greater(slab.columns, views.columns) * up_to(90),
                          .operands = 1},
                         ::testing::TempDir());
    StreamedOperator streamed(storage, kind, part, batches, batches.front().size(), shape);
    const auto whole = kind.make(part, {{whole_tile(part)}, {whole_tile(part)}});
    // Tiles move the origin of the GPU's fixed-point positions, and with it their rounding.
    const double tolerance = kind.full_precision ? 2e-5 : 3e-3;

    const std::vector<float> volume = noise(slab.size(), 1);
    const std::vector<float> scan = noise(views.size(), 2);
    Array streamed_volume = array_of(storage, slab, volume);
    Array streamed_scan = array_of(storage, views, std::vector<float>(views.size(), NAN));
    const Array offsets = array_of(storage, views, scan);
    const Portion all{{0, views.planes}, {0, slab.planes}};
    streamed.forward(all, streamed_volume, streamed_scan, [&](const BlockView& block) {
      block.run(AddWeighted{block.values, block.operand(offsets), {}});
    });
    std::vector<float> actual = values_of(streamed_scan);
    for (Index i = 0; i < views.size(); ++i) actual[i] -= scan[i];
    EXPECT_LE(relative_error(actual, forward(*whole, part, volume)), tolerance) << "forward";

    const Range equal{slab.planes / 3, slab.planes};
    const std::vector<float> stored = noise((equal.first + 1) * slab.plane_size(), 3);
    const Array weights = array_of(storage, {equal.first + 1, slab.rows, slab.columns}, stored);
    streamed.back(all, offsets, streamed_volume, {&weights, equal}, {});
    actual = values_of(streamed_volume);
    std::vector<float> expected = back(*whole, part, scan);
    for (Index i = 0; i < slab.size(); ++i) {
      actual[i] -= volume[i];
      expected[i] *=
          stored[lesser(i / slab.plane_size(), equal.first) * slab.plane_size() + i % slab.plane_size()];
    }
    EXPECT_LE(relative_error(actual, expected), tolerance) << "back";
  }
};

TEST_P(Streaming, GivesTheResultOfTheWholeForRandomTiles) {
  for (const Family family : kFamilies) {
    for (unsigned seed = 0; seed < 3; ++seed) {
      std::mt19937 random(seed);
      const Subproblem part = random_problem(family, seed);
      for (const ProjectorKind& kind : backend().projector_kinds()) {
        SCOPED_TRACE(kind.name + " on " + name_of(family) + ", seed " + std::to_string(seed));
        if (kind.fit(part) != Fit::none) expect_as_whole(kind.adapted_to(part), part, random);
      }
    }
  }
}

TEST_P(Streaming, PassesOnABlockOpsFailureAndLeavesNoJobRunning) {
  ArrayStorage storage(backend(), {.place = Place::host, .streams = true, .block_floats = 8});
  Array array = storage.make({9, 5, 4}, {Role::volume});
  const BlockOp failing = [](const BlockView& block) {
    if (block.block.planes.first == 3) throw std::length_error("from a step");
  };
  EXPECT_THROW(storage.visit(array, Access::write, failing), std::length_error);
}

STRATA_ON_EACH_BACKEND(Streaming);

}  // namespace
}  // namespace strata::internal::testing
