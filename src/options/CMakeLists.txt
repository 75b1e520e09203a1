strata_layer(options LIGHTLY_OPTIMISED SOURCES deck.cpp option_field.cpp option_table.cpp quantities.cpp USES strata_formats
                 strata_solvers PRIVATELY tomlplusplus::tomlplusplus)
