#include "pipeline/checkpoints.hpp"

#include "core/signals.hpp"
#include "core/text.hpp"
#include "io/layout.hpp"
#include "io/transfer.hpp"

namespace strata::internal {
namespace {

namespace fs = std::filesystem;

/// Finished slices are read back from the output. A checkpoint's identity says under this key how that has
/// rounded them.
const std::string kRoundingKey = "bits";

Checksum checksum_of(const Grid& grid, Index first_slice, std::span<const float> values) {
  return checksum_of_rows(values, grid.nx, first_slice * grid.ny);
}

/// A failure to read means that the checkpoint is damaged, which counts as bad input.
void read_stored(const fs::path& checkpoint, const fs::path& file, Index offset, std::span<float> values) {
  try {
    File(file, File::Mode::read).read(offset, std::as_writable_bytes(values));
  } catch (const RunError& error) {
    refuse_damaged_checkpoint(checkpoint, error.what());
  }
}

void require_own(const Destination& destination) {
  if (identity_of(destination.path) && !destination.may_replace(destination.path))
    throw RunError("{} is not this run's. Give each job its own <<checkpoint>>", destination.path.string());
}

/// Gives the file its name, and records it as the one that the next checkpoint may replace.
void commit_in_turn(SharedFile& file, Destination& destination) {
  const auto written = stamp_of(file.path());
  file.commit();
  destination.replaces = written;
}

[[noreturn]] void refuse_what_was_read_back(const fs::path& file) {
  throw RunError("what was written in {} did not read back. 'strata doctor FOLDER' tests a folder",
                 file.parent_path().string());
}

/// Collective. The checksum of `planes` of an array on the disk, whose plane 0 would be at `offset`.
/// `read(offset, values)` reads from there.
template <class Read>
Checksum stored_checksum(const Communicator& world, Index offset, Extent extent, Range planes, Read read) {
  Checksum own = 0;
  world.collective_try([&] {
    const Range share = even_share(planes, world.size(), world.rank());
    std::vector<float> values(share.empty() ? 0 : extent.plane_size());
    for (Index plane = share.first; plane < share.end; ++plane) {
      read(offset + bytes_of<float>(plane * count_of(values)), std::span(values));
      own += checksum_of_rows(values, extent.columns, plane * extent.rows);
    }
  });
  return world.wrapping_sum(own);
}

/// Collective. Reads those planes back from the disk, and not from the cache, and compares their checksum.
void require_on_disk(const Communicator& world, const fs::path& path, Index offset, Extent extent,
                     Range planes, Checksum written) {
  std::optional<File> file;
  const Checksum found =
      stored_checksum(world, offset, extent, planes, [&](Index place, std::span<float> values) {
        if (!file) {
          const Index bytes =
              bytes_of<float>(even_share(planes, world.size(), world.rank()).size() * extent.plane_size());
          file.emplace(path, File::Mode::read).drop_cached_pages({place, place + bytes});
        }
        file->read(place, std::as_writable_bytes(values));
      });
  world.collective_try([&] {
    if (found != written) refuse_what_was_read_back(path);
  });
}

}  // namespace

Checkpoints::Checkpoints(const ScanToVolume& job, VolumeFile& output, std::function<RunIdentity()> identify)
    : job_(job),
      output_(output),
      world_(job.session().world()),
      identify_(std::move(identify)),
      destination_(output.outputs().checkpoint.value()),
      slices_destination_(output.outputs().finished_slices.value()) {
  destination_.path = world_.broadcast(path());
  slices_destination_.path = finished_slices_path(destination_.path);
  const bool wanted = job.settings().checkpoint.is_wanted();
  const bool in_blocks = job.plan().block_from(0).end < solved().nz;
  world_.on_rank_zero([&] {
    // The file of slices has no header. Without its checkpoint, only its length says that it may be Strata's.
    const auto slices = stamp_of(slices_destination_.path);
    if (!slices || destination_.replaces || slices->bytes % bytes_of<float>(finished_size()) == 0) return;
    slices_destination_.replaces.reset();
    if (wanted && in_blocks)
      throw InputError(
          "{} exists, and does not hold slices of this volume. Remove it, or give another <<checkpoint>>",
          slices_destination_.path.string());
  });
  if (wanted) stop_in_order_on_term();
}

RunState Checkpoints::resume() {
  const CheckpointConfig& config = job_.settings().checkpoint;
  const Method& method = job_.method();
  if (!config.is_wanted()) return {};
  const bool found = config.resume && !world_.all(!destination_.replaces);
  if (found) {
    world_.collective_try([&] {
      // Asking for the folder makes an NFS client forget that it once found no such name there.
      if (!identity_of(folder_of(destination_.path)) || !identity_of(destination_.path))
        throw InputError("rank {} cannot see the checkpoint {}. Put it on a file system that all ranks share",
                         world_.rank(), path());
      record_ = read_checkpoint_record(destination_.path);
    });
  }
  // Summing the scan takes long, and an output that has its digest needs that only for a checkpoint.
  RunIdentity stored =
      std::exchange(record_.identity, found || !output_.is_run_fixed() ? identify_() : RunIdentity());
  const auto rounded = stored.extract(kRoundingKey);
  const Log& log = job_.session().log();
  if (!found) {
    log.line("Checkpoint", path() + (config.resume ? " does not exist yet, so the run starts afresh" : ""));
    return {};
  }
  const RunState& run = record_.run;
  world_.collective_try([&] {
    require_same_run(stored, record_.identity, run.block.first > 0, path());
    if (rounded && output_.exported().rounding() != rounded.mapped()) {
      throw InputError(
          "the finished slices of the checkpoint {} are rounded to {}. Give the output those samples again, "
          "or "
          "another <<checkpoint>>",
          path(), rounded.mapped());
    }
    if ((method.settings.tolerance || method.settings.time_limit) && run.block.size() < solved().nz) {
      throw InputError(
          "the checkpoint {} is of a job in blocks of slices, which must all have the same iterations. Leave "
          "out <<tolerance>> and <<time-limit>>",
          path());
    }
    if (run.iteration() > method.iterations()) {
      throw InputError(
          "the checkpoint {} is at iteration {}, beyond <<iterations={}>>. Give more iterations, or another "
          "<<checkpoint>>",
          path(), run.iteration(), method.iterations());
    }
  });
  slices_stored_ = run.block.first;
  if (slices_stored_ > 0) output_.begin_slices(slices_stored_);
  const Range share = even_share({0, slices_stored_}, world_.size(), world_.rank());
  const Checksum finished = copy_slices(
      indices_of(share),
      [&](Index first, std::span<float> values) {
        read_stored(destination_.path, slices_destination_.path, bytes_of<float>(first * finished_size()),
                    values);
      },
      [&](Index first, std::span<float> values) {
        if (!all_finite(values)) return;  // the checksum fails
        const Grid& grid = job_.setup().grid;
        output_.put(first, {values.data(), {count_of(values) / finished_size(), grid.ny, grid.nx}});
      });
  world_.collective_try([&] {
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
  const Range slab = problem.own().slab;
  Index number = 0;
  for (const auto& volume : state.volumes) {
    Checksum own = 0;
    world_.collective_try([&] {
      const Index length =
          planes_per_piece(slab.size(), bytes_of<float>(slice_size()), problem.file_buffer_bytes());
      upload(job_.session().backend(), *volume.second, length, [&](Range slices, std::span<float> values) {
        read_stored(destination_.path, destination_.path,
                    offset_of(record_.run.block, number, slab.first + slices.first), values);
        own += checksum_of(solved(), slab.first + slices.first, values);
      });
    });
    const Checksum all = world_.wrapping_sum(own);
    world_.collective_try([&] {
      if (all != record_.volumes[volume.first])
        refuse_damaged_checkpoint(destination_.path, "its " + volume.first + " fails its checksum");
    });
    ++number;
  }
  Index scans = 0;
  for (const auto& scan : state.scans) {
    const Index offset = offset_of_scan(record_.run.block, number, scans++);
    const Checksum all = stored_checksum(world_, offset, stored_scan(), {0, stored_scan().planes},
                                         [&](Index place, std::span<float> values) {
                                           read_stored(destination_.path, destination_.path, place, values);
                                         });
    world_.collective_try([&] {
      if (all != record_.scans[scan.first])
        refuse_damaged_checkpoint(destination_.path, "its " + scan.first + " fails its checksum");
      restore_scan(problem, *scan.second, offset);
    });
  }
  for (const auto& [name, value] : state.numbers) *value = record_.numbers.at(name);
}

void Checkpoints::save(const RunState& run, const DistributedProblem& problem, const SolverState& state) {
  if (record_.identity.empty()) record_.identity = identify_();
  CheckpointRecord record = record_;
  record.run = run;
  if (const auto rounding = output_.exported().rounding(); rounding && run.block.first > 0)
    record.identity[kRoundingKey] = *rounding;
  if (const auto& alignment = job_.input().alignment()) record.alignment = text_of(*alignment);
  const Index end = offset_of_scan(run.block, count_of(state.volumes), count_of(state.scans));
  SharedFile file(world_, destination_, [&](const PendingFile& pending) {
    require_own(destination_);
    pending.require_space(end);
  });
  // A run's first finished slices make a new file, since an earlier run's checkpoint may need the old one.
  std::optional<SharedFile> first_slices;
  if (const Range finished{slices_stored_, run.block.first}; !finished.empty()) {
    std::optional<ConcurrentFile> earlier;
    if (finished.first == 0) {
      first_slices.emplace(world_, slices_destination_,
                           [&](PendingFile& /*pending*/) { require_own(slices_destination_); });
    } else {
      world_.collective_try([&] { earlier.emplace(slices_destination_.path, world_.size() > 1); });
    }
    record.finished_slices += store_finished(finished, earlier ? *earlier : first_slices.value().file());
    if (first_slices) first_slices->close();
  }
  Index number = 0;
  for (const auto& volume : state.volumes) {
    Checksum own = 0;
    world_.collective_try([&] {
      download(job_.session().backend(), *volume.second, volume.second->whole().planes,
               problem.file_buffer_bytes(), [&](Range slices, std::span<const float> values) {
                 const Index first = problem.own().slab.first + slices.first;
                 if (!all_finite(values)) throw RunError("the iteration overflowed");
                 own += checksum_of(solved(), first, values);
                 file.file().write(offset_of(run.block, number, first), std::as_bytes(values));
               });
    });
    record.volumes[volume.first] = world_.wrapping_sum(own);
    ++number;
  }
  Index scans = 0;
  for (const auto& [name, scan] : state.scans)
    record.scans[name] = save_scan(problem, *scan, file.file(), offset_of_scan(run.block, number, scans++));
  for (const auto& [name, value] : state.numbers) record.numbers[name] = *value;
  file.close([&](PendingFile& /*pending*/) { write_checkpoint_record(file.file().file(), end, record); });
  verify(file.path(), record);
  world_.on_rank_zero([&] {
    const DeferredSignals both_or_neither;
    if (first_slices) commit_in_turn(*first_slices, slices_destination_);
    commit_in_turn(file, destination_);
  });
  record_ = std::move(record);
  slices_stored_ = run.block.first;
}

/// A row that no rank owns is not written, and so reads as zeros. The checksum is therefore that of a scan of
/// zeros, plus what each written row changes.
Checksum Checkpoints::save_scan(const DistributedProblem& problem, const Array& scan, ConcurrentFile& file,
                                Index offset) {
  const Extent stored = stored_scan();
  const Extent held = scan.extent();
  const Index first_row = problem.own().rows.first - job_.plan().seen_rows().first;
  const std::vector<Index> views = problem.own().view_list();
  const std::vector<float> zeros(stored.plane_size());
  Checksum own = 0;
  world_.collective_try([&] {
    const Range share = even_share({0, stored.planes}, world_.size(), world_.rank());
    for (Index view = share.first; view < share.end; ++view)
      own += checksum_of_rows(zeros, stored.columns, view * stored.rows);
    download(job_.session().backend(), scan, {0, held.planes}, problem.file_buffer_bytes(),
             [&](Range positions, std::span<const float> values) {
               for (Index i = 0; i < positions.size(); ++i) {
                 const auto rows = values.subspan(i * held.plane_size(), held.plane_size());
                 const Index line = views[positions.first + i] * stored.rows + first_row;
                 own += checksum_of_rows(rows, stored.columns, line) -
                        checksum_of_rows(std::span(zeros).first(rows.size()), stored.columns, line);
                 file.write(offset + bytes_of<float>(line * stored.columns), std::as_bytes(rows));
               }
             });
  });
  return world_.wrapping_sum(own);
}

void Checkpoints::restore_scan(const DistributedProblem& problem, Array& scan, Index offset) {
  const Extent stored = stored_scan();
  const Index size = scan.extent().plane_size();
  const Index first_row = problem.own().rows.first - job_.plan().seen_rows().first;
  const std::vector<Index> views = problem.own().view_list();
  const Index length = planes_per_piece(count_of(views), bytes_of<float>(size), problem.file_buffer_bytes());
  upload(job_.session().backend(), scan, length, [&](Range positions, std::span<float> values) {
    for (Index i = 0; i < positions.size(); ++i) {
      read_stored(destination_.path, destination_.path,
                  offset + bytes_of<float>(stored.offset(views[positions.first + i], first_row, 0)),
                  values.subspan(i * size, size));
    }
  });
}

Checksum Checkpoints::store_finished(Range slices, ConcurrentFile& file) {
  VolumeExport& output = output_.exported();
  output.settle();
  std::vector<Index> own = indices_of(slices);
  std::erase_if(own, [&](Index slice) { return !output.holds(slice); });
  const Checksum written = copy_slices(
      own, [&](Index slice, std::span<float> values) { output.read(slice, values); },
      [&](Index first, std::span<float> values) {
        file.write(bytes_of<float>(first * finished_size()), std::as_bytes(values));
      });
  flush_on_all_ranks(world_, file);
  require_on_disk(world_, file.file().path(), 0, job_.setup().grid.extent(), slices, written);
  return written;
}

void Checkpoints::verify(const fs::path& file, const CheckpointRecord& record) {
  const Range block = record.run.block;
  Index number = 0;
  for (const auto& [name, checksum] : record.volumes)
    require_on_disk(world_, file, offset_of(block, number++, 0), solved().extent(), block, checksum);
  Index scan = 0;
  for (const auto& [name, checksum] : record.scans)
    require_on_disk(world_, file, offset_of_scan(block, number, scan++), stored_scan(),
                    {0, stored_scan().planes}, checksum);
  world_.on_rank_zero([&] {
    try {
      read_checkpoint_record(file);
    } catch (const InputError&) {
      refuse_what_was_read_back(file);
    }
  });
}

Checksum Checkpoints::copy_slices(const std::vector<Index>& slices, const Slices& from, const Slices& to) {
  Checksum own = 0;
  world_.collective_try([&] {
    std::vector<float> values(slices.empty() ? 0 : finished_size());
    for (const Index slice : slices) {
      from(slice, values);
      own += checksum_of(job_.setup().grid, slice, values);
      to(slice, values);
    }
  });
  return world_.wrapping_sum(own);
}

Extent Checkpoints::stored_scan() const {
  const Extent scan = job_.plan().whole().scan_extent();
  return {scan.planes, job_.plan().seen_rows().size(), scan.columns};
}

Index Checkpoints::offset_of_scan(Range block, Index volumes, Index scan) const {
  return offset_of(block, volumes, block.first) +
         (scan > 0 ? bytes_of<float>(scan * stored_scan().size()) : 0);
}

Index Checkpoints::offset_of(Range block, Index volume, Index slice) const {
  return kCheckpointHeadBytes + bytes_of<float>((volume * block.size() + slice - block.first) * slice_size());
}

}  // namespace strata::internal
