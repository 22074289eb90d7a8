# shellcheck shell=bash
# What the other scripts share: installing what is missing, and configuring a build folder.
# Sourcing it changes to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

deps=$PWD/.deps
export PATH=$deps/bin:$PATH

have() { command -v "$1" >/dev/null; }

# What a Debian package is needed for: a program, or a library by its pkg-config file.
declare -A provided_by=(
  [ca-certificates]=git [g++]=c++ [glslang-tools]=glslangValidator [ninja-build]=ninja
  [pkgconf]=pkg-config [python3-venv]=python3 [libclang-rt-19-dev]=clang-19 [llvm-19]=llvm-cov-19
  [g++-mingw-w64-x86-64-posix]=x86_64-w64-mingw32-g++ [dpkg-dev]=dpkg-architecture
  [libbenchmark-dev]=benchmark.pc [libcli11-dev]=CLI11.pc [libfmt-dev]=fmt.pc
  [libgmock-dev]=gmock.pc [libgtest-dev]=gtest_main.pc [libicu-dev]=icu-uc.pc [libpng-dev]=libpng.pc
  [libvulkan-dev]=vulkan.pc [libxml2-dev]=libxml-2.0.pc [libxxhash-dev]=libxxhash.pc
  [nlohmann-json3-dev]=nlohmann_json.pc [zlib1g-dev]=zlib.pc
)

