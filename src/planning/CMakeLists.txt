strata_layer(planning
  SOURCES cost_model.cpp layout.cpp plan.cpp planner.cpp rank_part.cpp rounds.cpp slab_cuts.cpp stream_shape.cpp time_model.cpp
          timeline.cpp workload.cpp
  USES strata_solvers strata_mpi)
