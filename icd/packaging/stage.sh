# shellcheck shell=bash
# Lays out the tree that every kind of installation has. clspv is never part of it.

# shellcheck source=icd/setup.sh
. "$(dirname "${BASH_SOURCE[0]}")/../setup.sh"

# The licence files of the crates that are compiled in.
crate_licences() {
    local name version licence file
    run_cargo tree --quiet --edges normal,no-proc-macro --prefix none --format '{p} {l}' "${products[@]/#/--package=}" |
        grep -vF " ($root" | sed 's/ (\*)$//; /^$/d' | sort -u |
        while read -r name version licence; do
            printf '\n==== %s %s (%s)\n\n' "$name" "$version" "$licence"
            for file in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"/{LICEN[CS]E,COPYING}*; do
                [[ ! -f $file ]] || cat "$file"
            done
        done
}

stage() {
    local tree=$1 own=$1/lib/vulcl manual=$1/share/doc/vulcl
    install -D -t "$tree/bin" "$release/vulcl"
    install -D -t "$own" "$release/clspv-launcher" "$root/icd/packaging/install"
    install -m 644 -t "$own" "$release/libvulcl.so"
    install -d "$own/stand-in"
    ln -s ../libvulcl.so "$own/stand-in/libOpenCL.so.1"
    ln -s ../libvulcl.so "$own/stand-in/libOpenCL.so"
    install -D -m 644 -t "$manual" "$root"/{README.md,CHANGELOG.md,LICENSE-*}
    install -D -m 644 -t "$manual/docs" "$root"/docs/*.*
    crate_licences >"$manual/THIRD-PARTY-LICENSES"
    chmod 644 "$manual/THIRD-PARTY-LICENSES"
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
