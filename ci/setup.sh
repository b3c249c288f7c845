# shellcheck shell=bash
# What the checks need beyond the driver's own set-up.

# shellcheck source=icd/setup.sh
. "$(dirname "${BASH_SOURCE[0]}")/../icd/setup.sh"

need_linters() {
    need_packages "${build_packages[@]}" opencl-c-headers shellcheck
    need_python_packages "$data/linters" ruff==0.17.8 mypy==2.5.0 mpmath
    PATH=$data/linters/bin:$PATH
    if ! run_cargo clippy --version >/dev/null 2>&1 || ! run_cargo fmt --version >/dev/null 2>&1; then
        say "installing clippy and rustfmt"
        rustup component add clippy rustfmt
    fi
}

# conda-forge's layer is current. Debian 12's is from 2023, but is better than none.
need_validation_layer() {
    local layer=$data/validation-layer
    if [[ ! -d $layer/only ]] && have micromamba; then
        say "installing the Vulkan validation layer from conda-forge into $layer"
        rm -rf "$layer"
        micromamba create -q -y -p "$layer" -c conda-forge vulkan-validation-layers >&2 </dev/null
        # The layer needs a newer C++ library than the system's, but nothing else of conda's may be found.
        mkdir "$layer/only"
        ln -s ../lib/{libVkLayer_khronos_validation.so,libstdc++.so.6} "$layer/only/"
    fi
    if [[ -d $layer/only ]]; then
        export VK_LAYER_PATH=$layer/share/vulkan/explicit_layer.d
        export LD_LIBRARY_PATH=$layer/only${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    else
        need_packages vulkan-validationlayers
    fi
}

# Sets `swiftshader` to the manifest of a second Vulkan driver, which has no integers but 32-bit ones.
need_swiftshader() {
    swiftshader=$data/swiftshader/usr/lib/chromium/vk_swiftshader_icd.json
    if [[ -f $swiftshader ]]; then return; fi
    say "unpacking SwiftShader into $data/swiftshader"
    mkdir -p "$data/swiftshader"
    unpack_package chromium-common "$data/swiftshader" '*swiftshader*'
}

# Sets `clangs` to the oldest clang that the native compiler takes, and the newest that conda-forge has.
need_other_clangs() {
    local newest=$data/clang-23
    need_packages clang-16
    clangs=(clang-16)
    if [[ ! -x $newest/bin/clang-23 ]] && have micromamba; then
        say "installing clang 23 from conda-forge into $newest"
        rm -rf "$newest"
        micromamba create -q -y -p "$newest" -c conda-forge clang-23 >&2 </dev/null
    fi
    if [[ -x $newest/bin/clang-23 ]]; then clangs+=("$newest/bin/clang-23"); else say "NOT trying clang 23: there is no micromamba"; fi
}

failed_steps=()

# Runs one check. A failure is remembered, so that one run shows them all.
step() {
    local name=$1 start=$SECONDS
    say "== $name"
    "${@:2}" || failed_steps+=("$name")
    say "== $name took $((SECONDS - start)) s"
}

finish() {
    ((${#failed_steps[@]} == 0)) || die "failed: ${failed_steps[*]}"
    say "every step passed, in $SECONDS s"
}
