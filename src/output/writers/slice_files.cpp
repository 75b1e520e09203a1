// Writes a volume as a folder with one TIFF file for each slice. The files get their tags at the end, since
// those tell of the whole volume.
#include "core/threads.hpp"
#include "io/slice_folder.hpp"
#include "io/tiff_layout.hpp"
#include "options/deck.hpp"
#include "output/writers/shared_folder.hpp"
#include "output/writers/stored_samples.hpp"
#include "output/writers/volume_writer.hpp"

namespace strata::internal {
namespace {

std::vector<std::filesystem::path> slice_file_names(Index slices) {
  std::vector<std::filesystem::path> names;
  for (Index slice = 0; slice < slices; ++slice) names.emplace_back(slice_file_name(slice));
  return names;
}

class SliceFilesWriter final : public VolumeWriter {
 public:
  explicit SliceFilesWriter(const VolumeOutline& outline)
      : VolumeWriter(outline),
        layout_({1, extent().rows, extent().columns}, outline.type),
        folder_(outline.outputs, slice_file_names(extent().planes),
                extent().planes *
                    (layout_.directories_start() +
                     layout_.directories_bound(count_of(deck_of(outline.settings))) + kWastedByAFile)) {}

  bool takes_slices_in_parallel() const override { return true; }
  void make_room(Index end) override {
    folder_.release(static_cast<double>(end) / static_cast<double>(extent().planes));
  }

  void put(Index first, std::span<const float> values, const SampleCoding& coding) override {
    const Index size = extent().plane_size();
    parallel_for_each(count_of(values) / size, [&](Index i) {
      ByteBuffer buffer;
      File file(path_of(first + i), File::Mode::create);
      file.write(TiffLayout::kFirstSample, samples_of(values.subspan(i * size, size), coding, buffer));
      file.start_flushing({0, layout_.directories_start()});
    });
    for (Index i = 0; i < count_of(values) / size; ++i) own_.push_back(first + i);
  }

  void read(Index slice, std::span<float> values, const SampleCoding& coding) override {
    read_samples(File(path_of(slice), File::Mode::read), TiffLayout::kFirstSample, values, coding);
  }

  void finish(const Config& /*settings*/, const VolumeMetadata& facts,
              const Annotate& /*annotate*/) override {
    world().collective_try([&] {
      const std::string header = layout_.header();
      const std::string directory = layout_.directories(facts);
      parallel_for_each(count_of(own_), [&](Index i) {
        File file(path_of(own_[i]), File::Mode::write);
        file.write(0, std::as_bytes(std::span(header)));
        file.write(layout_.directories_start(), std::as_bytes(std::span(directory)));
        file.flush();
      });
    });
    folder_.commit();
  }

 private:
  std::filesystem::path path_of(Index slice) const { return folder_.path() / slice_file_name(slice); }

  TiffLayout layout_;
  SharedFolder folder_;
  std::vector<Index> own_;  ///< the slices that this rank has put
};

}  // namespace

std::unique_ptr<VolumeWriter> make_slice_folder_writer(const VolumeOutline& outline) {
  return std::make_unique<SliceFilesWriter>(outline);
}

}  // namespace strata::internal
