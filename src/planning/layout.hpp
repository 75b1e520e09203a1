// Every choice that a plan makes. From it and the geometry, each rank works out its own part.
#pragma once

#include <string>

#include "mpi/decomposition.hpp"
#include "operators/operator.hpp"
#include "operators/store.hpp"
#include "operators/sweeps.hpp"

namespace strata {

/// The choices that do not depend on where slabs end.
struct Schedule {
  ProcessGrid process_grid;
  Batching batching;  ///< for resident arrays, a batch is a stage
  bool shares_rows = false;
  Index round_views = 1;
  Index merge_parts = 1;
  Index part_step = 1;  ///< parts are a multiple of this many slices
  StoreShape store;
  StreamShape stream;

  /// Of one subset.
  Index stage_count() const { return store.streams() ? 1 : batching.batches; }

  /// Of a group's or a rank's batches.
  std::vector<Range> stages_of(const std::vector<Range>& batches) const;

  /// The parts in which a slab of this many slices is merged.
  std::vector<Range> parts_of(Index slices) const;
};

struct Layout : Schedule {
  std::vector<Index> cuts;  ///< the first slice of each slab, and the end of the last

  Range slices() const { return {cuts.front(), cuts.back()}; }

  /// For sending to the other ranks of the same program.
  std::string to_bytes() const;
  static Layout from_bytes(const std::string& bytes);
};

}  // namespace strata
