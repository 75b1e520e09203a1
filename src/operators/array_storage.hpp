// Makes a job's arrays where and how its plan chose to keep them, and runs a BlockOp over a whole array.
// Arrays outside compute memory pass through it block by block on two worker threads.
#pragma once

#include <deque>

#include "kernels/common/backend/async_worker.hpp"
#include "operators/block_view.hpp"

namespace strata::internal {

/// What an array is for, which decides where and how it is kept.
struct Role {
  enum Kind {
    volume,            ///< or voxel weights, or a halo
    projected_volume,  ///< the volume that each iteration projects forward
    side_volume,       ///< one that no projector reads or writes
    exact_scan,
    rounded_scan,  ///< a scan that may be packed
  };

  Kind kind;
  Index number = 0;  ///< of a side volume. Those with low numbers are the first to leave compute memory
};

/// As memory gets short, a plan packs the scans, then moves them to `place`, then moves the side volumes
/// there one by one, and at last streams all arrays from there.
struct StorageShape {
  /// With two workers, one block can be copied in while another is copied out.
  static constexpr int kCopiers = 2;

  Place place = Place::compute;  ///< of the scans
  bool packs = false;
  Index spilled_volumes = 0;  ///< the number of side volumes that are in `place` too
  bool streams = false;       ///< whether all arrays are, so that the projectors work in tiles
  Index block_floats = 0;     ///< the size of each staging buffer; 0 if all arrays are resident
  Index operands = 0;         ///< the most operands that a BlockOp fetches besides its own block
  int workers = kCopiers;     ///< the last also runs the exchanges between ranks

  bool is_resident() const { return place == Place::compute && !packs; }
  Index packing_floats() const { return packs && place != Place::compute ? block_floats : 0; }

  Place place_of(Role role) const;
  Encoding encoding_of(Role role) const;
};

class ArrayStorage {
 public:
  static Index workspace_bytes(StorageShape shape) {
    return shape.workers *
           bytes_of<float>((1 + shape.operands) * shape.block_floats + shape.packing_floats());
  }

  ArrayStorage(Backend& backend, StorageShape shape, std::filesystem::path scratch_folder = {});

  Backend& backend() const { return backend_; }
  const StorageShape& shape() const { return shape_; }
  StagingBuffers& staging(int number) { return staging_.at(number); }
  AsyncWorker& worker(int number) { return workers_.at(number); }

  Array make(Extent extent, Role role);

  /// visit() runs `op` on every block of `array`. Both calls are ordered after the earlier work in the back
  /// end's main queue, and before its later work.
  void visit(Array& array, Access access, const BlockOp& op);
  void fill(Array& array, float value);

  /// Like visit(), but runs the blocks one after the other in the back end's main queue.
  void visit_in_order(Array& array, Access access, const BlockOp& op);

  using Work = std::function<void(Queue&, StagingBuffers&, Block block)>;

  /// Shares the blocks of `region` among the copying workers, and returns their futures at once.
  std::vector<std::future<void>> start(Block region, Index columns, const Work& work);

 private:
  Backend& backend_;
  StorageShape shape_;
  std::filesystem::path scratch_folder_;
  std::vector<StagingBuffers> staging_;
  std::deque<AsyncWorker> workers_;
};

/// Waits for all jobs and clears the list. If a job has failed, this rethrows its exception.
inline void wait_for(std::vector<std::future<void>>& jobs) {
  for (std::future<void>& job : jobs) job.get();
  jobs.clear();
}

}  // namespace strata::internal
