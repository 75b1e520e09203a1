// Makes a job's arrays in the place that its plan chose, and runs pointwise steps over them.
#pragma once

#include "kernels/common/lane.hpp"
#include "operators/piece.hpp"

namespace strata {

struct StoreShape {
  Place place = Place::compute;
  Index piece_floats = 0;  ///< 0 for resident arrays
  Index operands = 0;      ///< the most that a step has beside its piece

  bool streams() const { return place != Place::compute; }
};

class Store {
 public:
  /// Two, so that copies in and out run at the same time.
  static constexpr int kDesks = 2;

  static Index workspace_bytes(StoreShape shape) {
    return bytes_of<float>(kDesks * (1 + shape.operands) * shape.piece_floats);
  }

  Store(Backend& backend, StoreShape shape, std::filesystem::path scratch_folder = {});

  Backend& backend() const { return backend_; }
  bool streams() const { return shape_.streams(); }
  Desk& desk(int number) { return desks_.at(number); }
  Lane& lane(int number) { return lanes_.at(number); }

  Array make(Extent extent) const { return {backend_, extent, shape_.place, scratch_folder_}; }

  /// These follow the back end's earlier work, and come before its later work.
  void visit(Array& array, Access access, const Step& step);
  void fill(Array& array, float value);

  /// The same, with one piece after the other in the back end's own queue.
  void visit_in_order(Array& array, Access access, const Step& step);

  using Work = std::function<void(Queue&, Desk&, Block piece)>;

  /// Shares the pieces of `block` among the lanes, and returns at once.
  std::vector<std::future<void>> start(Block block, Index columns, const Work& work);

 private:
  Backend& backend_;
  StoreShape shape_;
  std::filesystem::path scratch_folder_;
  std::array<Desk, kDesks> desks_;
  std::array<Lane, kDesks> lanes_;
};

/// Rethrows a job's exception.
inline void wait_for(std::vector<std::future<void>>& jobs) {
  for (std::future<void>& job : jobs) job.get();
  jobs.clear();
}

}  // namespace strata
