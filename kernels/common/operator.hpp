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
  std::string name;
  Index workspace_bytes = 0;
  std::function<std::unique_ptr<Operator>(const Subproblem&)> make;
};

/// The fastest projector that serves `part`. Nothing is allocated until `make` is called.
ProjectorChoice choose_projector(Backend& backend, const Subproblem& part, Precision precision);

/// Describes a projector class that has a constructor and a static workspace(), both of (backend, part).
template <class Projector, class OwnBackend>
ProjectorKind projector_kind(OwnBackend& backend, std::string name, bool full_precision) {
  return {std::move(name), full_precision,
          [&backend](const Subproblem& part) { return Projector::workspace(backend, part); },
          [&backend](const Subproblem& part) { return std::make_unique<Projector>(backend, part); }};
}

}  // namespace strata
