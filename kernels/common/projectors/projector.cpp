#include "kernels/common/projectors/projector.hpp"

#include "core/error.hpp"

namespace strata::internal {

ProjectorKind choose_projector(const std::vector<ProjectorKind>& kinds, const Subproblem& whole,
                               ProjectorModel model, Precision precision,
                               const std::optional<std::string>& named) {
  std::string serving;
  for (const ProjectorKind& kind : kinds) {
    if (kind.model != model) continue;
    const Fit fit = precision == Precision::full && !kind.full_precision ? Fit::none : kind.fit(whole);
    if (fit == Fit::none) continue;
    if (named ? named == kind.name : fit == Fit::good) return kind.adapted_to(whole);
    serving += " " + kind.name;
  }
  if (serving.empty() && model == ProjectorModel::fourier) {
    throw InputError(
        "{}. Use <<projector=auto>>",
        slicewise_form(whole)
            ? mark_options("the grid or the detector is too wide for <<projector=fourier>> here, or they lie "
                           "too far apart")
            : mark_options("<<projector=fourier>> needs a parallel beam whose rows lie in the slices"));
  }
  if (serving.empty() && rotates(model))
    throw InputError(
        "<<projector=rotate>> needs a parallel beam whose rows lie in the slices. Use <<projector=fast>> or "
        "matched");
  if (serving.empty())
    throw InputError("the kernel {} does not serve this geometry. Leave out <<kernel>>", named.value_or(""));
  throw InputError("no kernel named '{}' serves this geometry here. Give one of:{}", named.value_or(""),
                   serving);
}

}  // namespace strata::internal
