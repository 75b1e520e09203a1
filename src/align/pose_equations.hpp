// Solves for the small changes of the unknowns that best explain a residual, with the volume held still.
//
// Each view has unknowns of its own, and all views share the constants. The normal equations are therefore a
// small block for each view with a common border. Eliminating the blocks leaves equations for the constants
// alone (the Schur complement), and only those are summed over the ranks.
#pragma once

#include "align/symmetric_matrix.hpp"
#include "align/view_matcher.hpp"
#include "mpi/communicator.hpp"

namespace strata::internal {

/// For each of a rank's views, one number for each unknown.
using ValuesOfViews = std::vector<std::vector<double>>;

struct PoseSteps {
  ValuesOfViews own;
  std::vector<double> constants;
};

class PoseEquations {
 public:
  /// The first `own_count` of the `count` unknowns are each view's own. It keeps a reference to `ranks`.
  PoseEquations(const Communicator& ranks, Index views, Index own_count, Index count);

  /// Sets what a change of 1 in an unknown adds to the residual, and enters it into the equations. The
  /// columns must be set in rising order, and setting one outdates the later ones.
  void set_column(Index unknown, TermsOfViews column, ViewMatcher& matcher);
  const TermsOfViews& column(Index unknown) const { return columns_[unknown]; }

  /// Collective. Call it after the columns are set. A prior adds `stiffness` to the diagonal of each view's
  /// own unknowns.
  void prepare(const std::vector<double>& stiffness);

  /// Collective. `moments` are those of the residual, and `offsets`
  /// say how far each view's own unknowns are from the prior's middle.
  PoseSteps solve(const TermsOfViews& moments, const ValuesOfViews& offsets) const;

 private:
  /// The part of a view's row for a constant that belongs to its own unknowns.
  std::vector<double> border(Index view, Index constant) const;

  const Communicator& ranks_;
  Index own_count_;
  std::vector<TermsOfViews> columns_;
  std::vector<SymmetricMatrix> normals_, own_inverses_;  ///< of each view
  std::vector<double> stiffness_;
  SymmetricMatrix constants_inverse_;
};

}  // namespace strata::internal
