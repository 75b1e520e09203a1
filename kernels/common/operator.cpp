#include "kernels/common/operator.hpp"

#include <stdexcept>

namespace strata {
namespace {

/// For a rank with no slices, or with slices that none of its views see.
class ZeroOperator : public Operator {
 public:
  explicit ZeroOperator(Backend& backend) : backend_(backend) {}

  void forward(const Field& /*volume*/, Field& scan) override { fill(backend_, scan, 0); }
  void back(const Field& /*scan*/, Field& /*volume*/, const VoxelWeights& /*weights*/) override {}

 private:
  Backend& backend_;
};

}  // namespace

ProjectorChoice choose_projector(Backend& backend, const Subproblem& part, Precision precision) {
  if (part.empty()) {
    return {"", 0,
            [&backend](const Subproblem& /*part*/) { return std::make_unique<ZeroOperator>(backend); }};
  }
  for (const ProjectorKind& kind : backend.projector_kinds()) {
    if (precision == Precision::full && !kind.full_precision) continue;
    if (const auto bytes = kind.workspace(part)) return {kind.name, *bytes, kind.make};
  }
  throw std::logic_error("the back end has no general projector");
}

}  // namespace strata
