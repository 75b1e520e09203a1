// What a pointwise operation is given, and what it may return.
#pragma once

#include <utility>

#include "core/index.hpp"

namespace strata {

/// One element of the extent that an operation runs over.
struct Site {
  Index plane;
  Index row;
  Index column;
  Index offset;  ///< in a dense array of that extent
};

/// An operation is called for each site, unless it has along_row(plane, row): then what that returns is
/// called for the sites of the row, so that what they share is worked out once.
template <class Functor>
STRATA_PORTABLE auto for_row(const Functor& functor, Index plane, Index row) {
  if constexpr (requires { functor.along_row(plane, row); }) {
    return functor.along_row(plane, row);
  } else {
    return functor;
  }
}

template <class Functor>
using ResultOf = decltype(for_row(std::declval<Functor>(), 0, 0)(Site{}));

inline constexpr int kMaxSums = 4;

/// An operation that returns this has its results added up over all sites.
template <int Count>
struct Sums {
  static_assert(Count <= kMaxSums);
  static constexpr int kCount = Count;
  double terms[Count] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is host-only

  STRATA_PORTABLE Sums& operator+=(const Sums& other) {
    for (int i = 0; i < Count; ++i) terms[i] += other.terms[i];
    return *this;
  }
};

}  // namespace strata
