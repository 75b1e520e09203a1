// The blocks of the system matrix that a projector is asked for, one at a time.
#pragma once

#include <map>
#include <vector>

#include "geometry/subproblem.hpp"

namespace strata {

/// Slices and rows are numbered as in the whole problem, and views as in the rank's part.
struct Tile {
  Range slab;
  Range views;
  Range rows;

  bool empty() const { return slab.empty() || views.empty() || rows.empty(); }
  Extent volume_extent(const Grid& grid) const { return {slab.size(), grid.ny, grid.nx}; }
  Extent scan_extent(Index columns) const { return {views.size(), rows.size(), columns}; }
};

inline Tile whole_tile(const Subproblem& part) {
  return {part.slab, {0, count_of(part.geometry.views)}, part.rows};
}

/// Every tile that will be asked for. In each direction, ranges of views are either equal or disjoint.
struct Tiling {
  std::vector<Tile> forward;
  std::vector<Tile> back;
};

/// A kernel's outputs cost as if their rows, or their slices, were rounded up to a multiple of these.
struct LevelSteps {
  Index rows = 1;
  Index slices = 1;
};

/// The largest tiles, which are all that a projector's memory depends on.
struct TileLimits {
  struct Size {
    Index slices = 0;
    Index views = 0;
    Index rows = 0;
  };

  Grid grid;
  Index columns = 0;
  bool z_drives = false;  ///< whether any view's rays run mainly along z
  Index views = 0;        ///< of all tiles together
  Size forward;
  Size back;
};

TileLimits limits_of(const Subproblem& part, const Tiling& tiling);

/// What a projector works out for each range of views, once.
template <class Tables>
class ByViews {
 public:
  /// `make` takes the part, less all other views.
  template <class Make>
  ByViews(const Subproblem& part, const std::vector<Tile>& tiles, Make make) {
    for (const Tile& tile : tiles) {
      if (!tables_.contains(tile.views.first))
        tables_.emplace(tile.views.first, make(part.with_views(tile.views)));
    }
  }

  const Tables& of(const Tile& tile) const { return tables_.at(tile.views.first); }

 private:
  std::map<Index, Tables> tables_;
};

}  // namespace strata
