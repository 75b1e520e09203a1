// The projector pair, as solvers and wrappers see it.
#pragma once

#include "kernels/common/buffer.hpp"
#include "kernels/common/sink.hpp"

namespace strata {

class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// scan = A volume
  virtual void forward(const Field& volume, Field& scan) = 0;

  /// volume += weights * (A^T scan)
  virtual void back(const Field& scan, Field& volume, const VoxelWeights& weights) = 0;
};

enum class Precision { automatic, full };

struct ProjectorChoice {
  ProjectorKind kind;  ///< nameless for a part with nothing to project
  Index workspace_bytes = 0;
};

/// The fastest projector that serves `part`, or the one `named`. Nothing is allocated until kind.make is
/// called.
ProjectorChoice choose_projector(Backend& backend, const Subproblem& part, Precision precision,
                                 const std::optional<std::string>& named = std::nullopt);

/// Describes a projector class that has a constructor and a static offer(), both of (backend, part).
template <class Projector, class OwnBackend>
ProjectorKind projector_kind(OwnBackend& backend, std::string name, bool full_precision,
                             double peak_updates_per_second = 0) {
  return {std::move(name), full_precision, peak_updates_per_second,
          [&backend](const Subproblem& part) { return Projector::offer(backend, part); },
          [&backend](const Subproblem& part) { return std::make_unique<Projector>(backend, part); }};
}

}  // namespace strata
