# The layers, from the bottom up. docs/architecture.md says what each one does.
foreach(layer core geometry operators io formats preprocess calibrate align check solvers filters planning options
              setup runtime output pipeline cli api)
  add_subdirectory(${layer})
endforeach()
