// The caller's array for a result. Each rank puts in its own part, and all end with the whole.
#pragma once

#include "api/workplace.hpp"
#include "app/volume_target.hpp"

namespace strata {

class ResultArray final : public VolumeTarget {
 public:
  /// It keeps references to both.
  ResultArray(Workplace& place, const Output& output) : place_(place), output_(output) {}

  void reserve(Extent extent) override;
  bool is_on_device() const override { return output_.device != kHost; }
  void put(Index first, const StridedArray& slices) override;
  void finish(const Options& /*resolved*/, VolumeFacts /*facts*/, const Annotate& /*annotate*/) override {
    share_slices();
  }

  float* data() const { return data_; }
  Extent extent() const { return extent_; }
  void zero(Range planes);
  /// Collective. For a result that was put in slices, or else for one that was zero wherever a rank left it
  /// alone.
  void share_slices();
  void add_up();

 private:
  Workplace& place_;
  const Output& output_;
  Extent extent_;
  float* data_ = nullptr;
  std::vector<bool> is_put_;
};

}  // namespace strata
