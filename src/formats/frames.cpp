#include "formats/frames.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/threads.hpp"

namespace strata::internal {
namespace {

// About the most samples that are read into a temporary buffer, to be picked from or reordered.
constexpr Index kLargestDetour = Index{1} << 22;

class AbsentFrames final : public FrameStack {
 public:
  AbsentFrames(FrameMetadata facts, std::string why) : FrameStack(std::move(facts)), why_(std::move(why)) {}
  void read(Range /*frames*/, Range /*rows*/, Samples /*to*/) const override { throw InputError("{}", why_); }

 private:
  std::string why_;
};

class ArrayFrames final : public FrameStack {
 public:
  ArrayFrames(std::string name, const StridedArray& array, Queue& queue)
      : FrameStack({std::move(name), array.extent, {1, 1, array.extent.columns}, {}}),
        array_(array),
        queue_(queue) {}

  void read(Range frames, Range rows, Samples to) const override {
    array_.part(frames, rows).copy_to_host(queue_, std::get<float*>(to));
  }
  const StridedArray* array() const override { return &array_; }

  /// The selection as an array of its own, or null unless its frames are evenly spaced and its rows adjacent.
  Frames part(const FrameSelection& pick) const {
    const Index step = pick.frames.size() > 1 ? pick.frames[1] - pick.frames[0] : 1;
    const Range rows{pick.rows.front(), pick.rows.back() + 1};
    if (rows.size() != count_of(pick.rows) || std::ranges::adjacent_find(pick.frames, [&](Index a, Index b) {
                                                return b - a != step;
                                              }) != pick.frames.end())
      return nullptr;
    StridedArray kept =
        array_.part(Range{0, count_of(pick.frames)}.shifted(pick.frames.front()), rows, pick.columns);
    kept.plane_pitch *= step;
    return array_frames(label, kept, queue_);
  }

 private:
  StridedArray array_;
  Queue& queue_;
};

/// Divides `positions` in the list `indices` into groups that are each read with one call, gaps included. An
/// index joins the group before it if it is consecutive with the last index or shares its chunk, as long as
/// the group spans at most `most` indices.
std::vector<Range> groups_of(const std::vector<Index>& indices, Range positions, Index chunk, Index most) {
  std::vector<Range> groups;
  for (Index i = positions.first; i < positions.end; ++i) {
    const bool joins = !groups.empty() && indices[i] - indices[groups.back().first] < most &&
                       (indices[i] == indices[i - 1] + 1 || indices[i] / chunk == indices[i - 1] / chunk);
    if (!joins) groups.push_back({i, i});
    ++groups.back().end;
  }
  return groups;
}

Range spanned(const std::vector<Index>& indices, Range positions) {
  return {indices[positions.first], indices[positions.end - 1] + 1};
}

class PickedFrames final : public FrameStack {
 public:
  PickedFrames(Frames source, FrameSelection pick)
      : FrameStack(FrameMetadata(*source)), source_(std::move(source)), pick_(std::move(pick)) {
    extent = {count_of(pick_.frames), count_of(pick_.rows), pick_.columns.size()};
    chunk = {lesser(chunk.planes, extent.planes), lesser(chunk.rows, extent.rows), extent.columns};
  }

  void read(Range frames, Range rows, Samples to) const override {
    const Index columns = source_->extent.columns;
    const Extent stored = source_->chunk;
    const Range all_rows = spanned(pick_.rows, rows);
    const bool whole_rows = all_rows.size() == rows.size() && columns == extent.columns;
    const Index rows_read = lesser(all_rows.size(), rows.size() * stored.rows);
    const Index frames_at_once = greater(stored.planes, kLargestDetour / (rows_read * columns));
    const std::vector<Range> groups =
        groups_of(pick_.frames, frames, stored.planes, whole_rows ? source_->extent.planes : frames_at_once);
    for_each_part(*this, count_of(groups), [&](Index number) {
      const Range group = groups[number];
      const Range span = spanned(pick_.frames, group);
      const Samples start = advanced(to, (group.first - frames.first) * rows.size() * extent.columns);
      if (whole_rows && span.size() == group.size()) {
        source_->read(span, all_rows, start);
      } else {
        std::visit([&](auto* first) { gather(group, rows, first); }, start);
      }
    });
  }

 private:
  template <class T>
  void gather(Range frames, Range rows, T* to) const {
    const Range span = spanned(pick_.frames, frames);
    const Index columns = source_->extent.columns;
    const Index chunk_rows = source_->chunk.rows;
    std::vector<T> samples;
    for (const Range group : groups_of(pick_.rows, rows, chunk_rows,
                                       greater(chunk_rows, kLargestDetour / (span.size() * columns)))) {
      const Range row_span = spanned(pick_.rows, group);
      const Index frame_size = row_span.size() * columns;
      const Index length = greater(source_->chunk.planes, kLargestDetour / frame_size);
      for (const Range some : groups_of(pick_.frames, frames, source_->chunk.planes, length)) {
        const Range read = spanned(pick_.frames, some);
        samples.resize(read.size() * frame_size);
        source_->read(read, row_span, samples.data());
        for (Index frame = some.first; frame < some.end; ++frame) {
          for (Index row = group.first; row < group.end; ++row) {
            std::copy_n(&samples[(pick_.frames[frame] - read.first) * frame_size +
                                 (pick_.rows[row] - row_span.first) * columns + pick_.columns.first],
                        extent.columns,
                        to + ((frame - frames.first) * rows.size() + row - rows.first) * extent.columns);
          }
        }
      }
    }
  }

