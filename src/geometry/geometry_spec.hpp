// Geometry as a file or a user states it, with gaps, and how the two become one complete geometry.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "geometry/geometry.hpp"

namespace strata {

struct OrbitNumbers {
  std::optional<double> sod;
  std::optional<double> sdd;
  std::optional<double> pixel_size;
  std::optional<double> center;
  std::optional<double> center_row;
  std::optional<double> helix_pitch;
  std::optional<double> lamino_angle;
  std::optional<double> detector_roll;
};

struct OrbitField {
  const char* name;  ///< of its option
  std::optional<double> OrbitNumbers::*member;
  const char* unit;
  const char* help;

  /// Its name in HDF5 and JSON.
  std::string key() const;
};

inline constexpr std::array kOrbitFields{
    OrbitField{"sod", &OrbitNumbers::sod, "MM", "Cone beam: distance from the source to the rotation axis"},
    OrbitField{"sdd", &OrbitNumbers::sdd, "MM", "Cone beam: distance from the source to the detector"},
    OrbitField{"pixel-size", &OrbitNumbers::pixel_size, "MM",
               "Detector pixel; without one, all lengths are in pixels"},
    OrbitField{"center", &OrbitNumbers::center, "COLUMN",
               "Column, from 0, onto which the axis projects [the middle]"},
    OrbitField{"center-row", &OrbitNumbers::center_row, "ROW",
               "Row, from 0, onto which the orbit's plane projects [the middle]"},
    OrbitField{"helix-pitch", &OrbitNumbers::helix_pitch, "MM",
               "Helical scan: rise of source and detector in one turn"},
    OrbitField{"lamino-angle", &OrbitNumbers::lamino_angle, "DEGREES",
               "Laminography: tilt of the beam out of the plane of rotation"},
    OrbitField{"detector-roll", &OrbitNumbers::detector_roll, "DEGREES",
               "Turn of the detector in its plane, from the column step to the row step"},
};

struct GeometrySpec {
  std::optional<Beam> beam;
  OrbitNumbers orbit;
  std::vector<double> angles;  ///< degrees
  std::string angles_source;   ///< for messages
  std::vector<View> vectors;   ///< in place of the orbit and its angles
  std::string vectors_source;
};

/// What the user should know of how input was understood.
struct Remarks {
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;
};

inline void append(Remarks& remarks, const Remarks& more) {
  remarks.assumptions.insert(remarks.assumptions.end(), more.assumptions.begin(), more.assumptions.end());
  remarks.warnings.insert(remarks.warnings.end(), more.warnings.begin(), more.warnings.end());
}

struct ResolvedGeometry {
  ScanGeometry geometry;
  GeometrySpec spec;  ///< with its gaps filled; either angles or vectors

  bool has_center = true;  ///< false if the middle stands in for it

  bool in_millimetres() const { return !spec.vectors.empty() || spec.orbit.pixel_size.has_value(); }
  const char* unit() const { return in_millimetres() ? "mm" : "pixel"; }
};

/// The user's word overrides the file's. Throws an InputError unless the result is a valid geometry.
ResolvedGeometry resolve_geometry(const GeometrySpec& user, const GeometrySpec& file, Extent scan,
                                  Remarks& remarks);

/// For angles of no stated unit: degrees, unless they span no more than a turn would in radians.
std::vector<double> angles_in_degrees(std::vector<double> angles, const std::string& source,
                                      Remarks& remarks);

/// Warns unless a file's pixels are square, as an orbit's are.
void remark_on_pixel_shape(std::optional<double> width, std::optional<double> height, Remarks& remarks);

/// Warns if an orbit's arc is too short for an exact reconstruction.
void remark_on_arc(const ResolvedGeometry& resolved, Remarks& remarks);

}  // namespace strata
