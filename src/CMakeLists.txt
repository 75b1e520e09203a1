# The layers, from the bottom up. docs/architecture.md says what each one does.
foreach(layer core geometry operators io formats preprocess stitch calibrate align check solvers diagnose filters planning
              options setup runtime output pipeline batch cli api)
  add_subdirectory(${layer})
endforeach()
