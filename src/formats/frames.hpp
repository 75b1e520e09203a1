// Defines FrameStack, the interface through which images are read from any file or array. A frame is one 2D
// image, such as a projection, a flat or a slice, and a sample is one of its stored values. A stack reads any
// range of rows of any range of frames, so a rank reads only its own part. Further stacks wrap another to
// pick some of its frames, rows and columns, or to reorder its axes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "operators/strided_array.hpp"

namespace strata::internal {

enum class SampleKind { unsigned_integer, signed_integer, floating };

struct SampleType {
  SampleKind kind = SampleKind::floating;
  Index bits = 32;

  bool fits_uint16() const { return kind == SampleKind::unsigned_integer && bits <= 16; }

  /// "uint16", "float32", ...
  std::string name() const;
  bool operator==(const SampleType&) const = default;
};

/// The destination of a read, which receives the rows without gaps. It may be 16-bit only if the stack's
/// sample type fits_uint16().
using Samples = std::variant<float*, std::uint16_t*>;

inline Samples advanced(Samples samples, Index count) {
  return std::visit([count](auto* first) { return Samples(first + count); }, samples);
}

/// Returns `visit(Sample())`, where `Sample` is the type in which samples of `type` are read the fastest.
template <class Visit>
auto with_sample_type(SampleType type, Visit visit) {
  if (type.fits_uint16()) return visit(std::uint16_t{0});
  return visit(0.F);
}

struct FrameMetadata {
  std::string label;  ///< for messages
  Extent extent;
  Extent chunk;  ///< the piece that is stored, and decompressed, as a whole
  SampleType type;
  /// Whether reading is bound by decompression. Several threads may read such a stack at once.
  bool is_compressed = false;
};

/// Failures to read are InputErrors that name the file.
class FrameStack : public FrameMetadata {
 public:
  explicit FrameStack(FrameMetadata facts) : FrameMetadata(std::move(facts)) {}
  FrameStack(const FrameStack&) = delete;
  FrameStack& operator=(const FrameStack&) = delete;
  virtual ~FrameStack() = default;

  virtual void read(Range frames, Range rows, Samples to) const = 0;
  /// The array behind the frames if they are an array in memory, and otherwise null.
  virtual const StridedArray* array() const { return nullptr; }
};

using Frames = std::shared_ptr<const FrameStack>;

inline Index frame_count(const Frames& frames) { return frames ? frames->extent.planes : 0; }

/// Calls `read(part)` for each of `count` parts of `frames`, in parallel if the frames are compressed.
void for_each_part(const FrameMetadata& frames, Index count, const std::function<void(Index part)>& read);

/// Calls `read(share)` in parallel for shares of `count` frames that are files or pages of their own. Each
/// has `samples` to be read.
void for_each_share_of_files(const FrameMetadata& frames, Index count, Index samples,
                             const std::function<void(Range share)>& read);

/// A stack for images that the metadata describes but that cannot be read. Reading it throws an InputError
/// with the message `why`. Sizes that are unknown are 0.
Frames absent_frames(FrameMetadata facts, std::string why);

/// A stack over an array in memory. If the array is on a device, `queue` copies its frames to the host.
Frames array_frames(std::string label, const StridedArray& array, Queue& queue);

/// A selection from a stack. The frames and the rows must each be in rising order.
struct FrameSelection {
  std::vector<Index> frames;
  std::vector<Index> rows;
  Range columns;
};

std::vector<Index> indices_of(Range range);
FrameSelection all_of(Extent extent);

/// The stack of the selected part of `source`. It is null if `source` is null or no frame is picked.
Frames picked(const Frames& source, FrameSelection pick);
Frames picked_frames(const Frames& source, std::vector<Index> frames);

/// The order in which a source stores its axes. Its planes, rows and columns become the axes order[0],
/// order[1] and order[2] of the result, where 0 is the frame, 1 the row and 2 the column.
using AxisOrder = std::array<int, 3>;
inline constexpr AxisOrder kSinogramOrder{1, 0, 2};
Frames reordered(const Frames& source, AxisOrder order);

}  // namespace strata::internal
