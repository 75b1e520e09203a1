// Reads a PNG image with libpng. The samples are taken as they are stored, with no gamma correction. A colour
// image is read if its three channels are equal, since many programs save grey images that way.
#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <cstdio>

#include "core/error.hpp"
#include "formats/images/image_files.hpp"
#include "geometry/validate.hpp"

namespace strata::internal {
namespace {

/// An open PNG file whose header has been read.
class PngReader {
 public:
  explicit PngReader(const std::string& name)
      : name_(name), file_(std::fopen(name.c_str(), "rb"), &std::fclose) {
    if (!file_) throw InputError("cannot open {}. Check the path and its permissions", name_);
    state_.png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &cause_, on_error, [](png_structp, const char*) {});
    state_.info = png_create_info_struct(state_.png);
    if (state_.info == nullptr) throw std::bad_alloc();
    call([&] {
      png_init_io(state_.png, file_.get());
      png_read_info(state_.png, state_.info);
      if (png_get_color_type(state_.png, state_.info) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(state_.png);
      png_set_packing(state_.png);
      png_set_strip_alpha(state_.png);
      passes_ = png_set_interlace_handling(state_.png);
      png_read_update_info(state_.png, state_.info);
    });
  }

  FrameMetadata facts() const {
    const Extent extent{1, png_get_image_height(state_.png, state_.info),
                        png_get_image_width(state_.png, state_.info)};
    validate_scan_extent(extent);
    // A damaged header must not cause a huge allocation, and deflate packs about a thousandfold at best.
    constexpr Index kMostPixelsInAByte = Index{8} * 1100;
    if (extent.size() > kMostPixelsInAByte * static_cast<Index>(std::filesystem::file_size(name_)))
      throw InputError("{} is cut short or damaged. Give a complete file", name_);
    return {name_,
            extent,
            extent,
            {SampleKind::unsigned_integer, png_get_bit_depth(state_.png, state_.info)},
            true};
  }

  template <class T>
  void read(Range rows, T* to) {
    const FrameMetadata image = facts();
    const auto pitch = static_cast<Index>(png_get_rowbytes(state_.png, state_.info));
    // The last line of the buffer takes the rows that are not wanted.
    std::vector<png_byte> bytes((rows.size() + 1) * pitch);
    call([&] {
      for (int pass = 1; pass <= passes_; ++pass) {
        for (Index row = 0; row < (pass == passes_ ? rows.end : image.extent.rows); ++row)
          png_read_row(state_.png, &bytes[(rows.contains(row) ? row - rows.first : rows.size()) * pitch],
                       nullptr);
      }
    });
    const Index size = image.type.bits / 8;
    const Index step = size * png_get_channels(state_.png, state_.info);
    for (Index i = 0; i < rows.size() * image.extent.columns; ++i) {
      const png_byte* pixel = &bytes[i * step];
      if (!std::equal(pixel + size, pixel + step, pixel))
        throw InputError("{} holds colour. Save it in grey", name_);
      to[i] = static_cast<T>(size == 1 ? pixel[0] : pixel[0] << 8 | pixel[1]);
    }
  }

 private:
  struct State {
    png_structp png = nullptr;
    png_infop info = nullptr;

    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  static void on_error(png_structp png, const char* cause) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = cause;
    png_longjmp(png, 1);
  }

  /// libpng reports an error by a long jump, so `calls` must create no object that has a destructor.
  template <class Calls>
  void call(Calls calls) {
    if (setjmp(png_jmpbuf(state_.png)) != 0)
      throw InputError("{} is cut short or damaged ({}). Give a complete file", name_, cause_);
    calls();
  }

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string cause_;
  State state_;
  int passes_ = 1;
};

class PngFrames final : public FrameStack {
 public:
  using FrameStack::FrameStack;

  void read(Range /*frames*/, Range rows, Samples to) const override {
    PngReader reader(label);
    if (reader.facts().extent != extent) throw InputError("{} has changed. Run again", label);
    std::visit([&](auto* first) { reader.read(rows, first); }, to);
  }
};

}  // namespace

ImageFile open_png(const std::filesystem::path& path) {
  return {std::make_shared<PngFrames>(PngReader(path.string()).facts())};
}

}  // namespace strata::internal
