// Computes the Fourier transforms of small views' gradients, on the host. A gradient shows the edges of the
// object, and little of its background.
#pragma once

#include <complex>

#include "align/coarse_views.hpp"

namespace strata::internal {

/// A square of complex numbers. A transform has the frequency along the rows as its first index.
using ImageSpectrum = std::vector<std::complex<float>>;

class GradientSpectra {
 public:
  /// The gradients fade out over `taper` of the image at each edge. It keeps a reference to `views`.
  GradientSpectra(const SmallViews& views, double taper);

  /// The images are padded to a square of this side, so that a correlation does not wrap around.
  Index side() const { return side_; }

  /// The transform of (slope along the rows) + i (slope along the columns), less its mean.
  ImageSpectrum of(Index view);
  void invert(ImageSpectrum& spectrum) { transform(LineFft::Direction::inverse, spectrum); }

 private:
  void transform(LineFft::Direction direction, ImageSpectrum& values);

  const SmallViews& views_;
  std::vector<double> row_window_, column_window_;
  Index side_;
  std::unique_ptr<Backend> backend_;
  Buffer<float> lines_;
  std::unique_ptr<LineFft> fft_;
};

}  // namespace strata::internal
