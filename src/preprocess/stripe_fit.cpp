#include "preprocess/stripe_fit.hpp"

namespace strata::internal {
namespace {

constexpr Index kTables = 9;
constexpr Index kBroadBin = 4;

Extent groups_of(Extent sinograms) {
  return {lesser(kMostGroups, sinograms.planes), sinograms.rows, sinograms.columns};
}

}  // namespace

Index StripeFit::workspace_bytes(Extent most) {
  return bytes_of<float>(kTables * groups_of(most).size() + 2 * most.plane_size());
}

StripeFit::StripeFit(Backend& backend, Extent most)
    : backend_(backend), quiet_(backend, most.plane_size()), narrow_(backend, most.plane_size()) {
  const std::array<Buffer<float>*, kTables> tables{
      &table_, &binned_, &bends_, &scatter_, &estimates_, &variances_, &faint_, &uncertainties_, &stripes_};
  for (Buffer<float>* table : tables) *table = {backend, groups_of(most).size()};
}

void StripeFit::apply(Sinograms sinograms, AxisLine axis) {
  // With fewer, the object cannot be told from the stripes.
  constexpr Index kFewestGroups = 4;
  constexpr Index kFewestChangingGroups = 24;
  constexpr Index kFewestColumns = 8;
  constexpr Index kFewestBroadColumns = 32;
  const Extent extent = groups_of(sinograms.extent);
  if (extent.planes < kFewestGroups || extent.columns < kFewestColumns) return;
  const QuantileTable table{table_.data(), extent};
  const GroupWindow steady{extent.planes, extent.planes};
  const auto subtract = [&](QuantileTable stripes, Index bin) {
    for (const Sinograms& from : {sinograms, Sinograms{table_.data(), extent, extent.columns}})
      backend_.run(SubtractStripes{stripes, bin, from}, from.extent);
  };
  backend_.run(AverageViews{sinograms, extent.planes, table_.data()}, extent);
  subtract(fit(table, steady, axis, 1), 1);
  const Extent broad{extent.planes, extent.rows, extent.columns / kBroadBin};
  backend_.run(Resample{faint_.data(), {1, extent.rows, extent.columns}, {1, kBroadBin, 0}, narrow_.data()},
               {1, broad.rows, broad.columns});
  if (extent.planes >= kFewestChangingGroups)
    subtract(fit(table, {extent.planes, extent.planes / 6}, axis, 1), 1);
  if (broad.columns < kFewestBroadColumns) return;
  backend_.run(Resample{table_.data(), extent, {1, kBroadBin, 0}, binned_.data()}, broad);
  const AxisLine broad_axis{(axis.column - static_cast<float>(middle(kBroadBin))) / kBroadBin,
                            axis.per_row / kBroadBin};
  subtract(fit({binned_.data(), broad}, steady, broad_axis, kBroadBin), kBroadBin);
}

QuantileTable StripeFit::fit(QuantileTable table, GroupWindow window, AxisLine axis, Index bin) {
  const Extent extent = table.extent;
  const Index columns = extent.columns;
  const Extent profile{1, extent.rows, columns};
  const Extent estimates = window.is_steady() ? profile : extent;
  const QuantileTable bends{bends_.data(), extent};
  const QuantileTable scatter{scatter_.data(), extent};
  backend_.run(FindBends{table.values, columns, bends_.data()}, extent);
  backend_.run(RankGroups{bends, window, 0.5F, estimates_.data()}, estimates);
  backend_.run(MeasureScatter{bends, estimates_.data(), window, scatter_.data()}, extent);
  backend_.run(RankGroups{scatter, {extent.planes, extent.planes}, 0.25F, quiet_.data()}, profile);
  backend_.run(WeighBends{bends, scatter, quiet_.data(), window, estimates_.data(), variances_.data()},
               estimates);

  // The bends and their scatter have served, so their memory is free for the rest.
  float* energies = bends_.data();
  backend_.run(MeasureStripeEnergy{estimates_.data(), columns, axis, energies}, estimates);
  backend_.run(FindFaintStripes{energies, variances_.data(), columns, bin > 1 ? narrow_.data() : nullptr,
                                faint_.data()},
               estimates);
  float* of_object = scatter_.data();
  backend_.run(FindObjectBends{estimates_.data(), variances_.data(), faint_.data(), columns, axis,
                               1 / static_cast<float>(bin), window.is_steady(), of_object},
               estimates);
  // A detail at the turn of its track looks like a short stripe, and a broad one like a broad stripe.
  const float significance = bin > 1 ? 1e9F : window.is_steady() ? 5 : 25;
  backend_.run(GuessStrongStripes{estimates_.data(), variances_.data(), faint_.data(), of_object, columns,
                                  significance, uncertainties_.data(), stripes_.data()},
               estimates);
  // The second round gives a strong stripe's whole height to its own column.
  for (int round = 0; round < 2; ++round) {
    backend_.run(SolveStripes{estimates_.data(), uncertainties_.data(), faint_.data(), columns, bends_.data(),
                              scatter_.data(), stripes_.data()},
                 estimates);
  }
  return {stripes_.data(), estimates};
}

}  // namespace strata::internal
