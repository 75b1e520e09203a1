#include "preprocess/load_scan.hpp"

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

/// Blocks are whole chunks, so that none is decompressed again and again, however the file is chunked.
Extent block_extent(const hdf5::Dataset& dataset, Extent wanted, Index sample_bytes) {
  const Extent chunk = dataset.chunk();
  const Index frames = planes_per_piece(wanted.planes, wanted.plane_size() * sample_bytes);
  if (chunk.planes <= frames)
    return {frames / chunk.planes * chunk.planes, dataset.extent().rows, wanted.columns};
  constexpr Index kLeastRows = 8;
  const Index rows = greater(kLeastRows, wanted.rows * frames / chunk.planes);
  return {chunk.planes, divide_up(rows, chunk.rows) * chunk.rows, wanted.columns};
}

/// The mean of each pixel's finite samples; NaN if it has none.
std::vector<float> mean_frame(const hdf5::Dataset& frames, Range rows) {
  const Extent extent{frames.extent().planes, rows.size(), frames.extent().columns};
  const Extent block = block_extent(frames, extent, sizeof(float));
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

References load_references(const ScanFile& scan, Values values, Range rows, Backend& backend) {
  if (values == Values::line_integrals) return {};
  const bool counts = values == Values::counts;
  const Index pixels = rows.size() * scan.projections().extent().columns;
  const std::vector<float> dark =
      counts && scan.darks() ? mean_frame(*scan.darks(), rows) : std::vector<float>(pixels, 0);
  std::vector<float> open = counts ? mean_frame(*scan.flats(), rows) : std::vector<float>(pixels, 1);
  for (Index pixel = 0; pixel < pixels; ++pixel) open[pixel] -= dark[pixel];
  return {{backend, dark}, {backend, open}};
}

template <class Sample>
void correct_blocks(const ScanFile& scan, Values values, const ScanSelection& selection, Backend& backend,
                    Field& output, Tally& tally) {
  const hdf5::Dataset& dataset = scan.projections();
  const Extent extent = output.extent();
  const Range all_rows = with_margin(selection.rows, dataset.extent().rows);
  const References references = load_references(scan, values, all_rows, backend);
  const Extent block = block_extent(dataset, extent, sizeof(Sample));
  const Index capacity =
      lesser(block.planes, extent.planes) * lesser(block.rows + 2, all_rows.size()) * extent.columns;
  Buffer<Sample> frames(backend, capacity);
  Uploader<Sample> uploader(backend, capacity);
  Index position = 0;
  for (const Range& range : selection.views) {
    for_each_aligned_piece(range, block.planes, [&](Range views) {
      for_each_aligned_piece(selection.rows, block.rows, [&](Range rows) {
        const Range read_rows = with_margin(rows, dataset.extent().rows);
        const Extent read{views.size(), read_rows.size(), extent.columns};
        const auto at_read_rows = [&](const Buffer<float>& frame) {
          return frame.size() == 0 ? nullptr
                                   : frame.data() + (read_rows.first - all_rows.first) * extent.columns;
        };
        uploader.upload(frames.data(), read.size(),
                        [&](Sample* host) { dataset.read(views, read_rows, host); });
        backend.run(
            Correct<Sample>{frames.data(), read, at_read_rows(references.dark), at_read_rows(references.open),
                            rows.first - read_rows.first, output.data(), extent,
                            position * extent.rows + rows.first - selection.rows.first, selection.owned_rows},
            {views.size(), rows.size(), extent.columns}, tally.data());
      });
      position += views.size();
    });
  }
  backend.synchronize();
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
                       Field& line_integrals) {
  if (line_integrals.size() == 0) return {};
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

}  // namespace strata
