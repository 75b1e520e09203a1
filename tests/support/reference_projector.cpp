#include "tests/support/reference_projector.hpp"

#include <numeric>

#include "kernels/common/projectors/reference.hpp"

namespace strata::internal::testing {
namespace {

template <class Element>
std::vector<double> tabulate(Extent extent, ProjectorModel model, Element element) {
  constexpr Index kSlowOutputs = 500;
  Index step = rings(model) ? divide_up(extent.size(), kSlowOutputs) : 1;
  while (std::gcd(step, extent.size()) > 1) ++step;
  std::vector<double> values(extent.size(), NAN);
  for (Index i = 0; i < extent.size(); i += step)
    values[i] = element(i / extent.plane_size(), i / extent.columns % extent.rows, i % extent.columns);
  return values;
}

}  // namespace

std::vector<double> reference_forward(const Subproblem& part, const std::vector<float>& volume,
                                      ProjectorModel model) {
  const ReadElement read = [&](Index z, Index y, Index x) {
    return volume[part.volume_extent().offset(z - part.slab.first, y, x)];
  };
  const ReferenceProjector reference(part, model);
  return tabulate(part.scan_extent(), model, [&](Index view, Index row, Index column) {
    return reference.pixel(read, view, part.rows.first + row, column);
  });
}

std::vector<double> reference_back(const Subproblem& part, const std::vector<float>& scan,
                                   ProjectorModel model) {
  const ReadElement read = [&](Index view, Index row, Index column) {
    return scan[part.scan_extent().offset(view, row - part.rows.first, column)];
  };
  const ReferenceProjector reference(part, model);
  return tabulate(part.volume_extent(), model, [&](Index z, Index y, Index x) {
    return reference.voxel(read, part.slab.first + z, y, x);
  });
}

}  // namespace strata::internal::testing
