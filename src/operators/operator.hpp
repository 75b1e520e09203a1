// The system matrix as solvers see it, and the block of it that one rank applies.
#pragma once

#include <optional>

#include "operators/piece.hpp"

namespace strata {

/// One of the ordered subsets, whose views alone are then read and written.
using Subset = std::optional<Index>;
inline constexpr Subset kAllViews;

/// Each call is collective, and leaves every rank that holds a row or a voxel with its complete value.
///
/// A `finish` step changes the complete result in place, and saves a pass over it. In a scan it need only
/// treat the rows that this rank owns, since the others are then copied from their owners.
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// scan = A volume
  virtual void forward(const Array& volume, Array& scan, const Step& finish) = 0;

  /// volume += weights * (A^T scan)
  virtual void back(Subset subset, const Array& scan, Array& volume, const Weights& weights,
                    const Step& finish) = 0;

  /// One and then the other, with the first one's exchange hidden behind both. `from` may be `to`.
  virtual void forward_and_back(Subset subset, const Array& from, Array& scan, const Step& finish_scan,
                                Array& to, const Weights& weights, const Step& finish_volume) = 0;

  /// Copies the slice of `volume` that lies just beyond this rank's slab, or zeros if there is none.
  virtual void fetch_slice(const Array& volume, Side side, Array& halo) = 0;
};

/// A rank's work comes in stages, so that what one has made can be exchanged during the next.
struct Stages {
  std::vector<Range> views;
  std::vector<Range>
      last_slices;    ///< the parts in which the last stage is back-projected, from the slab's first
  Index subsets = 1;  ///< each has as many stages

  Range of(Subset subset) const {
    return subset ? even_share({0, count_of(views)}, subsets, *subset) : Range{0, count_of(views)};
  }
};

/// It never communicates. Calls follow the back end's earlier work, and come before its later work.
class LocalOperator {
 public:
  LocalOperator() = default;
  LocalOperator(const LocalOperator&) = delete;
  LocalOperator& operator=(const LocalOperator&) = delete;
  virtual ~LocalOperator() = default;

  /// `views` and `slices` are those of a stage.
  virtual void forward(Range views, const Array& volume, Array& scan, const Step& finish) = 0;
  virtual void back(Range views, Range slices, const Array& scan, Array& volume, const Weights& weights,
                    const Step& finish) = 0;
};

}  // namespace strata
