#include "kernels/cuda/tensor_projector.hpp"

#include <algorithm>

namespace strata {
namespace {

Index staged_octets(const SlicewisePasses& passes) {
  const auto octets = [](const SlicewisePass& pass) {
    return count_of(pass.lines) * TensorLaunch::octets_per_sample(pass.levels) *
           TensorLaunch::staged_pitch(pass.input.width);
  };
  Index most = octets(passes.back);
  for (const SlicewisePass& pass : passes.forward) most = greater(most, octets(pass));
  return most;
}

}  // namespace

template <class Stages>
std::optional<Offer> TensorProjector<Stages>::offer(const CudaBackend& backend, const Subproblem& part) {
  const auto passes = slicewise_passes(part);
  if (!passes || !can_run_tensor_kernel<Stages>(backend)) return std::nullopt;
  const auto can_tile = [](const SlicewisePass& pass) {
    return tile_points(pass, Stages::kSamples).has_value();
  };
  if (!can_tile(passes->back) || !std::all_of(passes->forward.begin(), passes->forward.end(), can_tile))
    return std::nullopt;
  return Offer{bytes_of<Octet>(staged_octets(*passes))};
}

template <class Stages>
TensorProjector<Stages>::Pass::Pass(CudaBackend& backend, const SlicewisePass& pass)
    : lines(backend, pass.lines) {
  const TensorTiling tiling = tile_points(pass, Stages::kSamples).value();
  point_rows = {backend, tiling.point_rows};
  launch.input = {pass.input, nullptr};
  launch.level_map = pass.level_map;
  launch.levels = {0, pass.levels};
  launch.lines = lines.data();
  launch.point_rows = point_rows.data();
  launch.groups = static_cast<int>(point_rows.size() / tiling.shape.block_rows);
  launch.points_per_row = static_cast<int>(pass.points_per_row);
  launch.shape = tiling.shape;
}

template <class Stages>
TensorProjector<Stages>::TensorProjector(CudaBackend& backend, const Subproblem& part)
    : backend_(backend), scale_(backend) {
  const SlicewisePasses passes = slicewise_passes(part).value();
  for (const SlicewisePass& pass : passes.forward) forward_.emplace_back(backend, pass);
  back_ = {backend, passes.back};
  staged_ = {backend, staged_octets(passes)};
}

template <class Stages>
void TensorProjector<Stages>::forward(const Field& volume, Field& scan) {
  const float* largest = scale_.find_largest(volume);
  for (const Pass& pass : forward_) run(pass, volume, largest, scan_sink(scan.data(), scan.extent()), false);
}

template <class Stages>
void TensorProjector<Stages>::back(const Field& scan, Field& volume, const VoxelWeights& weights) {
  run(back_, scan, scale_.find_largest(scan), volume_sink(volume.data(), volume.extent(), weights), true);
}

template <class Stages>
void TensorProjector<Stages>::run(const Pass& pass, const Field& input, const float* largest_input,
                                  const Sink& sink, bool accumulates) {
  TensorLaunch launch = pass.launch;
  launch.input.data = input.data();
  launch.largest_input = largest_input;
  launch.staged = staged_.data();
  launch.sink = sink;
  launch.accumulates = accumulates;
  for_each_piece(pass.launch.levels, kTensorLevels, [&](Range levels) {
    launch.levels = levels;
    launch_tensor_kernel<Stages>(backend_, launch);
  });
}

template class TensorProjector<LargeTensorStages>;
template class TensorProjector<SmallTensorStages>;

}  // namespace strata
