#include "operators/resident_operator.hpp"

namespace strata {

ResidentOperator::ResidentOperator(Store& store, const ProjectorKind& kind, const Subproblem& part,
                                   const Stages& stages)
    : store_(store), slab_(part.slab), rows_(part.rows) {
  if (part.empty()) return;
  // Parts of the slab are within the limits of the whole.
  std::vector<Tile> tiles;
  for (const Range views : stages.views) {
    if (!views.empty()) tiles.push_back({slab_, views, rows_});
  }
  projector_ = kind.make(part, {tiles, tiles});
}

void ResidentOperator::forward(Range views, const Array& volume, Array& scan, const Step& finish) {
  const Tile tile{slab_, views, rows_};
  if (tile.empty()) return;
  float* values = scan.resident(scan.planes(views));
  projector_->forward(tile, volume.resident(volume.whole()), values, Result::replaces);
  store_.desk(0).apply(store_.backend(), scan.planes(views), scan.extent().columns, values, finish);
}

void ResidentOperator::back(Range views, Range slices, const Array& scan, Array& volume,
                            const Weights& weights, const Step& finish) {
  const Tile tile{slices.shifted(slab_.first), views, rows_};
  store_.desk(0).visit(
      store_.backend(), volume, volume.planes(slices), Access::update, [&](const Piece& piece) {
        if (!tile.empty())
          projector_->back(tile, scan.resident(scan.planes(views)), piece.values, weights.beside(piece));
        if (finish) finish(piece);
      });
}

}  // namespace strata
