# shellcheck shell=bash
# Unpacks Debian's packages into a folder, through a private apt state: the system's packages and sources stay as
# they are. Part of setup.sh.

debian_codename() {
    # shellcheck disable=SC1091
    . /etc/os-release && echo "${VERSION_CODENAME:-}"
}

# The address of the system's source with this label: Debian or Debian-Security.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sed -n 1p | grep . ||
        die "apt has no source with the label $1; this needs Debian"
}

# Prints apt's lines for these suites of one architecture.
debian_sources() {
    local architecture=$1 suite label mirror
    refresh_package_lists
    for suite in "${@:2}"; do
        [[ $suite == *-security ]] && label=Debian-Security || label=Debian
        mirror=$(debian_mirror "$label") || return
        echo "deb [arch=$architecture signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done
}

# Sets the array `apt` to an apt-get whose state is in a folder, and which knows these suites for one architecture.
private_apt() {
    local state=$1 architecture=$2
    mkdir -p "$state"/{lists,archives}/partial
    debian_sources "${@:2}" >"$state/sources.list" || return
    apt=(apt-get -qq -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=-
        -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
    if [[ $architecture != "$(dpkg --print-architecture)" ]]; then
        : >"$state/status"
        apt+=(-o "Dir::State::status=$state/status" -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    fi
    "${apt[@]}" update >&2 </dev/null
}

# Usage: unpack_debian FOLDER ARCHITECTURE 'SUITE...' PACKAGE...
# Also unpacks what the packages depend on; for this machine's architecture, only what the system lacks of that.
# Where several suites have a package, the last one's is taken. The folder remembers what it was filled with.
unpack_debian() (
    local folder=$1 architecture=$2 suites archive apt
    [[ $(cat "$folder/unpacked" 2>/dev/null) != "${*:2}" ]] || return 0
    say "unpacking ${*:4} for $architecture into $folder"
    read -ra suites <<<"$3"
    mkdir -p "${folder%/*}"
    state=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$state"' EXIT
    private_apt "$state" "$architecture" "${suites[@]}" || return
    "${apt[@]}" install -y --download-only --reinstall --no-install-recommends -o Debug::NoLocking=1 \
        -t "${suites[-1]}" "${@:4}" >&2 </dev/null || return
    for archive in "$state"/archives/*.deb; do dpkg-deb --extract "$archive" "$state/tree" || return; done
    echo "${*:2}" >"$state/tree/unpacked"
    rm -rf "$folder"
    mv "$state/tree" "$folder"
)
