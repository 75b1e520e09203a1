// All of Strata's library.
#pragma once

#include "strata/filters.hpp"
#include "strata/live.hpp"
#include "strata/reconstruct.hpp"
