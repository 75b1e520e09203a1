// Around Fourier transforms in two and three dimensions, on interleaved complex floats.
#pragma once

#include <cmath>

#include "kernels/common/site.hpp"

namespace strata {

/// Cycles for each sample, without their sign, at a place in a transform.
template <class Real>
STRATA_PORTABLE Real frequency_at(Index place, Index length) {
  return static_cast<Real>(lesser(place, length - place)) / static_cast<Real>(length);
}

/// 1 / (1 + (2 pi length f)^2), for a length in samples.
STRATA_PORTABLE float paganin_gain(float length, float squared_frequency) {
  constexpr float kTurn = 6.2831853F;
  return 1 / (1 + kTurn * kTurn * length * length * squared_frequency);
}

/// The sample at a place in a transform that is longer than the `count` samples: each end goes on to meet the
/// other.
STRATA_PORTABLE Index edge_padded(Index place, Index count, Index length) {
  return place < count ? place : 2 * place < count + length ? count - 1 : 0;
}

/// Swaps the rows and columns of complex planes. Sites are those of the result, which may be cropped, or have
/// longer rows.
struct TransposePairs {
  const float* from;
  Extent from_extent;
  float* to;
  Index padded_length = from_extent.rows;

  STRATA_PORTABLE void operator()(Site site) const {
    const Index row = edge_padded(site.column, from_extent.rows, padded_length);
    const float* value = from + 2 * from_extent.offset(site.plane, row, site.row);
    to[2 * site.offset] = value[0];
    to[2 * site.offset + 1] = value[1];
  }
};

/// Real slices as complex ones, padded with their edges. Sites are those of the result.
struct LoadRealSlices {
  const float* slices;
  Extent extent;
  float* pairs;
  Extent padded;

  STRATA_PORTABLE void operator()(Site site) const {
    pairs[2 * site.offset] = slices[extent.offset(site.plane, edge_padded(site.row, extent.rows, padded.rows),
                                                  edge_padded(site.column, extent.columns, padded.columns))];
    pairs[2 * site.offset + 1] = 0;
  }
};

struct StoreRealSlices {
  const float* pairs;
  Extent padded;
  float* slices;

  STRATA_PORTABLE void operator()(Site site) const {
    slices[site.offset] = pairs[2 * padded.offset(site.plane, site.row, site.column)];
  }
};

/// Some planes of a volume's spectrum, as [kx][ky][kz].
struct SpectrumPlanes {
  Extent lengths;  ///< of the transform, as [z][y][x]
  Index first_kx;

  STRATA_PORTABLE double squared_frequency(Index plane, Index ky, Index kz) const {
    const auto x = frequency_at<double>(first_kx + plane, lengths.columns);
    const auto y = frequency_at<double>(ky, lengths.rows);
    const auto z = frequency_at<double>(kz, lengths.planes);
    return x * x + y * y + z * z;
  }
  /// A real volume's spectrum is kept only up to Nyquist's kx, so the planes below that stand for their
  /// mirror images too.
  STRATA_PORTABLE int copies_of(Index plane) const {
    return first_kx + plane == 0 || 2 * (first_kx + plane) == lengths.columns ? 1 : 2;
  }
};

/// The ideal low-pass and Paganin's filter. The real part of the inverse transform is then the volume.
struct FilterSpectrum : SpectrumPlanes {
  float* spectrum;
  double squared_cutoff;
  float phase_length;

  STRATA_PORTABLE void operator()(Site site) const {
    const double squared = squared_frequency(site.plane, site.row, site.column);
    const float gain = squared > squared_cutoff
                           ? 0
                           : static_cast<float>(copies_of(site.plane)) *
                                 paganin_gain(phase_length, static_cast<float>(squared)) /
                                 static_cast<float>(lengths.size());
    spectrum[2 * site.offset] *= gain;
    spectrum[2 * site.offset + 1] *= gain;
  }
};

struct ShellSums {
  double cross = 0;  ///< Re(A conj B)
  double first = 0;  ///< |A|^2
  double second = 0;
  double count = 0;
};

/// Shell s has the frequencies that round to s widths. Sites are (0, plane, shell), so that each sum has one
/// writer.
struct SumShells : SpectrumPlanes {
  const float* first;
  const float* second;
  double width;
  ShellSums* sums;

  STRATA_PORTABLE void operator()(Site site) const {
    const auto copies = static_cast<double>(copies_of(site.row));
    // Each line along the longer of ky and kz crosses the shell in two runs.
    const bool along_z = lengths.planes >= lengths.rows;
    const Index lines = along_z ? lengths.rows : lengths.planes;
    const Index length = along_z ? lengths.planes : lengths.rows;
    const double of_plane = squared_frequency(site.row, 0, 0);
    ShellSums own;
    for (Index line = 0; line < lines; ++line) {
      const auto across = frequency_at<double>(line, lines);
      const double nearest = of_plane + across * across;
      const auto first_in = [&](Index shell) {
        const double radius = greater(static_cast<double>(shell) - 0.5, 0.) * width;
        const double along = std::sqrt(greater(radius * radius - nearest, 0.));
        return lesser(static_cast<Index>(std::ceil(along * static_cast<double>(length))), length / 2 + 1);
      };
      const auto add = [&](Index k) {
        const Index at = 2 * (site.row * lines * length + (along_z ? line * length + k : k * lines + line));
        for (Index part = at; part < at + 2; ++part) {
          own.cross += copies * first[part] * second[part];
          own.first += copies * first[part] * first[part];
          own.second += copies * second[part] * second[part];
        }
        own.count += copies;
      };
      for (Index k = first_in(site.column), end = first_in(site.column + 1); k < end; ++k) {
        add(k);
        if (k > 0 && 2 * k < length) add(length - k);
      }
    }
    sums[site.offset] = own;
  }
};

}  // namespace strata
