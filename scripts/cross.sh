# shellcheck shell=bash
# Sets up cross builds on Debian 12. A platform is the name of a file in packaging/cross/. Its
# libraries go into .deps/PLATFORM, so the system gets only the compiler and the emulator.
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

have apt-get || {
  echo "The cross builds take their compilers and libraries from Debian 12." >&2
  exit 1
}

triplet_of() { sed -n "s/^triplet = '\(.*\)'/\1/p" "packaging/cross/$1.ini"; }

# private_apt FOLDER deb|deb-src ARCHITECTURE ARGUMENTS...: runs apt-get on the system's Debian
# archives, but keeps its state and its downloads in FOLDER.
private_apt() {
  local folder=$1 kind=$2 architecture=$3
  shift 3
  mkdir -p "$folder"/{lists,archives}/partial
  touch "$folder/status"
  apt-get indextargets --format "$kind \$(REPO_URI) \$(RELEASE) main" 'Origin: Debian' |
    sort -u >"$folder/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State=$folder" -o "Dir::State::status=$folder/status" -o "Dir::Cache=$folder"
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
  (cd "$folder" && "${apt[@]}" update && "${apt[@]}" "$@" >/dev/null)
}

# arm_sysroot FOLDER ARCHITECTURE PACKAGES...: unpacks Debian's packages for that architecture.
arm_sysroot() {
  local root=$1 architecture=$2 file
  shift 2
  private_apt "$root/apt" deb "$architecture" install --download-only --no-install-recommends \
    libstdc++6 "$@"
  rm -f "$root"/apt/archives/libc6-dev_* # the cross compiler has its own, of another revision
  for file in "$root"/apt/archives/*.deb; do
    dpkg-deb --extract "$file" "$root"
  done
  rm -r "$root/apt"
  # The packages expect to lie at /.
  find "$root"/{lib,usr/lib} -type l -lname '/*' | while read -r file; do
    ln -sfn "$root$(readlink "$file")" "$file"
  done
  find "$root" -type f \( -name '*.pc' -o -name '*_icd.*.json' \) \
    -exec sed -i -E "s,([=\"])/usr,\1$root/usr," {} +
}

# describe FOLDER NAME CFLAGS LIBS: writes a pkg-config file.
describe() {
  printf 'Name: %s\nDescription: %s\nVersion: 0\nCflags: -I%s %s\nLibs: -L%s %s\n' \
    "$2" "$2" "$1/include" "${3:-}" "$1/lib" "${4:-}" >"$1/lib/pkgconfig/$2.pc"
}

# windows_sysroot FOLDER: Debian has only zlib for MinGW, so the rest is built from source.
windows_sysroot() {
  local root=$1 work=$1/source package mingw
  mingw=$(triplet_of windows)
  private_apt "$work" deb-src amd64 source fmtlib googletest icu libpng1.6 libxml2
  for package in fmtlib googletest libpng1.6 libxml2; do
    cmake -G Ninja -S "$work/$package"-*/ -B "$work/build/$package" -Wno-dev --no-warn-unused-cli \
      -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=x86_64 -DCMAKE_BUILD_TYPE=None \
      "-DCMAKE_C_COMPILER=$mingw-gcc-posix" "-DCMAKE_CXX_COMPILER=$mingw-g++-posix" \
      "-DCMAKE_FIND_ROOT_PATH=/usr/$mingw" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY \
      "-DCMAKE_INSTALL_PREFIX=$root" -DBUILD_SHARED_LIBS=OFF -DFMT_{DOC,TEST}=OFF \
      -DPNG_{EXECUTABLES,SHARED,TESTS}=OFF \
      -DLIBXML2_WITH_{FTP,HTTP,ICONV,LZMA,PROGRAMS,PYTHON,TESTS,ZLIB}=OFF >/dev/null
    ninja -C "$work/build/$package" --quiet
    cmake --install "$work/build/$package" >/dev/null
  done
  # ICU's own build would first need ICU's tools for the build machine.
  cp third_party/packagefiles/icu/meson.build "$work"/icu-*/
  meson setup --cross-file packaging/cross/windows.ini "$work/build/icu" "$work"/icu-*/ >/dev/null
  ninja -C "$work/build/icu" --quiet
  cp "$work/build/icu/libicuuc.a" "$root/lib"
  cp -r "$work"/icu-*/source/common/unicode "$root/include"
  rm -r "$work"

  ln -s /usr/include/{CLI,nlohmann,xxhash.h} "$root/include" # the same on every platform
  for package in CLI11 nlohmann_json libxxhash; do
    describe "$root" $package
  done
  describe "$root" zlib "" -lz
  describe "$root" icu-uc -DU_STATIC_IMPLEMENTATION -licuuc
}

