#include "kernels/cuda/window_projector.hpp"

#include "kernels/cuda/window_plan.hpp"

namespace strata {
namespace {

Index staged_texels(const Subproblem& part, const WindowPlan& plan) {
  Index most = PairImages(view_stack(part)).batch_texels();
  for (const WindowPlan::Forward& pass : plan.forward)
    most = greater(most, PairImages(pass.planes).batch_texels());
  return most;
}

}  // namespace

template <Stance Pose>
std::optional<Offer> WindowProjector<Pose>::offer(const CudaBackend& backend, const Subproblem& part) {
  const auto plan = can_run_window_kernel(backend) ? plan_windows(part, Pose) : std::nullopt;
  if (!plan) return std::nullopt;
  return Offer{bytes_of<std::uint32_t>(staged_texels(part, *plan)), plan->beats_textures};
}

template <Stance Pose>
WindowProjector<Pose>::WindowProjector(CudaBackend& backend, const Subproblem& part)
    : backend_(backend), scale_(backend), pixel_maps_(part.pixel_maps()), views_(view_stack(part)) {
  const WindowPlan plan = plan_windows(part, Pose).value();
  back_source_ = back_source(part, pixel_maps_.data(), plan.greatest_weight);
  back_tiling_ = plan.back;
  for (const WindowPlan::Forward& pass : plan.forward) {
    Buffer<ForwardSource::RowOfRays> rows(backend, pass.rows);
    const ForwardSource source = forward_source(part, rows.data());
    forward_.push_back({std::move(rows), source, pass.planes, pass.tiling});
  }
  staged_ = {backend, staged_texels(part, plan)};
}

template <Stance Pose>
void WindowProjector<Pose>::forward(const Field& volume, Field& scan) {
  fill(backend_, scan, 0);
  const float* largest = scale_.find_largest(volume);
  for (const ForwardPass& pass : forward_) {
    launch_window_kernel<Pose, ForwardSource>(backend_, {pass.source,
                                                         pass.tiling,
                                                         {pass.planes, volume.data()},
                                                         largest,
                                                         staged_.data(),
                                                         scan_sink(scan.data(), scan.extent())});
  }
}

template <Stance Pose>
void WindowProjector<Pose>::back(const Field& scan, Field& volume, const VoxelWeights& weights) {
  launch_window_kernel<Pose, BackSource>(backend_, {back_source_,
                                                    back_tiling_,
                                                    {views_, scan.data()},
                                                    scale_.find_largest(scan),
                                                    staged_.data(),
                                                    volume_sink(volume.data(), volume.extent(), weights)});
}

template class WindowProjector<Stance::upright>;
template class WindowProjector<Stance::tilted>;

}  // namespace strata
