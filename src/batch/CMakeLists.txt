strata_layer(batch LIGHTLY_OPTIMISED
  SOURCES batch.cpp batch_index.cpp members.cpp rank_groups.cpp roster.cpp scan_paths.cpp scan_runner.cpp series_file.cpp summary.cpp
          watched_folder.cpp
  USES strata_pipeline
  PRIVATELY nlohmann_json::nlohmann_json)
