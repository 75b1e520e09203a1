// One pass of the shared-memory projector over an image stack.
#pragma once

#include "kernels/common/sink.hpp"
#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/cuda/tile_shape.hpp"
#include "kernels/cuda/window_sources.hpp"

namespace strata {

enum class Stance {
  upright,  ///< a column of outputs lands on one column of each image, in even steps
  tilted,   ///< it lands on any nearly straight line
};

/// The outputs of a pass, and how blocks share them.
struct WindowTiling {
  int rows;
  int points;
  int levels;
  TileShape shape;
  int segments;  ///< in a block
};

/// A batch of images as pairs of halves: [layer][row + 1][column] holds that pixel and the step to the one
/// below.
struct PairImages {
  explicit PairImages(const StackShape& stack)
      : pitch(static_cast<int>(divide_up(stack.width, 4) * 4)),
        height(static_cast<int>(stack.rows.size() + 1)),
        top(static_cast<int>(stack.rows.first - 1)),
        layers(static_cast<int>(lesser<Index>(kWindowLayers, stack.layers.size()))) {}

  STRATA_PORTABLE Index offset(int layer, int row) const { return Index{layer * height + row} * pitch; }
  Index batch_texels() const { return offset(layers, 0); }

  int pitch;
  int height;
  int top;  ///< the whole problem's number for the first row
  int layers;
};

template <class Source>
struct WindowLaunch {
  Source source;
  WindowTiling tiling;
  ImageStack input;
  const float* largest_input;
  std::uint32_t* staged;
  Sink sink;
};

bool can_run_window_kernel(const CudaBackend& backend);

/// Adds all layers of the input to the sink.
template <Stance Pose, class Source>
void launch_window_kernel(const CudaBackend& backend, const WindowLaunch<Source>& launch);

}  // namespace strata
