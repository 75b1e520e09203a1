# A project of its own, which uses an installed Strata:
#   cmake -S examples/cpp -B build-example -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-example
cmake_minimum_required(VERSION 3.25)
project(SmoothVolume LANGUAGES CXX)

find_package(Strata 0.1 REQUIRED)

add_executable(smooth_volume smooth_volume.cpp)
target_link_libraries(smooth_volume PRIVATE Strata::strata)
