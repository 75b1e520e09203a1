#include "align/tv_volume.hpp"

#include "core/threads.hpp"

namespace strata::internal {

StoredVolume HostVolume::as_stored() const {
  return {grid, [this](Range slices, std::span<float> to) {
            std::copy_n(&values[slices.first * grid.extent().plane_size()], to.size(), to.begin());
          }};
}

TvVolume::TvVolume(const FitContext& context, const Grid& grid, bool is_round)
    : context_(context),
      grid_(grid),
      is_round_(is_round),
      zero_slice_(context.backend, grid.extent().plane_size()),
      sums_(context.backend) {
  Backend& backend = context.backend;
  const Extent extent = grid.extent();
  for (Buffer<float>* array : {&values_, &previous_, &primal_, &steps_}) *array = {backend, extent.size()};
  for (Dual& dual : duals_) {
    for (Buffer<float>& component : dual) component = {backend, extent.size()};
  }
  fill(backend, zero_slice_.data(), {1, extent.rows, extent.columns}, 0);
  fill(backend, steps_.data(), extent, 1);
  mask(steps_);
  restart(nullptr);
}

void TvVolume::mask(Buffer<float>& array) const {
  context_.backend.run(Confine{array.data(), {}, {}, {grid_.nx, grid_.ny, 0, is_round_}}, grid_.extent());
}

void TvVolume::fill_with_noise() {
  constexpr float kMean = 0.2F;
  context_.backend.run(FillNoise{values_.data(), 0, kMean}, grid_.extent());
  mask(values_);
}

void TvVolume::scale(double factor) {
  context_.backend.run(Scale{values_.data(), static_cast<float>(factor)}, grid_.extent());
}

void TvVolume::scale_step(double factor) {
  context_.backend.run(Scale{steps_.data(), static_cast<float>(factor)}, grid_.extent());
}

void TvVolume::restart(const HostVolume* from) {
  Backend& backend = context_.backend;
  const Extent extent = grid_.extent();
  fill(backend, values_.data(), extent, 0);
  for (Dual& dual : duals_) {
    for (Buffer<float>& component : dual) fill(backend, component.data(), extent, 0);
  }
  if (from != nullptr) {
    const StoredVolume source = from->as_stored();
    std::vector<float> resampled(extent.size());
    parallel_for_ranges(extent.planes, bytes_of<float>(extent.plane_size()), [&](Range slices) {
      VolumeResampler resampler(source, grid_);
      for (Index slice = slices.first; slice < slices.end; ++slice)
        resampler.read(slice, std::span(resampled).subspan(slice * extent.plane_size(), extent.plane_size()));
    });
    backend.copy(values_.data(), resampled.data(), extent.size());
    mask(values_);
    backend.synchronize();
  }
  backend.copy(previous_.data(), values_.data(), extent.size());
}

void TvVolume::extrapolate(double momentum) {
  context_.backend.run(Extrapolate{values_.data(), previous_.data(), static_cast<float>(momentum)},
                       grid_.extent());
}

void TvVolume::add_back_projection(Projector* projector, const Tile& tile, const float* scan) {
  // Only the first rank keeps the old volume, so the sum over the ranks is the new one.
  if (context_.ranks.rank() > 0) fill(context_.backend, values_.data(), grid_.extent(), 0);
  if (projector != nullptr)
    projector->back(tile, scan, values_.data(), {steps_.data(), zero_slice_.size(), {}});
  if (context_.transport == nullptr) return;
  context_.backend.synchronize();
  context_.transport->sum_in_place(*context_.exchange_queue,
                                   {values_.data(), static_cast<std::size_t>(values_.size())});
}

Neighbours TvVolume::neighbours(const Buffer<float>& array, Side side) const {
  return {array.data(), nullptr, zero_slice_.data(), grid_.extent(), side};
}

/// The penalty is the mean of the total variations by forward and by backward differences. Either alone
/// treats the two sides of an edge unequally, and would push the views along. A part of the duals is kept
/// from one call to the next, so a few ascents are enough. Kept whole, they would lag behind the volume and
/// make the momentum unstable.
void TvVolume::smooth(double strength, Bounds bounds) {
  constexpr int kAscents = 2;
  constexpr float kKept = 0.5;
  Backend& backend = context_.backend;
  const auto whole = static_cast<float>(strength);
  constexpr std::array kSides{Side::after, Side::before};
  const auto find_primal = [&](float* output) {
    for (const int which : {0, 1}) {
      const Dual& dual = duals_.at(which);
      const Side side = kSides.at(1 - which);
      backend.run(PrimalOfDual<>{output, which == 0 ? values_.data() : output, steps_.data(),
                                 neighbours(dual[0], side), neighbours(dual[1], side),
                                 neighbours(dual[2], side), whole / 2, which == 0 ? Bounds{} : bounds},
                  grid_.extent());
    }
  };
  for (Dual& dual : duals_) {
    for (Buffer<float>& component : dual) backend.run(Scale{component.data(), kKept}, grid_.extent());
  }
  for (int ascent = 0; ascent < kAscents && whole > 0; ++ascent) {
    find_primal(primal_.data());
    // The two duals ascend together, so each takes the step that suits the whole strength.
    for (const int which : {0, 1}) {
      Dual& dual = duals_.at(which);
      backend.run(
          AscendDual<>{dual[0].data(), dual[1].data(), dual[2].data(), neighbours(primal_, kSides.at(which)),
                       neighbours(steps_, kSides.at(which)), whole},
          grid_.extent());
    }
  }
  find_primal(values_.data());
}

VolumeMeasures TvVolume::measures() {
  context_.backend.run(MeasureVolume{values_.data(), steps_.data(), grid_.extent()}, grid_.extent(),
                       sums_.data());
  std::array<double, kMaxSums> sums = sums_.take();
  // The ranks' sums may round differently, and all must take the same decisions.
  context_.ranks.sum_in_place(sums);
  const double ranks = context_.ranks.size();
  return {sums[0] / ranks, sums[1] / ranks, sums[2] / ranks};
}

HostVolume TvVolume::to_host() const {
  HostVolume volume{grid_, std::vector<float>(values_.size())};
  context_.backend.copy(volume.values.data(), values_.data(), values_.size());
  context_.backend.synchronize();
  return volume;
}

}  // namespace strata::internal
