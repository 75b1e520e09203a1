strata_layer(kernels
  SOURCES common/lane.cpp common/projector.cpp common/reference.cpp common/rotate_projector.cpp
          common/slicewise.cpp common/tiling.cpp
  USES strata_geometry Threads::Threads)

# The back ends are compiled file by file, since their speed depends on what is inlined.
set(CMAKE_UNITY_BUILD OFF)

strata_layer(kokkos
  SOURCES kokkos/general_projector.cpp kokkos/host_convolution.cpp kokkos/host_fft.cpp kokkos/host_transpose.cpp
          kokkos/kokkos_backend.cpp kokkos/slicewise_projector.cpp
  USES strata_kernels
  PRIVATELY strata_kokkos_library strata_fftw_library)
# These let floor and sqrt vectorise and multiply-adds fuse. NaN and infinity keep their meaning.
target_compile_options(strata_kokkos PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=fast -fopenmp-simd)
# A pointwise loop vectorises only once its tests that hold for a whole row are moved out of it.
set_source_files_properties(kokkos/kokkos_backend.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=max-unswitch-insns=600>)

if(STRATA_HAS_CUDA)
  strata_layer(cuda
    SOURCES cuda/check.cpp cuda/convolution.cu cuda/cuda_backend.cpp cuda/cuda_fft.cpp cuda/cuda_view_store.cu
            cuda/half_scale.cu cuda/layered_array.cpp cuda/pointwise.cu cuda/projector_kinds.cpp
            cuda/tensor_kernel.cu cuda/tensor_projector.cpp cuda/tensor_tiling.cpp cuda/texture_projector.cu
            cuda/transpose_kernel.cu cuda/window_kernel.cu cuda/window_plan.cpp cuda/window_projector.cpp
    USES strata_kernels CUDA::cudart
    PRIVATELY CUDA::cufft)
endif()
