#include "formats/views/cached_frames.hpp"

#include <algorithm>
#include <thread>

#include "core/profile.hpp"
#include "core/threads.hpp"

namespace strata::internal {
namespace {

constexpr Index kCacheAlignment = 64;

Index aligned(Index bytes) { return divide_up(bytes, kCacheAlignment) * kCacheAlignment; }

}  // namespace

CachedFrames::CachedFrames(Frames source) : FrameStack(FrameMetadata(*source)), source_(std::move(source)) {
  constexpr Index kLeastCellSamples = Index{1} << 18;
  const Index band = chunk.planes * chunk.rows * extent.columns;
  cell_ = {chunk.planes, divide_up(kLeastCellSamples, band) * chunk.rows, extent.columns};
}

Block CachedFrames::cells_of(Block block) const {
  return {{block.planes.first / cell_.planes, divide_up(block.planes.end, cell_.planes)},
          {block.rows.first / cell_.rows, divide_up(block.rows.end, cell_.rows)}};
}

Index CachedFrames::flag_bytes(Block block) const { return aligned(cells_of(block).extent(1).size()); }

Index CachedFrames::bytes_for(Block block) const {
  return flag_bytes(block) + aligned(block.extent(extent.columns).size() * sample_bytes());
}

void CachedFrames::keep(Block block, std::shared_ptr<const Mapping> memory, Index offset, bool unmaps) {
  kept_ = block;
  memory_ = std::move(memory);
  offset_ = offset;
  unmaps_ = unmaps;
}

std::atomic_ref<CachedFrames::CellState> CachedFrames::state_of(Index plane, Index row) const {
  auto* states = reinterpret_cast<CellState*>(memory_->data() + offset_);
  return std::atomic_ref(states[cells_of(kept_).offset_of({{plane, plane + 1}, {row, row + 1}}, 1)]);
}

Index CachedFrames::offset_of(Index frame, Index row) const {
  return offset_ + flag_bytes(kept_) +
         kept_.offset_of({{frame, frame + 1}, {row, row + 1}}, extent.columns) * sample_bytes();
}

void CachedFrames::fill(Index plane, Index row) const {
  if (auto expected = CellState::absent;
      !state_of(plane, row).compare_exchange_strong(expected, CellState::claimed))
    return;
  const Range frames = intersection(Range{0, cell_.planes}.shifted(plane * cell_.planes), kept_.planes);
  const Range rows = intersection(Range{0, cell_.rows}.shifted(row * cell_.rows), kept_.rows);
  const Index size = rows.size() * extent.columns;
  try {
    with_sample_type(type, [&]<class Sample>(Sample /*kind*/) {
      const auto place = [&](Index frame) {
        return reinterpret_cast<Sample*>(memory_->data() + offset_of(frame, rows.first));
      };
      if (frames.size() == 1 || rows == kept_.rows) return source_->read(frames, rows, place(frames.first));
      std::vector<Sample> samples(frames.size() * size);
      source_->read(frames, rows, samples.data());
      for (Index i = 0; i < frames.size(); ++i)
        std::copy_n(&samples[i * size], size, place(frames.first + i));
    });
    if (unmaps_)
      memory_->unmap_pages({offset_of(frames.first, rows.first), offset_of(frames.end - 1, rows.end)});
    state_of(plane, row) = CellState::ready;
  } catch (const std::exception&) {
    // The fault may be in a frame that nobody needs. A reader that does need it meets the error in the
    // source.
    state_of(plane, row) = CellState::failed;
  }
}

bool CachedFrames::await(Block cells) const {
  constexpr double kLongestWait = 30;  // seconds
  constexpr Index kMostPlanesAhead = 256;
  const Index end = lesser(cells.planes.end + kMostPlanesAhead, cells_of(kept_).planes.end);
  const Index threads = host_threads();
  for (Stopwatch waiting; waiting.seconds() < kLongestWait;) {
    std::vector<std::pair<Index, Index>> absent;
    bool is_complete = true;
    for (Index plane = cells.planes.first; plane < end; ++plane) {
      const bool is_needed = cells.planes.contains(plane);
      if (!is_needed && is_complete) return true;
      if (!is_needed && count_of(absent) >= threads) break;
      for (Index row = cells.rows.first; row < cells.rows.end; ++row) {
        const CellState state = state_of(plane, row);
        if (is_needed && state == CellState::failed) return false;
        is_complete = is_complete && (!is_needed || state == CellState::ready);
        if (state == CellState::absent) absent.emplace_back(plane, row);
      }
    }
    if (is_complete) return true;
    if (absent.empty()) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    } else {
      parallel_for_each(count_of(absent), [&](Index cell) { fill(absent[cell].first, absent[cell].second); });
      waiting = {};
    }
  }
  return false;
}

void CachedFrames::read(Range frames, Range rows, Samples to) const {
  if (frames.empty() || rows.empty() || intersection(frames, kept_.planes) != frames ||
      intersection(rows, kept_.rows) != rows || !await(cells_of({frames, rows})))
    return source_->read(frames, rows, to);
  const Index size = rows.size() * extent.columns;
  parallel_for_ranges(frames.size(), size * sample_bytes(), [&](Range share) {
    with_sample_type(type, [&]<class Sample>(Sample /*kind*/) {
      for (Index i = share.first; i < share.end; ++i) {
        const auto* kept =
            reinterpret_cast<const Sample*>(memory_->data() + offset_of(frames.first + i, rows.first));
        std::visit([&](auto* first) { std::copy_n(kept, size, first + i * size); }, to);
      }
    });
  });
  if (unmaps_)
    memory_->unmap_pages({offset_of(frames.first, rows.first), offset_of(frames.end - 1, rows.end)});
}

}  // namespace strata::internal
