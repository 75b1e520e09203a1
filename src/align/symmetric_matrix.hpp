// A small symmetric matrix, as the normal equations of a least-squares fit have.
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "core/index.hpp"

namespace strata::internal {

inline double inner(const std::vector<double>& one, const std::vector<double>& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.);
}

class SymmetricMatrix {
 public:
  explicit SymmetricMatrix(Index size = 0) : size_(size), entries_(size * size) {}

  Index size() const { return size_; }
  double operator()(Index row, Index column) const { return entries_[row * size_ + column]; }
  void set(Index one, Index other, double value) {
    entries_[one * size_ + other] = entries_[other * size_ + one] = value;
  }
  std::span<double> entries() { return entries_; }

  std::vector<double> times(std::span<const double> vector) const;

  /// Inverts a matrix without negative eigenvalues. An unknown that the earlier ones can stand in for gets a
  /// row and a column of zeros, so a solution leaves it at 0.
  SymmetricMatrix inverse() const;

 private:
  Index size_;
  std::vector<double> entries_;
};

/// The factors with which the `columns` add up most nearly to `target`.
std::vector<double> least_squares(const std::vector<std::vector<double>>& columns,
                                  const std::vector<double>& target);

}  // namespace strata::internal