# For a system without apt-get: says what is missing of that which the named Debian packages provide.
# Fails for a program. Meson can build a library from its wrap.
tell_what_to_install() {
  local package need programs=() libraries=()
  for package in "$@"; do
    need=${provided_by[$package]:-$package}
    case $need in
    *.pc) pkg-config --exists "${need%.pc}" 2>/dev/null || libraries+=("${need%.pc}") ;;
    mesa-vulkan-drivers)
      compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null ||
        echo "The tests need a Vulkan driver, such as Mesa's lavapipe." >&2
      ;;
    lib*) ;; # optional
    *) have "$need" || programs+=("$need") ;;
    esac
  done
  if [ ${#libraries[@]} -gt 0 ]; then
    echo "pkg-config does not find these libraries: ${libraries[*]}"
    if have dnf || have zypper; then
      echo "Install them with: sudo $(have dnf && echo dnf || echo zypper)" \
        "install$(printf " 'pkgconfig(%s)'" "${libraries[@]}")"
    elif have pacman; then
      echo "Find their packages with: pacman -F$(printf ' %s.pc' "${libraries[@]}")"
    else
      echo "Install their development packages."
    fi
    echo "Until then, Meson downloads and builds those that it needs."
  fi >&2
  [ ${#programs[@]} -gt 0 ] || return 0
  echo "Install these programs, and run this again: ${programs[*]}" >&2
  return 1
}

# Installs those of the named Debian packages that are missing.
apt_install() {
  if ! have apt-get; then
    tell_what_to_install "$@"
    return
  fi
  local missing=() package apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  [ "$(id -u)" -eq 0 ] || apt=(sudo "${apt[@]}")
  mkdir -p "$deps"
  apt=(flock "$deps/apt.lock" "${apt[@]}") # CI runs scripts side by side
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# install_once NAME COMMAND ARGUMENTS...: runs `COMMAND .deps/NAME ARGUMENTS...`, unless it has been.
install_once() {
  local prefix=$deps/$1 command=$2
  shift 2
  # The files hold their own path, so a checkout that has moved needs them anew.
  [ "$(cat "$prefix/.installed" 2>/dev/null)" != "$prefix $*" ] || return 0
  echo "Installing into $prefix: $*"
  rm -rf "$prefix"
  "$command" "$prefix" "$@"
  # Not in one list with the command, since `set -e` would then not hold inside it.
  # shellcheck disable=SC2181
  [ $? -eq 0 ] && echo "$prefix $*" >"$prefix/.installed"
}

from_conda_forge() {
  micromamba create --quiet --yes --override-channels -c conda-forge --prefix "$@"
}
from_pypi() { python3 -m venv "$1" && "$1/bin/pip" install --quiet "${@:2}"; }

# conda_install NAME ARGUMENTS...: makes .deps/NAME from conda-forge. Fails without micromamba.
conda_install() { have micromamba && install_once "$1" from_conda_forge "${@:2}"; }

# Puts the named programs of .deps/NAME on the scripts' PATH.
link_programs() {
  local prefix=$1 program
  shift
  mkdir -p "$deps/bin"
  for program in "$@"; do
    ln -sf "../$prefix/bin/$program" "$deps/bin/$program"
  done
}

system_has_khronos() {
  pkg-config --exists SPIRV-Headers 'SPIRV-Tools >= 2026.2' || return
  # shellcheck disable=SC2046
  c++ -fsyntax-only -xc++ $(pkg-config --cflags SPIRV-Headers) - 2>/dev/null <<'END'
#include <spirv/unified1/spirv.h>
#include <vulkan/vulkan_core.h>
int recent[] = {SpvCapabilityDescriptorHeapEXT, VK_VERSION_1_4};
END
}

khronos_options=()

install_build_dependencies() {
  apt_install g++ meson ninja-build pkgconf python3 libbenchmark-dev libcli11-dev libfmt-dev \
    libicu-dev libpng-dev libspirv-cross-c-shared-dev libxml2-dev libxxhash-dev nlohmann-json3-dev \
    zlib1g-dev
  system_has_khronos && return
  # Without their dependencies, so that nothing gets linked to conda-forge's C++ runtime.
  if conda_install khronos --no-deps \
    spirv-headers=1.4.350 spirv-tools=2026.2 libvulkan-headers=1.4.341; then
    khronos_options=("-Dpkg_config_path=$deps/khronos/lib/pkgconfig,$deps/khronos/share/pkgconfig")
  else
    echo "The Khronos packages will be downloaded and built from source."
    apt_install ca-certificates cmake git
  fi
}

install_test_dependencies() {
  apt_install libgmock-dev libgtest-dev libvulkan-dev mesa-vulkan-drivers
  # Unlike the libraries, SPIRV-Tools' programs need conda-forge's C++ runtime.
  if conda_install programs glslang=16 spirv-tools=2026.2; then
    link_programs programs glslang glslangValidator spirv-as spirv-dis spirv-opt spirv-val
  else
    apt_install glslang-tools
  fi
  # Debian's lavapipe has no ray tracing, shader objects or sparse images, so it skips those tests.
  if [ -z "${VK_ICD_FILENAMES:-}${VK_DRIVER_FILES:-}" ] &&
    conda_install lavapipe mesa-lavapipe=26.2; then
    VK_ICD_FILENAMES=$(echo "$deps"/lavapipe/share/vulkan/icd.d/lvp_icd.*.json)
    export VK_ICD_FILENAMES
  fi
}

install_clang() { apt_install clang-19 libclang-rt-19-dev llvm-19; }

install_linters() {
  have clang-format-19 && have clang-tidy-19 && have mypy && have shellcheck ||
    apt_install clang-format-19 clang-tidy-19 mypy shellcheck
  have ruff && return
  if ! conda_install ruff ruff=0.16; then
    apt_install python3-venv && install_once ruff from_pypi 'ruff==0.16.*' || return
  fi
  link_programs ruff ruff
}

# configure FOLDER OPTIONS...; $WEFT_OPTIONS adds to the options.
configure() {
  local folder=$1 command=setup extra
  shift
  read -ra extra <<<"${WEFT_OPTIONS:-}"
  [ ! -f "$folder/build.ninja" ] || command=configure
  meson "$command" "$folder" "${khronos_options[@]}" "$@" "${extra[@]}"
}

# As configure. Clang leaves the sanitizers' runtime out of shared libraries, hence b_lundef.
configure_for_clang() {
  install_clang
  CC=clang-19 CXX=clang++-19 configure "$@" -Db_lundef=false
}

# One folder serves the sanitized tests and the fuzzers.
configure_sanitized() {
  install_build_dependencies
  install_test_dependencies
  configure_for_clang build-sanitize -Db_sanitize=address,undefined -Doptimization=1 \
    -Db_ndebug=false -Dtests=enabled -Dbench=disabled -Dfuzz=true
}

# run_tests FOLDER ARGUMENTS...: builds, tests, and ends with the count of cases.
run_tests() {
  local folder=$1 status=0
  shift
  meson compile -C "$folder" || return
  meson test -C "$folder" --no-rebuild --print-errorlogs "$@" || status=$?
  python3 scripts/count_tests.py "$folder/meson-logs/testlog.json"
  return "$status"
}
