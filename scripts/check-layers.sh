#!/usr/bin/env bash
# Fails when a file includes a folder that comes after its own; see docs/internals.md.
set -euo pipefail

engine=(base lang explain io mcp journal model cluster gate backend run agent trace app trigger replay audit server cli keeper)
status=0

# forbid FOLDER INCLUDED...
forbid() {
    local folder=$1 IFS='|'
    shift
    if [[ -d $folder ]] && grep -rnE "^#include \"($*)/" "$folder"; then
        echo "$folder may not include those" >&2
        status=1
    fi
}

# one_way ROOT FOLDER...: none of the folders under ROOT includes one that is named after it.
one_way() {
    local root=$1
    shift
    while (($# > 1)); do
        forbid "$root/$1" "${@:2}"
        shift
    done
}

one_way engine "${engine[@]}"
one_way engine lang/{source,yaml,schema,openapi,expr,program,syntax,compiler}
one_way kernels common db table text log file result email chart report
one_way kernels table/{cell,read,sql,tools,sales}
forbid kernels "${engine[@]:1}"
exit $status
