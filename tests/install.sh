#!/bin/sh
# Installs the last commit from a clone, and as a package. With the clone gone, each must make a
# sales report in an empty folder, and leave nothing behind when it is removed.
set -eu
repository=$(cd "$(dirname "$0")/.." && pwd)
fail() {
    echo "test-install: $*" >&2
    exit 1
}
[ "$(id -u)" = 0 ] || fail "installing the package needs root"
! dpkg -s wfrun >/dev/null 2>&1 || fail "the package wfrun is installed already; remove it first"

work=$(mktemp -d)
trap 'dpkg --purge wfrun >/dev/null 2>&1; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM HUP

makes_a_report() {
    cd "$(mktemp -d "$work/empty.XXXXXX")"
    env -i PATH="$1/bin:/usr/bin:/bin" \
        wfrun sales-report file="$1/share/wfrun/examples/data/sales.csv" --out out -q >/dev/null
    grep -q '<svg\|image/svg' out/*.html || fail "the report of $1/bin/wfrun has no chart"
    echo "ok: $1/bin/wfrun made a sales report"
    cd "$work"
}

unset MAKEFLAGS BUILD DESTDIR
git clone -q "file://$repository" "$work/clone"
make -s -C "$work/clone" -j"$(nproc)" install PREFIX="$work/prefix" >/dev/null
mv "$(make -s --no-print-directory -C "$work/clone" deb)" "$work/wfrun.deb"
rm -rf "$work/clone"

makes_a_report "$work/prefix"
make -s -C "$repository" uninstall PREFIX="$work/prefix"
[ -z "$(find "$work/prefix" ! -type d)" ] || fail "make uninstall left files behind"

for library in libcurl4 libexpat1 libicu libmicrohttpd libsqlite3 libxlsxwriter libzip; do
    dpkg-deb --field "$work/wfrun.deb" Depends | grep -q $library || fail "Depends lacks $library"
done
dpkg-deb --field "$work/wfrun.deb" Recommends | grep -q libpq5 || fail "Recommends lacks libpq5"
dpkg --install "$work/wfrun.deb" >/dev/null
makes_a_report /usr
dpkg --purge wfrun >/dev/null
[ ! -e /usr/bin/wfrun ] && [ ! -e /usr/libexec/wfrun ] || fail "the package left files behind"
echo "ok: both were removed"
