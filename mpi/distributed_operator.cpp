#include "mpi/distributed_operator.hpp"

namespace strata {

DistributedOperator::DistributedOperator(Store& store, std::unique_ptr<LocalOperator> local, Stages stages,
                                         std::unique_ptr<RowExchange> rows, const GridLinks& links,
                                         AdjacentSlabs adjacent, Profile& profile)
    : store_(store),
      local_(std::move(local)),
      stages_(std::move(stages)),
      rows_(std::move(rows)),
      links_(links),
      adjacent_(adjacent),
      profile_(profile) {}

void DistributedOperator::forward(const Array& volume, Array& scan, const Step& finish) {
  abandoning_on_failure({&lane()}, [&] {
    for (std::future<void>& exchange : start_forward(stages_.of(kAllViews), volume, scan, finish))
      await(exchange);
  });
}

void DistributedOperator::back(Subset subset, const Array& scan, Array& volume, const Weights& weights,
                               const Step& finish) {
  abandoning_on_failure({&lane()},
                        [&] { back_after(stages_.of(subset), {}, scan, volume, weights, finish); });
}

void DistributedOperator::forward_and_back(Subset subset, const Array& from, Array& scan,
                                           const Step& finish_scan, Array& to, const Weights& weights,
                                           const Step& finish_volume) {
  abandoning_on_failure({&lane()}, [&] {
    const Range stages = stages_.of(subset);
    back_after(stages, start_forward(stages, from, scan, finish_scan), scan, to, weights, finish_volume);
  });
}

void DistributedOperator::fetch_slice(const Array& volume, Side side, Array& halo) {
  const Index slices = volume.extent().planes;
  if (slices == 0) return;
  const std::optional<int> from = side == Side::before ? adjacent_.before : adjacent_.after;
  const std::optional<int> to = side == Side::before ? adjacent_.after : adjacent_.before;
  const Range sent = Range{0, 1}.shifted(side == Side::before ? slices - 1 : 0);
  const Step swap = [&](const Piece& piece) {
    const auto size = static_cast<std::size_t>(piece.extent.size());
    std::vector<Swap> swaps;
    if (to) swaps.push_back({*to, {piece.beside(volume, {sent, piece.block.rows}), size}, {}});
    if (from) swaps.push_back({*from, {}, {piece.values, size}});
    if (!from) piece.run(Fill{piece.values, 0});
    if (!swaps.empty()) links_.across_slabs()->exchange(piece.queue, swaps);
  };
  if (!from && !to) return store_.visit(halo, Access::write, swap);
  store_.backend().synchronize();
  std::future<void> job = start(Phase::rows, [&](Queue& queue) {
    store_.desk(0).visit_all(queue, halo, halo.whole(), Access::write, swap);
  });
  await(job);
}

DistributedOperator::Jobs DistributedOperator::start_forward(Range stages, const Array& volume, Array& scan,
                                                             const Step& finish) {
  Jobs exchanges;
  for (Index stage = stages.first; stage < stages.end; ++stage) {
    compute(Phase::forward,
            [&] { local_->forward(stages_.views[stage], volume, scan, rows_ ? Step() : finish); });
    if (!rows_) continue;
    exchanges.push_back(start(Phase::rows, [this, stage, &scan, &finish](Queue& queue) {
      rows_->complete(queue, store_.desk(0), stage, scan, finish);
    }));
  }
  return exchanges;
}

void DistributedOperator::back_after(Range stages, Jobs exchanges, const Array& scan, Array& volume,
                                     const Weights& weights, const Step& finish) {
  // The first group keeps the old volume and the others only their update, so the sum needs no second volume.
  if (!links_.in_first_group()) store_.fill(volume, 0);
  for (Index stage = stages.first; stage < stages.end; ++stage) {
    if (!exchanges.empty()) await(exchanges[stage - stages.first]);
    if (stage + 1 < stages.end)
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
      local_->back(stages_.views[stages.end - 1], slices, scan, volume, weights,
                   groups == nullptr ? finish : Step());
    });
    if (groups == nullptr) continue;
    merges.push_back(start(Phase::merge, [slices, merge, &volume, &desk = store_.desk(0)](Queue& queue) {
      desk.visit_all(queue, volume, volume.planes(slices), Access::update, merge);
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
