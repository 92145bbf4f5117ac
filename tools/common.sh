# shellcheck shell=bash
# What the scripts share: installing what is missing, building, and running the suites.
# Messages go to standard error, and nothing here reads standard input.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
export CCACHE_BASEDIR=$root # so that build folders and clones share objects

# Each entry is THING:PACKAGE[:PACKAGE...]. A thing is a program, a pkg-config module ending in .pc, a header, a
# shared library, or one of the special names in missing_packages().
build_needs=(
    cc:gcc:libc6-dev c++:g++ cmake:cmake ninja:ninja-build pkg-config:pkg-config
    fftw3.pc:libfftw3-dev fftw3f.pc:libfftw3-dev sndfile.pc:libsndfile1-dev
    libavformat.pc:libavformat-dev libavcodec.pc:libavcodec-dev libavutil.pc:libavutil-dev
    libswresample.pc:libswresample-dev
    dlpack/dlpack.h:libdlpack-dev libarchive.pc:libarchive-dev jansson.pc:libjansson-dev mseed.pc:libmseed-dev
    zlib.pc:zlib1g-dev
    gstreamer-base-1.0.pc:libgstreamer1.0-dev gstreamer-video-1.0.pc:libgstreamer-plugins-base1.0-dev
    cairo.pc:libcairo2-dev fontconfig.pc:libfontconfig-dev libpng.pc:libpng-dev font:fontconfig:fonts-dejavu-core
)
test_needs=(
    cmocka.pc:libcmocka-dev ffmpeg:ffmpeg sox:sox strace:strace openssl:openssl zstd:zstd
    python-modules:python3-numpy:python3-scipy:python3-pytest:python3-pil
    python-modules:python3-pandas python-tools:python3-venv:python3-dev libopenblas.so.0:libopenblas0
    gst-launch-1.0:gstreamer1.0-tools gst-elements:gstreamer1.0-plugins-{base,good,ugly} gst-elements:gstreamer1.0-libav
    lexgrog:man-db zsh:zsh abidiff:abigail-tools ccache:ccache
)
# shellcheck disable=SC2034 # the scripts use them
{
    package_needs=(dpkg-shlibdeps:dpkg-dev fakeroot:fakeroot)
    fuzz_needs=(clang:clang libfuzzer:libclang-rt-dev llvm-symbolizer:llvm python3:python3)
    lint_needs=(
        clang-format:clang-format clang-tidy:clang-tidy shellcheck:shellcheck cmocka.pc:libcmocka-dev python3:python3
        python-tools:python3-venv:python3-dev
    )
}

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

apt_install() {
    local sudo=()
    have apt-get || die "install your system's equivalents of these Debian packages, then try again: $*"
    if ((EUID != 0)); then
        have sudo || die "as root, run: apt-get update && apt-get install $*"
        sudo=(sudo)
    fi
    say "installing with ${sudo[*]:+sudo }apt-get: $*"
    local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update </dev/null >&2 || say "apt-get update failed; trying the package lists as they are"
    "${apt[@]}" install -y --no-install-recommends "$@" </dev/null >&2 || die "could not install: $*"
}

# Sets $python to an interpreter that has the tests' modules.
find_python() {
    for python in ${PYTHON:+"$PYTHON"} python3 /usr/bin/python3; do
        "$python" -c 'import numpy, scipy, pandas, pytest, PIL' </dev/null 2>/dev/null && return
    done
    return 1
}

require_python() { find_python || die "no Python here has numpy, scipy, pandas, pytest and PIL; name one in \$PYTHON"; }

gst_elements_exist() {
    local element
    for element in videotestsrc wavparse x264enc avdec_h264; do
        gst-inspect-1.0 --exists "$element" 2>/dev/null || return
    done
}

# Prints the package of each entry that is missing.
missing_packages() {
    local entry thing
    for entry; do
        thing=${entry%%:*}
        case $thing in
        *.pc) have pkg-config && pkg-config --exists "${thing%.pc}" ;;
        *.h) have cc && cc -E -include "$thing" - </dev/null &>/dev/null ;;
        *.so.*) /sbin/ldconfig -p | grep -F "$thing" >/dev/null ;;
        python-modules) PYTHON=${PYTHON:-/usr/bin/python3} find_python && [[ $python == "${PYTHON:-/usr/bin/python3}" ]] ;;
        python-tools) [[ -x /usr/bin/python3-config ]] && /usr/bin/python3 -c 'import ensurepip' 2>/dev/null ;;
        gst-elements) gst_elements_exist ;;
        libfuzzer) have clang && compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*" >/dev/null ;;
        font) [[ -n $(fc-list 2>/dev/null) ]] ;;
        *) have "$thing" ;;
        esac || tr : '\n' <<<"${entry#*:}"
    done | sort -u
}

