// Computes discrete Fourier transforms of 2 to 16 points in registers. These are the butterflies from which
// the Fourier projector builds its long transforms. `Real` is a float, or a SIMD vector with one transform in
// each lane.
#pragma once

#include "core/portable.hpp"

namespace strata::internal {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;

  STRATA_PORTABLE Complex operator+(const Complex& other) const { return {re + other.re, im + other.im}; }
  STRATA_PORTABLE Complex operator-(const Complex& other) const { return {re - other.re, im - other.im}; }
  STRATA_PORTABLE Complex operator*(float factor) const { return {re * factor, im * factor}; }
  STRATA_PORTABLE Complex operator*(const Complex<float>& factor) const {
    return {re * factor.re - im * factor.im, re * factor.im + im * factor.re};
  }
  STRATA_PORTABLE Complex conjugate() const { return {re, -im}; }
  STRATA_PORTABLE void add(const Complex& other, float factor) {
    re += other.re * factor;
    im += other.im * factor;
  }
};

template <class Real, int Count>
struct Points {
  Complex<Real> at[Count];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
};

/// An integer that is known at compile time.
template <int Value>
struct Fixed {};

/// Calls `visit(Fixed<i>)` for each i from First up to, but without, End.
template <int First, int End, class Visit>
STRATA_PORTABLE void for_each_fixed(const Visit& visit) {
  if constexpr (First < End) {
    visit(Fixed<First>{});
    for_each_fixed<First + 1, End>(visit);
  }
}

/// cos(2 pi turns) from its Taylor series, since std::cos is not constexpr. `turns` is between -1 and 1.
STRATA_PORTABLE constexpr double cosine_of_turns(double turns) {
  const double angle = 6.283185307179586 * turns;  // NOLINT(modernize-use-std-numbers): those are host-only
  double term = 1;
  double sum = 1;
  for (int power = 2; power < 48; power += 2) {
    term *= -angle * angle / (power * (power - 1));
    sum += term;
  }
  return sum;
}

/// The root of unity exp(Sign 2 pi i Power / Count).
template <int Sign, int Power, int Count>
struct UnitRoot {
  static constexpr double kTurns = static_cast<double>(Power % Count) / Count;
  static constexpr auto kRe = static_cast<float>(cosine_of_turns(kTurns));
  static constexpr auto kIm = static_cast<float>(Sign * cosine_of_turns(kTurns - 0.25));

  template <class Real>
  STRATA_PORTABLE static Complex<Real> times(const Complex<Real>& value) {
    if constexpr (Power == 0) {
      return value;
    } else if constexpr (4 * Power == Count) {
      return Sign > 0 ? Complex<Real>{-value.im, value.re} : Complex<Real>{value.im, -value.re};
    } else {
      return value * Complex<float>{kRe, kIm};
    }
  }
};

/// The factor that a transform of `count` points splits off first. For a prime, it is the count itself.
STRATA_PORTABLE constexpr int first_factor(int count) {
  if (count % 4 == 0 && count > 4) return 4;
  return count % 2 == 0 ? 2 : count % 3 == 0 ? 3 : count;
}

/// Replaces x(n) by X(k) = sum over n of x(n) exp(Sign 2 pi i n k / Count).
template <int Sign, class Real, int Count>
STRATA_PORTABLE void butterfly(Points<Real, Count>& x) {
  constexpr int kFactor = first_factor(Count);
  if constexpr (Count == 2) {
    x = {{x.at[0] + x.at[1], x.at[0] - x.at[1]}};
  } else if constexpr (kFactor == Count) {
    // The count is an odd prime. Points n and Count - n have equal cosines and opposite sines.
    constexpr int kHalf = Count / 2 + 1;
    Points<Real, kHalf> sums{}, differences{};
    const Complex<Real> first = x.at[0];
    for_each_fixed<1, kHalf>([&]<int N>(Fixed<N>) {
      sums.at[N] = x.at[N] + x.at[Count - N];
      differences.at[N] = UnitRoot<1, 1, 4>::times(x.at[N] - x.at[Count - N]);
      x.at[0] = x.at[0] + sums.at[N];
    });
    for_each_fixed<1, kHalf>([&]<int K>(Fixed<K>) {
      Complex<Real> even = first;
      Complex<Real> odd = differences.at[1] * UnitRoot<Sign, K, Count>::kIm;
      for_each_fixed<1, kHalf>([&]<int N>(Fixed<N>) {
        even.add(sums.at[N], UnitRoot<Sign, N * K, Count>::kRe);
        if constexpr (N > 1) odd.add(differences.at[N], UnitRoot<Sign, N * K, Count>::kIm);
      });
      x.at[K] = even + odd;
      x.at[Count - K] = even - odd;
    });
  } else {
    // One step of Cooley and Tukey's algorithm.
    constexpr int kRest = Count / kFactor;
    Points<Real, Count> halfway{};
    for_each_fixed<0, kRest>([&]<int N>(Fixed<N>) {
      Points<Real, kFactor> some{};
      for_each_fixed<0, kFactor>([&]<int I>(Fixed<I>) { some.at[I] = x.at[N + I * kRest]; });
      butterfly<Sign>(some);
      for_each_fixed<0, kFactor>([&]<int K>(Fixed<K>) {
        halfway.at[K * kRest + N] = UnitRoot<Sign, N * K, Count>::times(some.at[K]);
      });
    });
    for_each_fixed<0, kFactor>([&]<int K>(Fixed<K>) {
      Points<Real, kRest> some{};
      for_each_fixed<0, kRest>([&]<int N>(Fixed<N>) { some.at[N] = halfway.at[K * kRest + N]; });
      butterfly<Sign>(some);
      for_each_fixed<0, kRest>([&]<int I>(Fixed<I>) { x.at[K + I * kFactor] = some.at[I]; });
    });
  }
}

}  // namespace strata::internal
