#!/usr/bin/env bash
# Measures speed and memory, each as a ratio to a baseline in the same run.
set -euo pipefail

if (($# != 0 && $# != 4)); then
    echo "usage: bench.sh [LARGE_C_REPO SMALL_C_REPO PYTHON_REPO CPP_REPO]" >&2
    echo "Without the clones, it measures only what needs no real history." >&2
    exit 2
fi
checkout=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
[[ -n ${BUGREPLAY:-} ]] || (cd "$checkout" && cargo build --release --locked)

measure() { python3 "$checkout/scripts/benchmark/$1.py" "${@:2}"; }

for name in running reporting sandboxing testing recalling; do
    measure "$name"
done
if (($# == 4)); then
    measure agents "$1"
    measure mining "$1" "$4"
    measure proving "$1"
    measure grading "$2" "$3"
fi
