// Filtering the rows of a scan for back-projection. The filter is real and even, so two rows share a complex
// transform. Sites are (pair of rows, segment, place in it), which gives long rows more threads.
#pragma once

#include "geometry/turn.hpp"
#include "kernels/common/site.hpp"

namespace strata {

/// What the rays of one view are multiplied by before the filter.
struct FilterView {
  RayBundle rays;
  PixelForm<float> weight;  ///< times the length of a ray's direction
  float along_arc;          ///< radians from the start of a short scan
  float per_radius;         ///< of the source's circle
};

/// How the weights of a ray and its opposite are shared, where that depends on the ray.
struct Redundancy {
  OffsetWeights offset;
  float short_arc = 0;  ///< radians; 0 unless Parker's weights are needed

  STRATA_PORTABLE float operator()(const FilterView& view, float row, float column) const {
    if (offset.in_use()) return offset(view.rays.distance_from_axis(row, column));
    if (short_arc == 0) return 1;
    // The ray at the fan angle g comes again pi + 2 g later.
    constexpr float kPi = 3.14159265F;
    const float fan =
        -std::asin(clamped(view.rays.distance_from_axis(row, column) * view.per_radius, -1.0F, 1.0F));
    const auto fade = [](float from_end, float span) {
      const float sine = from_end < span ? std::sin(kPi / 2 * from_end / span) : 1;
      return sine * sine;
    };
    return fade(view.along_arc, short_arc - kPi - 2 * fan) *
           fade(short_arc - view.along_arc, short_arc - kPi + 2 * fan);
  }
};

/// Some lines of a dense piece of a scan, beside their transforms.
struct LinePairs {
  float* piece;
  Extent extent;
  Range lines;
  float* pairs;
  int length;
  int segment;

  STRATA_PORTABLE int place(Site site) const {
    return static_cast<int>(site.row) * segment + static_cast<int>(site.column);
  }
  STRATA_PORTABLE float* complex(Site site) const { return pairs + 2 * (site.plane * length + place(site)); }
};

/// Weights the rows, and pads them on both sides with their edges, which fade out over `fading` columns.
struct LoadLinePairs : LinePairs {
  const FilterView* views;
  Redundancy redundancy;
  Index first_row;
  Range measured;  ///< the columns that the detector has
  int fading;

  struct Line {
    FilterView view;
    const float* values;  ///< null past the last line
    float row;
  };

  struct Row {
    const LoadLinePairs& load;
    Line real;
    Line imaginary;

    STRATA_PORTABLE void operator()(Site site) const {
      const auto first = static_cast<int>(load.measured.first);
      const auto last = static_cast<int>(load.measured.end - 1);
      // The transform is periodic, so the end of the line lies before its start.
      const int place = load.place(site);
      const int column = place > (first + last + load.length) / 2 ? place - load.length : place;
      const int edge = clamped(column, first, last);
      const int beyond = std::abs(column - edge);
      const float out = static_cast<float>(beyond) * reciprocal(static_cast<float>(load.fading + 1));
      const auto value = [&](const Line& line) {
        if (line.values == nullptr || beyond > load.fading) return 0.0F;
        const auto at = static_cast<float>(edge);
        const RayBundle& rays = line.view.rays;
        const float x = rays.x(line.row, at);
        const float y = rays.y(line.row, at);
        const float z = rays.z(line.row, at);
        return line.values[edge] * (1 - out) * (1 - out) * line.view.weight(line.row, at) *
               reciprocal(std::sqrt(x * x + y * y + z * z)) * load.redundancy(line.view, line.row, at);
      };
      float* output = load.complex(site);
      output[0] = value(real);
      output[1] = value(imaginary);
    }
  };

  STRATA_PORTABLE Row along_row(Index pair, Index /*segment*/) const {
    const auto line = [&](Index number) {
      const Index held = lesser(number, lines.end - 1);
      return Line{views[held / extent.rows], number == held ? piece + held * extent.columns : nullptr,
                  static_cast<float>(first_row + held % extent.rows)};
    };
    return {*this, line(lines.first + 2 * pair), line(lines.first + 2 * pair + 1)};
  }
};

struct ScaleSpectra : LinePairs {
  const float* response;

  STRATA_PORTABLE void operator()(Site site) const {
    float* value = complex(site);
    const float gain = response[place(site)];
    const float real = value[0];
    const float imaginary = value[1];
    value[0] = gain * real;
    value[1] = gain * imaginary;
  }
};

struct StoreLinePairs : LinePairs {
  STRATA_PORTABLE void operator()(Site site) const {
    if (place(site) >= extent.columns) return;
    const Index line = lines.first + 2 * site.plane;
    const float real = complex(site)[0];
    const float imaginary = complex(site)[1];
    piece[line * extent.columns + place(site)] = real;
    if (line + 1 < lines.end) piece[(line + 1) * extent.columns + place(site)] = imaginary;
  }
};

}  // namespace strata
