# shellcheck shell=bash
# The other languages' tools, for the stages that have sourced stage.sh.

# Usage: unpack_packages RELEASE ARCHITECTURE FOLDER PACKAGE...
# Takes them, with what they depend on, from the system's Debian mirror, and installs nothing.
unpack_packages() (
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p)
  [[ $mirror ]] || exit 1
  mkdir -p "${scratch:?}"/apt/{lists,archives}/partial "$3"
  cd "$scratch/apt" || exit
  echo "deb [target=Packages] $mirror $1 main" >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD"
    -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o APT::Sandbox::User=root)
  "${apt[@]}" update && "${apt[@]}" install --download-only --no-install-recommends "${@:4}" || exit
  for package in archives/*.deb; do dpkg-deb --extract "$package" "$3" || exit; done
)

# Usage: need_go FOLDER, which takes Go's caches, and Go itself if the system's is too old
need_go() {
  local oldest found toolchain
  oldest=$(sed -n 's/^go //p' bindings/go/go.mod)
  found=$(GOTOOLCHAIN=local go env GOVERSION 2>/dev/null) || found=
  if ! printf '%s\n' "go$oldest" "$found" | sort -C -V; then
    # Debian 12's Go lacks runtime.AddCleanup. Debian 13's is linked statically, so it runs here.
    toolchain=$1/toolchain/usr/lib/go-$oldest
    [[ -x $toolchain/bin/go ]] ||
      unpack_packages trixie "$(dpkg --print-architecture)" "$1/toolchain" "golang-$oldest-go" ||
      die "this stage needs Go $oldest or later, and found ${found:-none}"
    export PATH=$toolchain/bin:$PATH GOROOT=$toolchain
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

# PoCL, whose own LLVM is a hard guest for a runtime with signal handlers, and no other driver.
need_opencl() {
  need_packages pocl-opencl-icd ocl-icd-libopencl1
  export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_CACHE_DIR=$scratch/pocl TG_TEST_DRIVER=CL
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
