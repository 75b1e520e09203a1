cmake_minimum_required(VERSION 3.25)
project(Strata VERSION 0.1.0 DESCRIPTION "Tomography reconstruction for MPI clusters of GPUs" LANGUAGES C CXX)

set(STRATA_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO if nvcc is found")
option(STRATA_TESTS "Build the tests" OFF)
option(STRATA_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

add_subdirectory(src)
add_subdirectory(kernels)
add_subdirectory(mpi)

if(STRATA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
