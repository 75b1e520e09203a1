strata_layer(output
  SOURCES alignment_files.cpp data_file.cpp output_format.cpp run_outputs.cpp shared_file.cpp shared_output.cpp
          volume_export.cpp volume_file.cpp
  USES strata_runtime)
