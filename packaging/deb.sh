#!/bin/sh
# deb.sh STAGE OUT: packs the files that are installed in STAGE/debian/wfrun, and prints the path.
set -eu
umask 022
out=$(cd "$2" && pwd)
# The libraries that are loaded on demand. The compiler spells out those whose version is a macro.
# shellcheck disable=SC2046,SC2086
sonames=$($CC $CPPFLAGS -E -P $(grep -rl --include='*.c' wf_dynlib_load engine kernels) |
    sed 's/" "//g' | grep -oE '"lib[A-Za-z0-9_+-]+\.so\.[0-9]+"' | tr -d '"' | sort -u |
    grep -v '^libpq\.') # only recommended
cd "$1"
root=debian/wfrun
set -- $root/usr/bin/wfrun $root/usr/libexec/wfrun/*

strip --remove-section=.comment "$@"
gzip -9n $root/usr/share/man/man1/wfrun.1
{
    cat $root/usr/share/doc/wfrun/LICENSE
    if [ -f /usr/share/doc/libcmark-gfm-dev/copyright ]; then
        printf '\n\nwfkernel includes cmark-gfm, under these terms:\n\n'
        cat /usr/share/doc/libcmark-gfm-dev/copyright
    fi
} >$root/usr/share/doc/wfrun/copyright
ln -sf copyright $root/usr/share/doc/wfrun/LICENSE # the README links to it

# dpkg-shlibdeps cannot see what is loaded on demand, so it is also shown a library that links
# each of those. Of two versions of a library, this system needs to have one.
links=
for soname in $sonames; do
    [ "$($CC -print-file-name="$soname")" = "$soname" ] || links="$links -l:$soname"
done
for soname in $sonames; do
    case $links in
    *"-l:${soname%.*}."*) ;;
    *) echo "deb.sh: wfrun loads $soname, which this system lacks" >&2 && exit 1 ;;
    esac
done
# shellcheck disable=SC2086
$CC -shared -o $root/loaded.so -x c /dev/null -x none -Wl,--no-as-needed $links
echo 'Source: wfrun' >debian/control
mkdir $root/DEBIAN
depends=$(dpkg-shlibdeps --warnings=0 -O "$@" $root/loaded.so)
rm $root/loaded.so

version=$($root/usr/bin/wfrun --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
cat >$root/DEBIAN/control <<EOF
Package: wfrun
Version: $version
Architecture: $architecture
Maintainer: The wfrun authors
Installed-Size: $(du -sk $root/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}, poppler-utils, poppler-data, tzdata
Recommends: ca-certificates, libpq5
Suggests: bash-completion
Built-Using: $(dpkg-query -W -f '${source:Package} (= ${source:Version})' libcmark-gfm-dev)
Section: utils
Priority: optional
Description: workflow engine for LLM agents
 wfrun runs workflows of guarded tools, written in YAML. A model fills in only
 the choices that the author allows, and a journal lets a run resume after any
 failure without repeating an effect.
EOF
(cd $root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
chmod 755 $root
package=$out/wfrun_${version}_$architecture.deb
dpkg-deb --root-owner-group --build $root "$package" >/dev/null
echo "$package"
