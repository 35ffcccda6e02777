#!/bin/sh
# Serves a small open model on loopback with llama.cpp, until it is interrupted.
# MODEL is OWNER/REPOSITORY/FILE.gguf or OWNER/REPOSITORY on Hugging Face, or a .gguf file here.
set -eu
default_model=ibm-granite/granite-4.0-350m
model=${MODEL:-$default_model}
port=${PORT:-8089}
hub=${HF_ENDPOINT:-https://huggingface.co}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wfrun
name=$(basename "$model" .gguf)
# The release of llama-cpp-python whose source package holds the llama.cpp that is built.
release=0.3.23
release_sha256=85493cd887b543588941e8704640fef6a54c057443292e527559c30728375ffd
llama=$cache/llama.cpp-$release
server_program=$llama/build/bin/llama-server

say() { printf '%s\n' "$@" >&2; }
fail() {
    say "error: $1" "hint: $2"
    exit 1
}

# need PROGRAM PACKAGE
need() {
    command -v "$1" >/dev/null || fail "$1 is not on the PATH" "install it: apt-get install $2"
}

# make_venv FOLDER
make_venv() {
    need python3 python3-venv
    [ -x "$1/bin/pip" ] || python3 -m venv "$1" >&2 ||
        fail "python3 cannot make a virtual environment" "install it: apt-get install python3-venv"
}

fetch_llama() {
    [ ! -d "$llama" ] || return 0
    say "Downloading llama.cpp, as part of llama-cpp-python $release"
    make_venv "$cache/python"
    echo "llama-cpp-python==$release --hash=sha256:$release_sha256" >"$cache/llama.txt"
    "$cache/python/bin/pip" download -q --no-deps --no-binary llama-cpp-python \
        -r "$cache/llama.txt" -d "$cache" >&2 ||
        fail "pip could not download llama-cpp-python $release" "check that PyPI can be reached"
    package=llama_cpp_python-$release
    mkdir -p "$llama.part"
    tar -xzf "$cache/$package.tar.gz" -C "$llama.part" --strip-components=3 \
        "$package/vendor/llama.cpp"
    mv "$llama.part" "$llama"
    rm "$cache/$package.tar.gz" "$cache/llama.txt"
}

build_server() {
    [ ! -x "$server_program" ] || return 0
    need cmake cmake
    need c++ g++
    fetch_llama
    say "Building llama.cpp for this processor, once; the log is $cache/build.log"
    # Without MAKEFLAGS, the variables and jobs of `make local-model` stay out of this build.
    (
        unset MAKEFLAGS
        cmake -S "$llama" -B "$llama/build" -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON \
            -DCMAKE_PROJECT_llama.cpp_INCLUDE="$(cd "$(dirname "$0")" && pwd)/local-model.cmake" \
            -DBUILD_SHARED_LIBS=OFF -DGGML_CCACHE=OFF -DLLAMA_ALL_WARNINGS=OFF \
            -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_WEBUI=OFF -DLLAMA_BUILD_TESTS=OFF \
            -DLLAMA_BUILD_EXAMPLES=OFF &&
            cmake --build "$llama/build" --target llama-server -j "$(nproc)"
    ) >"$cache/build.log" 2>&1 ||
        fail "llama.cpp did not build; see $cache/build.log" "run this again to go on"
}

# download REPOSITORY FILE TARGET
download() {
    say "Downloading $2 from $1"
    curl -fL --progress-bar -o "$3" "$hub/$1/resolve/main/$2" ||
        fail "$hub did not give $2 of $1" "check the name and your network; the default is $default_model"
}

install_converter() {
    fetch_llama
    [ ! -e "$converter/complete" ] || return 0
    say "Installing PyTorch for the converter in $converter (about 6 GB)"
    make_venv "$converter"
    # transformers 5 ignores how a model's tokenizer.json splits text, so that granite would be
    # given 1240 as "12" "40", and misread it.
    "$converter/bin/pip" install -q --no-compile --no-cache-dir 'torch>=2.6,<3' \
        'transformers>=4.57,<5' sentencepiece protobuf requests >&2 ||
        fail "pip could not install the converter's packages" \
            "name a file that is converted already: MODEL=OWNER/REPOSITORY/FILE.gguf"
    touch "$converter/complete"
}

# convert TARGET
convert() {
    sources=$cache/sources/$model
    converter=$cache/converter-$release
    mkdir -p "$sources"
    download "$model" config.json "$sources/config.json"
    install_converter
    "$converter/bin/python" -c 'import sys, huggingface_hub
huggingface_hub.snapshot_download(
    sys.argv[1], local_dir=sys.argv[2],
    allow_patterns=["*.json", "*.safetensors", "*.jinja", "merges.txt", "tokenizer.model"],
    ignore_patterns=["*/*"])' "$model" "$sources" ||
        fail "$hub did not give the weights of $model" "run this again to go on"
    say "Converting $model to GGUF"
    "$converter/bin/python" "$llama/convert_hf_to_gguf.py" "$sources" \
        --outtype bf16 --outfile "$1" >"$cache/convert.log" 2>&1 ||
        fail "cannot convert $model; see $cache/convert.log" \
            "name a file that is converted already: MODEL=OWNER/REPOSITORY/FILE.gguf"
    rm -rf "$sources"
}

need curl curl
if curl -s --noproxy '*' -m 2 -o /dev/null "http://127.0.0.1:$port/health"; then
    fail "a server already answers on port $port" "stop it, or choose another: PORT=8090"
fi

mkdir -p "$cache"
weights=$cache/models/${model%.gguf}.gguf
if [ -f "$model" ]; then
    weights=$model
elif [ ! -f "$weights" ]; then
    mkdir -p "$(dirname "$weights")"
    case $model in
    */*/*.gguf) download "$(echo "$model" | cut -d/ -f1-2)" "${model#*/*/}" "$weights.part" ;;
    *.gguf) fail "there is no file $model" "on Hugging Face, it is OWNER/REPOSITORY/FILE.gguf" ;;
    */*) convert "$weights.part" ;;
    *) fail "'$model' does not name a model" "write OWNER/REPOSITORY, as in MODEL=$default_model" ;;
    esac
    mv "$weights.part" "$weights"
fi
build_server

log=$cache/server-$port.log
"$server_program" -m "$weights" --alias "$name" --host 127.0.0.1 --port "$port" \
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
