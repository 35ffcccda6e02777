#!/usr/bin/env bash
# Fails when a file includes a folder that comes after its own; see docs/developing.md.
set -euo pipefail

layers=(base lang explain io mcp journal model cluster gate backend run agent trace app replay server cli keeper)
status=0

forbid() {
    local folder=$1 IFS='|'
    shift
    if grep -rnE "^#include \"($*)/" "$folder"; then
        echo "$folder may not include those" >&2
        status=1
    fi
}

for ((i = 0; i < ${#layers[@]} - 1; i++)); do
    forbid "engine/${layers[i]}" "${layers[@]:i+1}"
done
forbid kernels "${layers[@]:1}"
exit $status
