// What the commands' JSON reports share.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

#include "geometry/geometry_spec.hpp"

namespace strata {

using Json = nlohmann::ordered_json;

inline Json as_json(Range range) {
  return range.empty() ? Json{range.first, range.first} : Json{range.first, range.end};
}

inline void add_orbit(Json& json, const OrbitNumbers& orbit) {
  for (const OrbitField& field : kOrbitFields) {
    if (const auto value = orbit.*field.member) json[field.key()] = *value;
  }
}

inline void add_grid(Json& json, const Grid& grid) {
  json["size"] = {grid.nx, grid.ny, grid.nz};
  json["voxel_size"] = grid.voxel;
  json["origin"] = {grid.origin.x, grid.origin.y, grid.origin.z};
}

inline void print(const Json& json) {
  std::cout << json.dump(-1, ' ', false, Json::error_handler_t::replace) << std::endl;
}

}  // namespace strata
