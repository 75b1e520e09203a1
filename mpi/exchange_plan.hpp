// Plans an exchange between the ranks that hold some lines of an array and those that own them. A line is one
// row of one plane, and has one owner. The plan is a pure function of who holds and owns what.
//
// An exchange runs in two directions. Reducing adds up the holders' partial values at the owner, and
// spreading copies the owner's values to the holders. Each takes two hops, one within nodes and one between
// them: if several ranks of a node hold lines of an owner on another node, one rank there relays for them
// all, so each line crosses once.
#pragma once

#include <array>
#include <span>

#include "operators/array.hpp"

namespace strata::internal {

/// Some rows of some planes. An array that holds them has the planes one after another.
struct LineSet {
  std::vector<Range> planes;  ///< ascending
  Range rows;

  Index count() const { return count_in(planes) * rows.size(); }
  /// Where such an array has `block`, which must be among its lines.
  Block place_of(Block block) const;
  LineSet within(Block window) const;
};

/// One rank's part in an exchange. A list of parties is in the order of their ranks.
struct Party {
  int rank;
  LineSet held;
  LineSet owned;
};

enum Hop { kWithinNode, kBetweenNodes, kHops };

/// Lines that pass from one party to the next as they are reduced, and back as they are spread. Within a
/// node, they are held by `from`, which may be `to` itself.
struct Transfer {
  Index owner;
  Index from;
  Index to;
  Hop hop;
  bool is_relayed;  ///< whether `from` sends the sums of its node, and not what it holds
  LineSet lines;
};

struct Route {
  std::vector<Party> parties;
  std::vector<Transfer> transfers;
};

/// Ranks are taken to fill one node after another. If they do not, the exchange is only slower.
Route route_between(std::vector<Party> parties, Index ranks_per_node);
/// Each party owns the very lines that it holds, and only copies them between its two arrays.
Route route_alone(std::vector<Party> parties);

/// An exchange goes in rounds, to bound its buffers. A round has at most this much of each owner's lines. It
/// must have all their rows, or else one plane.
struct RoundSize {
  Index planes = 1;
  Index rows = 1;
};

/// Counts what one party exchanges. Its outer messages lead towards the owners when it reduces, and its inner
/// ones come from the holders.
struct ExchangeSize {
  /// Sets of lines, each of one owner, that are in a buffer together.
  struct Pieces {
    Index count = 0;
    Index rows = 0;  ///< of all together

    Index lines_in(RoundSize round) const { return round.planes * lesser(rows, count * round.rows); }
  };

  std::array<Index, kHops> outer_lines{};
  std::array<Index, kHops> inner_lines{};
  Pieces outer;
  Pieces inner;
  Pieces sums;  ///< the party's own lines, and those that it relays

  /// Makes the buffers large enough for the other exchange too.
  void widen(const ExchangeSize& other);
  /// The same, and also counts its lines.
  void add(const ExchangeSize& other);
};

std::vector<ExchangeSize> exchange_sizes(const Route& route);

/// One party's work in one round.
struct Round {
  /// A block of the array of held lines, or of one of the round's sums.
  struct Location {
    static constexpr Index kHeld = -1;

    Index sum;
    Block block;
  };

  struct Message {
    int peer;
    std::vector<Location> parts;
  };

  struct Messages {
    std::vector<Message> outer;
    std::vector<Message> inner;
  };

  /// The first is the round's block of the array of owned lines. The others are relayed, and give only a
  /// size.
  std::vector<Block> sums;
  std::vector<std::pair<Location, Location>> kept;  ///< held lines and their sum, which need no message
  std::array<Messages, kHops> hops;
};

/// The rounds in which party number `self` exchanges the lines of `planes`. Its array of held lines is laid
/// out as `stored`. All parties go through the rounds that they share in the same order.
std::vector<Round> plan_rounds(const Route& route, Index self, Range planes, const LineSet& stored,
                               RoundSize size);

}  // namespace strata::internal
