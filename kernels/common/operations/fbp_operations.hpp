// Weights and filters the detector rows for filtered back-projection: LoadLinePairs, a Fourier transform,
// ScaleSpectra, the inverse transform, and StoreLinePairs. The filter is real and even, so two rows share one
// complex transform as its real and imaginary parts.
//
// The operations run over (pair of rows, segment, position in the segment). Cutting rows into segments gives
// a long row more threads.
#pragma once

#include "geometry/angular_coverage.hpp"
#include "kernels/common/operations/element_index.hpp"

namespace strata::internal {

/// The weights by which one view's pixels are multiplied before the filter.
struct FilterView {
  RayBundle rays;
  PixelForm<float> weight;  ///< a pixel's weight, times the length of its ray's direction in `rays`
  float along_arc;          ///< the view's angle from the start of a short scan, in radians
  float per_radius;         ///< 1 / the radius of the source's orbit
};

/// The redundancy weight, which shares a line between a ray and the opposite ray that measures it again. It
/// is needed where that share varies from ray to ray: in an offset-axis scan, and in a short scan (Parker's
/// weights).
struct Redundancy {
  OffsetWeights offset;
  float short_arc = 0;  ///< the arc of a short scan in radians; 0 unless Parker's weights are needed

  STRATA_PORTABLE float operator()(const FilterView& view, float row, float column) const {
    if (offset.in_use()) return offset(view.rays.distance_from_axis(row, column));
    if (short_arc == 0) return 1;
    // The ray at the fan angle g is measured again, in reverse, pi + 2 g later in the orbit.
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

/// A range of lines in a dense block of a scan, and the buffer for their transforms. A line is one detector
/// row of one view, and has the number view * extent.rows + row.
struct LinePairs {
  float* scan;
  Extent extent;
  Range lines;
  float* pairs;
  int length;   ///< of a transform, in complex values
  int segment;  ///< the number of positions in a segment

  STRATA_PORTABLE int place(ElementIndex element) const {
    return static_cast<int>(element.row) * segment + static_cast<int>(element.column);
  }
  STRATA_PORTABLE float* complex(ElementIndex element) const {
    return pairs + 2 * (element.plane * length + place(element));
  }
};

/// Weights the lines and copies them into the transform's buffer. Each line is padded on both sides with its
/// edge value, which fades to 0 over `fading` columns.
struct LoadLinePairs : LinePairs {
  const FilterView* views;
  Redundancy redundancy;
  Index first_row;
  Range measured;  ///< the columns that hold measured data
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

    STRATA_PORTABLE void operator()(ElementIndex element) const {
      const auto first = static_cast<int>(load.measured.first);
      const auto last = static_cast<int>(load.measured.end - 1);
      // The transform is periodic, so the padding at the end of the buffer lies to the left of column 0.
      const int place = load.place(element);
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
      float* output = load.complex(element);
      output[0] = value(real);
      output[1] = value(imaginary);
    }
  };

  STRATA_PORTABLE Row along_row(Index pair, Index /*segment*/) const {
    const auto line = [&](Index number) {
      const Index held = lesser(number, lines.end - 1);
      return Line{views[held / extent.rows], number == held ? scan + held * extent.columns : nullptr,
                  static_cast<float>(first_row + held % extent.rows)};
    };
    return {*this, line(lines.first + 2 * pair), line(lines.first + 2 * pair + 1)};
  }
};

/// Copies the lines into the transform's buffer as they are, and pads them with zeros.
struct LoadPlainLinePairs : LinePairs {
  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Index line = lines.first + 2 * element.plane;
    const bool is_held = place(element) < extent.columns;
    const float real = is_held ? scan[line * extent.columns + place(element)] : 0;
    const float imaginary =
        is_held && line + 1 < lines.end ? scan[(line + 1) * extent.columns + place(element)] : 0;
    complex(element)[0] = real;
    complex(element)[1] = imaginary;
  }
};

/// Multiplies each transform by the filter's frequency response.
struct ScaleSpectra : LinePairs {
  const float* response;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    float* value = complex(element);
    const float gain = response[place(element)];
    const float real = value[0];
    const float imaginary = value[1];
    value[0] = gain * real;
    value[1] = gain * imaginary;
  }
};

/// Copies the filtered lines back into the scan, without their padding.
struct StoreLinePairs : LinePairs {
  STRATA_PORTABLE void operator()(ElementIndex element) const {
    if (place(element) >= extent.columns) return;
    const Index line = lines.first + 2 * element.plane;
    const float real = complex(element)[0];
    const float imaginary = complex(element)[1];
    scan[line * extent.columns + place(element)] = real;
    if (line + 1 < lines.end) scan[(line + 1) * extent.columns + place(element)] = imaginary;
  }
};

}  // namespace strata::internal
