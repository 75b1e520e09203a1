// Set operations on lists of ranges that ascend and do not overlap.
#pragma once

#include <algorithm>

#include "core/index.hpp"

namespace strata::internal {

inline std::vector<Range> intersection(const std::vector<Range>& a, const std::vector<Range>& b) {
  std::vector<Range> common;
  for (auto i = a.begin(), j = b.begin(); i != a.end() && j != b.end(); i->end < j->end ? ++i : ++j) {
    if (const Range both = intersection(*i, *j); !both.empty()) common.push_back(both);
  }
  return common;
}

inline std::vector<Range> united(const std::vector<Range>& a, const std::vector<Range>& b) {
  std::vector<Range> sorted(a.size() + b.size());
  std::ranges::merge(a, b, sorted.begin(), {}, &Range::first, &Range::first);
  std::vector<Range> all;
  for (const Range& range : sorted) {
    if (all.empty() || all.back().end < range.first) all.push_back(range);
    all.back().end = greater(all.back().end, range.end);
  }
  return all;
}

}  // namespace strata::internal
