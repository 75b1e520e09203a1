#!/usr/bin/env bash
# Checks format and runs the linters. It needs the build folder that scripts/test.sh leaves.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages git shellcheck clang-format clang-tidy
install_python_packages -r tests/requirements.txt ruff==0.14.* mypy==1.18.*

files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
files '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck --external-sources
"$venv/bin/ruff" check --quiet .
"$venv/bin/ruff" format --quiet --check .
files '*.py' ':!tests' | xargs -0 --no-run-if-empty "$venv/bin/mypy" --strict --ignore-missing-imports
# The analyser's deep mode spends most of its time within the libraries.
shallow=(--extra-arg=-Xclang --extra-arg=-analyzer-config --extra-arg=-Xclang --extra-arg=mode=shallow)
files '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --quiet "${shallow[@]}" \
  2> >(grep -v 'warnings generated' >&2)
echo "Lint passed"
