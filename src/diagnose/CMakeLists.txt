strata_layer(diagnose
  SOURCES air_columns.cpp beam_modes.cpp defects.cpp hardening_fit.cpp scan_sampler.cpp sinogram_quality.cpp
          spots.cpp trial_slice.cpp view_motion.cpp
  USES strata_align strata_solvers)
