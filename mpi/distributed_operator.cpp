#include "mpi/distributed_operator.hpp"

namespace strata {

DistributedOperator::DistributedOperator(Store& store, std::unique_ptr<LocalOperator> local, Stages stages,
                                         const ExchangePlan& plan, const RowExchange::Buffers& buffers,
                                         const GridLinks& links, Profile& profile)
    : store_(store), local_(std::move(local)), stages_(std::move(stages)), links_(links), profile_(profile) {
  if (Transport* transport = links.across_slabs()) rows_.emplace(store.backend(), plan, buffers, *transport);
}

void DistributedOperator::forward(const Array& volume, Array& scan, const Step& finish) {
  abandoning_on_failure({&lane()}, [&] {
    for (std::future<void>& exchange : start_forward(volume, scan, finish)) await(exchange);
  });
}

void DistributedOperator::forward_of_zero(Array& scan, const Step& finish) {
  compute(Phase::forward, [&] {
    store_.visit(scan, Access::write, [&](const Piece& piece) {
      piece.run(Fill{piece.values, 0});
      if (finish && !rows_) finish(piece);
    });
  });
  for (Index stage = 0; rows_ && stage < count_of(stages_.views); ++stage) {
    std::future<void> exchange = start_exchange(stage, scan, finish);
    await(exchange);
  }
}

void DistributedOperator::back(const Array& scan, Array& volume, const Weights& weights, const Step& finish) {
  abandoning_on_failure({&lane()}, [&] { back_after({}, scan, volume, weights, finish); });
}

void DistributedOperator::forward_and_back(Array& volume, Array& scan, const Step& finish_scan,
                                           const Weights& weights, const Step& finish_volume) {
  abandoning_on_failure({&lane()}, [&] {
    back_after(start_forward(volume, scan, finish_scan), scan, volume, weights, finish_volume);
  });
}

DistributedOperator::Jobs DistributedOperator::start_forward(const Array& volume, Array& scan,
                                                             const Step& finish) {
  Jobs exchanges;
  for (Index stage = 0; stage < count_of(stages_.views); ++stage) {
    compute(Phase::forward,
            [&] { local_->forward(stages_.views[stage], volume, scan, rows_ ? Step() : finish); });
    if (rows_) exchanges.push_back(start_exchange(stage, scan, finish));
  }
  return exchanges;
}

std::future<void> DistributedOperator::start_exchange(Index stage, Array& scan, const Step& finish) {
  return start(Phase::rows, [this, stage, &scan, &finish](Queue& queue) {
    rows_->complete(queue, store_.desk(0), stage, scan, finish);
  });
}

void DistributedOperator::back_after(Jobs exchanges, const Array& scan, Array& volume, const Weights& weights,
                                     const Step& finish) {
  // The first group keeps the old volume and the others only their update, so the sum needs no second volume.
  if (!links_.in_first_group()) store_.fill(volume, 0);
  for (std::size_t stage = 0; stage < stages_.views.size(); ++stage) {
    if (!exchanges.empty()) await(exchanges[stage]);
    if (stage + 1 < stages_.views.size())
      compute(Phase::back,
              [&] { local_->back(stages_.views[stage], volume.whole().planes, scan, volume, weights, {}); });
  }
  Transport* groups = links_.across_groups();
  const Step merge = [groups, &finish](const Piece& piece) {
    groups->sum_in_place(piece.queue, {piece.values, static_cast<std::size_t>(piece.extent.size())});
    if (finish) finish(piece);
  };
  Jobs merges;
  for (const Range slices : stages_.last_slices) {
    compute(Phase::back, [&] {
      local_->back(stages_.views.back(), slices, scan, volume, weights, groups == nullptr ? finish : Step());
    });
    if (groups == nullptr) continue;
    merges.push_back(start(Phase::merge, [slices, merge, &volume, &desk = store_.desk(0)](Queue& queue) {
      desk.forget_operands();
      for (const Block& piece : desk.pieces(volume.planes(slices), volume.extent().columns))
        desk.visit(queue, volume, piece, Access::update, merge);
    }));
  }
  for (std::future<void>& job : merges) await(job);
}

void DistributedOperator::compute(Phase phase, const std::function<void()>& work) {
  profile_.measure(phase, [&] {
    work();
    store_.backend().synchronize();
  });
}

std::future<void> DistributedOperator::start(Phase phase, const Lane::Job& job) {
  return lane().submit([this, phase, job](Queue& queue) {
    profile_.measure(phase, [&] {
      job(queue);
      queue.synchronize();
    });
  });
}

void DistributedOperator::await(std::future<void>& job) {
  profile_.measure(Phase::exchange, [&] { job.get(); });
}

}  // namespace strata
