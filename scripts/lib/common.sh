# shellcheck shell=bash
# What the scripts share. They write only under build/, or under TG_BUILD_DIR if that is set.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
builds=$(realpath -m "${TG_BUILD_DIR:-$root/build}")
export TG_CACHE=${TG_CACHE:-$builds/kernel-cache}
# Not Ninja's default, which is two more: a compiler needs a CPU and much memory to itself.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# With relative paths, a wheel's build and a clone's find in ccache what another build compiled.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
# Where no locale is set, pip would give its compiler one, and ccache would then find nothing.
export PYTHONCOERCECLOCALE=0

# On stderr, so that a script's results can be redirected without its progress.
say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    say "This system has no apt, so nothing is installed. It needs the equivalents of Debian's: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if (($(id -u) != 0)); then
    command -v sudo >/dev/null ||
      die "packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "Could not refresh the package lists"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    die "could not install ${missing[*]}"
}

# The same, with all that the library and the example need to build, and ccache for later builds.
need_build_packages() {
  need_packages g++ cmake ninja-build pkg-config libcjson-dev libprotozero-dev llvm-19-dev \
    zlib1g-dev ccache "$@"
}

# Usage: configure PRESET [CMAKE_OPTION...]
configure() { cmake -S "$root" --preset "$1" -B "$builds/$1" "${@:2}" >/dev/null; }

# Builds the optimised library, in the folder that the tests use, and installs it to a prefix.
install_library() {
  say "Building libtg"
  if [[ ! -f $builds/release/build.ninja ]]; then
    # Neither a missing CMocka nor a newer compiler's warning should stop a user.
    configure release -DTG_BUILD_TESTS=OFF -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF
  fi
  cmake --build "$builds/release" --target tg tg-cli >&2
  cmake --install "$builds/release" --prefix "$1" >/dev/null
}

# Usage: [pc_module=tg-static] build_with_pkg_config PREFIX OUTPUT CC_ARGUMENT...
build_with_pkg_config() {
  local text flags
  text=$(PKG_CONFIG_PATH=$1/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH} \
    pkg-config --cflags --libs "${pc_module:-tg}")
  # shellcheck disable=SC2162 # pkg-config escapes the spaces in a path
  read -a flags <<<"$text"
  "${CC:-cc}" -o "$2" "${@:3}" "${flags[@]}"
}

# Usage: build_example PREFIX OUTPUT [CC_OPTION...]
build_example() {
  build_with_pkg_config "$1" "$2" -O2 -Wall -Wextra "${@:3}" \
    "$root"/examples/{fashion_mnist,idx,console}.c -lz -lm
}

# The same for the program that runs what the example saves.
build_classifier() {
  build_with_pkg_config "$1" "$2" -O2 -Wall -Wextra "${@:3}" \
    "$root"/examples/{classify,idx,console}.c -lz -lm
}

# The project's files with these endings, relative to the root.
files_ending() {
  local ending
  for ending in "$@"; do
    (cd "$root" && find bench bindings cmake examples include src tests -type f -name "*.$ending")
  done | sort
}

# Puts on PATH a Python with the packages in scripts/lib/NAME.txt. Their versions are pinned, so that
# a new release fails nothing.
need_python_environment() {
  local venv=$builds/$1 list=$root/scripts/lib/$1.txt
  if ! cmp -s "$list" "$venv/installed.txt"; then
    need_packages python3 python3-venv
    say "Installing $(xargs <"$list") in $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$list"
    cp "$list" "$venv/installed.txt"
  fi
  PATH=$venv/bin:$PATH
}

need_python_tools() { need_python_environment python-tools; }
