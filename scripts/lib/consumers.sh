# shellcheck shell=bash
# How a user of each language builds the program in tests/package, for the install stage. Bindings
# come from the git URL. Each is asked for by the library's version, so another version fails.

repository=${scratch:?}/libtg.git
url=file://$repository
programs=$scratch/programs

# Usage: build_consumer LANGUAGE PREFIX  Puts its programs in $programs.
build_consumer() (
  say "Building the consumer for $1"
  mkdir -p "$programs"
  cp -r tests/package "$scratch/consumer-$1"
  cd "$scratch/consumer-$1" || exit
  export PKG_CONFIG_PATH=$2/lib/pkgconfig
  "consume_from_$1" "$2"
)

# Usage: add_program NAME COMMAND...
add_program() {
  printf '#!/usr/bin/env bash\nexec %s "$@"\n' "$(printf '%q ' "${@:2}")" >"$programs/$1"
  chmod +x "$programs/$1"
}

consume_from_c() {
  local strictly=(-std=c99 -Wall -Wextra -Wpedantic -Werror exchange.c)
  build_with_pkg_config "$1" "$programs/c" "${strictly[@]}"
  pc_module=tg-static build_with_pkg_config "$1" "$programs/c-static" "${strictly[@]}"
}

consume_from_cmake() {
  cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$1" >/dev/null
  cmake --build build --target exchange exchange-static >/dev/null
  cp build/exchange "$programs/cmake"
  cp build/exchange-static "$programs/cmake-static"
}

consume_from_go() {
  local module=libtg.example/libtg.git/bindings/go
  export GIT_CONFIG_GLOBAL=$PWD/gitconfig GOPRIVATE=libtg.example GOFLAGS="-modcacherw -mod=mod"
  export GOMODCACHE=$PWD/modules # a new folder, or Go would remember another run's prefix
  git config --global "url.$url.insteadOf" https://libtg.example/libtg
  git config --global protocol.allow never
  git config --global protocol.file.allow always
  cd go || exit
  go mod init exchange 2>/dev/null
  # Unlike go get, this does not also ask the web about each shorter path.
  go mod edit -require "$(go list -m -f '{{.Path}}@{{.Version}}' "$module@main")"
  go build -buildvcs=false -o "$programs/go"
}

# Shared from the git URL, and static from the packaged crates.
consume_from_rust() {
  local crates=$PWD/crates crate
  export RUSTFLAGS="-C link-arg=-Wl,-rpath,$1/lib"
  git clone --quiet "$url" clone
  mkdir "$crates"
  for crate in tg-sys tg; do
    cargo package --no-verify --allow-dirty --manifest-path clone/bindings/rust/$crate/Cargo.toml \
      --config "patch.crates-io.tg-sys.path='clone/bindings/rust/tg-sys'"
    tar -xf "$CARGO_TARGET_DIR/package/$crate-${version:?}.crate" -C "$crates"
  done
  rm -rf clone

  cp -r rust rust-static
  (cd rust && cargo add tg --git "$url" && cargo build)
  cp "$CARGO_TARGET_DIR/debug/exchange" "$programs/rust"

  cd rust-static || exit
  printf '[patch.crates-io]\ntg-sys.path = "%s"\n' "$crates/tg-sys-$version" >>Cargo.toml
  cargo add tg --path "$crates/tg-$version" --features static
  cargo build
  cp "$CARGO_TARGET_DIR/debug/exchange" "$programs/rust-static"
  [[ $(objdump -p "$programs/rust-static") != *libtg.so* ]] || die "Cargo's static needs libtg.so"
}

consume_from_java() {
  local installed=${builds:?}/maven/org/libtg/libtg
  rm -rf "$installed"
  git clone --quiet "$url" clone
  run_maven --quiet --file clone/bindings/java install -Dmaven.test.skip -Dmaven.javadoc.skip
  rm -rf clone
  [[ -d $installed/$version ]] || die "the version in bindings/java/pom.xml must be $version"
  run_maven --quiet --file java compile -Dlibtg.version="$version"
  local jar=$installed/$version/libtg-$version.jar
  add_program java java -cp "$PWD/java/target/classes:$jar" Exchange
}

# The wheel carries its own libtg.
consume_from_python() {
  python3 -m venv venv
  mkdir clones
  export PIP_CACHE_DIR=$builds/pip-cache PIP_DISABLE_PIP_VERSION_CHECK=1 TMPDIR=$PWD/clones
  # The release preset's compiler, folder and flags, so that ccache has all but the binding.
  CXX=${CXX:-c++} SKBUILD_BUILD_DIR=build/release CMAKE_ARGS=-DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
    venv/bin/pip wheel --quiet --wheel-dir wheels "git+$url"
  venv/bin/pip install --quiet --no-index --find-links wheels "libtg==$version"
  rm -rf clones wheels
  add_program python "$PWD/venv/bin/python" "$PWD/exchange.py"
}
