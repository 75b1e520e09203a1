strata_layer(output
  SOURCES alignment_files.cpp data_file.cpp output_format.cpp run_outputs.cpp shared_file.cpp shared_output.cpp
          volume_export.cpp volume_file.cpp write_queue.cpp
          writers/hdf5_volume.cpp writers/piece_spool.cpp writers/plain_volume.cpp writers/pyramid_volume.cpp
          writers/shared_folder.cpp writers/slice_files.cpp writers/stored_samples.cpp
  USES strata_runtime)
