#include "cli/doctor/link_rates.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/common/backend/buffer.hpp"
#include "output/shared_file.hpp"

namespace strata::internal {
namespace {

/// Collective. The slowest rank's seconds for `work`, from a common start.
double seconds_of(const Communicator& world, const std::function<void()>& work) {
  world.all(true);
  const Stopwatch watch;
  work();
  return world.max(watch.seconds());
}

/// Collective. Takes the best of a few runs, since the first also warms up.
double rate_of(const Communicator& world, Index bytes, const std::function<void()>& work) {
  constexpr int kMostRuns = 5;
  constexpr double kEnoughSeconds = 2;
  double best = INFINITY;
  double total = 0;
  for (int run = 0; run < kMostRuns && total < kEnoughSeconds; ++run) {
    const double seconds = seconds_of(world, work);
    best = lesser(best, seconds);
    total += seconds;
  }
  return static_cast<double>(bytes) / best;
}

/// The ranks of each node.
std::vector<std::vector<int>> ranks_by_node(const Communicator& world) {
  const std::vector<Index> leaders = world.gather_all(world.node().min(world.rank()));
  std::map<Index, std::vector<int>> by_leader;
  for (int rank = 0; rank < world.size(); ++rank) by_leader[leaders[rank]].push_back(rank);
  std::vector<std::vector<int>> nodes;
  nodes.reserve(by_leader.size());
  for (auto& [leader, ranks] : by_leader) nodes.push_back(std::move(ranks));
  return nodes;
}

/// Ranks pair up with their neighbours on a node, or with the rank in the same place on the neighbouring
/// node.
std::optional<int> partner_of(int rank, const std::vector<std::vector<int>>& nodes, bool between_nodes) {
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const std::size_t place = std::ranges::find(nodes[node], rank) - nodes[node].begin();
    if (place == nodes[node].size()) continue;
    const std::size_t other_node = between_nodes ? node ^ 1U : node;
    const std::size_t other_place = between_nodes ? place : place ^ 1U;
    if (other_node < nodes.size() && other_place < nodes[other_node].size())
      return nodes[other_node][other_place];
  }
  return std::nullopt;
}

}  // namespace

LinkRates measure_links(Session& session, TransportKind kind) {
  const Communicator& world = session.world();
  Backend& backend = session.backend();
  const Extent extent{backend.computes_on_host() ? 8 : 32, 1024, 1024};
  const Index bytes = bytes_of<float>(extent.size());
  Buffer<float> outgoing;
  Buffer<float> incoming;
  Buffer<float> pinned;
  std::unique_ptr<Queue> queue;
  world.collective_try([&] {
    outgoing = {backend, extent.size()};
    incoming = {backend, extent.size()};
    pinned = {backend, extent.size(), Memory::transfer};
    queue = backend.make_side_queue();
    fill(backend, outgoing.data(), extent, 0);
    backend.synchronize();
  });
  const auto copy_rate = [&](float* to, const float* from) {
    return rate_of(world, bytes, [&] {
      queue->copy(to, from, extent.size());
      queue->synchronize();
    });
  };
  LinkRates rates;
  rates.host = copy_rate(pinned.data(), outgoing.data());
  rates.host = lesser(rates.host, copy_rate(incoming.data(), pinned.data()));
  if (world.size() == 1) return rates;

  const auto transport = make_transport(backend, world, kind);
  const std::span sent(outgoing.data(), extent.size());
  const auto nodes = ranks_by_node(world);
  const auto exchange_rate = [&](bool between_nodes) -> std::optional<double> {
    const auto partner = partner_of(world.rank(), nodes, between_nodes);
    if (world.all(!partner)) return std::nullopt;
    return rate_of(world, bytes, [&] {
      if (partner)
        transport->exchange(*queue, std::array{Swap{*partner, sent, {incoming.data(), sent.size()}}});
    });
  };
  rates.within_node = exchange_rate(false);
  rates.between_nodes = exchange_rate(true);
  // Each rank of a ring allreduce sends 2 (n - 1) / n times the array.
  rates.allreduce = rate_of(world, bytes_of<float>(2 * extent.size() * (world.size() - 1) / world.size()),
                            [&] { transport->sum_in_place(*queue, sent); });
  return rates;
}

FileRates measure_files(const Communicator& world, const std::filesystem::path& folder) {
  constexpr Index kLargestPiece = Index{1} << 25;
  constexpr Index kMostRounds = 8;
  constexpr double kEnoughSeconds = 3;
  Index room = 0;
  SharedFile file(world, {folder / "strata-doctor", "test file"}, [&](const PendingFile& pending) {
    room = static_cast<Index>(std::filesystem::space(pending.path()).available) / 4;
  });
  const auto piece = clamped<Index>(world.max(room) / world.size() / kMostRounds, 4096, kLargestPiece) / 4;
  // A file system that compresses would do better on zeros than on a volume.
  std::vector<float> values(piece);
  for (Index i = 0; i < piece; ++i) values[i] = white_noise(world.rank() * piece + i);
  const auto offset_of = [&](Index round) {
    return bytes_of<float>((world.rank() * kMostRounds + round) * piece);
  };
  Index rounds = 0;
  double writing = 0;
  for (; rounds < kMostRounds && writing < kEnoughSeconds; ++rounds) {
    writing += seconds_of(world, [&] {
      world.collective_try([&] {
        file.file().write(offset_of(rounds), std::as_bytes(std::span(values)));
        file.file().file().flush();
      });
    });
  }
  world.collective_try([&] { file.file().file().drop_cached_pages(); });
  const double reading = seconds_of(world, [&] {
    world.collective_try([&] {
      for (Index round = 0; round < rounds; ++round)
        file.file().read(offset_of(round), std::as_writable_bytes(std::span(values)));
    });
  });
  const auto bytes = static_cast<double>(bytes_of<float>(rounds * piece));
  return {bytes / writing, bytes / reading};
}

}  // namespace strata::internal
