// Writes the formats whose voxels lie end to end in one file: MRC, TIFF, and those of io/headers. The voxels
// come first, and the header then fills the room that was left for it.
#include "core/threads.hpp"
#include "io/codecs.hpp"
#include "io/gzip.hpp"
#include "io/headers/volume_header.hpp"
#include "io/tiff_layout.hpp"
#include "options/deck.hpp"
#include "output/data_file.hpp"
#include "output/output_format.hpp"
#include "output/writers/piece_spool.hpp"
#include "output/writers/stored_samples.hpp"
#include "output/writers/volume_writer.hpp"

namespace strata::internal {
namespace {

std::span<const std::byte> bytes_in_text(const std::string& text) { return std::as_bytes(std::span(text)); }

/// The room for a header. Numbers that are not known yet take as many digits as any can.
Index header_room(const HeaderFormat& format, const VolumeOutline& outline) {
  constexpr double kLong = -1.2345678901234567e-100;
  constexpr Index kAlignment = 64;
  const Extent extent = outline.extent;
  const std::string unit(2 * kLongestUnit, 'u');
  // An alignment adds the name of its file of shifts to the settings.
  const std::string later = std::filesystem::absolute(output_path(outline.outputs.config())).string();
  const VolumeMetadata facts{{extent.columns, extent.rows, extent.planes, kLong / 7, {kLong, kLong, kLong}},
                             "mm",
                             unit,
                             deck_of(outline.settings) + later + later + unit,
                             kLong,
                             kLong,
                             0,
                             0,
                             "12345678",
                             {outline.type, kLong, kLong}};
  const Index natural = count_of(format.make({facts, ""}));
  return count_of(format.make({facts, "", divide_up(natural + 1, kAlignment) * kAlignment + kAlignment}));
}

class PlainWriter final : public VolumeWriter {
 public:
  explicit PlainWriter(const VolumeOutline& outline)
      : VolumeWriter(outline),
        outputs_(outline.outputs),
        header_format_(header_format_of(outputs_.config().path.value())) {
    if (output_format(outputs_.config()) == OutputFormat::tiff) tiff_.emplace(extent(), outline.type);
    start_ = world().max(tiff_                       ? TiffLayout::kFirstSample
                         : header_format_ == nullptr ? bytes_of<MrcHeader>(1)
                         : outputs_.data_file        ? 0
                                                     : header_room(*header_format_, outline));
    const Index end = start_ + extent().size() * outline.type.bytes();
    const Index tail = tiff_ ? tiff_->directories_start() - end +
                                   tiff_->directories_bound(count_of(deck_of(outline.settings)))
                             : 0;
    const Destination& destination = outputs_.data_file ? *outputs_.data_file : outputs_.result.value();
    world().on_rank_zero([&] {
      if (outputs_.data_file) header_.emplace(outputs_.result.value());
    });
    file_.emplace(world(), destination,
                  [&](PendingFile& file) { claim_room(file.file(), destination, end + tail, tail); });
    file_->map(end);
  }

  void put(Index first, std::span<const float> values, const SampleCoding& coding) override {
    write_samples(*file_, offset_of(first, coding), values, coding);
  }

  void read(Index slice, std::span<float> values, const SampleCoding& coding) override {
    read_samples(file_->file().file(), offset_of(slice, coding), values, coding);
  }

  void finish(const Config& /*settings*/, const VolumeMetadata& facts,
              const Annotate& /*annotate*/) override {
    file_->close([&](PendingFile& /*pending*/) { write_metadata(facts); });
    const auto objection = session().objection_to_result();
    world().on_rank_zero([&] {
      header_ ? commit_with_header(*file_, outputs_.data_file.value(), *header_, outputs_.result.value(),
                                   objection)
              : file_->commit(objection);
    });
  }

 private:
  Index offset_of(Index slice, const SampleCoding& coding) const {
    return start_ + slice * extent().plane_size() * coding.type.bytes();
  }

  void write_metadata(const VolumeMetadata& facts) {
    File& file = file_->file().file();
    if (tiff_) {
      const std::string directories = tiff_->directories(facts);
      file.write(0, bytes_in_text(tiff_->header()));
      file.write(tiff_->directories_start(), bytes_in_text(directories));
      file.resize(tiff_->directories_start() + count_of(directories));
    } else if (header_format_ == nullptr) {
      const MrcHeader header = mrc_header(facts);
      file.write(0, std::as_bytes(std::span(&header, 1)));
    } else if (header_) {
      header_->file().write(
          0, bytes_in_text(header_format_->make({facts, outputs_.data_file->path.filename().string()})));
    } else {
      const std::string header = header_format_->make({facts, "", start_});
      if (count_of(header) != start_)
        throw RunError("the header of {} outgrew its room", outputs_.config().path.value());
      file.write(0, bytes_in_text(header));
    }
  }

