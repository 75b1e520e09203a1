// The operator of the whole problem, made from one rank's block and two exchanges. Both run on a lane:
//
//   main   forward 1 | forward 2 | back 1 | back 2, part 1 | back 2, part 2 |
//   lane             | rows 1    | rows 2 |                | merge part 1   | merge part 2
#pragma once

#include <optional>

#include "core/profile.hpp"
#include "mpi/grid_links.hpp"
#include "mpi/row_exchange.hpp"
#include "operators/operator.hpp"

namespace strata {

class DistributedOperator final : public Operator {
 public:
  DistributedOperator(Store& store, std::unique_ptr<LocalOperator> local, Stages stages,
                      const ExchangePlan& plan, const RowExchange::Buffers& buffers, const GridLinks& links,
                      Profile& profile);

  void forward(const Array& volume, Array& scan, const Step& finish) override;
  void forward_of_zero(Array& scan, const Step& finish) override;
  void back(const Array& scan, Array& volume, const Weights& weights, const Step& finish) override;
  void forward_and_back(Array& volume, Array& scan, const Step& finish_scan, const Weights& weights,
                        const Step& finish_volume) override;

 private:
  using Jobs = std::vector<std::future<void>>;

  /// Returns each stage's exchange, which may still be running; none if slabs share no rows.
  Jobs start_forward(const Array& volume, Array& scan, const Step& finish);
  std::future<void> start_exchange(Index stage, Array& scan, const Step& finish);
  void back_after(Jobs exchanges, const Array& scan, Array& volume, const Weights& weights,
                  const Step& finish);

  void compute(Phase phase, const std::function<void()>& work);
  std::future<void> start(Phase phase, const Lane::Job& job);
  void await(std::future<void>& job);
  Lane& lane() { return store_.lane(0); }

  Store& store_;
  std::unique_ptr<LocalOperator> local_;
  Stages stages_;
  const GridLinks& links_;
  Profile& profile_;
  std::optional<RowExchange> rows_;
};

}  // namespace strata
