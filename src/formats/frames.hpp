// A stack of images in any file, of which a rank reads only its part.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "operators/strided_array.hpp"

namespace strata {

enum class SampleKind { unsigned_integer, signed_integer, floating };

struct SampleType {
  SampleKind kind = SampleKind::floating;
  Index bits = 32;

  bool fits_uint16() const { return kind == SampleKind::unsigned_integer && bits <= 16; }

  /// "uint16", "float32", ...
  std::string name() const;
  bool operator==(const SampleType&) const = default;
};

/// Where dense rows go. Only a type that fits may go to 16-bit counts.
using Samples = std::variant<float*, std::uint16_t*>;

inline Samples advanced(Samples samples, Index count) {
  return std::visit([count](auto* first) { return Samples(first + count); }, samples);
}

struct FrameFacts {
  std::string label;  ///< for messages
  Extent extent;
  Extent chunk;  ///< the piece that is stored, and decompressed, as a whole
  SampleType type;
};

/// Failures to read are InputErrors that name the file.
class FrameStack : public FrameFacts {
 public:
  explicit FrameStack(FrameFacts facts) : FrameFacts(std::move(facts)) {}
  FrameStack(const FrameStack&) = delete;
  FrameStack& operator=(const FrameStack&) = delete;
  virtual ~FrameStack() = default;

  virtual void read(Range frames, Range rows, Samples to) const = 0;
  /// Null unless the frames are an array in memory.
  virtual const StridedArray* array() const { return nullptr; }
};

using Frames = std::shared_ptr<const FrameStack>;

inline Index frame_count(const Frames& frames) { return frames ? frames->extent.planes : 0; }

/// Images that the metadata describes and that cannot be read, for the reason `why`. Unknown sizes are 0.
Frames absent_frames(FrameFacts facts, std::string why);

/// `queue` fetches those that are on a device.
Frames array_frames(std::string label, const StridedArray& array, Queue& queue);

/// Each list rises.
struct Pick {
  std::vector<Index> frames;
  std::vector<Index> rows;
  Range columns;
};

std::vector<Index> indices_of(Range range);
Pick all_of(Extent extent);

/// Null if `source` is, or if no frame is picked.
Frames picked(const Frames& source, Pick pick);
Frames picked_frames(const Frames& source, std::vector<Index> frames);

/// For a source whose planes, rows and columns are the `order`th axes of the result.
using AxisOrder = std::array<int, 3>;
inline constexpr AxisOrder kSinogramOrder{1, 0, 2};
Frames reordered(const Frames& source, AxisOrder order);

/// Keeps what was read, up to `most_bytes`, for work that reads the same few rows again and again.
Frames remembered(const Frames& source, Index most_bytes);

}  // namespace strata
