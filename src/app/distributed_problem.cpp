#include "app/distributed_problem.hpp"

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"

namespace strata {

DistributedProblem::DistributedProblem(Session& session, const Options& options, const ScanGeometry& geometry,
                                       const Grid& grid, const BytesNeeded& caller_bytes)
    : session_(session), transport_(session.choose_transport(options)) {
  const Communicator& world = session.world();
  Backend& backend = session.backend();
  std::vector<Share> shares;
  world.agree([&] {
    const Decomposition decomposition(geometry, grid, world.size(), options.view_groups);
    process_grid_ = decomposition.process_grid();
    for (Index slab = 0; slab < process_grid_.slabs; ++slab)
      shares.push_back(decomposition.share(slab, process_grid_.group_of(world.rank())));
    share_ = shares[process_grid_.slab_of(world.rank())];
    part_ = decomposition.subproblem(share_);
    coverage_ = coverage_of(geometry, grid);
  });
  // First for the large arrays alone, since planning the rest takes time and memory that grow with them.
  session.require_memory(caller_bytes(part_, coverage_));
  ProjectorChoice choice;
  world.agree([&] {
    exchange_ = plan_exchange(shares, process_grid_.slab_of(world.rank()), geometry.detector.columns);
    choice = choose_projector(
        backend, part_, options.precision == "full" ? Precision::full : Precision::automatic, options.kernel);
  });
  links_ = std::make_unique<GridLinks>(backend, world, process_grid_, transport_);
  session.require_memory(caller_bytes(part_, coverage_) + choice.workspace_bytes +
                         DistributedOperator::workspace(exchange_));
  world.agree([&] {
    owned_rows_ = {backend, exchange_.owned_rows};
    projector_ = std::make_unique<DistributedOperator>(backend, choice.kind.make(part_), exchange_, *links_,
                                                       session.profile());
  });

  peak_updates_per_second_ = choice.kind.peak_updates_per_second;
  const std::vector<std::string> names = world.gather_all(choice.kind.name);
  std::set<std::string> distinct(names.begin(), names.end());
  distinct.erase("");
  kernel_ = fmt::format("{}", fmt::join(distinct, ", "));
}

LinearSystem DistributedProblem::system() {
  return {session_.backend(),
          *projector_,
          part_,
          coverage_,
          owned_rows_.data(),
          [&world = session_.world()](double value) { return world.sum(value); }};
}

Range DistributedProblem::slices_to_write() const {
  return even_share(share_.slab, process_grid_.view_groups, process_grid_.group_of(session_.world().rank()));
}

void DistributedProblem::describe() const {
  const Log& log = session_.log();
  session_.describe_backend();
  if (session_.world().size() > 1) {
    log.line("Ranks", fmt::format("{}: {} by {}, joined by {}", session_.world().size(),
                                  counted(process_grid_.slabs, "slab"),
                                  counted(process_grid_.view_groups, "view group"),
                                  transport_ == TransportKind::nccl ? "NCCL" : "MPI"));
  }
  if (kernel_.empty()) {
    log.warn(
        "the grid lies wholly outside the beam, so the result is zero. Check --origin, --size and the "
        "geometry");
  } else {
    log.line("Kernel", kernel_);
  }
}

}  // namespace strata
