#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, and builds build/bin/strata. Arguments go to CMake.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages g++ cmake make openmpi-bin libopenmpi-dev libhdf5-openmpi-dev libpng-dev libtiff-dev zlib1g-dev \
  libfftw3-dev libfmt-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev python3-dev python3-venv
# Kokkos has its own package in later releases, and is part of Trilinos before.
if [[ $(apt-cache policy libkokkos-dev) == *Candidate:\ [0-9]* ]]; then
  install_packages libkokkos-dev
else
  install_packages libtrilinos-kokkos-dev
fi
if nvidia-smi -L >/dev/null 2>&1; then scripts/install-cuda.sh; fi

cuda=()
if nvcc=$(command -v nvcc); then cuda=("-DCMAKE_CUDA_COMPILER=$nvcc"); fi
cmake -S . -B build "${cuda[@]}" "$@"
cmake --build build --parallel "$(nproc)"
