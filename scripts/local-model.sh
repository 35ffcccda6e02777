#!/bin/sh
# Serves a small open model on loopback with llama.cpp, until it is interrupted.
# MODEL is OWNER/REPOSITORY/FILE.gguf or OWNER/REPOSITORY on Hugging Face, or a .gguf file here.
set -eu
model=${MODEL:-Qwen/Qwen2.5-1.5B-Instruct-GGUF/qwen2.5-1.5b-instruct-q8_0.gguf}
port=${PORT:-8089}
hub=${HF_ENDPOINT:-https://huggingface.co}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wfrun
name=$(basename "$model" .gguf)
small_model=HuggingFaceTB/SmolLM2-360M-Instruct

say() { printf '%s\n' "$@" >&2; }
fail() {
    say "error: $1" "hint: $2"
    exit 1
}

# install FOLDER ARGUMENT...: a conda-forge environment in the cache.
install() {
    folder=$cache/$1
    shift
    [ ! -e "$folder/complete" ] || return 0
    command -v micromamba >/dev/null ||
        fail "micromamba is needed to install llama.cpp, and is not on the PATH" \
            "see https://mamba.readthedocs.io; or, with Ollama, set WFRUN_MODEL=ollama/NAME"
    say "Installing in $folder: $*"
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@" >&2 ||
        fail "micromamba could not install $*" "check that conda-forge can be reached"
    touch "$folder/complete"
}

# download REPOSITORY FILE TARGET
download() {
    say "Downloading $2 from $1"
    curl -fL --progress-bar -o "$3" "$hub/$1/resolve/main/$2" ||
        fail "$hub did not give $2 of $1" \
            "check the name and your network, or try another: make local-model MODEL=$small_model"
}

convert() {
    sources=$cache/sources/$model
    mkdir -p "$sources"
    download "$model" config.json "$sources/config.json"
    # Later builds ship no converter that works with conda-forge's gguf.
    install converter --no-deps 'llama.cpp=5649=cpu*'
    install python python=3.12 gguf=0.17.1 pytorch-cpu transformers sentencepiece safetensors
    "$cache/python/bin/python" -c 'import sys, huggingface_hub
huggingface_hub.snapshot_download(
    sys.argv[1], local_dir=sys.argv[2],
    allow_patterns=["*.json", "*.safetensors", "*.jinja", "merges.txt", "tokenizer.model"],
    ignore_patterns=["*/*"])' "$model" "$sources" ||
        fail "$hub did not give the weights of $model" "run this again to go on"
    say "Converting $model to 8-bit GGUF"
    "$cache/python/bin/python" "$cache/converter/bin/convert_hf_to_gguf.py" "$sources" \
        --outtype q8_0 --outfile "$1" >"$cache/convert.log" 2>&1 ||
        fail "cannot convert $model; see $cache/convert.log" \
            "name a file that is converted already: MODEL=OWNER/REPOSITORY/FILE.gguf"
    rm -rf "$sources"
}

command -v curl >/dev/null || fail "curl is not on the PATH" "install it: apt-get install curl"
if curl -s --noproxy '*' -m 2 -o /dev/null "http://127.0.0.1:$port/health"; then
    fail "a server already answers on port $port" "stop it, or choose another: PORT=8090"
fi

weights=$cache/models/${model%.gguf}.gguf
if [ -f "$model" ]; then
    weights=$model
elif [ ! -f "$weights" ]; then
    mkdir -p "$(dirname "$weights")"
    case $model in
    */*/*.gguf) download "$(echo "$model" | cut -d/ -f1-2)" "${model#*/*/}" "$weights.part" ;;
    *.gguf) fail "there is no file $model" "on Hugging Face, it is OWNER/REPOSITORY/FILE.gguf" ;;
    */*) convert "$weights.part" ;;
    *) fail "'$model' does not name a model" "write OWNER/REPOSITORY, as in MODEL=$small_model" ;;
    esac
    mv "$weights.part" "$weights"
fi
install server 'llama.cpp=9222=cpu*'

log=$cache/server-$port.log
"$cache/server/bin/llama-server" -m "$weights" --alias "$name" --host 127.0.0.1 --port "$port" \
    -c 8192 --offline >"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null' EXIT
trap 'exit 130' INT TERM HUP
until curl -fs --noproxy '*' -o /dev/null "http://127.0.0.1:$port/health"; do
    kill -0 "$server" 2>/dev/null ||
        fail "llama-server stopped: $(tail -n 1 "$log")" "its whole log is $log"
    sleep 0.5
done
say "Serving $name until Ctrl-C. In another terminal:"
echo "export WFRUN_MODEL=openai/$name OPENAI_BASE_URL=http://127.0.0.1:$port/v1"
wait "$server"
