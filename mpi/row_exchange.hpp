// Carries out an ExchangePlan.
#pragma once

#include "mpi/exchange_plan.hpp"
#include "mpi/transport.hpp"
#include "operators/store.hpp"

namespace strata {

class RowExchange {
 public:
  /// In floats.
  struct Buffers {
    Index theirs = 0;
    Index ours = 0;
    Index round = 0;  ///< the round's views, where the scan is not resident
  };

  static Buffers buffers_for(const ExchangeSize& size, Extent scan, Index round_views, bool streams);

  static Index workspace_bytes(const ExchangeSize& size, const Buffers& buffers) {
    return bytes_of<float>(buffers.theirs + buffers.ours + buffers.round) + bytes_of<int>(size.all.sent());
  }

  RowExchange(Backend& backend, const ExchangePlan& plan, const Buffers& buffers, Transport& transport);

  /// Collective. It turns one stage of `scan` from partial sums into complete and finished lines.
  void complete(Queue& queue, Desk& desk, Index stage, Array& scan, const Step& finish);

 private:
  enum class Way { to_owners, from_owners };
  void send(Queue& queue, const Round& round, Index columns, Way way);

  std::vector<std::vector<Round>> stages_;
  Transport& transport_;
  Buffer<int> their_lines_;
  Buffer<int> our_lines_;
  Buffer<float> theirs_;
  Buffer<float> ours_;
  Buffer<float> round_;
};

}  // namespace strata
