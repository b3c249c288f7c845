# shellcheck shell=bash
# What the scripts share: each function installs something if it is missing, and is quick if it is not.
# All of them write to stderr only, and leave stdin alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
release=$root/target/release
data=${VULCL_DATA_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/vulcl}
[[ $data == /* ]] || data=$PWD/$data

products=(vulcl vulcl-command clspv-launcher)
build_packages=(gcc libc6-dev)
runtime_packages=(libvulkan1 mesa-vulkan-drivers ocl-icd-libopencl1 spirv-tools libstdc++6 zlib1g)

# Older lavapipe ends long loops early, and says nothing.
oldest_lavapipe=25

# shellcheck source=icd/debian.sh
. "$root/icd/debian.sh"
# shellcheck source=icd/arm64.sh
. "$root/icd/arm64.sh"

say() { printf 'vulcl: %s\n' "$*" >&2; }

die() {
    say "$@"
    exit 1
}

have() { command -v "$1" >/dev/null; }

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        die "this needs root, and there is no sudo: $*"
    fi
}

# Prints nothing for a package that is not installed.
installed_version() {
    dpkg-query --show --showformat='${db:Status-Status} ${Version}\n' "$1" 2>/dev/null |
        sed -n '/^installed /{s///p;q}' || true
}

refresh_package_lists() {
    [[ -z ${lists_are_fresh:-} ]] || return 0
    # One broken source of someone else's must not stop us; if ours is missing, the install says so.
    as_root apt-get update -qq >&2 </dev/null || say "apt-get update failed; going on with the lists at hand"
    lists_are_fresh=1
}

need_packages() {
    have dpkg-query || die "set-up knows only Debian and Ubuntu; docs/installing.md lists what to install by hand"
    local package installed missing=()
    installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package};' "$@" 2>/dev/null || true)
    for package; do
        [[ ";$installed" == *";installed $package;"* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    refresh_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2 </dev/null
}

# Unpacks the files of a package that match the patterns into a folder, without installing it.
unpack_package() {
    local package=$1 folder=$2
    refresh_package_lists
    (cd "$folder" && apt-get download -qq -o "APT::Sandbox::User=$(id -un)" "$package") >&2 </dev/null
    dpkg-deb --fsys-tarfile "$folder/$package"_*.deb | tar -x -C "$folder" --wildcards "${@:3}"
    rm "$folder/$package"_*.deb
}

# Installs requirements into a virtual environment, which remembers the ones that it has.
need_python_packages() {
    local environment=$1 requirement missing=()
    for requirement in "${@:2}"; do
        grep -qsxF "$requirement" "$environment/requirements" || missing+=("$requirement")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]} into $environment"
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    python3 -m venv "$environment"
    "$environment/bin/python" -m pip install -q --disable-pip-version-check "${missing[@]}" >&2 </dev/null
    printf '%s\n' "${missing[@]}" >>"$environment/requirements"
}

# The front end of the native compiler: the newest clang that the distribution has, if it is new enough.
need_clang() {
    local version choice=$data/clang-choice
    if [[ -n ${VULCL_CLANG:-} ]] || have clang-23 || have clang-22 || have "$(cat "$choice" 2>/dev/null)"; then return; fi
    refresh_package_lists
    for version in {23..16}; do
        if apt-get install --simulate "clang-$version" >/dev/null 2>&1; then
            need_packages "clang-$version"
            mkdir -p "$data" && echo "clang-$version" >"$choice"
            return
        fi
    done
    say "this distribution has no clang 16 or later; name one in VULCL_CLANG, or set VULCL_COMPILER=clspv"
}

# Unpacks only the backport's lavapipe: the system's Mesa stays as it is.
unpack_backported_lavapipe() {
    local work=$1 backports apt
    backports=$(debian_codename)-backports
    say "unpacking lavapipe from $backports into $data/lavapipe"
    private_apt "$work" "$(dpkg --print-architecture)" "$backports" &&
        (cd "$work" && "${apt[@]}" download "mesa-vulkan-drivers/$backports") &&
        dpkg-deb --extract "$work"/mesa-vulkan-drivers_*.deb "$work/mesa" &&
        mv "$work"/mesa/usr/lib/*/libvulkan_lvp.so "$work/lavapipe/" &&
        sed 's|\("library_path": *"\)[^"]*|\1./libvulkan_lvp.so|' "$work"/mesa/usr/share/vulkan/icd.d/lvp_icd*.json \
            >"$work/lavapipe/lavapipe.json"
}

# Sets `lavapipe` to the manifest of one that runs long loops right, where there is one to be had, and puts it
# in the place of the system's. Other Vulkan drivers stay visible.
need_lavapipe() {
    local system work
    lavapipe=$(compgen -G '/usr/share/vulkan/icd.d/lvp_icd*.json' | sed -n 1p || true)
    system=$(installed_version mesa-vulkan-drivers)
    if dpkg --compare-versions "$system" ge "$oldest_lavapipe"; then return; fi

    if [[ ! -f $data/lavapipe/lavapipe.json && $(grep '^ID=' /etc/os-release) == ID=debian ]]; then
        mkdir -p "$data"
        work=$(mktemp -d "$data/unpacking.XXXXXX")
        mkdir "$work/lavapipe"
        if unpack_backported_lavapipe "$work" >&2 </dev/null; then mv -T "$work/lavapipe" "$data/lavapipe" || true; fi
        rm -rf "$work"
    fi
    if [[ -f $data/lavapipe/lavapipe.json ]]; then
        lavapipe=$data/lavapipe/lavapipe.json
        export VK_ADD_DRIVER_FILES=$lavapipe${VK_ADD_DRIVER_FILES:+:$VK_ADD_DRIVER_FILES}
        export VK_LOADER_DRIVERS_DISABLE="lvp_icd*${VK_LOADER_DRIVERS_DISABLE:+,$VK_LOADER_DRIVERS_DISABLE}"
    else
        say "vulcl leaves out lavapipe $system, which ends long loops early; without a GPU, get Mesa $oldest_lavapipe or later"
    fi
}

run_cargo() {
    have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    have cargo || die "cargo was not found: install Rust first"
    (cd "$root" && CARGO_TARGET_DIR=$root/target cargo "$@")
}

# Builds the driver, its tools, and the further packages that are named.
build_release() {
    local packages=("${products[@]}" "$@")
    run_cargo build --release "${packages[@]/#/--package=}" >&2 </dev/null
}

need_clspv() {
    if [[ -n ${VULCL_CLSPV:-} ]] || have clspv || cmp -s "$release/clspv-launcher" "$data/clspv/clspv"; then return; fi
    python3 -m pip --version >/dev/null 2>&1 || need_packages python3-pip
    "$release/vulcl" setup </dev/null
}

# clspv is fetched only for whoever names it.
need_chosen_compiler() {
    local chosen=${VULCL_COMPILER:-}
    if [[ ${chosen,,} == *clspv* ]]; then need_clspv; fi
}

# Everything that a program needs to run on the driver in this checkout.
set_up_driver() {
    need_packages "${build_packages[@]}" ocl-icd-opencl-dev "${runtime_packages[@]}"
    need_clang
    need_lavapipe
    build_release cl-client
    need_chosen_compiler
    PATH=$release:$PATH
}
