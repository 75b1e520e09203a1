// Pointwise operations that only fill, check, move, scale or add data.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "kernels/common/sink.hpp"

namespace strata {

struct Fill {
  float* data;
  float value;

  STRATA_PORTABLE void operator()(Site site) const { data[site.offset] = value; }
};

struct Scale {
  float* data;
  float factor;

  STRATA_PORTABLE void operator()(Site site) const { data[site.offset] *= factor; }
};

struct CountNonFinite {
  const float* data;

  STRATA_PORTABLE Sums<1> operator()(Site site) const {
    return {{std::abs(data[site.offset]) <= FLT_MAX ? 0. : 1.}};
  }
};

/// Uniform from -1 to 1, and a function of the index alone, so that a reference needs no copy of the array.
STRATA_PORTABLE float white_noise(Index index) {
  auto bits = static_cast<std::uint64_t>(index + 1) * 0x9E3779B97F4A7C15U;  // the mixing steps of SplitMix64
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return static_cast<float>(bits >> 40U) * 0x1p-23F - 1;
}

struct FillNoise {
  float* data;
  Index first_index;
  float mean;

  STRATA_PORTABLE void operator()(Site site) const {
    data[site.offset] = mean + white_noise(first_index + site.offset);
  }
};

/// volume += weights * update
struct AddWeighted {
  float* volume;
  const float* update;
  VoxelWeights weights;

  STRATA_PORTABLE void operator()(Site site) const {
    volume[site.offset] += weights.at(site) * update[site.offset];
  }
};

/// Some lines of a scan, beside a dense message that has one row for each.
struct ListedLines {
  float* scan;
  const int* lines;
  float* message;
  Index columns;

  STRATA_PORTABLE float& in_scan(Site site) const { return scan[lines[site.row] * columns + site.column]; }
};

struct PackLines : ListedLines {
  STRATA_PORTABLE void operator()(Site site) const { message[site.offset] = in_scan(site); }
};

struct AddLines : ListedLines {
  STRATA_PORTABLE void operator()(Site site) const { in_scan(site) += message[site.offset]; }
};

struct UnpackLines : ListedLines {
  STRATA_PORTABLE void operator()(Site site) const { in_scan(site) = message[site.offset]; }
};

}  // namespace strata
