# shellcheck shell=bash
# Sourced by the other scripts. Each `need_` function finds a tool, installs it, or says what to install.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
target=${CARGO_TARGET_DIR:-$PWD/target}
# Mesa prints an error without it.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}

fail() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

as_root() {
    if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

# install_packages WHAT DEBIAN_PACKAGE...
install_packages() {
    local what=$1
    shift
    has apt-get || fail "$what is missing; install it (on Debian the packages are: $*)"
    echo "$what is missing; installing $*" >&2
    as_root sh -c "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $*" >&2 ||
        fail "could not install $*"
}

need_cargo() {
    has cargo || fail "Rust is missing; install it from https://rustup.rs"
}

# Metal and DirectX 12 come with their systems. Linux needs Vulkan's loader and a driver.
need_adapter() {
    [[ $(uname) == Linux ]] || return 0
    local has_driver=${VK_DRIVER_FILES:-${VK_ICD_FILENAMES:-}}
    has_driver+=$(compgen -G '/usr/share/vulkan/icd.d/lvp_icd*.json' || true)
    if [[ -e /dev/dri || -e /dev/nvidiactl ]]; then
        has_driver+=$(compgen -G '/usr/share/vulkan/icd.d/*.json' || compgen -G '/etc/vulkan/icd.d/*.json' || true)
    fi
    if [[ -z $has_driver || $(PATH=$PATH:/sbin ldconfig -p) != *libvulkan.so.1* ]]; then
        install_packages "Mesa's lavapipe, a Vulkan driver that needs no GPU," mesa-vulkan-drivers libvulkan1
    fi
}

# OpenGL is tested on Linux only, where Mesa gives it through EGL with no GPU.
need_opengl() {
    [[ $(uname) == Linux ]] || return 0
    local libraries library
    libraries=$(PATH=$PATH:/sbin ldconfig -p)
    for library in libEGL.so.1 libEGL_mesa.so.0 libGLESv2.so.2; do
        if [[ $libraries != *$library* ]]; then
            install_packages "Mesa's OpenGL" libegl1 libegl-mesa0 libgl1-mesa-dri libgles2
            return
        fi
    done
}

need_validation_layer() {
    [[ -n ${VK_LAYER_PATH:-} || -e /usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json ]] ||
        install_packages "Vulkan's validation layer" vulkan-validationlayers
}

# Sets $swiftshader to the description of Google's Vulkan driver for the CPU, which comes with Chrome.
need_swiftshader() {
    local found
    for found in /opt/google/chrome /usr/lib/chromium; do
        swiftshader=$found/vk_swiftshader_icd.json
        [[ -e $swiftshader ]] && return
    done
    install_packages SwiftShader chromium-common
}

# conda_prefix NAME PACKAGE... installs conda-forge's packages in $target/NAME, unless they are there.
conda_prefix() {
    [[ -d $target/$1 ]] && return
    has micromamba || fail "micromamba is missing, and is to install ${*:2}; see https://mamba.readthedocs.io"
    micromamba create --quiet --yes --prefix "$target/$1" --channel conda-forge "${@:2}" >&2
}

# Sets $microsoft to a folder with DXC and FXC, which Google ships in npm's `webgpu`.
need_microsofts_compilers() {
    need_node_packages
    has x86_64-w64-mingw32-gcc || install_packages MinGW gcc-mingw-w64-x86-64-win32
    # shellcheck disable=SC2034 # The caller uses it.
    microsoft=$PWD/tests/browser/node_modules/webgpu/dist/win32-x64
}

# Playwright needs Node.js 20, and Debian 12 and Ubuntu 24.04 package 18.
need_node() {
    local oldest=20 prefix=$target/node packaged
    has_node $oldest && return
    if [[ ! -d $prefix ]] && has micromamba; then
        echo "Node.js $oldest or later is missing; installing conda-forge's in $prefix" >&2
        conda_prefix node "nodejs>=$oldest"
    fi
    export PATH=$prefix/bin:$PATH
    has_node $oldest && return
    packaged=$(LC_ALL=C apt-cache policy nodejs 2>/dev/null | sed -n 's/^ *Candidate: \([0-9]*\).*/\1/p' || true)
    if [[ ${packaged:-0} -ge $oldest ]]; then
        install_packages "Node.js $oldest or later" nodejs
        # NodeSource's package has npm in it, and conflicts with Debian's.
        has npm || install_packages npm npm
    fi
    has_node $oldest || fail "Node.js $oldest or later is missing, or its npm is;" \
        "install it from https://nodejs.org, or on Ubuntu with \`sudo snap install node --classic\`"
}

need_node_packages() {
    need_node
    [[ tests/browser/node_modules/.package-lock.json -nt tests/browser/package-lock.json ]] ||
        npm --prefix tests/browser ci --silent
}

# has_node OLDEST_MAJOR_VERSION
has_node() {
    has node && has npm && [[ $(node --print 'parseInt(process.versions.node)') -ge $1 ]]
}

# Runs cargo with a toolchain that has the wasm target: yours, or else one from conda-forge.
wasm_cargo() {
    local wasm=wasm32-unknown-unknown prefix=$target/wasm-toolchain
    if [[ ! -d $prefix ]] && { [[ -d $(rustc --print target-libdir --target $wasm) ]] || rustup target add $wasm >&2; }; then
        CARGO_TARGET_DIR=$target/wasm cargo "$1" --target $wasm "${@:2}"
        return
    fi
    if [[ ! -d $prefix ]]; then
        has micromamba || fail "Rust's wasm target is missing; run \`rustup target add $wasm\`"
        echo "rustup cannot add the wasm target; installing conda-forge's Rust in $prefix" >&2
        conda_prefix wasm-toolchain rust=1.96.0 rust-std-$wasm=1.96.0
    fi
    CARGO_TARGET_DIR=$target/wasm PATH=$prefix/bin:$PATH cargo "$1" --target $wasm "${@:2}"
}

# build_wasm debug|release PACKAGE LIBRARY FOLDER
build_wasm() {
    wasm_cargo build --profile "${1/debug/dev}" --lib --package "$2"
    cargo run --quiet --package wgpu-barrier-web --bin bindgen -- "$target/wasm/wasm32-unknown-unknown/$1/$3.wasm" "$4"
}
