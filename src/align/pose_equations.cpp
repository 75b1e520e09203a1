#include "align/pose_equations.hpp"

#include "core/statistics.hpp"

namespace strata::internal {

PoseEquations::PoseEquations(const Communicator& ranks, Index views, Index own_count, Index count)
    : ranks_(ranks),
      own_count_(own_count),
      columns_(count),
      normals_(views, SymmetricMatrix(count)),
      own_inverses_(views) {}

void PoseEquations::set_column(Index unknown, TermsOfViews column, ViewMatcher& matcher) {
  matcher.weigh(columns_[unknown] = std::move(column), false);
  const TermsOfViews moments = matcher.moments();
  for (Index view = 0; view < count_of(normals_); ++view) {
    for (Index other = 0; other <= unknown; ++other)
      normals_[view].set(unknown, other, dot(columns_[other][view], moments[view]));
  }
}

std::vector<double> PoseEquations::border(Index view, Index constant) const {
  return tabulate(own_count_, [&](Index own) { return normals_[view](own_count_ + constant, own); });
}

void PoseEquations::prepare(const std::vector<double>& stiffness) {
  stiffness_ = stiffness;
  SymmetricMatrix reduced(count_of(columns_) - own_count_);
  for (Index view = 0; view < count_of(normals_); ++view) {
    const SymmetricMatrix& normal = normals_[view];
    SymmetricMatrix own(own_count_);
    for (Index i = 0; i < own_count_; ++i) {
      for (Index j = 0; j <= i; ++j) own.set(i, j, normal(i, j) + (i == j ? stiffness[i] : 0));
    }
    own_inverses_[view] = own.inverse();
    for (Index i = 0; i < reduced.size(); ++i) {
      const std::vector<double> followed = own_inverses_[view].times(border(view, i));
      for (Index j = 0; j <= i; ++j) {
        reduced.set(
            i, j, reduced(i, j) + normal(own_count_ + i, own_count_ + j) - inner(followed, border(view, j)));
      }
    }
  }
  ranks_.sum_in_place(reduced.entries());
  constants_inverse_ = reduced.inverse();
}

PoseSteps PoseEquations::solve(const TermsOfViews& moments, const ValuesOfViews& offsets) const {
  ValuesOfViews steps(normals_.size());
  std::vector<double> pull(constants_inverse_.size());
  for (Index view = 0; view < count_of(steps); ++view) {
    const auto descent = [&](Index unknown) { return -dot(columns_[unknown][view], moments[view]); };
    steps[view] = own_inverses_[view].times(
        tabulate(own_count_, [&](Index i) { return descent(i) - stiffness_[i] * offsets[view][i]; }));
    for (Index i = 0; i < count_of(pull); ++i)
      pull[i] += descent(own_count_ + i) - inner(border(view, i), steps[view]);
  }
  if (pull.empty()) return {steps, {}};
  ranks_.sum_in_place(pull);
  const std::vector<double> constants = constants_inverse_.times(pull);
  for (Index view = 0; view < count_of(steps); ++view) {
    for (Index i = 0; i < count_of(constants); ++i) {
      const std::vector<double> followed = own_inverses_[view].times(border(view, i));
      for (Index own = 0; own < own_count_; ++own) steps[view][own] -= constants[i] * followed[own];
    }
  }
  return {steps, constants};
}

}  // namespace strata::internal
