# the Rust binding, with rustfmt, clippy, its reference, examples and manual
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/toolchains.sh
source scripts/lib/toolchains.sh

need_build_packages python3 bindgen
work=$builds/rust
need_cargo "$work"
export OCL_ICD_VENDORS=$scratch # no driver, whichever are installed
for tool in clippy fmt; do
  cargo "$tool" --version >/dev/null ||
    die "this stage needs cargo $tool: run rustup component add clippy rustfmt"
done

# Cargo remembers where it found libtg, so the two stay together.
install_library "$work/prefix"
export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

python3 bindings/generate --check rust
python3 tests/generate/released.py rust ${TG_RECORD_ABI:+--record}
python3 tests/generate/test_rust.py
(
  cd bindings/rust || exit
  cargo fmt --check || die "run cargo fmt in bindings/rust"
  cargo clippy --locked --all-targets --features ndarray -- -D warnings
  RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --features ndarray
  cargo test --locked --features ndarray --test api
  cargo test --locked # with the doc tests, and it builds the examples
)

build_example "$work/prefix" "$scratch/fashion_mnist"
LD_LIBRARY_PATH=$work/prefix/lib python3 tests/examples/check_rust.py "$scratch/fashion_mnist" \
  "$work"/target/debug/examples/{classify,train}
