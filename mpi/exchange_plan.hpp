// How the slabs of a view group complete the rows that they share. A pure function of the decomposition.
//
// A line is one row of one view. Each shared line has an owner among its holders. The others send it their
// partial sums, and get the complete line back, so a rank sends at most twice what it holds.
#pragma once

#include <cstdint>

#include "mpi/decomposition.hpp"

namespace strata {

/// Counts of lines: `theirs` that this rank holds and others own, and `ours` once for each other holder.
struct SharedLines {
  Index theirs = 0;
  Index ours = 0;

  Index sent() const { return theirs + ours; }
};

struct ExchangeSize {
  SharedLines all;
  SharedLines in_a_view;  ///< at most
};

/// `shares` are those of one view group, in the order of their slabs. So is the result.
std::vector<ExchangeSize> exchange_sizes(const std::vector<Share>& shares);

/// Positions in the two tables of lines.
struct PeerLines {
  Index slab;
  Range theirs;
  Range ours;
};

/// Some views, the same on every rank, whose exchange is completed before the next begins.
struct Round {
  Range views;  ///< positions among this rank's views
  Range theirs;
  Range ours;
  std::vector<PeerLines> peers;
};

struct ExchangePlan {
  std::vector<std::vector<Round>> stages;

  /// Lines are counted from their round's first.
  std::vector<int> their_lines;
  std::vector<int> our_lines;

  /// [view][row]: 1 where this rank is the owner, and so the one to count or write it.
  std::vector<std::uint8_t> owned_rows;
};

/// `stages` are ranges of the group's list of views. A round has at most `round_views` of them.
ExchangePlan plan_exchange(const std::vector<Share>& shares, Index own_slab, const std::vector<Range>& stages,
                           Index round_views);

}  // namespace strata
