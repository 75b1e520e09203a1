#include "mpi/distributed_operator.hpp"

namespace strata {
namespace {

std::unique_ptr<Transport> connect(Backend& backend, const Communicator& ranks,
                                   [[maybe_unused]] TransportKind kind) {
  if (ranks.size() == 1) return nullptr;
#ifdef STRATA_HAS_NCCL
  if (kind == TransportKind::nccl) return make_nccl_transport(backend, ranks);
#endif
  return make_mpi_transport(backend, ranks);
}

}  // namespace

GridLinks::GridLinks(Backend& backend, const Communicator& world, ProcessGrid process_grid,
                     TransportKind kind)
    : same_group_(world.split(process_grid.group_of(world.rank()))),
      same_slab_(world.split(process_grid.slab_of(world.rank()))),
      across_slabs_(connect(backend, same_group_, kind)),
      across_groups_(connect(backend, same_slab_, kind)) {}

DistributedOperator::DistributedOperator(Backend& backend, std::unique_ptr<Operator> local,
                                         const ExchangePlan& plan, const GridLinks& links, Profile& profile)
    : backend_(backend),
      local_(std::move(local)),
      plan_(plan),
      links_(links),
      profile_(profile),
      view_table_(backend, plan.view_table),
      outgoing_(backend, plan.buffer_floats),
      incoming_(backend, plan.buffer_floats) {}

void DistributedOperator::forward(const Field& volume, Field& scan) {
  timed(Phase::forward, [&] { local_->forward(volume, scan); });
  for (const std::vector<Transfer>& round : plan_.rounds)
    timed(Phase::exchange, [&] { sum_shared_rows(round, scan); });
}

void DistributedOperator::back(const Field& scan, Field& volume, const VoxelWeights& weights) {
  // The first group keeps the old volume and the others only their update, so the sum needs no second volume.
  if (!links_.in_first_group()) fill(backend_, volume, 0);
  timed(Phase::back, [&] { local_->back(scan, volume, weights); });
  if (links_.across_groups() != nullptr && volume.size() > 0) {
    timed(Phase::exchange, [&] { links_.across_groups()->sum_in_place(volume.data(), volume.size()); });
  }
}

void DistributedOperator::sum_shared_rows(const std::vector<Transfer>& round, Field& scan) {
  const auto extent = [&](const Transfer& transfer) {
    return Extent{transfer.views.size(), transfer.rows.size(), scan.extent().columns};
  };
  const auto beside = [&](const Transfer& transfer, Buffer<float>& buffer) {
    return SharedRows{scan.data(), scan.extent(), view_table_.data() + transfer.views.first,
                      transfer.rows.first, buffer.data() + transfer.offset};
  };
  std::vector<Swap> swaps;
  for (const Transfer& transfer : round) {
    backend_.run(PackRows{beside(transfer, outgoing_)}, extent(transfer));
    swaps.push_back({static_cast<int>(transfer.peer_slab), outgoing_.data() + transfer.offset,
                     incoming_.data() + transfer.offset, extent(transfer).size()});
  }
  links_.across_slabs()->exchange(swaps);
  for (const Transfer& transfer : round) backend_.run(AddRows{beside(transfer, incoming_)}, extent(transfer));
}

}  // namespace strata
