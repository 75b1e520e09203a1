#include "output/volume_export.hpp"

#include <algorithm>
#include <mutex>

#include "core/threads.hpp"
#include "options/deck.hpp"
#include "output/output_format.hpp"

namespace strata::internal {
namespace {

std::unique_ptr<VolumeWriter> make_writer(const VolumeOutline& outline) {
  switch (output_format(outline.outputs.config())) {
    case OutputFormat::hdf5:
      return make_hdf5_writer(outline);
    case OutputFormat::zarr:
      return make_pyramid_writer(outline);
    case OutputFormat::tiff_folder:
      return make_slice_folder_writer(outline);
    default:
      return make_plain_writer(outline);
  }
}

/// The lanes are independent, so that the loop vectorises.
std::pair<float, float> least_and_greatest(std::span<const float> values) {
  constexpr std::size_t kLanes = 32;
  std::array<float, kLanes> least{};
  std::array<float, kLanes> greatest{};
  least.fill(HUGE_VALF);
  greatest.fill(-HUGE_VALF);
  const auto include = [&](std::span<const float> some) {
    for (std::size_t lane = 0; lane < some.size(); ++lane) {
      least[lane] = lesser(some[lane], least[lane]);
      greatest[lane] = greater(some[lane], greatest[lane]);
    }
  };
  for (; values.size() >= kLanes; values = values.subspan(kLanes)) include(values.first(kLanes));
  include(values);
  return {std::ranges::min(least), std::ranges::max(greatest)};
}

}  // namespace

VolumeExport::VolumeExport(RunOutputs& outputs, const Config& settings, Extent volume, Index later_numbers,
                           Delivery delivery)
    : session_(outputs.session()),
      outputs_(outputs),
      config_(outputs.config()),
      extent_(volume),
      delivery_(delivery),
      is_own_(volume.planes) {
  constexpr Index kBatchBytes = Index{1} << 26;
  outputs.claim();
  choose_coding({0, 0});
  const bool needs_extremes = coding_.type.kind == 'u' && !config_.window;
  wants_survey_ = delivery.may_be_surveyed && (needs_extremes || config_.half);
  writer_ = make_writer({outputs, settings, volume, coding_.type, later_numbers, delivery.steps});
  const Index slice_bytes = bytes_of<float>(volume.plane_size());
  const auto wanted =
      greater<Index>(kBatchBytes / slice_bytes, writer_->takes_slices_in_parallel() ? host_threads() : 1);
  batch_slices_ = lesser(lesser(wanted, volume.planes), delivery.queue_bytes / 2 / slice_bytes);
  if ((needs_extremes && !wants_survey_) || !delivery.is_in_whole_slices) {
    const Destination place = temporary_beside_output(config_, "output");
    const Index bytes = bytes_of<float>(volume.size());
    floats_.emplace(session_.world(), place,
                    [&](PendingFile& file) { claim_room(file.file(), place, bytes); });
    floats_->map(bytes);
  }
}

void VolumeExport::Totals::include(const Totals& more) {
  *this = {lesser(lowest, more.lowest), greater(highest, more.highest), sum + more.sum,
           sum_of_squares + more.sum_of_squares};
}

VolumeExport::Totals VolumeExport::totals_of(std::span<const float> values) const {
  const OutputFormat format = output_format(config_);
  Totals all;
  if (format == OutputFormat::hdf5 && coding_.is_exact()) return all;
  std::mutex mutex;
  parallel_for_ranges(count_of(values), sizeof(float), [&](Range share) {
    const auto some = values.subspan(share.first, share.size());
    const auto [lowest, highest] = least_and_greatest(some);
    Totals own{lowest, highest};
    for (const double value : format == OutputFormat::mrc ? some : some.first(0)) {
      own.sum += value;
      own.sum_of_squares += value * value;
    }
    const std::scoped_lock lock(mutex);
    all.include(own);
  });
  return all;
}

VolumeExport::Totals VolumeExport::over_ranks(const Totals& own) const {
  const Communicator& world = session_.world();
  return {-world.max(-own.lowest), world.max(own.highest), world.sum(own.sum), world.sum(own.sum_of_squares)};
}

void VolumeExport::choose_coding(const Totals& all) {
  const auto [low, high] = config_.window.value_or(std::array{all.lowest, all.highest});
  const Index bits = config_.bits.value_or(32);
  coding_ = config_.half ? SampleCoding::of_halves(all.peak())
            : bits < 32  ? SampleCoding::spanning(bits, low, high)
                         : SampleCoding();
}

void VolumeExport::begin_slices(Index end) {
  if (std::exchange(wants_survey_, false)) choose_coding(over_ranks(surveyed_));
  is_last_block_ = end >= extent_.planes;
  if (floats_) return;
  if (writer_->exchanges()) settle();
  writer_->make_room(lesser(end, extent_.planes));
}

void VolumeExport::put(Index first, std::span<const float> values) {
  const Index size = extent_.plane_size();
  totals_.include(totals_of(values));
  if (config_.half && totals_.peak() > coding_.highest()) {
    throw RunError(
        "the volume has a value of size {:g}, and a half holds at most {:g}. Give <<bits=16>> in place of "
        "<<half>>",
        totals_.peak(), coding_.highest());
  }
  if (delivery_.is_in_whole_slices)
    std::fill_n(is_own_.begin() + first / size, count_of(values) / size, true);
  floats_ ? floats_->write(bytes_of<float>(first), std::as_bytes(values)) : write(first / size, values);
}

/// Nothing is left to do beside the writing of the last block, so its slices are queued only to form batches.
void VolumeExport::write(Index first_slice, std::span<const float> values) {
  const Index size = extent_.plane_size();
  const bool forms_batches = writer_->takes_slices_in_parallel() && count_of(values) / size < host_threads();
  if (batch_slices_ == 0 || (is_last_block_ && !forms_batches && (!queue_ || queue_->is_idle())))
    return writer_->put(first_slice, values, coding_);
  if (!queue_)
    queue_.emplace(size, batch_slices_, [this](Index first, std::span<const float> batch) {
      writer_->put(first, batch, coding_);
    });
  // A queue that begins with the last block only forms batches, and a longer one would gain nothing.
  if (!is_last_block_) most_batches_ = delivery_.queue_bytes / bytes_of<float>(batch_slices_ * size);
  queue_->put(first_slice, values, most_batches_);
}

void VolumeExport::settle() {
  session_.world().collective_try([&] {
    if (queue_) queue_->drain();
  });
  if (writer_->exchanges()) writer_->exchange(is_own_, coding_);
}

void VolumeExport::read(Index slice, std::span<float> values) {
  floats_ ? floats_->file().read(bytes_of<float>(slice * count_of(values)), std::as_writable_bytes(values))
          : writer_->read(slice, values, coding_);
}

std::optional<std::string> VolumeExport::rounding() const {
  if (floats_ || coding_.is_exact()) return std::nullopt;
  return config_.half ? "halves"
                      : fmt::format("{} bits from {} to {}", coding_.type.bits, window()[0], window()[1]);
}

void VolumeExport::convert_floats() {
  constexpr Index kMostBytes = Index{1} << 27;
  const Communicator& world = session_.world();
  const Index size = extent_.plane_size();
  const auto slices =
      clamped<Index>(lesser(kMostBytes, delivery_.queue_bytes) / bytes_of<float>(size), 1, extent_.planes);
  choose_coding(totals_);
  if (world.size() > 1) floats_->flush();
  writer_->make_room(extent_.planes);
  world.collective_try([&] {
    std::vector<float> values;
    for_each_piece(even_share({0, extent_.planes}, world.size(), world.rank()), slices, [&](Range some) {
      values.resize(some.size() * size);
      parallel_for_each(some.size(),
                        [&](Index i) { read(some.first + i, std::span(values).subspan(i * size, size)); });
      writer_->put(some.first, values, coding_);
    });
  });
}

void VolumeExport::finish(const Config& settings, VolumeMetadata facts, const Annotate& annotate) {
  // One rank writes all of a compressed file, while the others wait.
  constexpr double kSlowestVoxels = 2e6;  // per second
  const auto voxels = static_cast<double>(extent_.size());
  session_.allow_waits_of(voxels / kSlowestVoxels);
  totals_ = over_ranks(totals_);
  facts.settings = deck_of(settings);
  std::tie(facts.lowest, facts.highest) = std::pair(window()[0], window()[1]);
  facts.mean = totals_.sum / voxels;
  facts.deviation = std::sqrt(greater(totals_.sum_of_squares / voxels - facts.mean * facts.mean, 0.));
  // The units may come from an input file, and must not add lines or fields to a header, or outgrow it.
  for (std::string* unit : {&facts.length_unit, &facts.value_unit}) {
    if (output_format(config_) == OutputFormat::hdf5) break;
    unit->resize(lesser(unit->size(), kLongestUnit));
    std::ranges::replace_if(
        *unit, [](char letter) { return is_control(letter) || letter == '='; }, ' ');
  }
  session_.profile().measure(Phase::write, [&] {
    if (floats_) convert_floats();
    settle();
    facts.coding = coding_;
    writer_->finish(settings, facts, annotate);
  });
  const Log& log = session_.log();
  log.line("Wrote",
           config_.path.value() + (outputs_.data_file ? " with " + outputs_.data_file->path.string() : "") +
               (coding_.type.kind == 'f' ? ""
                                         : fmt::format(", as {} bits from {:g} to {:g} {}", coding_.type.bits,
                                                       facts.lowest, facts.highest, facts.value_unit)));
  if (config_.half && !coding_.is_plain()) {
    log.warn(fmt::format(
        "the values are beyond the range of halves, so they are stored divided by {:g}, which is the "
        "attribute c1",
        coding_.step));
  } else if (config_.half && !SampleCoding::of_halves(totals_.peak()).is_plain()) {
    log.warn(
        format_message("no value is above {:g} in size, and halves hold few digits of such. Give <<bits=16>> "
                       "in place of <<half>>",
                       totals_.peak()));
  }
}

}  // namespace strata::internal
