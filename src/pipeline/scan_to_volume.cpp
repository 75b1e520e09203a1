#include "pipeline/scan_to_volume.hpp"

#include "io/layout.hpp"
#include "pipeline/metal_search.hpp"
#include "pipeline/support_mask.hpp"
#include "setup/describe.hpp"

namespace strata::internal {

ScanToVolume::ScanToVolume(Session& session, PlanCache& plans, const Config& request,
                           UnknownAxis unknown_axis, Diagnostics diagnostics, VolumeTarget& target,
                           const ChooseMethod& choose, TallObject tall_object)
    : diagnostics_(std::move(diagnostics)),
      session_(session),
      target_(target),
      input_(session, request, unknown_axis, diagnostics_, [&] { target.claim(); }),
      settings_(input_.settings()) {
  Setup solvable = setup();
  const bool minds_height = tall_object != TallObject::ignore && settings_.solver.algorithm != Algorithm::fbp;
  // A padding decides what is solved for.
  const bool may_add_slices = minds_height && tall_object == TallObject::add_slices && !settings_.solver.pad;
  if (may_add_slices) solvable.taller_grid = grid_for_tall_object(session, input_, diagnostics_);
  // A stated size adds no slices, so the settings that repeat this run must not state one.
  if (solvable.taller_grid) settings_.grid.size.reset();
  session.world().collective_try([&] {
    method_ = choose(input_.settings(), solvable, diagnostics_);
    if (const auto& support = settings_.solver.support) support_ = open_support(*support, setup().whole_grid);
  });
  if (minds_height && !may_add_slices) warn_of_grazing_rays(session, input_, method_.problem, diagnostics_);
  settings_.solver = method_.settings;
  target.claim();
  if (settings_.corrections.metal.is_wanted()) {
    plans.clear();  // so that the search has the memory
    const FoundMetal found = find_metal(session, input_);
    input_.set_metal(found.metal);
    settings_.corrections.metal = {found.threshold > 0 ? std::optional(found.threshold) : std::nullopt};
  }
  target.reserve(setup().grid.extent());
  plan_ = &plans.plan_for(method_.problem, target.host_bytes(setup().grid.extent()));
  plan_->layout_for(plan_->block_from(0));
}

Config ScanToVolume::nominal_settings() const {
  Config nominal = with_setup(settings_, input_.nominal_setup());
  if (!settings_.grid.size) nominal.grid.size.reset();
  nominal.align = input_.searched();
  nominal.corrections.metal = input_.settings().corrections.metal;
  return nominal;
}

/// The user's limit on memory holds for the waiting slices too: on the CPU for the sum, unless there is a
/// limit for the host.
Index ScanToVolume::queue_bytes() const {
  const RunConfig& run = session_.run_config();
  const Index spare = plan_->spare_host_bytes();
  if (session_.backend().computes_on_host() && run.memory && !run.host_memory) return 0;
  return lesser(spare / 4, plan_->cost_model().machine().memory / 4 * 3);
}

void ScanToVolume::begin(bool may_resume) {
  const Log& log = session_.log();
  const bool is_one_block = !may_resume && plan_->block_from(0).end == method_.problem.grid.nz;
  target_.open(settings_, setup().grid.extent(),
               geometry_numbers(setup().geometry()) + method_.settings.iterations.value_or(0) +
                   (input_.alignment() ? alignment_numbers(*input_.alignment()) : 0),
               {.may_be_surveyed = is_one_block, .queue_bytes = queue_bytes()});
  input_.describe(log);
  describe(log, setup());
  if (const Grid& solved = method_.problem.grid; solved.extent() != setup().grid.extent())
    log.line("", fmt::format("solved as {} x {} x {}, with the margin", solved.nx, solved.ny, solved.nz));
  describe(log, diagnostics_);
  plan_->describe();
  if (const auto& plan = plan_->latest()) {
    if (const auto advice = advice_on_method(method_, whole_iteration_seconds(*plan, method_.problem.grid)))
      log.line("", *advice);
  }
}

SolveSteps ScanToVolume::steps() {
  return {[this](DistributedProblem& problem) { return load(problem); },
          [this](const DistributedProblem& problem, const Array& volume) { deliver(problem, volume); },
          {},
          {},
          [this](DistributedProblem& problem) { return load_user_arrays(problem, method_.problem); }};
}

UserArrays ScanToVolume::load_user_arrays(DistributedProblem& problem, const ProblemSpec& spec) const {
  UserArrays arrays;
  if (spec.requirements.has_ray_weights) arrays.ray_weights = input_.load_weights(problem, spec);
  if (spec.requirements.has_support) arrays.support = load_support(support_.value(), problem);
  return arrays;
}

Range ScanToVolume::kept_slices(Range solved) const {
  const Range kept =
      intersection(solved.shifted(-first_slice_in(method_.problem.grid, setup().grid)), {0, setup().grid.nz});
  return kept.empty() ? Range{} : kept;
}

ScanToVolume::KeptSlices ScanToVolume::without_margin(Index first, const StridedArray& slices) const {
  const Extent kept = setup().grid.extent();
  const Range wanted = kept_slices(Range{0, slices.extent.planes}.shifted(first));
  if (wanted.empty()) return {{}, {nullptr, {0, kept.rows, kept.columns}, slices.on_device}};
  return {wanted, slices.middle_part(
                      wanted.shifted(first_slice_in(method_.problem.grid, setup().grid) - first), kept)};
}

Array ScanToVolume::load(DistributedProblem& problem) {
  Array scan = input_.load(problem, method_.problem, repairs_);
  const bool is_last = problem.slices().end == problem.part().grid.nz;
  input_.check_loaded(is_last);
  if (is_last) input_.report(repairs_);
  return scan;
}

std::vector<float> ScanToVolume::with_metal(const StridedArray& slices, Range numbers) const {
  std::vector<float> values(slices.extent.size());
  slices.copy_to_host(session_.backend(), values.data());
  restore_metal(*input_.metal(), numbers.shifted(first_slice_in(setup().whole_grid, setup().grid)),
                static_cast<float>(settings_.solver.max.value_or(INFINITY)), values);
  return values;
}

void ScanToVolume::deliver(const DistributedProblem& problem, const Array& volume) {
  const Index below = first_slice_in(problem.part().grid, setup().grid);
  const auto as_output = [&](const DistributedProblem::TakeSlices& take) {
    return [&, take](Index first, const StridedArray& slices) {
      const auto [wanted, inner] = without_margin(first, slices);
      if (wanted.empty()) return;
      if (input_.metal() == nullptr) return take(wanted.first, inner);
      const std::vector<float> restored = with_metal(inner, wanted);
      take(wanted.first, {restored.data(), inner.extent});
    };
  };
  if (target_.wants_survey())
    problem.hand_over(
        volume, as_output([&](Index /*first*/, const StridedArray& slices) { target_.survey(slices); }));
  session_.profile().measure(Phase::write,
                             [&] { target_.begin_slices(greater<Index>(problem.slices().end - below, 0)); });
  problem.hand_over(volume,
                    as_output([&](Index first, const StridedArray& slices) { target_.put(first, slices); }),
                    target_.is_on_device() && input_.metal() == nullptr);
}

void ScanToVolume::finish(const Config& settings, const std::string& value_unit, const Annotate& annotate) {
  const std::optional<Alignment>& alignment = input_.alignment();
  const Config stored = alignment ? target_.keep(*alignment, settings) : settings;
  target_.finish(stored, {setup().grid, setup().resolved.unit(), value_unit, ""}, [&](hdf5::Writer& file) {
    write_geometry_used(file, setup().geometry());
    file.set("/process", "kernel", plan_->kernel().name);
    if (alignment) write_alignment(file, *alignment);
    annotate(file);
  });
}

}  // namespace strata::internal
