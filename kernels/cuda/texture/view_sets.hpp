// Holds the tables with which the texture kernels project sets of views. Each set has a base view, whose
// positions serve all its members.
#pragma once

#include <algorithm>

#include "geometry/quarter_turns.hpp"
#include "kernels/common/backend/buffer.hpp"

namespace strata::internal {

/// The views that one fetch serves, one for each quarter turn. A missing view is -1.
template <int Turns>
struct ViewSet {
  int views[Turns];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
};

template <int Turns>
Buffer<ViewSet<Turns>> members_of(Backend& backend, const QuarterTurns& grouping) {
  std::vector<ViewSet<Turns>> sets;
  for (const auto& members : grouping.members) std::copy_n(members.begin(), Turns, sets.emplace_back().views);
  return {backend, sets};
}

template <int Turns>
struct ForwardSets {
  ForwardSets(Backend& backend, const QuarterTurns& grouping)
      : members(members_of<Turns>(backend, grouping)), maps(backend, grouping.bases.ray_maps()) {
    for (int axis = 0; axis < 3; ++axis) driven.at(axis) = {backend, grouping.bases.views_driven_by(axis)};
  }

  Buffer<ViewSet<Turns>> members;
  Buffer<RayMap<float>> maps;
  std::array<Buffer<int>, 3> driven;  ///< for each axis, the sets that have it as their driving axis
};

template <int Turns>
struct BackSets {
  BackSets(Backend& backend, const QuarterTurns& grouping)
      : members(members_of<Turns>(backend, grouping)), maps(backend, grouping.bases.pixel_maps()) {}

  Buffer<ViewSet<Turns>> members;
  Buffer<PixelMap<float>> maps;
};

/// The most memory that the two tables take for each view.
template <int Turns>
inline constexpr Index kSetTableBytes = 2 * sizeof(ViewSet<Turns>) + sizeof(RayMap<float>) +
                                        sizeof(PixelMap<float>) + sizeof(int);

}  // namespace strata::internal
