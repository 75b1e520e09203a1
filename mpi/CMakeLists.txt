strata_layer(mpi
  SOURCES failure_notifier.cpp communicator.cpp decomposition.cpp distributed_operator.cpp echo_transport.cpp exchange.cpp
          exchange_plan.cpp mpi_transport.cpp ownership.cpp plane_server.cpp task_order.cpp transport.cpp watchdog.cpp
  USES strata_operators MPI::MPI_CXX)

if(STRATA_HAS_NCCL)
  target_sources(strata_mpi PRIVATE nccl_transport.cpp)
  target_include_directories(strata_mpi SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  # NCCL is loaded at run time. It is named here only so that CMake puts its folder on the run path.
  target_link_libraries(strata_mpi PRIVATE strata_cuda ${CMAKE_DL_LIBS}
                        -Wl,--push-state,--as-needed ${NCCL_LIBRARY} -Wl,--pop-state)
endif()
