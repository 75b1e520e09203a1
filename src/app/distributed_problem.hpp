// A geometry and a grid, spread over the ranks, with the projector pair that joins them.
#pragma once

#include "app/session.hpp"
#include "mpi/distributed_operator.hpp"
#include "solvers/linear_system.hpp"

namespace strata {

class DistributedProblem {
 public:
  using BytesNeeded = std::function<Index(const Subproblem&, const Coverage&)>;

  /// Collective. It refuses the job unless the projector fits in memory beside what the caller will allocate.
  DistributedProblem(Session& session, const Options& options, const ScanGeometry& geometry, const Grid& grid,
                     const BytesNeeded& caller_bytes);

  const Share& share() const { return share_; }
  const Subproblem& part() const { return part_; }
  const std::vector<std::uint8_t>& owned_rows() const { return exchange_.owned_rows; }
  LinearSystem system();

  /// A slab's ranks all hold it, so each writes a part.
  Range slices_to_write() const;

  /// The kernels that the ranks chose.
  const std::string& kernel() const { return kernel_; }

  /// This rank's; 0 if unknown.
  double peak_updates_per_second() const { return peak_updates_per_second_; }

  void describe() const;

 private:
  Session& session_;
  ProcessGrid process_grid_;
  TransportKind transport_;
  Share share_;
  Subproblem part_;
  Coverage coverage_;
  ExchangePlan exchange_;
  std::string kernel_;
  double peak_updates_per_second_ = 0;
  std::unique_ptr<GridLinks> links_;
  Buffer<std::uint8_t> owned_rows_;
  std::unique_ptr<DistributedOperator> projector_;
};

}  // namespace strata
