#include "output/run_outputs.hpp"

#include "io/alignment.hpp"
#include "io/checkpoint_file.hpp"
#include "io/picture.hpp"
#include "io/plots.hpp"
#include "io/report/html.hpp"
#include "io/zarr/pyramid.hpp"
#include "output/data_file.hpp"
#include "output/output_format.hpp"

namespace strata::internal {
namespace {

namespace fs = std::filesystem;

fs::path checkpoint_path(const OutputConfig& output, const std::optional<std::string>& stated) {
  fs::path beside_output = output_path(output) += ".checkpoint";
  std::error_code absent;
  if (!stated) return beside_output;
  return fs::is_directory(*stated, absent) ? *stated / beside_output.filename() : fs::path(*stated);
}

/// Throws unless a file can be made there. Returns the stamp of the file that has the name now, if any does.
std::optional<FileStamp> require_writable_file(const Destination& destination) {
  std::error_code unreachable;  // making a file beside it reports that
  const fs::file_status existing = fs::status(destination.path, unreachable);
  if (!destination.path.has_filename() || (fs::exists(existing) && !fs::is_regular_file(existing)))
    throw InputError("the {} {} is a folder or a device. Give a file name", destination.noun,
                     destination.path.string());
  const PendingFile trial(destination);
  return stamp_of(destination.path);
}

/// An empty file, as mktemp makes, holds nothing to lose.
bool is_empty_or_begins(const fs::path& path, const std::string& start) {
  const auto stamp = stamp_of(path);
  return stamp && (stamp->bytes == 0 || first_bytes_of(path, count_of(start)) == start);
}

[[noreturn]] void refuse_foreign(const Destination& destination) {
  throw InputError("{0} exists, and is not a {1} that Strata wrote. Give the {1} another name, or remove it",
                   destination.path.string(), destination.noun);
}

}  // namespace

void refuse_existing(const Destination& destination) {
  throw InputError("the {} {} exists. Give another name, or <<overwrite>>", destination.noun,
                   destination.path.string());
}

RunOutputs::RunOutputs(Session& session, const Config& request, ResultKind kind)
    : session_(session),
      config_(request.output),
      checkpoint_config_(request.checkpoint),
      deck_(request.deck),
      kind_(kind) {
  if (config_.trace) trace = {*config_.trace, "trace"};
  if (!config_.path) return;
  result = {output_path(config_)};
  if (const auto path = data_file_path(config_)) data_file = {*path, "output's data file"};
  if (kind == ResultKind::volume || kind == ResultKind::resumable_volume)
    picture = {output_stem(config_) += ".slices.png", "picture"};
  if (request.wants_report()) page = {page_of(config_), "report"};
  // What the option `auto` will choose is not known yet, so all that it may write is named.
  if (request.align.is_wanted() || request.is_automatic)
    comparison = {output_stem(config_) += ".alignment.png", "picture"};
  if (request.align.moves_views() ||
      (request.is_automatic && !request.align.mode && !request.geometry.shifts)) {
    shifts = {output_stem(config_) += ".shifts.txt", "file of shifts"};
    shifts_plot = {output_stem(config_) += ".shifts.svg", "plot"};
  }
  if (kind != ResultKind::resumable_volume) return;
  checkpoint = {checkpoint_path(config_, checkpoint_config_.path), "checkpoint"};
  finished_slices = {finished_slices_path(checkpoint->path), "checkpoint's file of slices"};
}

fs::path RunOutputs::page_of(const OutputConfig& output) { return output_stem(output) += ".report.html"; }

void RunOutputs::claim() {
  session_.world().on_rank_zero(
      [&] { std::exchange(is_claimed_, true) ? session_.files().refuse_clashes() : claim_all(); });
}

void RunOutputs::report() {
  session_.report();
  if (trace)
    write_trace_file(session_.world(), *trace, session_.profile(), session_.statistics(), session_.log());
}

void RunOutputs::claim_all() {
  RunFiles& files = session_.files();
  if (deck_) note_input(*deck_, InputKind::text);  // it was read before the session began its list
  if (trace && trace->path.extension() != ".json")
    throw InputError("<<trace>> is {}. Give a name that ends in .json", trace->path.string());
  std::vector<fs::path> own_files;
  if (result) {
    if (const OwnFiles list = own_files_of(output_format(config_))) own_files = list(result->path);
    files.add_output(result->noun, result->path, own_files);
  }
  for (const auto& other : companions()) {
    if (other) files.add_output(other->noun, other->path);
  }
  files.refuse_clashes();
  if (result) {
    check_format();
    claim_result(own_files);
  }
  if (data_file) {
    data_file->replaces = require_writable_file(*data_file);
    require_own_data_file(*data_file, result.value().path);
  }
  claim_companion(trace, [&] { return is_empty_or_begins(trace.value().path, kTraceStart); });
  claim_companion(page, [&] { return is_empty_or_begins(page.value().path, kPageStart); });
  claim_companion(shifts, [&] { return is_empty_or_begins(shifts.value().path, kShiftsStart); });
  claim_companion(shifts_plot, [&] { return is_empty_or_begins(shifts_plot.value().path, kPlotStart); });
  claim_companion(comparison, [&] { return could_be_own_picture(comparison.value().path); });
  if (checkpoint) claim_checkpoint();
  if (!checkpoint_config_.resume) return;
  if (result) remove_leftovers(result->path);
  for (const auto& output : companions()) {
    if (output) remove_leftovers(output->path);
  }
  remove_leftovers(temporary_beside_output(config_, "").path);
  if (own_files_of(output_format(config_)) != nullptr) PendingFolder::remove_leftovers(result.value().path);
}

void RunOutputs::check_format() const {
  if (kind_ == ResultKind::scan && output_format(config_) != OutputFormat::hdf5)
    throw InputError("scans are written as HDF5, and {} would not be. End its name in .h5",
                     config_.path.value());
  if (kind_ != ResultKind::figure && kind_ != ResultKind::deck) refuse_foreign_format(config_);
  if (kind_ == ResultKind::images && output_format(config_) == OutputFormat::hdf5 &&
      config_.bits.value_or(32) != 32)
    throw InputError(
        "a scan in HDF5 is written as floats. Give the output another format, or leave out <<bits>>");
  check_sample_options(config_);
}

void RunOutputs::claim_result(const std::vector<fs::path>& own_files) {
  Destination& destination = result.value();
  const OutputFormat format = output_format(config_);
  bool is_whole = true;
  if (const OwnFiles list = own_files_of(format)) {
    std::error_code absent;
    const bool exists = fs::exists(destination.path, absent);
    if (exists && format == OutputFormat::zarr && own_files.empty())
      throw InputError(
          "the output {} exists, and is not a pyramid that Strata wrote. Give another name, or remove it",
          destination.path.string());
    if (exists && !fs::is_directory(destination.path, absent))
      throw InputError("the output {} is a file. Give another name for the folder",
                       destination.path.string());
    const PendingFolder trial(destination, list);
    if (!own_files.empty()) destination.replaces = stamp_of(destination.path / own_files.front());
    is_whole = !is_half_replaced(destination.path);
  } else {
    destination.replaces = require_writable_file(destination);
  }
  if (!destination.replaces || config_.overwrite) return;
  if (!checkpoint_config_.resume) refuse_existing(destination);
  result_may_be_finished = is_whole;
}

std::vector<std::optional<Destination>> RunOutputs::companions() const {
  return {data_file, picture, page, trace, checkpoint, finished_slices, shifts, shifts_plot, comparison};
}

/// `is_own` tells whether the file that has the name is of the kind that Strata writes there.
void RunOutputs::claim_companion(std::optional<Destination>& companion,
                                 const std::function<bool()>& is_own) const {
  if (!companion) return;
  Destination& destination = *companion;
  destination.replaces = require_writable_file(destination);
  if (!destination.replaces) return;
  if (!is_own()) refuse_foreign(destination);
  if (!config_.overwrite && !checkpoint_config_.resume) refuse_existing(destination);
}

/// Even a run that did not ask for checkpoints writes one on SIGUSR1.
void RunOutputs::claim_checkpoint() {
  Destination& destination = checkpoint.value();
  finished_slices.value().replaces = stamp_of(finished_slices.value().path);
  if (checkpoint_config_.is_wanted()) require_writable_file(destination);
  if (std::error_code absent; !fs::is_regular_file(destination.path, absent)) return;
  // A run that resumes reads the checkpoint, and so finds any damage before anything is written.
  if (!checkpoint_config_.resume && !is_empty_or_begins(destination.path, kCheckpointMagic)) {
    if (checkpoint_config_.is_wanted() || !config_.overwrite) refuse_foreign(destination);
    return;
  }
  if (!checkpoint_config_.resume && !config_.overwrite)
    throw InputError(
        "the checkpoint {} exists. Give <<resume>> to continue from it, or <<overwrite>> to start afresh",
        destination.path.string());
  destination.replaces = stamp_of(destination.path);
}

}  // namespace strata::internal
