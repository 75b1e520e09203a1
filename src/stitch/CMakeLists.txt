strata_layer(stitch SOURCES blend.cpp registration.cpp USES strata_preprocess)