  Frames source_;
  FrameSelection pick_;
};

class ReorderedFrames final : public FrameStack {
 public:
  ReorderedFrames(Frames source, AxisOrder order)
      : FrameStack(FrameMetadata(*source)), source_(std::move(source)), order_(order) {
    extent = turned(extent);
    chunk = turned(chunk);
  }

  void read(Range frames, Range rows, Samples to) const override {
    const std::array wanted{frames, rows, Range{0, extent.columns}};
    const std::array steps{rows.size() * extent.columns, extent.columns, Index{1}};
    const Range planes = wanted.at(order_[0]);
    const Range lines = wanted.at(order_[1]);
    const Range places = wanted.at(order_[2]);
    const Index width = source_->extent.columns;
    const Index stored = source_->chunk.planes;
    const Index length = greater<Index>(1, kLargestDetour / (lines.size() * width * stored)) * stored;
    std::visit(
        [&]<class T>(T* first) {
          std::vector<T> samples;
          for_each_aligned_piece(planes, length, [&](Range piece) {
            samples.resize(piece.size() * lines.size() * width);
            source_->read(piece, lines, samples.data());
            for (Index line = 0; line < piece.size() * lines.size(); ++line) {
              T* start = first + (piece.first - planes.first + line / lines.size()) * steps.at(order_[0]) +
                         line % lines.size() * steps.at(order_[1]);
              const Index step = steps.at(order_[2]);
              for (Index i = 0; i < places.size(); ++i)
                start[i * step] = samples[line * width + places.first + i];
            }
          });
        },
        to);
  }

 private:
  Extent turned(Extent stored) const {
    std::array<Index, 3> sizes{};
    sizes.at(order_[0]) = stored.planes;
    sizes.at(order_[1]) = stored.rows;
    sizes.at(order_[2]) = stored.columns;
    return {sizes[0], sizes[1], sizes[2]};
  }

  Frames source_;
  AxisOrder order_;
};

}  // namespace

std::string SampleType::name() const {
  constexpr std::array kFamilies{"uint", "int", "float"};
  return fmt::format("{}{}", kFamilies.at(static_cast<std::size_t>(kind)), bits);
}

void for_each_part(const FrameMetadata& frames, Index count, const std::function<void(Index part)>& read) {
  if (frames.is_compressed) return parallel_for_each(count, read);
  for (Index part = 0; part < count; ++part) read(part);
}

void for_each_share_of_files(const FrameMetadata& frames, Index count, Index samples,
                             const std::function<void(Range share)>& read) {
  constexpr Index kCostOfOpening = Index{1} << 17;  // opening a file counts as reading this many bytes
  if (!frames.is_compressed)
    return parallel_for_ranges(count, bytes_of<float>(samples) + kCostOfOpening, read);
  parallel_for_each(count, [&](Index frame) { read({frame, frame + 1}); });
}

Frames absent_frames(FrameMetadata facts, std::string why) {
  return std::make_shared<AbsentFrames>(std::move(facts), std::move(why));
}

Frames array_frames(std::string label, const StridedArray& array, Queue& queue) {
  return std::make_shared<ArrayFrames>(std::move(label), array, queue);
}

std::vector<Index> indices_of(Range range) {
  std::vector<Index> indices(range.size());
  std::iota(indices.begin(), indices.end(), range.first);
  return indices;
}

FrameSelection all_of(Extent extent) {
  return {indices_of({0, extent.planes}), indices_of({0, extent.rows}), {0, extent.columns}};
}

Frames picked(const Frames& source, FrameSelection pick) {
  if (!source || pick.frames.empty()) return nullptr;
  if (Extent{count_of(pick.frames), count_of(pick.rows), pick.columns.size()} == source->extent)
    return source;
  if (const auto* array = dynamic_cast<const ArrayFrames*>(source.get())) {
    if (Frames part = array->part(pick)) return part;
  }
  return std::make_shared<PickedFrames>(source, std::move(pick));
}

Frames picked_frames(const Frames& source, std::vector<Index> frames) {
  return picked(source,
                {std::move(frames), indices_of({0, source->extent.rows}), {0, source->extent.columns}});
}

Frames reordered(const Frames& source, AxisOrder order) {
  return order == AxisOrder{0, 1, 2} ? source : std::make_shared<ReorderedFrames>(source, order);
}

}  // namespace strata::internal
