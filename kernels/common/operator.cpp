#include "kernels/common/operator.hpp"

#include "core/error.hpp"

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

ProjectorChoice choose_projector(Backend& backend, const Subproblem& part, Precision precision,
                                 const std::optional<std::string>& named) {
  if (part.empty()) {
    return {{"", true, 0, nullptr,
             [&backend](const Subproblem& /*part*/) { return std::make_unique<ZeroOperator>(backend); }}};
  }
  std::string serving;
  for (const ProjectorKind& kind : backend.projector_kinds()) {
    const auto offer = precision == Precision::full && !kind.full_precision ? std::nullopt : kind.offer(part);
    if (!offer) continue;
    if (named ? named == kind.name : offer->recommended) return {kind, offer->workspace_bytes};
    serving += " " + kind.name;
  }
  throw InputError("no kernel named '{}' serves this geometry here. Give one of:{}", named.value_or(""),
                   serving);
}

}  // namespace strata
