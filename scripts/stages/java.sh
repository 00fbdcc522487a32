# the Java binding under -Xcheck:jni, with its linters, its jar, examples and manual
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/toolchains.sh
source scripts/lib/toolchains.sh

need_build_packages swig python3 clang-format-19
need_maven
need_opencl

python3 bindings/generate --check java
python3 tests/generate/released.py java ${TG_RECORD_ABI:+--record}
python3 tests/generate/test_java.py
find bindings/java/src/{main,test} examples/java -name '*.java' -print0 |
  xargs -0 clang-format-19 --style=file:bindings/java/.clang-format --dry-run --Werror ||
  die "run scripts/format to mend the files above"

install_library "$scratch/prefix"
PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig \
  run_maven --file bindings/java -Dlibtg.target="$scratch/target" install

build_example "$scratch/prefix" "$scratch/fashion_mnist"
python3 tests/examples/check_java.py "$scratch/fashion_mnist" "$scratch"/target/libtg-*[0-9].jar \
  "$scratch/prefix"
