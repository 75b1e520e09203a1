configure_file(version.hpp.in ${PROJECT_BINARY_DIR}/generated/core/version.hpp)

strata_layer(core
  SOURCES file.cpp file_stamp.cpp helper_process.cpp host.cpp interrupt.cpp index_text.cpp log.cpp mapped_file.cpp
          mapping.cpp message.cpp profile.cpp signals.cpp subprocess_probe.cpp text.cpp thread_pool.cpp threads.cpp
  USES fmt::fmt Threads::Threads
  PRIVATELY OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
if(STRATA_HAS_CUDA)
  target_include_directories(strata_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS}) # NVTX is header-only
endif()
