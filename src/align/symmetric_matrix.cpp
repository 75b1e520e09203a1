#include "align/symmetric_matrix.hpp"

#include "core/statistics.hpp"

namespace strata::internal {

std::vector<double> SymmetricMatrix::times(std::span<const double> vector) const {
  return tabulate(size_, [&](Index row) {
    return std::inner_product(vector.begin(), vector.begin() + size_, entries_.begin() + row * size_, 0.);
  });
}

/// This is Gauss-Jordan elimination in its symmetric form, which leaves minus the inverse.
SymmetricMatrix SymmetricMatrix::inverse() const {
  constexpr double kLeastPivot = 1e-5;  // of the diagonal entry; the entries come from sums of floats
  SymmetricMatrix work = *this;
  for (Index k = 0; k < size_; ++k) {
    const double pivot = work(k, k);
    const double scale = pivot > greater(kLeastPivot * (*this)(k, k), 0.) ? 1 / pivot : 0;
    const std::vector<double> line = tabulate(size_, [&](Index i) { return work(k, i); });
    for (Index i = 0; i < size_; ++i) {
      for (Index j = 0; j <= i; ++j) work.set(i, j, work(i, j) - line[i] * line[j] * scale);
    }
    for (Index i = 0; i < size_; ++i) work.set(k, i, i == k ? -scale : line[i] * scale);
  }
  for (double& entry : work.entries_) entry = -entry;
  return work;
}

std::vector<double> least_squares(const std::vector<std::vector<double>>& columns,
                                  const std::vector<double>& target) {
  SymmetricMatrix normal(count_of(columns));
  for (Index i = 0; i < normal.size(); ++i) {
    for (Index j = 0; j <= i; ++j) normal.set(i, j, inner(columns[i], columns[j]));
  }
  return normal.inverse().times(tabulate(normal.size(), [&](Index i) { return inner(columns[i], target); }));
}

}  // namespace strata::internal
