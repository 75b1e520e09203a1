#include "app/checkpoints.hpp"

#include "app/checkpoint_timer.hpp"
#include "app/output_format.hpp"
#include "core/text.hpp"
#include "io/layout.hpp"
#include "io/pipeline.hpp"

namespace strata {
namespace {

namespace fs = std::filesystem;

fs::path checkpoint_path(const Options& options) {
  fs::path beside_output = output_path(options) += ".checkpoint";
  std::error_code absent;
  if (!options.checkpoint) return beside_output;
  return fs::is_directory(*options.checkpoint, absent) ? *options.checkpoint / beside_output.filename()
                                                       : fs::path(*options.checkpoint);
}

void require_usable(const Destination& destination, const Options& options) {
  std::error_code absent;
  for (const std::string& other : {options.input.value(), options.output.value()}) {
    if (fs::weakly_canonical(fs::absolute(destination.path), absent) ==
            fs::weakly_canonical(fs::absolute(other), absent) &&
        !absent)
      throw InputError("the checkpoint {} is the scan or the output. Give it a name of its own",
                       destination.path.string());
  }
  // Even a run that did not ask for checkpoints writes one on SIGUSR1.
  if (fs::is_regular_file(destination.path, absent) && !destination.overwrite)
    throw InputError(
        "the checkpoint {} exists. Give --resume to continue from it, or --overwrite to start afresh",
        destination.path.string());
  if (!wants_checkpoints(options)) return;
  if (options.resume) PendingFile::remove_leftovers(destination.path);
  const PendingFile trial(destination, PendingFile::create_for(destination));
}

Checksum checksum_of(const Grid& grid, Index first_slice, std::span<const float> values) {
  return checksum_of_rows(values, grid.nx, first_slice * grid.ny);
}

/// A failure to read is damage, and so bad input.
void read_stored(const fs::path& checkpoint, const fs::path& file, Index offset, std::span<float> values) {
  try {
    File(file, File::Mode::read).read(offset, std::as_writable_bytes(values));
  } catch (const RunError& error) {
    refuse_damaged_checkpoint(checkpoint, error.what());
  }
}

}  // namespace

Checkpoints::Checkpoints(ScanToVolume& job, VolumeFile& output)
    : job_(job), output_(output), world_(job.session().world()) {
  const Options& options = job.options();
  destination_ = {world_.broadcast(checkpoint_path(options).string()), options.overwrite || options.resume,
                  "checkpoint"};
  world_.agree([&] {
    if (world_.rank() == 0) require_usable(destination_, options);
  });
  if (wants_checkpoints(options)) stop_in_order_on_term();
}

RunState Checkpoints::resume() {
  const Options& options = job_.options();
  if (!wants_checkpoints(options)) return {};
  std::error_code absent;
  const bool found = options.resume && !world_.all(!fs::exists(destination_.path, absent));
  if (found) world_.agree([&] { record_ = read_checkpoint_record(destination_.path); });
  const RunIdentity stored = std::exchange(record_.identity, identity_of(job_));
  const Log& log = job_.session().log();
  if (!found) {
    log.line("Checkpoint", path() + (options.resume ? " does not exist yet, so the run starts afresh" : ""));
    return {};
  }
  const RunState& run = record_.run;
  world_.agree([&] {
    require_same_run(stored, record_.identity, run.block.first > 0, path());
    if ((options.tolerance || options.time_limit) && run.block.size() < solved().nz) {
      throw InputError(
          "the checkpoint {} is of a job in blocks of slices, which must all have the same iterations. Leave "
          "out --tolerance and --time-limit",
          path());
    }
    if (run.iteration() > options.iterations.value_or(1)) {
      throw InputError(
          "the checkpoint {} is at iteration {}, beyond --iterations {}. Give more iterations, or another "
          "--checkpoint",
          path(), run.iteration(), options.iterations.value_or(1));
    }
  });
  slices_stored_ = run.block.first;
  const Checksum finished = copy_slices(
      {0, slices_stored_},
      [&](Index first, std::span<float> values) {
        read_stored(destination_.path, finished_slices_path(destination_.path),
                    bytes_of<float>(first * finished_size()), values);
      },
      [&](Index first, std::span<float> values) {
        if (!all_finite(values)) return;  // the checksum fails
        const Grid& grid = job_.setup().grid;
        output_.put(first, {values.data(), {count_of(values) / finished_size(), grid.ny, grid.nx}});
      });
  world_.agree([&] {
    if (finished != record_.finished_slices)
      refuse_damaged_checkpoint(destination_.path, "its finished slices fail their checksum");
  });
  log.line("Checkpoint", fmt::format("{}, resumed after iteration {}{}", path(), run.iteration(),
                                     slices_stored_ > 0
                                         ? fmt::format(", with {} finished", counted(slices_stored_, "slice"))
                                         : ""));
  return run;
}

void Checkpoints::restore(const DistributedProblem& problem, const SolverState& state) {
  const Range slab = problem.share().slab;
  Index number = 0;
  for (const auto& volume : state.volumes) {
    Checksum own = 0;
    world_.agree([&] {
      const Index length =
          planes_per_piece(slab.size(), bytes_of<float>(slice_size()), problem.file_buffer_bytes());
      upload(job_.session().backend(), *volume.second, length, [&](Range slices, std::span<float> values) {
        read_stored(destination_.path, destination_.path, offset_of(number, slab.first + slices.first),
                    values);
        // Every rank of a slab reads all of it, and sums the part that it would write.
        if (const Range summed = intersection(slices, problem.slices_to_write()); !summed.empty())
          own += checksum_of(
              solved(), slab.first + summed.first,
              values.subspan((summed.first - slices.first) * slice_size(), summed.size() * slice_size()));
      });
    });
    const Checksum all = world_.wrapping_sum(own);
    world_.agree([&] {
      if (all != record_.volumes[volume.first])
        refuse_damaged_checkpoint(destination_.path, "its " + volume.first + " fails its checksum");
    });
    ++number;
  }
  for (const auto& [name, value] : state.numbers) *value = record_.numbers.at(name);
}

void Checkpoints::save(const RunState& run, const DistributedProblem& problem, const SolverState& state) {
  if (record_.identity.empty()) record_.identity = identity_of(job_);
  record_.run = run;
  const Index end = offset_of(count_of(state.volumes), run.block.first);
  SharedFile file(world_, destination_, [&](const PendingFile& pending) { pending.require_space(end); });
  if (slices_stored_ < run.block.first) {
    output_.floats().flush();
    std::optional<File> finished;
    world_.agree([&] { finished.emplace(finished_slices_path(destination_.path), File::Mode::create); });
    const Checksum added = copy_slices(
        {slices_stored_, run.block.first},
        [&](Index first, std::span<float> values) {
          output_.floats().read(kDataPath, first * finished_size(), values);
        },
        [&](Index first, std::span<float> values) {
          finished->write(bytes_of<float>(first * finished_size()), std::as_bytes(values));
        });
    world_.agree([&] { finished->flush(); });
    record_.finished_slices += added;
    slices_stored_ = run.block.first;
  }
  Index number = 0;
  for (const auto& volume : state.volumes) {
    Checksum own = 0;
    world_.agree([&] {
      download(job_.session().backend(), *volume.second, problem.slices_to_write(),
               problem.file_buffer_bytes(), [&](Range slices, std::span<const float> values) {
                 const Index first = problem.share().slab.first + slices.first;
                 if (!all_finite(values)) throw RunError("the iteration overflowed");
                 own += checksum_of(solved(), first, values);
                 file.file().write(offset_of(number, first), std::as_bytes(values));
               });
    });
    record_.volumes[volume.first] = world_.wrapping_sum(own);
    ++number;
  }
  for (const auto& [name, value] : state.numbers) record_.numbers[name] = *value;
  file.commit([&](PendingFile& pending) { write_checkpoint_record(pending.file(), end, record_); });
  destination_.overwrite = true;
}

Checksum Checkpoints::copy_slices(Range slices, const Slices& from, const Slices& to) {
  Checksum own = 0;
  world_.agree([&] {
    const Range share = even_share(slices, world_.size(), world_.rank());
    std::vector<float> values(share.empty() ? 0 : finished_size());
    for (Index slice = share.first; slice < share.end; ++slice) {
      from(slice, values);
      own += checksum_of(job_.setup().grid, slice, values);
      to(slice, values);
    }
  });
  return world_.wrapping_sum(own);
}

Index Checkpoints::offset_of(Index volume, Index slice) const {
  const Range block = record_.run.block;
  return kCheckpointHeadBytes + bytes_of<float>((volume * block.size() + slice - block.first) * slice_size());
}

}  // namespace strata
