#!/usr/bin/env bash
# Installs what the tests need, then runs the format check, the linters and the tests.
set -euo pipefail
cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

have() { command -v "$1" >/dev/null 2>&1; }

if ! have cargo; then
    echo "test.sh: cargo is not on PATH; install Rust from https://rustup.rs" >&2
    exit 2
fi
if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
    rustup component add rustfmt clippy
fi

# Each program, and its Debian package.
missing=()
for need in git:git cc:gcc c++:g++ make:make clang:clang shellcheck:shellcheck tmux:tmux ps:procps python3:python3 \
    cmake:cmake meson:meson mvn:maven "${CHROMIUM:-chromium}:chromium"; do
    have "${need%%:*}" || missing+=("${need#*:}")
done
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
have node || missing+=("$(have apt-get && echo nodejs || echo node)")
have npm || ! have apt-get || missing+=(npm)
have go || missing+=("$(have apt-get && echo golang-go || echo go)")
if have apt-get; then
    # What Maven needs to run a test offline.
    for package in default-jdk-headless junit4 libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java; do
        dpkg -s "$package" >/dev/null 2>&1 || missing+=("$package")
    done
fi
[[ $(uname) != Linux ]] || have bwrap || missing+=(bubblewrap)
if ((${#missing[@]} > 0)); then
    if have apt-get; then
        as_root=(env DEBIAN_FRONTEND=noninteractive)
        ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
    elif have brew; then
        brew install "${missing[@]}"
    else
        echo "test.sh: install these and run it again: ${missing[*]}" >&2
        exit 2
    fi
fi

linters=${CARGO_TARGET_DIR:-target}/linters
if [[ ! -x $linters/bin/mypy ]]; then
    python3 -m venv "$linters"
    "$linters/bin/pip" install --quiet ruff==0.14.0 mypy==1.18.2
fi

agents=$(realpath "${CARGO_TARGET_DIR:-target}")/agents
if [[ ! -x $agents/node_modules/.bin/opencode ]]; then
    npm install --prefix "$agents" --no-audit --no-fund --loglevel error opencode-ai@1.19.5
fi

export TEST_RUNNERS=${agents%/*}/runners
if [[ ! -x $TEST_RUNNERS/node_modules/.bin/vitest ]]; then
    python3 -m venv "$TEST_RUNNERS/python"
    "$TEST_RUNNERS/python/bin/pip" install --quiet pytest==8.4.2
    npm install --prefix "$TEST_RUNNERS" --no-audit --no-fund --loglevel error jest@29.7.0 mocha@10.8.2 vite@6 vitest@3.2.4
fi

cargo fmt --check
"$linters/bin/ruff" check --no-cache --line-length 120 scripts
"$linters/bin/ruff" format --no-cache --line-length 120 --check scripts
"$linters/bin/mypy" --strict --cache-dir "$linters/cache" scripts/benchmark scripts/*.py
shellcheck scripts/*.sh .ci/run snippets/tests/*/*.sh
cargo clippy --locked --all-targets -- -D warnings
cargo test --locked
cargo test --locked --test cli -- --ignored runners::
PATH=$agents/node_modules/.bin:$PATH cargo test --locked --test cli -- --ignored opencode
