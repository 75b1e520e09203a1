#include "pipeline/scan_input.hpp"

#include <algorithm>

#include "check/stray_references.hpp"
#include "core/index_text.hpp"
#include "core/text.hpp"
#include "formats/views/read_ahead.hpp"
#include "geometry/shadow.hpp"
#include "kernels/kokkos/kokkos_backend.hpp"
#include "pipeline/axis_search.hpp"
#include "pipeline/geometry_search.hpp"
#include "pipeline/upright_views.hpp"
#include "preprocess/blocks.hpp"
#include "setup/describe.hpp"

namespace strata::internal {
namespace {

/// Adds the time of each read to a total.
class TimedFrames final : public FrameStack {
 public:
  TimedFrames(Frames source, std::shared_ptr<std::atomic<double>> seconds)
      : FrameStack(FrameMetadata(*source)), source_(std::move(source)), seconds_(std::move(seconds)) {}

  void read(Range frames, Range rows, Samples to) const override {
    const Stopwatch watch;
    source_->read(frames, rows, to);
    *seconds_ += watch.seconds();
  }

 private:
  Frames source_;
  std::shared_ptr<std::atomic<double>> seconds_;
};

}  // namespace

ScanInput::ScanInput(Session& session, const Config& request, UnknownAxis unknown_axis,
                     Diagnostics& diagnostics, const std::function<void()>& once_open)
    : session_(session), settings_(request), searched_(request.align) {
  const Communicator& world = session.world();
  const bool aligns = searched_.is_wanted();
  settings_.scan.checks_all_frames = request.scan.checks_all_frames || aligns;
  // This first pass shows whatever is wrong with the request. The final one gives its diagnostics again.
  world.collective_try([&] {
    file_ = open_scan(request);
    if (file_.obstacle) throw InputError("{}", *file_.obstacle);
    cache_ = std::make_shared<ScanCache>(session, file_);
    Diagnostics repeated;
    values_ = values_of(request.scan, file_, repeated);
    select_pixels(unknown_axis);
    if (aligns) check_alignable(searched_, setup_);
  });
  if (once_open) once_open();
  // A search goes through the whole scan before the reconstruction does, and so do the checks before a
  // checkpoint.
  if ((aligns && searched_.resumed.empty()) || (request.checkpoint.is_wanted() && !request.grid.slices))
    cache_all_rows();
  Diagnostics found;
  if (request.scan.self_check != SelfCheck::off) {
    check_frames(found);
    world.collective_try([&] { select_pixels(unknown_axis); });
    used_ = checker_.value().tapped(used_);
  }
  std::vector<float> drift = measured_drift();
  aligns ? align(unknown_axis, drift, found) : settle_axis(unknown_axis, found);
  world.collective_try([&] {
    values_of(settings_.scan, file_, diagnostics);
    diagnostics.append(found);
    setup_ = setup_for_reading(settings_, file_, unknown_axis, diagnostics);
    settings_ = with_setup(settings_, setup_);
    settings_.scan = with_absolute_paths(settings_.scan);
  });
  settings_.scan.values = setup_.corrections.values = values_;
  setup_.corrections.drift = std::move(drift);
}

ScanInput::ScanInput(const ScanInput& open, Config settings)
    : session_(open.session_),
      settings_(std::move(settings)),
      file_(open.file_),
      values_(open.values_),
      cache_(open.cache_) {
  session_.world().collective_try([&] {
    if (settings_.scan.open_beam) file_.open_beam = settings_.scan.open_beam;
    select_pixels(UnknownAxis::take_middle);
  });
  setup_.corrections.values = values_;
  setup_.corrections.drift = measured_drift();
}

void ScanInput::select_pixels(UnknownAxis unknown_axis) {
  Diagnostics repeated;
  setup_ = setup_for_reading(settings_, file_, unknown_axis, repeated);
  used_ = picked(file_, setup_.selection.pick);
  const auto time = [&](Frames& frames) {
    if (frames->array() == nullptr) frames = std::make_shared<TimedFrames>(frames, seconds_reading_);
  };
  time(used_.projections);
  used_.for_each_reference(time);
}

void ScanInput::check_frames(Diagnostics& diagnostics) {
  const Findings& findings = checker_.emplace(session_, settings_, used_, setup_, values_).findings();
  diagnostics.append(findings.diagnostics);
  if (findings.values) settings_.scan.values = values_ = *findings.values;
  file_ = without_strays(file_, findings);
  if (findings.bad_views.empty()) return;
  std::optional<IndexSelection>& drop_views = settings_.scan.drop_views;
  std::vector<Index> dropped = drop_views ? drop_views->within(file_.extent().planes) : std::vector<Index>();
  for (const Index view : findings.bad_views) dropped.push_back(used_.number_of(view));
  std::ranges::sort(dropped);
  drop_views.emplace("drop-views", index_ranges(dropped));
}

void ScanInput::settle_axis(UnknownAxis unknown_axis, Diagnostics& diagnostics) {
  const GeometryConfig& stated = settings_.geometry;
  if (checker_ && !stated.searches_axis && !stated.orbit.center)
    axis_ = axis_against_file(session_, file_, values_, setup_, checker_->findings().may_mend, diagnostics);
  if (!axis_ && (stated.searches_axis || (unknown_axis == UnknownAxis::find && !setup_.resolved.has_center)))
    axis_ = search_axis(session_, file_, values_, setup_, diagnostics);
  if (axis_) settings_.geometry = with_axis(stated, *axis_, file_, setup_);
}

void ScanInput::align(UnknownAxis unknown_axis, const std::vector<float>& drift, Diagnostics& diagnostics) {
  const Communicator& world = session_.world();
  const Setup stated = setup_;
  GeometryConfig geometry = settings_.geometry;
  Diagnostics of_axis;
  settle_axis(unknown_axis, of_axis);
  Setup& nominal = nominal_setup_.emplace();
  world.collective_try([&] {
    Diagnostics repeated;
    nominal = setup_for_reading(settings_, file_, unknown_axis, repeated);
  });
  nominal.corrections.values = values_;
  nominal.corrections.drift = drift;
  settings_.align = {};
  if (!searched_.resumed.empty()) alignment_ = alignment_from_text(searched_.resumed);
  // A checkpoint of another scan is refused later, for its true cause.
  if (alignment_ && !alignment_->poses.empty() && count_of(alignment_->poses) != file_.extent().planes)
    alignment_->poses.clear();
  if (!alignment_)
    alignment_ = search_geometry(session_, searched_,
                                 {used_, stated, nominal, file_.extent(), axis_.has_value()}, diagnostics);
  if (alignment_->is_applied) {
    // The plain search for the axis is misled by what the alignment has mended, so all that it gave is
    // dropped.
    if (axis_) geometry = with_axis(geometry, {stated.resolved.spec.orbit.center.value()}, file_, stated);
    settings_.geometry = geometry;
    axis_.reset();
  } else {
    diagnostics.append(of_axis);
  }
  settings_.geometry = with_alignment(settings_.geometry, *alignment_);
}

Config ScanInput::reusable_settings() const {
  Config settings = settings_;
  ScanConfig& scan = settings.scan;
  scan.bin.reset();
  scan.rows = scan.columns = std::nullopt;
  // A view that was left out has no shift.
  if (!searched_.moves_views()) scan.use_views = scan.drop_views = std::nullopt;
  return settings;
}

std::vector<float> ScanInput::measured_drift() const {
  if (!settings_.corrections.air) return {};
  const Communicator& world = session_.world();
  const std::vector<Index>& views = setup_.selection.pick.frames;
  std::vector<float> drift(views.size());
  world.collective_try([&] {
    const Range share = even_share({0, count_of(views)}, world.size(), world.rank());
    FrameSelection air = air_of(settings_.corrections, file_.extent()).value();
    air.frames.assign(views.begin() + share.first, views.begin() + share.end);
    session_.profile().measure(Phase::read, [&] {
      std::ranges::copy(measure_drift(file_, values_, air, *make_kokkos_backend()),
                        drift.begin() + share.first);
    });
  });
  world.sum_in_place(drift);
  return drift;
}

Setup ScanInput::setup_with(const GeometryConfig& geometry, const GridConfig& grid,
                            Diagnostics& diagnostics) const {
  Config settings = settings_;
  settings.geometry = geometry;
  settings.grid = grid;
  return setup_for_reading(settings, file_, UnknownAxis::take_middle, diagnostics);
}

void ScanInput::measure_loading(const std::function<void()>& work) const {
  const double before = *seconds_reading_;
  const Stopwatch watch;
  double correcting = 0;
  session_.profile().measure(Phase::read, [&] {
    work();
    correcting = watch.seconds() - (*seconds_reading_ - before);
  });
  session_.profile().reassign(greater(correcting, 0.), Phase::read, Phase::correct);
}

Range ScanInput::rows_needed_for(const ProblemSpec& spec, Range rows) const {
  const Index all = used_.extent().rows;
  if (rows.empty()) return {};
  // A roll or a shift may bring in any row.
  if (spec.rolled || !corrections().shifts.empty()) return {0, all};
  const Index bin = spec.sampling.rows * setup_.binning.rows;
  return with_margin({(rows.first + spec.first_row) * bin, (rows.end + spec.first_row) * bin},
                     rows_reached(corrections()), all);
}

Range ScanInput::rows_in_file(Range rows) const {
  const std::vector<Index>& picked_rows = setup_.selection.pick.rows;
  return rows.empty() ? Range{} : Range{picked_rows.at(rows.first), picked_rows.at(rows.end - 1) + 1};
}

void ScanInput::cache(Range rows, Range later, Index spare_bytes) const {
  const std::vector<Index>& views = setup_.selection.pick.frames;
  cache_->keep({views.front(), views.back() + 1}, rows_in_file(rows), rows_in_file(later), spare_bytes);
}

void ScanInput::cache_all_rows() const {
  if (!file_.projections->is_compressed) return;
  const Index free = session_.hardware().host_memory;
  cache({0, used_.extent().rows}, {},
        lesser(free, bytes_in(session_.run_config().host_memory).value_or(free)) / 2);
}

Array ScanInput::load(DistributedProblem& problem, const ProblemSpec& spec, RepairCounts& repairs) const {
  stop_reading_ahead();
  const Range block = problem.slices();
  const auto shadow_of = [&](Range slices) {
    slices.end = lesser(slices.end, spec.grid.nz);
    return slices.empty()
               ? Range{}
               : shadow_rows(pixel_maps(spec.geometry, spec.grid), spec.geometry.detector, spec.grid, slices);
  };
  const Range rows = rows_needed_for(spec, problem.own().rows);
  const Range later = rows_needed_for(spec, shadow_of({block.end, spec.grid.nz}));
  if (const FrameStack& frames = *file_.projections; frames.is_compressed) {
    // The slabs of a parallel beam share only the chunks at their faces, which is little if those are thin.
    constexpr Index kManyChunks = 16;
    const bool shares_chunks = spec.geometry.beam == Beam::cone || spec.rolled ||
                               !corrections().shifts.empty() ||
                               kManyChunks * frames.chunk.rows > rows.size() || problem.view_groups() > 1;
    const Index spare_bytes = problem.plan().spare_host_bytes();
    if (!session_.node().all(!shares_chunks || (later.empty() && session_.node().size() == 1)))
      cache(rows, later, spare_bytes);
  }
  Array scan = load_block(problem, spec, repairs);
  if (later.empty() || !session_.is_command()) return scan;
  // The next block is taken to be like this one, and this rank to have the same part of it.
  const Range next = shadow_of(block.shifted(block.size()));
  const Range ahead = rows_needed_for(
      spec, intersection(problem.own().rows.shifted(next.first - shadow_of(block).first), next));
  if (!ahead.empty() && ahead != rows && cache_->serves(rows_in_file(ahead)))
    reading_ahead_ = read_ahead(picked(file_.projections, setup_.selection.pick), problem.own().views, ahead);
  return scan;
}

Array ScanInput::load_block(DistributedProblem& problem, const ProblemSpec& spec,
                            RepairCounts& repairs) const {
  if (spec.rolled) return load_upright(*this, problem, spec, repairs);
  Sampling sampling = spec.sampling;
  sampling.rows *= setup_.binning.rows;
  sampling.columns *= setup_.binning.columns;
  std::optional<Array> scan;
  session_.world().collective_try([&] {
    measure_loading([&] {
      scan = problem.make_scan();
      add(repairs, load_scan(used_, corrections(),
                             {problem.own().views, problem.own().rows.shifted(spec.first_row), sampling,
                              problem.counted_rows(), problem.spare_bytes(*scan)},
                             session_.backend(), *scan));
    });
  });
  session_.require_inputs_unchanged();
  return std::move(*scan);
}

RepairCounts ScanInput::load_rows(Range rows, Index memory_bytes, float* to, Index view_pitch) const {
  Backend& backend = session_.backend();
  const Extent scan = setup_.geometry().extent();
  const std::array views{Range{0, scan.planes}};
  const Index row_bytes = bytes_of<float>(scan.columns);
  const Index spare_bytes = greater(memory_bytes / 4, setup_.loading_bytes);
  RepairCounts repairs{};
  for_each_piece(rows, greater<Index>(1, memory_bytes / 4 / (scan.planes * row_bytes)), [&](Range some) {
    Array band(backend, {scan.planes, some.size(), scan.columns}, Place::compute);
    add(repairs,
        load_scan(used_, corrections(), {views, some, setup_.binning, {}, spare_bytes}, backend, band));
    const Index bytes = some.size() * row_bytes;
    backend.copy_runs(to + (some.first - rows.first) * scan.columns, band.resident(band.whole()),
                      {scan.planes, bytes, bytes_of<float>(view_pitch), bytes});
    backend.synchronize();
  });
  return repairs;
}

void ScanInput::report(RepairCounts repairs) const {
  for (Index& count : repairs) count = session_.world().sum(count);
  const Log& log = session_.log();
  if (repairs[kFilled] > 0)
    log.line("Repaired",
             counted(repairs[kFilled], "pixel") + " from neighbours: not finite, or flat not above dark");
  if (repairs[kBlocked] > 0)
    log.line("Repaired", counted(repairs[kBlocked], "pixel") + " as opaque: counts not above dark");
  if (repairs[kZingers] > 0)
    log.line("Repaired", counted(repairs[kZingers], "pixel") + " from the median: zingers");
  if (repairs[kUnlit] > 0) {
    log.warn(
        fmt::format("the flat is not above the dark over whole patches, so {} had no beam and are taken as "
                    "air. Check the flats",
                    counted(repairs[kUnlit], "pixel")));
  }
}

void ScanInput::describe(const Log& log) const {
  internal::describe(log, file_, corrections().values);
  if (axis_) internal::describe(log, *axis_);
  if (alignment_) internal::describe(log, *alignment_, searched_, setup_);
}

}  // namespace strata::internal
