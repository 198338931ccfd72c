#!/bin/sh
# Install spaCy's small English pipeline for the given Python, unless it is there already.
set -eu

python=${1:?usage: install-parser.sh PYTHON}
model=en_core_web_sm

installed() {
    "$python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$model'))"
}

# conda-forge comes first, because it is reachable from more build machines than GitHub's releases.
from_conda_forge() {
    command -v micromamba >/dev/null || return 1
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    micromamba create --quiet --yes --no-deps --prefix "$scratch/env" --channel conda-forge \
        "spacy-model-$model=3.8" || return 1
    packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
    find "$scratch/env" -type d -name "$model*" -prune -exec cp -RL {} "$packages" \;
    installed
}

installed || from_conda_forge || "$python" -m spacy download "$model"
