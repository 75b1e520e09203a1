strata_layer(preprocess
  SOURCES blocks.cpp correct_frames.cpp lanczos.cpp lit_columns.cpp load_scan.cpp phase_filter.cpp
          scan_checksum.cpp shift_views.cpp stripe_filter.cpp
  USES strata_formats)
