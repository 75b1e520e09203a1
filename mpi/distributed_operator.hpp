// The operator of the whole problem, made from one rank's block and two exchanges. Both run on a lane:
//
//   main   forward 1 | forward 2 | back 1 | back 2, part 1 | back 2, part 2 |
//   lane             | rows 1    | rows 2 |                | merge part 1   | merge part 2
#pragma once

#include "core/profile.hpp"
#include "mpi/grid_links.hpp"
#include "mpi/row_exchange.hpp"
#include "operators/operator.hpp"

namespace strata {

class DistributedOperator final : public Operator {
 public:
  /// Without `rows`, slabs exchange none.
  DistributedOperator(Store& store, std::unique_ptr<LocalOperator> local, Stages stages,
                      std::unique_ptr<RowExchange> rows, const GridLinks& links, AdjacentSlabs adjacent,
                      Profile& profile);

  void forward(const Array& volume, Array& scan, const Step& finish) override;
  void back(Subset subset, const Array& scan, Array& volume, const Weights& weights,
            const Step& finish) override;
  void forward_and_back(Subset subset, const Array& from, Array& scan, const Step& finish_scan, Array& to,
                        const Weights& weights, const Step& finish_volume) override;
  void fetch_slice(const Array& volume, Side side, Array& halo) override;

 private:
  using Jobs = std::vector<std::future<void>>;

  /// Returns each stage's exchange, which may still be running; none if slabs share no rows.
  Jobs start_forward(Range stages, const Array& volume, Array& scan, const Step& finish);
  void back_after(Range stages, Jobs exchanges, const Array& scan, Array& volume, const Weights& weights,
                  const Step& finish);

  void compute(Phase phase, const std::function<void()>& work);
  std::future<void> start(Phase phase, const Lane::Job& job);
  void await(std::future<void>& job);
  Lane& lane() { return store_.lane(0); }

  Store& store_;
  std::unique_ptr<LocalOperator> local_;
  Stages stages_;
  std::unique_ptr<RowExchange> rows_;
  const GridLinks& links_;
  AdjacentSlabs adjacent_;
  Profile& profile_;
};

}  // namespace strata
