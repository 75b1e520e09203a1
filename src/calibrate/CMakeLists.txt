strata_layer(calibrate
  SOURCES find_axis.cpp mirror_match.cpp opposite_views.cpp sharpness.cpp vignetting.cpp
  USES strata_preprocess)
