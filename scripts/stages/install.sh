# the packages, a fresh consumer in each language, and files passed between them
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/toolchains.sh
source scripts/lib/toolchains.sh
# shellcheck source=scripts/lib/consumers.sh
source scripts/lib/consumers.sh

need_build_packages dpkg-dev file git swig python3 python3-dev python3-venv libopenmpi-dev
need_go "$builds/go"
need_cargo "$scratch/cargo"
need_maven
unset LD_LIBRARY_PATH
export CCACHE_BASEDIR=$scratch GIT_CONFIG_GLOBAL=/dev/null
packages=$scratch/packages

# A repository of the working tree, so that what is not committed counts.
make_repository() {
  git init --quiet --bare --initial-branch main "$repository"
  local git=(git --git-dir "$repository" --work-tree "$root")
  "${git[@]}" add --all
  "${git[@]}" -c user.name=libtg -c user.email= commit --quiet --message "The working tree"
}

# Leaves the packages, and a prefix from each kind and from the build, but not the clone.
make_prefixes() {
  local clone=$scratch/clone package
  git clone --quiet "$url" "$clone"
  cmake -S "$clone" --preset release -DTG_BUILD_TESTS=OFF >/dev/null
  cmake --build "$clone/build/release" >/dev/null
  cmake --install "$clone/build/release" --prefix "$1/built" >/dev/null
  cpack --config "$clone/build/release/CPackConfig.cmake" -B "$packages" >/dev/null
  rm -rf "$clone" "$packages/_CPack_Packages"

  mkdir "$1/tarball"
  for package in "$packages"/*.tar.gz; do
    tar -xf "$package" -C "$1/tarball" --strip-components 1
  done
  for package in "$packages"/*.deb; do dpkg-deb --extract "$package" "$1/deb"; done
  ! grep -rl -e "$scratch" "$1" || die "the files above name the folder that they were built in"
}

depends_of() { dpkg-deb --field "$packages/$1"_*.deb Depends; }

check_dependencies() {
  local runtime=libtg${version%%.*} package
  [[ $(depends_of "$runtime") == *libcjson* ]] || die "$runtime must depend on cJSON"
  [[ $(depends_of libtg-llvm) == *libllvm* ]] || die "libtg-llvm must depend on LLVM"
  [[ $(depends_of libtg-mpi) == *libopenmpi* ]] || die "libtg-mpi must depend on Open MPI"
  for package in "$runtime" libtg-dev libtg-tools; do
    [[ $(depends_of "$package") != *mpi* ]] || die "$package must not depend on MPI"
    [[ $(depends_of "$package") != *llvm* ]] || die "$package must not depend on LLVM"
  done
  for package in libtg-llvm libtg-mpi libtg-dev libtg-tools; do
    [[ $(depends_of "$package") == *"$runtime (= $version)"* ]] ||
      die "$package must depend on $runtime $version"
  done
}

# Usage: run_c_code_of PAGE PREFIX
run_c_code_of() {
  # shellcheck disable=SC2016 # the backquotes are Markdown's
  sed -n '/^```c$/,/^```$/{/^```/!p}' "$1" >"$scratch/page.c"
  build_with_pkg_config "$2" "$scratch/page" -std=c99 -Wall -Wextra -Werror "$scratch/page.c"
  (cd "$scratch" && ./page)
}

check_docs() {
  [[ $(run_c_code_of README.md "$1") =~ ^[0-9]+\.[0-9]+$ ]] ||
    die "the README's C program must print a number"
  run_c_code_of docs/c.md "$1" >"$scratch/page.txt"
  sed -n 's|.*/\* prints: \(.*\) \*/$|\1|p' docs/c.md | diff - "$scratch/page.txt" ||
    die "the program of docs/c.md must print what its comments say"
}

# Usage: refuses_to_compile COMMAND...
refuses_to_compile() {
  local output
  if output=$("$@" 2>&1) || [[ $output != *"cannot load the compiler"* ]]; then
    die "$* must say that it has no compiler, but gave: $output"
  fi
}

# Usage: check_deployments PREFIX  The programs' run paths lead nowhere by now.
check_deployments() {
  local model=$scratch/model alone=$scratch/alone
  mkdir "$model" "$alone"
  refuses_to_compile "$programs/c-static" save "$model" 0
  cp "$programs/c-static" "$1/lib/libtg-llvm.so" "$alone"
  "$alone/c-static" save "$model" 0

  # libtg.so takes no plugin from elsewhere, and needs none for a file with machine code.
  dpkg-deb --extract "$packages/libtg${version%%.*}"_*.deb "$alone"
  dpkg-deb --extract "$packages"/libtg-tools_*.deb "$alone"
  refuses_to_compile env LD_LIBRARY_PATH="$alone/usr/lib:$1/lib" "$programs/c" show "$model"
  "$1/bin/tg" convert --entry x "$model/tensors" "$model/x.npy"
  local run=(run "$model/model" "$model/x.npy")
  "$1/bin/tg" "${run[@]}" -o "$model/compiled.npy"
  "$alone/usr/bin/tg" "${run[@]}" -o "$model/trusted.npy" --trust
  cmp "$model"/{compiled,trusted}.npy
}

say "Building the packages"
make_repository
mkdir "$scratch/unpacked"
make_prefixes "$scratch/unpacked"
mv "$scratch/unpacked" "$scratch/moved"
built=$scratch/moved/built tarball=$scratch/moved/tarball deb=$scratch/moved/deb/usr
version=$(PKG_CONFIG_PATH=$built/lib/pkgconfig pkg-config --modversion tg)
check_dependencies
for prefix in "$built" "$tarball" "$deb"; do tests/package/check "$prefix"; done
check_docs "$deb"

build_consumer c "$deb"
build_consumer cmake "$built"
build_consumer go "$deb"
build_consumer rust "$tarball"
build_consumer java "$tarball"
build_consumer python "$built"

say "Passing files between them"
PKG_CONFIG_PATH=$deb/lib/pkgconfig python3 tests/package/check_exchange.py "$programs"/*

say "The same after moving the prefixes"
mv "$tarball" "$scratch/moved again"
rm -rf "$scratch/moved" "$repository" "$CARGO_TARGET_DIR"
LD_LIBRARY_PATH="$scratch/moved again/lib" python3 tests/package/check_exchange.py "$programs"/*
check_deployments "$scratch/moved again"
