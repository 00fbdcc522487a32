# shellcheck shell=bash
# The other languages' tools, for the stages that have sourced stage.sh.

# Usage: need_go FOLDER, which takes Go's caches, and Go itself if that comes from conda-forge
need_go() {
  # Debian 12's own Go is 1.19, which lacks runtime.AddCleanup.
  local oldest found
  oldest=$(sed -n 's/^go //p' bindings/go/go.mod)
  found=$(GOTOOLCHAIN=local go env GOVERSION 2>/dev/null) || found=
  if printf '%s\n' "go$oldest" "$found" | sort -C -V; then
    :
  elif apt-cache show "golang-$oldest-go" >/dev/null 2>&1; then
    need_packages "golang-$oldest-go"
    PATH=/usr/lib/go-$oldest/bin:$PATH
  elif command -v micromamba >/dev/null; then
    # The package without a C compiler of its own, which works with the system's.
    [[ -x $1/toolchain/bin/go ]] ||
      micromamba create --quiet --yes --prefix "$1/toolchain" -c conda-forge "go-nocgo=$oldest"
    export PATH=$1/toolchain/bin:$PATH CGO_ENABLED=1 CC=${CC:-cc}
  else
    die "this stage needs Go $oldest or later, and found ${found:-none}:" \
      "install it or micromamba, or add Debian's backports to apt"
  fi
  export GOCACHE=$1/cache GOPATH=$1/path GOTOOLCHAIN=local GOPROXY=off
}

# Usage: need_cargo FOLDER, which takes Cargo's downloads and outputs
need_cargo() {
  # Debian 12's plain cargo and rustc are too old for the crates.
  command -v cargo >/dev/null || need_packages cargo-web rustfmt-web rust-web-clippy
  local settings=${CARGO_HOME:-$HOME/.cargo}/config.toml # which may name a mirror
  mkdir -p "$1/home"
  [[ ! -f $settings ]] || ln -sf "$settings" "$1/home/"
  export CARGO_HOME=$1/home CARGO_TARGET_DIR=$1/target CARGO_TERM_QUIET=true
  export CARGO_BUILD_JOBS=$CMAKE_BUILD_PARALLEL_LEVEL CARGO_PROFILE_DEV_DEBUG=line-tables-only
}

need_maven() {
  command -v javac >/dev/null || need_packages openjdk-17-jdk-headless
  command -v mvn >/dev/null || need_packages maven
}

# Maven itself runs too briefly to gain from the optimising compiler.
run_maven() {
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress -Dmaven.repo.local="${builds:?}/maven" "$@"
}
