#!/usr/bin/env bash
# Builds bugreplay and runs `bugreplay try`, on the starter cases or on the fixes in REPO.
set -euo pipefail

usage() {
    cat <<'END'
Usage: scripts/quickstart.sh [REPO]

Builds bugreplay and tries it on the starter cases, or on the fixes in the git
repository REPO. The results go to bugreplay-try/ in the current folder.

  EVAL_ENDPOINT, EVAL_MODEL  The model to ask. Without an endpoint, a small model
                             is downloaded and served by a private Ollama.
  XDG_CACHE_HOME             Both are kept in bugreplay/ there (default ~/.cache).
  HF_ENDPOINT                A mirror of https://huggingface.co.
  QUICKSTART_NEEDS_MODEL=1   Fail, instead of running only the controls, when no
                             model can be had.
  QUICKSTART_WRITES_TESTS=1  Then have the small model try to write tests.
END
}

model=smollm2-135m
model_repo=HuggingFaceTB/SmolLM2-135M-Instruct
model_files=(config.json generation_config.json special_tokens_map.json
    tokenizer_config.json tokenizer.json model.safetensors)

cache=${XDG_CACHE_HOME:-$HOME/.cache}/bugreplay
[[ $cache == /* ]] || cache=$PWD/$cache

ollama=
server_pid=
scratch=
problem=

say() { printf 'quickstart: %s\n' "$*" >&2; }

have() { command -v "$1" >/dev/null 2>&1; }

# Records why there is no model, and shows the end of the log if one is given.
give_up() {
    problem=$1
    [[ -z ${2:-} ]] || tail -n 10 "$2" >&2
    return 1
}

stop_server() {
    [[ -n $server_pid ]] || return 0
    kill "$server_pid" 2>/dev/null || true
    local tenths=100
    while kill -0 "$server_pid" 2>/dev/null; do
        ((tenths-- > 0)) || kill -KILL "$server_pid" 2>/dev/null || true
        sleep 0.1
    done
    wait "$server_pid" 2>/dev/null || true
    server_pid=
}

clean_up() {
    # A second Ctrl-C must not leave the server behind.
    trap '' INT TERM HUP
    stop_server
    [[ -z $scratch ]] || rm -rf "$scratch"
}

find_ollama() {
    if have ollama; then
        ollama=$(command -v ollama)
        return 0
    fi

    # Its own environment: Ollama crashes in one shared with llama.cpp.
    local prefix=$cache/ollama-env
    ollama=$prefix/bin/ollama
    [[ -x $ollama && -e $prefix/.complete ]] && return 0

    local tool spec=ollama
    # The default build for Linux may bring gigabytes of CUDA.
    [[ $(uname -s) != Linux ]] || spec='ollama=*=cpu*'
    for tool in micromamba mamba conda; do
        have "$tool" || continue
        say "installing Ollama from conda-forge with $tool, into $prefix"
        rm -rf "$prefix"
        if "$tool" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
            "$spec" >"$scratch/install.log" 2>&1 </dev/null && [[ -x $ollama ]]; then
            touch "$prefix/.complete"
            return 0
        fi
        give_up "$tool could not install Ollama from conda-forge" "$scratch/install.log"
        return 1
    done
    give_up "Ollama is not on PATH, and neither is micromamba, mamba or conda to install it"
}

download_model() {
    local hub=${HF_ENDPOINT:-https://huggingface.co} file url progress
    for file in "${model_files[@]}"; do
        [[ -s $cache/$model/$file ]] && continue
        have curl || give_up "curl is needed to download the model" || return 1
        progress=--silent
        if [[ $file == *.safetensors ]]; then
            say "downloading $model_repo (270 MB)"
            [[ ! -t 2 ]] || progress=--progress-bar
        fi
        url=${hub%/}/$model_repo/resolve/main/$file
        # Only a whole file is moved into the cache.
        curl --fail --location --show-error "$progress" --retry 2 --connect-timeout 20 \
            --speed-limit 1024 --speed-time 60 --output "$scratch/$file" "$url" &&
            mv "$scratch/$file" "$cache/$model/$file" ||
            give_up "curl could not download $file of $model_repo" || return 1
    done
}

start_server() {
    local log=$scratch/server.log address tenths=600
    export OLLAMA_MODELS=$cache/ollama-models OLLAMA_NO_CLOUD=1
    : >"$log"
    # Port 0 lets the kernel choose a free one, and HOME keeps Ollama out of ~/.ollama.
    HOME=$cache/ollama-home OLLAMA_HOST=127.0.0.1:0 "$ollama" serve >>"$log" 2>&1 </dev/null &
    server_pid=$!

    while ((tenths-- > 0)) && kill -0 "$server_pid" 2>/dev/null; do
        address=$(sed -n 's/.*Listening on \(127\.0\.0\.1:[1-9][0-9]*\).*/\1/p' "$log")
        if [[ -n $address ]]; then
            export OLLAMA_HOST=$address
            say "started a private Ollama at $address"
            return 0
        fi
        sleep 0.1
    done
    give_up "the Ollama server did not start" "$log"
}

import_model() {
    say "importing $model"
    # Ollama's own guess at the chat template leaves out the model's default system prompt.
    # Without the penalty, a model this small repeats itself until the output limit ends it.
    cat >"$cache/Modelfile" <<END
FROM ./$model
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
SYSTEM You are a helpful AI assistant named SmolLM, trained by Hugging Face
PARAMETER stop <|im_start|>
PARAMETER stop <|im_end|>
PARAMETER repeat_penalty 1.2
PARAMETER repeat_last_n 256
END
    HOME=$cache/ollama-home "$ollama" create "$model" -f "$cache/Modelfile" \
        >"$scratch/import.log" 2>&1 ||
        give_up "Ollama could not import the model (delete $cache/$model to download it again)" \
            "$scratch/import.log"
}

# Called as a condition, where `set -e` is off, so every step reports its own failure.
serve_model() {
    mkdir -p "$cache/$model" "$cache/ollama-home" "$cache/ollama-models" &&
        scratch=$(mktemp -d "$cache/tmp.XXXXXX") ||
        give_up "$cache is not writable" || return 1
    find_ollama && download_model && start_server && import_model
}

# The small model fixes nothing, so it takes a second one to show what a comparison is like.
compare_with_stored_answers() {
    local suite=("$bugreplay" -C bugreplay-try)
    say "grading a strong model's stored answers to the same cases, to compare the two"
    "${suite[@]}" grade --answers "$checkout/results/strong.answers.jsonl" --label strong --tag quick >/dev/null 2>&1
    echo
    "${suite[@]}" diff "$model" strong
    "${suite[@]}" report
}

# A model this small writes no usable test, which must end with advice and leave every case sound.
write_tests() {
    local status=0
    "$bugreplay" -C bugreplay-try add-tests --endpoint ollama -m "$model" --max-tokens 100 --num-ctx 4096 --rounds 2 ||
        status=$?
    ((status == 0 || status == 3)) && [[ -s bugreplay-try/results/writer.jsonl ]] &&
        "$bugreplay" -C bugreplay-try check >/dev/null
}

case ${1:-} in
-h | --help)
    usage
    exit 0
    ;;
