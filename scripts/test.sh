#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. STRATA_TEST_LONG=1 adds the long ones. Arguments go to ctest.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_test_packages
scripts/build.sh -DSTRATA_TESTS=ON -DSTRATA_PYTHON=ON "-DPython_EXECUTABLE=$venv/bin/python"
# Many tests mostly wait, for a launcher or for Slurm, so one more runs than there are cores, each on one thread.
OMP_NUM_THREADS=1 ctest --test-dir build --output-on-failure --parallel $(($(nproc) + 1)) "$@"
[[ -n ${STRATA_TEST_LONG:-} ]] || echo "The long tests were skipped. STRATA_TEST_LONG=1 runs them too."
