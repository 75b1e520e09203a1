#!/usr/bin/env bash
# Unless nvcc is at hand, puts NVIDIA's own CUDA 13 and NCCL packages from PyPI in .deps. They need driver 580.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
command -v nvcc >/dev/null && exit

install_python_packages --upgrade --target .deps/cuda nvidia-nccl-cu13==2.28.9 nvidia-cufft==12.0.* \
  nvidia-{nvjitlink,cuda-nvcc,cuda-crt,nvvm,cuda-runtime,cuda-cccl,nvtx}==13.0.*
# Give the packages the layout of a toolkit.
cp -a "$cuda_home"/../nccl/{include,lib} "$cuda_home"
ln -sfn lib "$cuda_home/lib64"
ln -sf libcudart.so.13 "$cuda_home/lib/libcudart.so"
ln -sf libcufft.so.12 "$cuda_home/lib/libcufft.so"
ln -sf libnccl.so.2 "$cuda_home/lib/libnccl.so"
