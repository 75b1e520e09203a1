#include "mpi/exchange.hpp"

#include <algorithm>

namespace strata::internal {

/// The steps of one round, which both directions are made of.
class Exchange::RoundRunner {
 public:
  using Location = Round::Location;
  using Messages = std::vector<Round::Message>;

  /// The first sum is at `own_sum`, unless that is null.
  RoundRunner(Exchange& exchange, Queue& queue, const Round& round, const Array& held, float* own_sum)
      : exchange_(exchange),
        queue_(queue),
        round_(round),
        held_(held),
        columns_(held.extent().columns),
        width_(width_of(columns_, exchange.packs_)) {
    float* next = exchange.sums_.data();
    for (const Block& sum : round.sums)
      sums_.push_back(std::exchange(next, next + sum.extent(columns_).size()));
    if (own_sum != nullptr) sums_.front() = own_sum;
    exchange.staging_.forget_operands();
  }

  float* own_sum() const { return sums_.front(); }

  /// Begins each sum with this rank's own part of it, or with zeros.
  void start_sums() {
    std::vector<bool> is_kept_whole(sums_.size());
    for (const auto& [held, sum] : round_.kept)
      is_kept_whole[sum.sum] = sum.block.extent(columns_) == extent_of(sum.sum);
    for (Index sum = 0; sum < count_of(sums_); ++sum) {
      if (!is_kept_whole[sum]) fill(queue_, sums_[sum], extent_of(sum), 0);
    }
    for (const auto& kept : round_.kept) {
      read(kept.first, [&](Lines<const float> from, Block part) {
        queue_.run(CopyLines{in_sum<float>(kept.second, kept.first.block, part), from, false},
                   part.extent(columns_));
      });
    }
  }

  void keep_sums(Array& held) {
    for (const auto& kept : round_.kept) {
      write(&held, kept.first, [&](Lines<float> to, Block part) {
        queue_.run(CopyLines{to, in_sum<const float>(kept.second, kept.first.block, part), false},
                   part.extent(columns_));
      });
    }
  }

  /// Messages are added to the sums if they are reduced, and otherwise replace the sums or lines of `held`.
  void hop(Hop hop, Array* held) {
    const bool reduces = held == nullptr;
    const auto& [outer, inner] = round_.hops.at(hop);
    const Messages& sent = reduces ? outer : inner;
    const Messages& received = reduces ? inner : outer;
    float* outgoing = (reduces ? exchange_.outer_ : exchange_.inner_).data();
    float* incoming = (reduces ? exchange_.inner_ : exchange_.outer_).data();
    std::vector<Swap> swaps;
    for (const Round::Message& message : sent) {
      swaps.push_back({message.peer, {outgoing, floats_of(message)}, {}});
      for (const Location& part : message.parts) outgoing = encode(part, outgoing);
    }
    float* next = incoming;
    for (const Round::Message& message : received) {
      auto swap = std::ranges::find(swaps, message.peer, &Swap::peer);
      if (swap == swaps.end()) swap = swaps.insert(swap, {message.peer, {}, {}});
      swap->incoming = {next, floats_of(message)};
      next += swap->incoming.size();
    }
    if (!swaps.empty()) exchange_.transport_->exchange(queue_, swaps);
    for (const Round::Message& message : received) {
      for (const Location& part : message.parts) incoming = decode(incoming, part, held);
    }
  }

 private:
  Extent extent_of(Index sum) const { return round_.sums[sum].extent(columns_); }

  std::size_t floats_of(const Round::Message& message) const {
    Index floats = 0;
    for (const Location& part : message.parts) floats += part.block.extent(width_).size();
    return floats;
  }

  /// The lines of `location` that lie as `part` does in `whole`.
  template <class Float>
  Lines<Float> in_sum(const Location& location, Block whole, Block part) const {
    const Extent extent = extent_of(location.sum);
    return dense_lines<Float>(
        sums_[location.sum] +
            extent.offset(location.block.planes.first + part.planes.first - whole.planes.first,
                          location.block.rows.first + part.rows.first - whole.rows.first, 0),
        extent);
  }

  /// These two call `use(lines, part)` for parts of a location that are in compute memory.
  void read(const Location& location, const std::function<void(Lines<const float>, Block)>& use) {
    const Block block = location.block;
    if (location.sum != Location::kHeld) return use(in_sum<const float>(location, block, block), block);
    if (const float* resident = held_.resident(block))
      return use(dense_lines(resident, held_.extent()), block);
    for (const Block& part : exchange_.staging_.split(block, columns_))
      use(dense_lines(exchange_.staging_.fetch(queue_, held_, part), part.extent(columns_)), part);
  }

