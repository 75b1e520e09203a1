#include "mpi/exchange_plan.hpp"

#include <algorithm>
#include <map>

#include "mpi/range_lists.hpp"

namespace strata::internal {
namespace {

LineSet common_lines(const LineSet& a, const LineSet& b) {
  const Range rows = intersection(a.rows, b.rows);
  return {rows.empty() ? std::vector<Range>() : intersection(a.planes, b.planes), rows};
}

/// Routes one owner's lines from the parties `node`, which are all those of one node.
void route_from_node(std::vector<Transfer>& transfers, std::span<const Party> parties, Index owner,
                     Range node) {
  const Index first = count_of(transfers);
  // Successive owners get different relays, so that all links of the node are used.
  const Index collector = node.contains(owner) ? owner : node.first + owner % node.size();
  for (Index holder = node.first; holder < node.end; ++holder) {
    if (LineSet lines = common_lines(parties[holder].held, parties[owner].owned); lines.count() > 0)
      transfers.push_back({owner, holder, collector, kWithinNode, false, std::move(lines)});
  }
  const auto gathered = std::span(transfers).subspan(first);
  if (collector == owner || gathered.empty()) return;
  if (gathered.size() == 1) {
    gathered.front().to = owner;
    gathered.front().hop = kBetweenNodes;
    return;
  }
  LineSet all;
  for (const Transfer& transfer : gathered)
    all = {united(all.planes, transfer.lines.planes), hull(all.rows, transfer.lines.rows)};
  transfers.push_back({owner, collector, owner, kBetweenNodes, true, std::move(all)});
}

/// Each owner's lines are cut along the planes and along the rows. Rounds are known by these two numbers.
using RoundNumber = std::pair<Index, Index>;

std::map<RoundNumber, Block> windows_of(const LineSet& owned, Range planes, RoundSize size) {
  std::vector<Index> list;
  for (const Range run : owned.within({planes, owned.rows}).planes) {
    for (Index plane = run.first; plane < run.end; ++plane) list.push_back(plane);
  }
  std::map<RoundNumber, Block> windows;
  for_each_piece({0, count_of(list)}, size.planes, [&](Range some) {
    for_each_piece(owned.rows, size.rows, [&](Range rows) {
      windows[{some.first / size.planes, (rows.first - owned.rows.first) / size.rows}] = {
          {list[some.first], list[some.end - 1] + 1}, rows};
    });
  });
  return windows;
}

std::vector<Round::Location>& parts_for(std::vector<Round::Message>& messages, int peer) {
  const auto found = std::ranges::find(messages, peer, &Round::Message::peer);
  return (found != messages.end() ? *found : messages.emplace_back(Round::Message{peer, {}})).parts;
}

/// Adds to a round the lines of one owner that lie in `window`. `transfers` are those of that owner in which
/// party `self` takes part.
void add_to_round(Round& round, std::span<const Party> parties, std::span<const Transfer* const> transfers,
                  Index self, const LineSet& stored, Block window) {
  LineSet summed;
  Index sum = 0;
  for (const Transfer* transfer : transfers) {
    if (transfer->owner == self) summed = parties[self].owned.within(window);
    if (transfer->is_relayed && transfer->from == self) {
      summed = transfer->lines.within(window);
      sum = count_of(round.sums);
      round.sums.push_back({{0, count_in(summed.planes)}, summed.rows});
    }
  }
  for (const Transfer* transfer : transfers) {
    const LineSet lines = transfer->lines.within(window);
    Round::Messages& messages = round.hops.at(transfer->hop);
    for (const Range run : lines.planes) {
      const Round::Location in_sum{sum, summed.place_of({run, lines.rows})};
      const Round::Location held{Round::Location::kHeld, stored.place_of({run, lines.rows})};
      if (transfer->from == transfer->to) {
        round.kept.emplace_back(held, in_sum);
      } else if (transfer->from == self) {
        parts_for(messages.outer, parties[transfer->to].rank).push_back(transfer->is_relayed ? in_sum : held);
      } else {
        parts_for(messages.inner, parties[transfer->from].rank).push_back(in_sum);
      }
    }
  }
}

}  // namespace

Block LineSet::place_of(Block block) const {
  return {Range{0, block.planes.size()}.shifted(count_in(planes, {0, block.planes.first})),
          block.rows.shifted(-rows.first)};
}

LineSet LineSet::within(Block window) const { return common_lines(*this, {{window.planes}, window.rows}); }

Route route_between(std::vector<Party> parties, Index ranks_per_node) {
  std::vector<Range> nodes;
  for (Index party = 0; party < count_of(parties); ++party) {
    if (party == 0 || parties[party].rank / ranks_per_node != parties[party - 1].rank / ranks_per_node)
      nodes.push_back({party, party});
    ++nodes.back().end;
  }
  std::vector<Transfer> transfers;
  for (Index owner = 0; owner < count_of(parties); ++owner) {
    if (parties[owner].owned.count() == 0) continue;
    for (const Range node : nodes) route_from_node(transfers, parties, owner, node);
  }
  return {std::move(parties), std::move(transfers)};
}

Route route_alone(std::vector<Party> parties) {
  Route route{std::move(parties), {}};
  for (Index self = 0; self < count_of(route.parties); ++self)
    route.transfers.push_back({self, self, self, kWithinNode, false, route.parties[self].held});
  return route;
}

void ExchangeSize::widen(const ExchangeSize& other) {
  for (const auto member : {&ExchangeSize::outer, &ExchangeSize::inner, &ExchangeSize::sums}) {
    Pieces& own = this->*member;
    own = {greater(own.count, (other.*member).count), greater(own.rows, (other.*member).rows)};
  }
}

void ExchangeSize::add(const ExchangeSize& other) {
  widen(other);
  for (const Hop hop : {kWithinNode, kBetweenNodes}) {
    outer_lines.at(hop) += other.outer_lines.at(hop);
    inner_lines.at(hop) += other.inner_lines.at(hop);
  }
}

std::vector<ExchangeSize> exchange_sizes(const Route& route) {
  const auto& [parties, transfers] = route;
  const auto include = [](ExchangeSize::Pieces& pieces, const LineSet& lines) {
    pieces = {pieces.count + 1, pieces.rows + lines.rows.size()};
  };
  // The hops take turns with the message buffers.
  std::vector<std::array<ExchangeSize, kHops>> by_hop(parties.size());
  std::vector<ExchangeSize> sizes(parties.size());
  for (const Transfer& transfer : transfers) {
    if (transfer.from == transfer.to) continue;
    ExchangeSize& from = by_hop[transfer.from].at(transfer.hop);
    ExchangeSize& to = by_hop[transfer.to].at(transfer.hop);
    from.outer_lines.at(transfer.hop) += transfer.lines.count();
    to.inner_lines.at(transfer.hop) += transfer.lines.count();
    include(from.outer, transfer.lines);
    include(to.inner, transfer.lines);
    if (transfer.is_relayed) include(sizes[transfer.from].sums, transfer.lines);
  }
  for (std::size_t party = 0; party < parties.size(); ++party) {
    if (parties[party].owned.count() > 0) include(sizes[party].sums, parties[party].owned);
    for (const ExchangeSize& hop : by_hop[party]) sizes[party].add(hop);
  }
  return sizes;
}

std::vector<Round> plan_rounds(const Route& route, Index self, Range planes, const LineSet& stored,
                               RoundSize size) {
  const auto& [parties, transfers] = route;
  std::map<Index, std::vector<const Transfer*>> by_owner{{self, {}}};
  for (const Transfer& transfer : transfers) {
    if (transfer.from == self || transfer.to == self) by_owner[transfer.owner].push_back(&transfer);
  }
  std::map<RoundNumber, Round> numbered;
  for (const auto& [owner, own_transfers] : by_owner) {
    const LineSet& owned = parties[owner].owned;
    for (const auto& [number, window] : windows_of(owned, planes, size)) {
      Round& round = numbered.try_emplace(number, Round{{Block{}}, {}, {}}).first->second;
      if (owner == self) {
        const Index first = count_in(owned.planes, {0, window.planes.first});
        round.sums.front() = {{first, first + count_in(owned.planes, window.planes)},
                              window.rows.shifted(-owned.rows.first)};
      }
      add_to_round(round, parties, own_transfers, self, stored, window);
    }
  }
  std::vector<Round> rounds;
  rounds.reserve(numbered.size());
  for (auto& entry : numbered) rounds.push_back(std::move(entry.second));
  return rounds;
}

}  // namespace strata::internal
