#include "formats/views/read_ahead.hpp"

#include "core/byte_buffer.hpp"
#include "core/file.hpp"

namespace strata::internal {
namespace {

constexpr Index kBytesReadAhead = Index{1} << 22;

}  // namespace

std::jthread read_ahead(Frames frames, std::vector<Range> views, Range rows) {
  return std::jthread(
      [frames = std::move(frames), views = std::move(views), rows](const std::stop_token& stop) {
        try {
          with_sample_type(frames->type, [&]<class Sample>(Sample /*kind*/) {
            const auto band = greater<Index>(kBytesReadAhead / bytes_of<Sample>(frames->extent.columns), 1);
            std::vector<Sample> samples(lesser(band, rows.size()) * frames->extent.columns);
            for (const Range run : views) {
              for (Index view = run.first; view < run.end && !stop.stop_requested(); ++view)
                for_each_piece(rows, band, [&](Range some) {
                  frames->read({view, view + 1}, some, samples.data());
                });
            }
          });
        } catch (const std::exception&) {
          return;
        }
      });
}

std::jthread read_ahead(std::vector<std::filesystem::path> files, Index most_bytes) {
  return std::jthread([files = std::move(files), most_bytes](const std::stop_token& stop) mutable {
    try {
      ByteBuffer buffer;
      for (const std::filesystem::path& path : files) {
        const File file(path, File::Mode::read);
        if (file.is_in_memory()) continue;
        const Index length = lesser(static_cast<Index>(std::filesystem::file_size(path)), most_bytes);
        for (Index first = 0; first < length && !stop.stop_requested(); first += kBytesReadAhead)
          file.read(first, buffer.resize(lesser(kBytesReadAhead, length - first)));
        most_bytes -= length;
        if (most_bytes == 0 || stop.stop_requested()) return;
      }
    } catch (const std::exception&) {
      return;
    }
  });
}

}  // namespace strata::internal