  void write(Array* held, const Location& location, const std::function<void(Lines<float>, Block)>& use) {
    const Block block = location.block;
    if (held == nullptr || location.sum != Location::kHeld)
      return use(in_sum<float>(location, block, block), block);
    if (float* resident = held->resident(block)) return use(dense_lines(resident, held->extent()), block);
    exchange_.staging_.visit_all(queue_, *held, block, Access::write, [&](const BlockView& view) {
      use(dense_lines(view.values, view.extent), view.block);
    });
  }

  /// These two return where the next part of the message begins.
  float* encode(const Location& location, float* message) {
    read(location, [&](Lines<const float> from, Block part) {
      const Lines<float> to =
          dense_lines(message + location.block.offset_of(part, width_), part.extent(width_));
      const Extent extent = part.extent(columns_);
      exchange_.packs_ ? queue_.run(PackLines{to, from, columns_}, PackLines::over(extent))
                       : queue_.run(CopyLines{to, from, false}, extent);
    });
    return message + location.block.extent(width_).size();
  }

  float* decode(float* message, const Location& location, Array* held) {
    write(held, location, [&](Lines<float> to, Block part) {
      const CopyLines copy{
          to, dense_lines<const float>(message + location.block.offset_of(part, width_), part.extent(width_)),
          held == nullptr};
      queue_.run(exchange_.packs_ ? Operation(UnpackLines{copy}) : copy, part.extent(columns_));
    });
    return message + location.block.extent(width_).size();
  }

  Exchange& exchange_;
  Queue& queue_;
  const Round& round_;
  const Array& held_;
  Index columns_;
  Index width_;
  std::vector<float*> sums_;
};

void Exchange::Buffers::widen(const ExchangeSize& size, RoundSize round, Index columns, bool packs) {
  outer = greater(outer, size.outer.lines_in(round) * width_of(columns, packs));
  inner = greater(inner, size.inner.lines_in(round) * width_of(columns, packs));
  sums = greater(sums, size.sums.lines_in(round) * columns);
}

Exchange::Exchange(Backend& backend, const Buffers& buffers, bool packs, Transport* transport,
                   StagingBuffers& staging)
    : packs_(packs),
      transport_(transport),
      staging_(staging),
      outer_(backend, buffers.outer),
      inner_(backend, buffers.inner),
      sums_(backend, buffers.sums) {}

void Exchange::reduce(Queue& queue, std::span<const Round> rounds, const Array& held, Array& owned,
                      const BlockOp& finish) {
  for (const Round& round : rounds) {
    reduce_round(queue, round, held, owned.resident(round.sums.front()),
                 [&](Block block, float* sum) { staging_.store(queue, owned, block, sum, finish); });
  }
}

void Exchange::reduce_onto(Queue& queue, std::span<const Round> rounds, const Array& held, Array& owned,
                           const Weights& weights, const BlockOp& finish) {
  for (const Round& round : rounds) {
    reduce_round(queue, round, held, nullptr, [&](Block block, const float* sum) {
      staging_.add(queue, owned, block, sum, weights, finish);
    });
  }
}

void Exchange::reduce_round(Queue& queue, const Round& round, const Array& held, float* own_sum,
                            const PutAway& put_away) {
  RoundRunner runner(*this, queue, round, held, own_sum);
  runner.start_sums();
  runner.hop(kWithinNode, nullptr);
  runner.hop(kBetweenNodes, nullptr);
  const Block own = round.sums.front();
  const Index columns = held.extent().columns;
  for (const Block& block : staging_.split(own, columns))
    put_away(block, runner.own_sum() + own.offset_of(block, columns));
}

void Exchange::spread(Queue& queue, std::span<const Round> rounds, const Array& owned, Array& held) {
  for (const Round& round : rounds) {
    // Spreading only reads the first sum.
    auto* resident = const_cast<float*>(owned.resident(round.sums.front()));
    RoundRunner runner(*this, queue, round, held, resident);
    if (resident == nullptr) owned.read(queue, round.sums.front(), runner.own_sum(), staging_.packing());
    runner.hop(kBetweenNodes, &held);
    runner.hop(kWithinNode, &held);
    runner.keep_sums(held);
  }
}

}  // namespace strata::internal
