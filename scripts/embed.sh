#!/bin/sh
# embed.sh SYMBOL FILE...: prints C that defines SYMBOL, a table of the files (see base/file.h).
set -eu
symbol=$1
shift
echo '#include "base/file.h"'
n=0
for file; do
    n=$((n + 1))
    name=${symbol}_$n
    # The checksum makes a compiler cache see a changed file.
    printf '__asm__(".pushsection .rodata\\n%s: .incbin \\"%s\\"\\n%s_end: .byte 0\\n.popsection # %s");\n' \
        "$name" "$file" "$name" "$(cksum <"$file")"
    echo "extern const char ${name}[], ${name}_end[];"
done
echo "const struct wf_embedded ${symbol}[] = {"
n=0
for file; do
    n=$((n + 1))
    echo "    {\"$file\", ${symbol}_$n, ${symbol}_${n}_end},"
done
echo '    {0}};'
