// Builds a long Fourier transform from passes of butterflies, in place. The Fourier projector has transforms
// of its own because it pads, weights and reorders its lines inside them, which halves its memory traffic.
//
// A pass of radix R cuts each block of the line into R shorter blocks (decimation in frequency). The first
// radix is 8 to 15, the last is 16, and those between are powers of two. The frequencies come out in
// digit-reversed order. The adjoint runs the same passes backwards, and so takes them in that order.
#pragma once

#include "core/index.hpp"
#include "kernels/common/fourier/butterflies.hpp"

namespace strata::internal {

inline constexpr int kLastRadix = 16;
inline constexpr int kLeastFirstRadix = 8;

/// The shortest length of at least `least` that these passes can transform. It is a multiple of 16.
inline Index pass_fft_length(Index least) {
  Index stride = kLastRadix;
  while (2 * stride * kLeastFirstRadix <= least) stride *= 2;
  return greater<Index>(divide_up(least, stride), kLeastFirstRadix) * stride;
}

struct FftPasses {
  int length = 0;
  int first_shift = 0;                    ///< the first pass leaves blocks of 2^first_shift points
  const Complex<float>* roots = nullptr;  ///< exp(-2 pi i k / length) for each k
  /// For each butterfly of the last pass, the frequency of its first output. The others follow at steps of
  /// length / 16.
  const int* frequencies = nullptr;

  STRATA_PORTABLE int first_radix() const { return length >> first_shift; }
  STRATA_PORTABLE int middle_passes() const { return (first_shift - 1) / 4; }

  /// The first `passes` middle passes leave blocks of 2^shift_after(passes) points.
  STRATA_PORTABLE int shift_after(int passes) const { return greater(first_shift - 4 * passes, 4); }
};

/// Calls `visit(Fixed<radix>)` for the radix of a first pass.
template <class Visit>
STRATA_PORTABLE void with_first_radix(int radix, const Visit& visit) {
  for_each_fixed<kLeastFirstRadix, 2 * kLeastFirstRadix>([&]<int Radix>(Fixed<Radix> fixed) {
    if (radix == Radix) visit(fixed);
  });
}

/// Calls `visit(Fixed<2^shift>)`, for a shift of 1 to 4.
template <class Visit>
STRATA_PORTABLE void with_middle_radix(int shift, const Visit& visit) {
  for_each_fixed<1, 5>([&]<int Shift>(Fixed<Shift>) {
    if (shift == Shift) visit(Fixed<1 << Shift>{});
  });
}

/// One butterfly of a pass, with its twiddle factors, which are the powers of roots[root]. Sign is -1 for the
/// transform, and 1 for its adjoint.
template <int Sign, class Real, int Radix>
STRATA_PORTABLE void twiddled_butterfly(Points<Real, Radix>& x, const Complex<float>* roots, int root) {
  if constexpr (Sign < 0) butterfly<Sign>(x);
  Points<float, Radix> powers{};
  for_each_fixed<1, Radix>([&]<int K>(Fixed<K>) {
#ifdef __CUDA_ARCH__
    // Scattered loads cost a GPU more than multiplications do.
    powers.at[K] = K == 1 ? roots[root] : powers.at[K / 2] * powers.at[K - K / 2];
#else
    powers.at[K] = roots[Index{K} * root];
#endif
    x.at[K] = x.at[K] * (Sign < 0 ? powers.at[K] : powers.at[K].conjugate());
  });
  if constexpr (Sign > 0) butterfly<Sign>(x);
}

}  // namespace strata::internal
