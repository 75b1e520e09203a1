// Carries out the rounds of an exchange (exchange_plan.hpp), in either direction. Messages may be packed (see
// line_operations.hpp). Sums are always of floats, and are added in a fixed order.
#pragma once

#include "mpi/exchange_plan.hpp"
#include "mpi/transport.hpp"
#include "operators/block_view.hpp"

namespace strata::internal {

class Exchange {
 public:
  /// The sizes of the buffers, in floats.
  struct Buffers {
    Index outer = 0;
    Index inner = 0;
    Index sums = 0;

    /// Makes them large enough for an exchange of lines with these `columns`.
    void widen(const ExchangeSize& size, RoundSize round, Index columns, bool packs);
    Index bytes() const { return bytes_of<float>(outer + inner + sums); }
  };

  /// The floats that a line takes in a message.
  static Index width_of(Index columns, bool packs) { return packs ? packed_width(columns) : columns; }

  /// `transport` may be null if no round has a message. All work runs through `staging`.
  Exchange(Backend& backend, const Buffers& buffers, bool packs, Transport* transport,
           StagingBuffers& staging);

  /// Collective. It replaces `owned` by the sum of all ranks' `held` lines, and applies `finish`.
  void reduce(Queue& queue, std::span<const Round> rounds, const Array& held, Array& owned,
              const BlockOp& finish);
  /// The same, but it adds the weighted sum to `owned`.
  void reduce_onto(Queue& queue, std::span<const Round> rounds, const Array& held, Array& owned,
                   const Weights& weights, const BlockOp& finish);

  /// Collective. It fills `held` with the values of the lines' owners.
  void spread(Queue& queue, std::span<const Round> rounds, const Array& owned, Array& held);

 private:
  using PutAway = std::function<void(Block, float* sum)>;
  class RoundRunner;

  void reduce_round(Queue& queue, const Round& round, const Array& held, float* own_sum,
                    const PutAway& put_away);

  bool packs_;
  Transport* transport_;
  StagingBuffers& staging_;
  Buffer<float> outer_;
  Buffer<float> inner_;
  Buffer<float> sums_;
};

}  // namespace strata::internal