# Installs what is missing of the entries given. With nothing missing it leaves apt and the network alone.
need() {
    local missing
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# pip_install VENV ARGUMENT... Few of the modules are ever imported, so none is compiled beforehand.
pip_install() { "$1/bin/pip" install --quiet --no-compile "${@:2}" </dev/null >&2; }

# Makes an environment of the system's Python and tests/requirements.txt, and names it in $PYTHON.
install_test_readers() {
    local venv
    venv=$(readlink -m "${GPUSIG_BUILD:-$root/build}")-readers
    if ! cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt"; then
        say "installing tests/requirements.txt in $venv"
        /usr/bin/python3 -m venv --system-site-packages "$venv"
        pip_install "$venv" --requirement "$root/tests/requirements.txt"
        cp "$root/tests/requirements.txt" "$venv"
    fi
    PYTHON=$venv/bin/python
}

need_for_tests() {
    need "${build_needs[@]}" "${test_needs[@]}"
    [[ -n ${PYTHON:-} ]] || install_test_readers
    require_python
    "$python" -c 'import cffi, mne, mutagen, obspy, pyedflib, sigmf' </dev/null ||
        die "$python lacks tests/requirements.txt"
}

# The GPUs in this machine, or with none the oldest generation, whose PTX runs on all the later ones.
cuda_architectures() {
    local found
    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        awk '/^[0-9]+\.[0-9]$/ && $1 >= 7.5 && !seen[$1]++ { printf "%s%.0f-real", n++ ? ";" : "", $1 * 10 }') || true
    echo "${found:-75}"
}

# configure FOLDER [CMAKE_OPTION...]. It and build() lock the folder, which tools/lint and tools/test may share.
configure() {
    local folder=$1 first_time=()
    shift
    if [[ ! -f $folder/CMakeCache.txt ]]; then
        first_time=("-DCMAKE_CUDA_ARCHITECTURES=${CUDAARCHS:-$(cuda_architectures)}")
        have ninja && first_time+=(-G Ninja)
    fi
    mkdir -p "$folder"
    flock --close "$folder" cmake -S "$root" -B "$folder" --no-warn-unused-cli "${first_time[@]}" "$@" </dev/null >&2
}

# build FOLDER [TARGET...]
build() {
    local folder=$1
    shift
    flock --close "$folder" cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
        ${1:+--target "$@"} </dev/null >&2
}

# run_ctest FOLDER [OPTION...]
run_ctest() {
    ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}

# run_pytest FOLDER [OPTION...]. Each worker starts CUDA for itself, so a few are best. The workers fill the
# cores, and OpenBLAS would start threads that spin in each of them and in every ffmpeg.
run_pytest() {
    local workers=()
    if "$python" -c 'import xdist' 2>/dev/null; then
        workers=(--numprocesses "$(($(nproc) < 8 ? $(nproc) : 8))")
    fi
    (cd "$root" && GPUSIG_BUILD=$1 OPENBLAS_NUM_THREADS=1 "$python" -m pytest -q "${workers[@]}" "${@:2}")
}

# usage WORD: prints the script's opening comment and exits, with an error unless the word asked for help.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
    [[ $1 == -h || $1 == --help ]] && exit 0
    exit 2
}

# choose_steps "DEFAULT STEPS" [STEP...]: sets $steps. A step is a function step_NAME.
choose_steps() {
    local step
    read -ra steps <<<"${*:2}"
    ((${#steps[@]})) || read -ra steps <<<"$1"
    for step in "${steps[@]}"; do
        declare -F "step_$step" >/dev/null || usage "$step"
    done
}

# Runs them all, even after one fails.
run_steps() {
    local step failed=() TIMEFORMAT
    for step in "${steps[@]}"; do
        say "== $step"
        TIMEFORMAT="${0##*/}: == $step took %0R s, with %0U s of user and %0S s of system time"
        set +e # so that errexit holds inside the step, which it would not under `if` or `||`
        time (set -e; "step_$step")
        # shellcheck disable=SC2181
        (($? == 0)) || failed+=("$step")
        set -e
    done
    ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
    say "passed: ${steps[*]}"
}