-*)
    usage >&2
    exit 2
    ;;
esac
if (($# > 1)); then
    usage >&2
    exit 2
fi
if (($# == 1)) && [[ ! -d $1 ]]; then
    say "'$1' is not a folder; give the path of a git repository, or nothing for the starter cases"
    exit 2
fi
if ! have cargo; then
    say "cargo is not on PATH; install Rust from https://rustup.rs and run this again"
    exit 2
fi

checkout=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
[[ $target == /* ]] || target=$PWD/$target
# Always set, so that a target-dir in Cargo's configuration cannot move the binary.
(cd "$checkout" && CARGO_TARGET_DIR=$target cargo build --release --locked)
bugreplay=$target/release/bugreplay

# ${1+"$1"} because bash 3.2 takes an empty "$@" for an unset variable.
if [[ -n ${EVAL_ENDPOINT:-} ]]; then
    exec "$bugreplay" try ${1+"$1"}
fi

trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

if serve_model; then
    selection=(--tag quick)
    (($# == 0)) || selection=("$1" --limit 5)
    "$bugreplay" try --endpoint ollama -m "$model" --max-tokens 1500 "${selection[@]}"
    (($# == 1)) || compare_with_stored_answers
    [[ ${QUICKSTART_WRITES_TESTS:-} != 1 ]] || write_tests
    say "$model is too small to fix real bugs; set EVAL_ENDPOINT and EVAL_MODEL to try another"
else
    stop_server
    say "no model: $problem"
    if [[ ${QUICKSTART_NEEDS_MODEL:-} == 1 ]]; then
        say "stopping, because QUICKSTART_NEEDS_MODEL=1"
        exit 1
    fi
    say "running only the controls"
    unset EVAL_MODEL
    "$bugreplay" try ${1+"$1"}
    cat >&2 <<END

Only the controls ran, because $problem.
To grade a model, do one of these and run this script again:
  - Install Ollama (https://ollama.com), or micromamba to have it installed for you.
    The first run downloads 270 MB from huggingface.co, or from HF_ENDPOINT.
  - Name any OpenAI-compatible server, with EVAL_API_KEY if it needs a key:
      export EVAL_ENDPOINT=http://localhost:8080/v1 EVAL_MODEL=my-model
END
fi
