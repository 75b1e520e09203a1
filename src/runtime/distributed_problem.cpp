#include "runtime/distributed_problem.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "io/transfer.hpp"
#include "operators/resident_operator.hpp"
#include "operators/streamed_operator.hpp"

namespace strata::internal {

DistributedProblem::DistributedProblem(JobPlan& plan, Range slices, std::optional<Index> emulated_rank)
    : plan_(plan),
      layout_(plan.layout_for(slices)),
      rank_(emulated_rank.value_or(plan.session().world().rank())) {
  const Communicator& world = plan.session().world();
  Backend& backend = plan.session().backend();
  const ProcessGrid grid = layout_.process_grid;
  world.collective_try([&] {
    const Decomposition& decomposition = plan.planner().decomposition();
    const ViewGroup group =
        decomposition.view_group(grid.view_groups, grid.group_of(rank_), layout_.batching);
    const std::vector<Share> shares = decomposition.shares(group, layout_.cuts);
    share_ = shares[grid.slab_of(rank_)];
    view_numbers_ = share_.view_list();
    part_ = decomposition.subproblem(share_);
    if (layout_.shares_rows) exchange_size_ = exchange_sizes(shares)[grid.slab_of(rank_)];
    exchange_ =
        plan_exchange(shares, grid.slab_of(rank_), layout_.stages_of(group.batches), layout_.round_views);
    owned_rows_ = {backend, exchange_.owned_rows};
    storage_.emplace(backend, layout_.storage, plan.run_config().scratch.value_or(""));
  });
  const bool joins_slabs =
      layout_.shares_rows || (grid.slabs > 1 && plan.cost_model().requirements().halos > 0);
  if (emulated_rank) {
    links_.emplace(rank_, grid, joins_slabs);
  } else {
    links_.emplace(backend, world, grid, joins_slabs, plan.transport());
    connect();
  }
}

/// Connects NCCL now, so that a link that fails, or takes more memory than was planned, shows before the scan
/// is read.
void DistributedProblem::connect() {
  const Communicator& world = plan_.session().world();
  Backend& backend = plan_.session().backend();
  const CostModel& model = plan_.cost_model();
  if (world.size() == 1 || plan_.transport() != TransportKind::nccl) return;
  std::set<int> peers;
  for (const std::vector<Round>& rounds : exchange_.stages) {
    for (const Round& round : rounds) {
      for (const PeerLines& peer : round.peers) peers.insert(static_cast<int>(peer.slab));
    }
  }
  if (model.requirements().halos > 0 && !share_.slab.empty()) {
    const AdjacentSlabs adjacent = adjacent_slabs(layout_.cuts, layout_.process_grid.slab_of(rank_));
    for (const std::optional<int> slab : {adjacent.before, adjacent.after}) {
      if (slab) peers.insert(*slab);
    }
  }
  if (Transport* slabs = links_->across_slabs())
    slabs->connect(backend, std::vector(peers.begin(), peers.end()), 0);
  if (Transport* groups = links_->across_groups())
    groups->connect(backend, {},
                    layout_.storage.streams() ? layout_.storage.block_floats : part_.volume_extent().size());
  world.collective_try([&] {
    const Index needed =
        model.memory_bytes(layout_, local_extent()) - ArrayStorage::workspace_bytes(layout_.storage);
    if (const Index free = backend.memory_available(); needed > free)
      throw InputError(
          "once NCCL has connected, rank {} has {} of GPU memory free, and its arrays need {}. Give a "
          "<<memory>> below what is free",
          world.rank(), format_bytes(free), format_bytes(needed));
  });
}

Index DistributedProblem::spare_bytes(const Array& held) const {
  return plan_.cost_model().memory_bytes(layout_, local_extent()) - owned_rows_.size() - operator_bytes_ -
         ArrayStorage::workspace_bytes(layout_.storage) -
         (layout_.storage.streams() ? 0 : bytes_of<float>(held.extent().size()));
}

void DistributedProblem::make_operator() {
  Backend& backend = session().backend();
  const CostModel& model = plan_.cost_model();
  const Index held_before = backend.bytes_held();
  const bool streams = layout_.storage.streams();
  const Stages stages{layout_.stages_of(share_.batches), layout_.parts_of(share_.slab.size()),
                      model.requirements().subsets};
  std::unique_ptr<LocalOperator> local;
  if (streams) {
    local = std::make_unique<StreamedOperator>(storage(), model.kind(), part_, share_.batches,
                                               model.batch_views(layout_, local_extent()), layout_.stream,
                                               stages.subsets);
  } else {
    local = std::make_unique<ResidentOperator>(storage(), model.kind(), part_, stages);
  }
  std::unique_ptr<RowExchange> rows;
  if (layout_.shares_rows) {
    rows = std::make_unique<RowExchange>(
        backend, exchange_,
        RowExchange::buffers_for(exchange_size_, part_.scan_extent(), layout_.round_views, streams),
        *links_->across_slabs());
  }
  operator_.emplace(storage(), std::move(local), stages, std::move(rows), *links_,
                    adjacent_slabs(layout_.cuts, layout_.process_grid.slab_of(rank_)), session().profile());
  operator_bytes_ = backend.bytes_held() - held_before;
}

LinearSystem DistributedProblem::system() {
  const Communicator& world = session().world();
  const CostModel& model = plan_.cost_model();
  world.collective_try([&] {
    if (!operator_) make_operator();
  });
  return {*storage_,
          *operator_,
          part_,
          view_numbers_,
          model.kind().model,
          model.coverage(),
          owned_rows_.data(),
          links_->in_first_group(),
          [&world](double value) { return world.sum(value); }};
}

void DistributedProblem::hand_over(const Array& volume, const TakeSlices& take,
                                   bool may_stay_on_device) const {
  Session& session = plan_.session();
  Backend& backend = session.backend();
  const auto extent_of = [&](Range slices) { return volume.planes(slices).extent(volume.extent().columns); };
  const auto require = [](bool is_finite) {
    if (!is_finite)
      throw RunError(
          "the volume overflowed, and is not written. Check <<values>>, and the scale of the data");
  };
  session.world().collective_try([&] {
    session.profile().measure(Phase::write, [&] {
      const Range own = slices_to_write();
      const float* resident = backend.computes_on_host() ? nullptr : volume.resident(volume.planes(own));
      if (resident != nullptr && !own.empty()) require(all_finite(backend, resident, extent_of(own)));
      if (resident != nullptr && may_stay_on_device)
        return take(share().slab.first + own.first, {resident, extent_of(own), true});
      download(backend, volume, own, file_buffer_bytes(), [&](Range slices, std::span<const float> values) {
        if (resident == nullptr) require(all_finite(values));
        take(share().slab.first + slices.first, {values.data(), extent_of(slices), false});
      });
    });
  });
}

void DistributedProblem::for_each_owned_run(Range positions,
                                            const std::function<void(Block, Index)>& visit) const {
  const Index rows = share_.rows.size();
  const Extent whole{0, part_.geometry.detector.rows, part_.geometry.detector.columns};
  for (Index position = positions.first; position < positions.end; ++position) {
    const auto owned = std::span(owned_rows()).subspan(position * rows, rows);
    for (auto run = std::find(owned.begin(), owned.end(), 1); run != owned.end();) {
      const auto run_end = std::find(run, owned.end(), 0);
      const Range held{run - owned.begin(), run_end - owned.begin()};
      visit({{position, position + 1}, held},
            whole.offset(view_numbers_[position], share_.rows.first + held.first, 0));
      run = std::find(run_end, owned.end(), 1);
    }
  }
}

}  // namespace strata::internal
