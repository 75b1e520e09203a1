#include "solvers/row_convolution.hpp"

#include <numeric>

namespace strata::internal {

RowConvolution::RowConvolution(Backend& backend, Index length, Index pairs)
    : backend_(backend),
      response_(backend, length),
      pairs_(backend, 2 * pairs * length),
      fft_(backend.make_fft(pairs_.data(), length, pairs)) {
  fill(backend, pairs_.data(), {1, 2 * pairs, length}, 0);
}

void RowConvolution::set_response(const std::vector<float>& gains) {
  backend_.copy(response_.data(), gains.data(), length());
  backend_.synchronize();
}

void RowConvolution::apply(float* rows, Extent extent,
                           const std::function<Operation(const LinePairs&)>& load) {
  const auto size = static_cast<int>(length());
  const int segment = std::gcd(size, 256);
  for_each_piece({0, extent.planes * extent.rows}, pairs_.size() / size, [&](Range lines) {
    const LinePairs pairs{rows, extent, lines, pairs_.data(), size, segment};
    const Extent elements{divide_up(lines.size(), 2), size / segment, segment};
    backend_.run(load(pairs), elements);
    fft_->transform(LineFft::Direction::forward, elements.planes);
    backend_.run(ScaleSpectra{pairs, response_.data()}, elements);
    fft_->transform(LineFft::Direction::inverse, elements.planes);
    backend_.run(StoreLinePairs{pairs}, {elements.planes, divide_up(extent.columns, segment), segment});
  });
}

}  // namespace strata::internal
