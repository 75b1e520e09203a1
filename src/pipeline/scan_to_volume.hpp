// Does what every command that turns a scan into a volume needs around its solve. It opens the scan, chooses
// the method, plans the job and opens the target. It then supplies the steps that load and deliver each
// block, and completes the volume.
#pragma once

#include "io/stored_volume.hpp"
#include "output/volume_target.hpp"
#include "pipeline/scan_input.hpp"
#include "pipeline/solve.hpp"
#include "pipeline/tall_object.hpp"

namespace strata::internal {

/// Every method is collective, apart from the accessors.
class ScanToVolume {
 public:
  /// The method's grid must be the setup's, or that with a margin. Other inputs may be opened here too.
  using ChooseMethod = std::function<Method(const Config& settings, const Setup&, Diagnostics&)>;

  /// Finds the axis if need be, and makes every check that needs no further pixels. It keeps references to
  /// `session`, `target` and the plan that `plans` gives it. If it adds slices for a tall object, it gives
  /// `choose` a setup with a taller grid.
  ScanToVolume(Session& session, PlanCache& plans, const Config& request, UnknownAxis unknown_axis,
               Diagnostics diagnostics, VolumeTarget& target, const ChooseMethod& choose,
               TallObject tall_object = TallObject::ignore);

  Session& session() const { return session_; }
  JobPlan& plan() const { return *plan_; }
  /// The request with everything resolved, which is stored with the volume.
  const Config& settings() const { return settings_; }
  /// Those settings as they were before any alignment, whose result may differ in its last digits.
  Config nominal_settings() const;
  const ScanInput& input() const { return input_; }
  const Setup& setup() const { return input_.setup(); }
  const Method& method() const { return method_; }

  /// Opens the target, and logs what is to be done. With `may_resume`, a checkpoint may bring slices and
  /// blocks of its own.
  void begin(bool may_resume = false);

  /// Steps that load each block from the scan, and give its slices to the target without any margin.
  SolveSteps steps();

  const std::optional<StoredVolume>& support() const { return support_; }
  UserArrays load_user_arrays(DistributedProblem& problem, const ProblemSpec& spec) const;

  /// The numbers in the user's grid of those `solved` slices that are in it. It is not collective.
  Range kept_slices(Range solved) const;

  /// Some of the user's slices, and their numbers.
  struct KeptSlices {
    Range numbers;
    StridedArray values;
  };
  /// What remains without the margin of the solved slices from `first` on. It is not collective.
  KeptSlices without_margin(Index first, const StridedArray& slices) const;

  /// Completes the volume, and stores `settings` with it.
  void finish(const Config& settings, const std::string& value_unit, const Annotate& annotate);

 private:
  Index queue_bytes() const;
  Array load(DistributedProblem& problem);
  std::vector<float> with_metal(const StridedArray& slices, Range numbers) const;
  void deliver(const DistributedProblem& problem, const Array& volume);

  Diagnostics diagnostics_;
  Session& session_;
  VolumeTarget& target_;
  ScanInput input_;
  Method method_;
  Config settings_;
  std::optional<StoredVolume> support_;
  JobPlan* plan_ = nullptr;
  RepairCounts repairs_{};
};

}  // namespace strata::internal