# configure_cross FOLDER PLATFORM SETTINGS OPTIONS...: SETTINGS are more lines for the cross file.
# The Khronos headers are the same on every platform, so they are the build machine's.
configure_cross() {
  local folder=$1 platform=$2 settings=$3
  shift 3
  mkdir -p "$folder"
  if [ "$(cat "$folder/local.ini" 2>/dev/null)" != "$settings" ]; then
    rm -rf "${folder:?}"/* # Meson reads a cross file only once
    echo "$settings" >"$folder/local.ini"
  fi
  [ -f "$folder/build.ninja" ] ||
    set -- --cross-file "packaging/cross/$platform.ini" --cross-file "$folder/local.ini" "$@"
  configure "$folder" "-Dpkg_config_path=$deps/khronos/share/pkgconfig" \
    "-Dbuild.pkg_config_path=$deps/khronos/lib/pkgconfig" "$@"
}

# arm_settings FOLDER PLATFORM: prints the lines of a cross file for a sysroot in FOLDER.
arm_settings() {
  cat <<END
[built-in options]
c_args = '--sysroot=$1'
cpp_args = '--sysroot=$1'
c_link_args = '--sysroot=$1'
cpp_link_args = '--sysroot=$1'
[properties]
pkg_config_libdir = ['$1/usr/lib/$(triplet_of "$2")/pkgconfig', '$1/usr/share/pkgconfig']
END
}

# configure_library FOLDER PLATFORM OPTIONS...: a build of the library alone, for Arm.
configure_library() {
  local folder=$1 platform=$2 name=$2-library
  shift 2
  install_build_dependencies
  apt_install "g++-$(triplet_of "$platform")"
  install_once "$name" arm_sysroot "$platform" libxxhash-dev nlohmann-json3-dev
  configure_cross "$folder" "$platform" "$(arm_settings "$deps/$name" "$platform")
[binaries]
pkgconfig = 'pkg-config'" -D{tools,layer,tests,bench}=disabled "$@"
}

# configure_emulated PLATFORM: configures build-PLATFORM with every part that the platform has, and
# names the emulator that runs its programs in $MESON_EXE_WRAPPER, where the tests look for it.
configure_emulated() {
  local platform=$1 root=$deps/$1 triplet settings
  triplet=$(triplet_of "$platform")
  if [ "$platform" = windows ]; then
    apt_install cmake dpkg-dev g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64
    install_once windows windows_sysroot
    settings=$'[properties]\n'"pkg_config_libdir = '$root/lib/pkgconfig'"
    WINEPATH="/usr/$triplet/lib;$(dirname "$("$triplet-g++-posix" -print-libgcc-file-name)")"
    export WINEPATH+=";$PWD/build-windows/tests/platforms" WINEPREFIX=$deps/wine WINEDEBUG=-all
    export LC_ALL=C.UTF-8 # for the names of files
    mkdir -p "$WINEPREFIX/drives" # see tests/platforms/glslang.cpp
    ln -sfn / "$WINEPREFIX/drives/Z:"
    ln -sfn ../drive_c "$WINEPREFIX/drives/C:"
    MESON_EXE_WRAPPER=$(command -v wine)
  else
    apt_install "g++-$triplet" qemu-user
    install_once "$platform" arm_sysroot "$platform" libcli11-dev libfmt-dev libgmock-dev \
      libgtest-dev libicu-dev libpng-dev libvulkan-dev libxml2-dev libxxhash-dev \
      mesa-vulkan-drivers nlohmann-json3-dev zlib1g-dev
    settings=$(arm_settings "$root" "$platform")
    VK_ICD_FILENAMES=$(echo "$root"/usr/share/vulkan/icd.d/lvp_icd.*.json)
    export VK_ICD_FILENAMES QEMU_LD_PREFIX=$root
    MESON_EXE_WRAPPER=$(command -v "qemu-${triplet%%-*}")
  fi
  export MESON_EXE_WRAPPER
  configure_cross "build-$platform" "$platform" "$settings
borrow_tools = true
[binaries]
pkgconfig = 'pkg-config'
exe_wrapper = '$MESON_EXE_WRAPPER'" -Dtests=enabled -Dbench=disabled
}