  const RunOutputs& outputs_;
  const HeaderFormat* header_format_;
  std::optional<TiffLayout> tiff_;
  Index start_ = 0;                    ///< of the voxels
  std::optional<PendingFile> header_;  ///< on rank 0, if `file_` is a data file
  std::optional<SharedFile> file_;
};

/// Every rank compresses its slices. Rank 0 appends one as soon as all before it are in the file, and the
/// rest at the end.
class GzippedWriter final : public VolumeWriter {
 public:
  GzippedWriter(const VolumeOutline& outline, const HeaderFormat& format)
      : VolumeWriter(outline), format_(format), slice_bytes_(extent().plane_size() * outline.type.bytes()) {
    const Index head = header_room(format, outline);
    world().on_rank_zero([&] {
      PendingFile& file = pending_.emplace(outline.outputs.result.value());
      claim_room(file.file(), outline.outputs.result.value(),
                 encoded_bound(head) + extent().planes * encoded_bound(slice_bytes_));
      stream_.emplace(file.file(), head);
    });
    spool_.emplace(outline.outputs, extent().planes, encoded_bound(slice_bytes_));
  }

  bool takes_slices_in_parallel() const override { return true; }

  void put(Index first, std::span<const float> values, const SampleCoding& coding) override {
    const Index size = extent().plane_size();
    std::vector<std::vector<std::byte>> pieces(count_of(values) / size);
    parallel_for_each(count_of(pieces), [&](Index i) {
      ByteBuffer buffer;
      pieces[i] = deflate_piece(samples_of(values.subspan(i * size, size), coding, buffer));
    });
    for (Index i = 0; i < count_of(pieces); ++i) {
      const bool is_next = stream_ && first + i == count_of(appended_);
      is_next ? appended_.push_back(stream_->append(pieces[i], slice_bytes_))
              : spool_->put(first + i, pieces[i]);
    }
  }

  void read(Index slice, std::span<float> values, const SampleCoding& coding) override {
    ChunkBuffers buffers;
    if (slice < count_of(appended_)) {
      inflate_piece(stream_->piece_at(appended_[slice]), buffers.data.resize(slice_bytes_));
    } else {
      spool_->get(slice, buffers.spare);
      inflate_piece(buffers.spare.bytes(), buffers.data.resize(slice_bytes_));
    }
    coding.decode(buffers.data.bytes().data(), values);
  }

  void finish(const Config& /*settings*/, const VolumeMetadata& facts,
              const Annotate& /*annotate*/) override {
    spool_->flush();
    world().on_rank_zero([&] {
      ByteBuffer piece;
      for (Index slice = count_of(appended_); slice < extent().planes; ++slice) {
        spool_->get(slice, piece);
        stream_->append(piece.bytes(), slice_bytes_);
      }
      stream_->finish(bytes_in_text(format_.make({facts, ""})));
    });
    const auto objection = session().objection_to_result();
    world().on_rank_zero([&] { pending_->commit(objection); });
  }

 private:
  const HeaderFormat& format_;
  Index slice_bytes_;
  // Only rank 0 has these three.
  std::optional<PendingFile> pending_;
  std::optional<GzipWriter> stream_;
  std::vector<Range> appended_;  ///< the places of the first slices
  std::optional<PieceSpool> spool_;
};

}  // namespace

std::unique_ptr<VolumeWriter> make_plain_writer(const VolumeOutline& outline) {
  const HeaderFormat* format = header_format_of(outline.outputs.config().path.value());
  outline.outputs.session().world().collective_try([&] {
    const Index side = std::max({outline.extent.planes, outline.extent.rows, outline.extent.columns});
    if (format != nullptr && side > format->longest_side) {
      throw InputError("a {} file has at most {} voxels a side, and this one needs {}. Give another format",
                       format->extension, format->longest_side, side);
    }
  });
  if (format != nullptr && format->is_compressed) return std::make_unique<GzippedWriter>(outline, *format);
  return std::make_unique<PlainWriter>(outline);
}

}  // namespace strata::internal
