#include "preprocess/load_scan.hpp"

#include <map>

#include "core/error.hpp"
#include "io/pipeline.hpp"

namespace strata {
namespace {

/// Rows `rows` and one more at each end, for repairs.
Range with_margin(Range rows, Index detector_rows) {
  return intersection({rows.first - 1, rows.end + 1}, {0, detector_rows});
}

/// Calls `visit(piece)` for the pieces of `whole` between multiples of `length`, as a file's chunks lie.
template <class Visit>
void for_each_aligned_piece(Range whole, Index length, Visit visit) {
  for_each_piece({whole.first / length * length, whole.end}, length,
                 [&](Range piece) { visit(intersection(piece, whole)); });
}

/// Blocks are whole chunks, so that none is decompressed again and again, however the file is chunked. Only a
/// block of more than `most_bytes` as floats is cut further.
Extent block_extent(const hdf5::Dataset& dataset, Extent wanted, Index most_bytes) {
  const Extent chunk = dataset.chunk();
  const Index frames = planes_per_piece(wanted.planes, bytes_of<float>(wanted.plane_size()), most_bytes);
  Extent block{frames / chunk.planes * chunk.planes, dataset.extent().rows, wanted.columns};
  if (chunk.planes > frames) {
    constexpr Index kLeastRows = 8;
    const Index rows = greater(kLeastRows, wanted.rows * frames / chunk.planes);
    block = {chunk.planes, divide_up(rows, chunk.rows) * chunk.rows, wanted.columns};
  }
  const Index most_lines = most_bytes / bytes_of<float>(wanted.columns);
  const Index lines_per_frame = lesser(block.rows, wanted.rows) + 2;
  if (lines_per_frame > most_lines) block.rows = greater<Index>(1, most_lines - 2);
  block.planes = clamped<Index>(most_lines / lines_per_frame, 1, block.planes);
  return block;
}

/// Views that are consecutive in the file, and the position at which the first is held.
struct ViewRun {
  Range views;
  Index position;
};

/// The runs that lie within each block of `length` views in the file. A block is read once for all of them.
std::map<Index, std::vector<ViewRun>> runs_by_block(std::span<const Range> views, Index length) {
  std::map<Index, std::vector<ViewRun>> blocks;
  Index position = 0;
  for (const Range& range : views) {
    for_each_aligned_piece(range, length, [&](Range piece) {
      blocks[piece.first / length].push_back({piece, position});
      position += piece.size();
    });
  }
  return blocks;
}

/// The mean of each pixel's finite samples; NaN if it has none.
std::vector<float> mean_frame(const hdf5::Dataset& frames, Range rows, Index most_bytes) {
  const Extent extent{frames.extent().planes, rows.size(), frames.extent().columns};
  const Extent block = block_extent(frames, extent, most_bytes);
  std::vector<double> sums(extent.plane_size());
  std::vector<float> means(extent.plane_size());  // the counts, until the end
  std::vector<float> samples;
  for_each_piece({0, extent.planes}, block.planes, [&](Range planes) {
    for_each_aligned_piece(rows, block.rows, [&](Range some_rows) {
      const Index pixels = some_rows.size() * extent.columns;
      const Index first_pixel = (some_rows.first - rows.first) * extent.columns;
      samples.resize(planes.size() * pixels);
      frames.read(planes, some_rows, samples.data());
      for (Index plane = 0; plane < planes.size(); ++plane) {
        for (Index pixel = 0; pixel < pixels; ++pixel) {
          const float sample = samples[plane * pixels + pixel];
          sums[first_pixel + pixel] += std::isfinite(sample) ? sample : 0;
          means[first_pixel + pixel] += std::isfinite(sample) ? 1 : 0;
        }
      }
    });
  });
  for (std::size_t pixel = 0; pixel < means.size(); ++pixel)
    means[pixel] = static_cast<float>(sums[pixel] / means[pixel]);
  return means;
}

/// Both are empty for line integrals.
struct References {
  Buffer<float> dark;
  Buffer<float> open;
};

References load_references(const ScanFile& scan, Values values, Range rows, Index most_bytes,
                           Backend& backend) {
  if (values == Values::line_integrals) return {};
  const bool counts = values == Values::counts;
  const Index pixels = rows.size() * scan.projections().extent().columns;
  const std::vector<float> dark =
      counts && scan.darks() ? mean_frame(*scan.darks(), rows, most_bytes) : std::vector<float>(pixels, 0);
  std::vector<float> open =
      counts ? mean_frame(*scan.flats(), rows, most_bytes) : std::vector<float>(pixels, 1);
  for (Index pixel = 0; pixel < pixels; ++pixel) open[pixel] -= dark[pixel];
  return {{backend, dark}, {backend, open}};
}

template <class Sample>
void correct_blocks(const ScanFile& scan, Values values, const ScanSelection& selection, Backend& backend,
                    Array& output, Tally& tally) {
  const hdf5::Dataset& dataset = scan.projections();
  const Sampling sampling = selection.sampling;
  const Range file_rows{selection.rows.first * sampling.rows, selection.rows.end * sampling.rows};
  const Extent extent{output.extent().planes, file_rows.size(), dataset.extent().columns};
  const bool resamples = extent != output.extent();
  const Range all_rows = with_margin(file_rows, dataset.extent().rows);
  // A block is held twice in compute memory and twice on the host, beside the references. Resampled, it may
  // be twice as wide.
  const Index most_bytes = selection.spare_bytes / (resamples ? 8 : 6);
  const References references = load_references(scan, values, all_rows, most_bytes, backend);
  Extent block = block_extent(dataset, extent, most_bytes);
  block.rows = divide_up(block.rows, sampling.rows) * sampling.rows;
  const Index capacity = lesser(block.planes, dataset.extent().planes) *
                         lesser(block.rows + 2, all_rows.size()) * extent.columns;
  Buffer<Sample> frames(backend, capacity);
  Buffer<float> corrected(backend, capacity);
  Buffer<float> resampled(backend, resamples ? capacity / extent.columns * output.extent().columns : 0);
  Uploader<Sample> uploader(backend, capacity);
  const bool chunks_span_views = dataset.chunk().planes > 1;
  for (const auto& entry : runs_by_block(selection.views, block.planes)) {
    const std::vector<ViewRun>& runs = entry.second;
    Range views;
    for (const ViewRun& run : runs) views = hull(views, run.views);
    for_each_aligned_piece(file_rows, block.rows, [&](Range rows) {
      const Range read_rows = with_margin(rows, dataset.extent().rows);
      const Extent read{views.size(), read_rows.size(), extent.columns};
      const auto start_of = [&](const ViewRun& run) {
        return read.offset(run.views.first - views.first, 0, 0);
      };
      const auto at_read_rows = [&](const Buffer<float>& frame) {
        return frame.size() == 0 ? nullptr
                                 : frame.data() + (read_rows.first - all_rows.first) * extent.columns;
      };
      const Sample* samples = uploader.next([&](Sample* host) {
        if (chunks_span_views) return dataset.read(views, read_rows, host);
        for (const ViewRun& run : runs) dataset.read(run.views, read_rows, host + start_of(run));
      });
      for (const ViewRun& run : runs) {
        const Block held{
            {run.position, run.position + run.views.size()},
            Range{rows.first / sampling.rows, rows.end / sampling.rows}.shifted(-selection.rows.first)};
        const Extent made{run.views.size(), rows.size(), extent.columns};
        backend.copy(frames.data(), samples + start_of(run), run.views.size() * read.plane_size());
        backend.run(
            Correct<Sample>{frames.data(), read, at_read_rows(references.dark), at_read_rows(references.open),
                            rows.first - read_rows.first, corrected.data(),
                            sampling.rows > 1
                                ? nullptr
                                : selection.owned_rows + run.position * extent.rows + held.rows.first,
                            extent.rows},
            made, tally.data());
        if (resamples)
          backend.run(Resample{corrected.data(), made, sampling, resampled.data()},
                      held.extent(output.extent().columns));
        output.write(backend, held, (resamples ? resampled : corrected).data());
      }
    });
  }
  backend.synchronize();
}

/// Of this share of the blocks of `dataset`. `first_line` numbers its first row among those of all datasets.
Checksum checksum_of_frames(const hdf5::Dataset& dataset, Index first_line, const ScanShare& share) {
  const Extent extent = dataset.extent();
  const Extent block =
      block_extent(dataset, {extent.planes, share.rows.size(), extent.columns}, share.spare_bytes / 2);
  Checksum sum = 0;
  Index number = 0;
  std::vector<float> samples;
  for_each_piece({0, extent.planes}, block.planes, [&](Range planes) {
    for_each_aligned_piece(share.rows, block.rows, [&](Range rows) {
      if (number++ % share.parts != share.part) return;
      const Index pixels = rows.size() * extent.columns;
      samples.resize(planes.size() * pixels);
      dataset.read(planes, rows, samples.data());
      for (Index plane = planes.first; plane < planes.end; ++plane) {
        sum += checksum_of_rows(std::span(samples).subspan((plane - planes.first) * pixels, pixels),
                                extent.columns, first_line + plane * extent.rows + rows.first);
      }
    });
  });
  return sum;
}

}  // namespace

Values resolve_values(const ScanFile& scan, std::optional<Values> stated, Remarks& remarks) {
  const bool is_float = scan.projections().type_name().starts_with("float");
  if (!scan.flats() && (stated ? stated == Values::counts : !is_float)) {
    throw InputError(
        "{} holds counts but no flats ({}). Add flats to the file, or give --values transmission or --values "
        "line-integrals if it is corrected already",
        scan.file().name(), kFlatsPath);
  }
  const Values values = stated.value_or(scan.flats() ? Values::counts : Values::line_integrals);
  if (!stated && !scan.flats())
    remarks.assumptions.emplace_back("float data without flats is taken as line integrals (--values)");
  if (values == Values::counts && !scan.darks())
    remarks.assumptions.emplace_back("no darks, so the dark level is 0");
  return values;
}

RepairCounts load_scan(const ScanFile& scan, Values values, const ScanSelection& selection, Backend& backend,
                       Array& line_integrals) {
  if (line_integrals.extent().size() == 0) return {};
  Tally tally(backend);
  // Detectors' own 16-bit counts travel to the GPU as they are; HDF5 converts every other type.
  if (const std::string type = scan.projections().type_name(); type == "uint16" || type == "uint8") {
    correct_blocks<std::uint16_t>(scan, values, selection, backend, line_integrals, tally);
  } else {
    correct_blocks<float>(scan, values, selection, backend, line_integrals, tally);
  }
  const auto sums = tally.take();
  RepairCounts counts{};
  for (std::size_t kind = 0; kind < counts.size(); ++kind)
    counts.at(kind) = static_cast<Index>(sums.at(kind));
  if (counts[kUnfillable] > 0) {
    throw InputError(
        "{} has patches of non-finite values, 3 x 3 pixels or more, in the scan or its flats or darks. Only "
        "isolated pixels can be repaired: remove or fill those frames",
        scan.file().name());
  }
  return counts;
}

Checksum checksum_of_scan(const ScanFile& scan, ScanShare share) {
  const Extent extent = scan.projections().extent();
  if (share.rows.empty()) return 0;
  share.rows = with_margin(share.rows, extent.rows);
  Checksum sum = checksum_of_frames(scan.projections(), 0, share);
  Index frames = extent.planes;
  for (const auto* references : {&scan.flats(), &scan.darks()}) {
    if (*references) sum += checksum_of_frames(**references, frames * extent.rows, share);
    frames += frame_count(*references) + 1;
  }
  return sum;
}

}  // namespace strata
