# the Go binding under the race detector, with gofmt, go vet, its examples and its docs
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/toolchains.sh
source scripts/lib/toolchains.sh

need_build_packages python3 swig
need_go "$builds/go"
need_opencl

# Go's cache remembers pkg-config's flags, so the two stay together.
install_library "$builds/go/prefix"
export PKG_CONFIG_PATH=$builds/go/prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
export GOFLAGS="-race -buildvcs=false" # in every command, so that nothing is compiled twice

PYTHONPATH=bindings/generate python3 tests/generate/test_header.py
python3 bindings/generate --check go
python3 tests/generate/released.py go ${TG_RECORD_ABI:+--record}
unformatted=$(gofmt -l bindings/go)
[[ -z $unformatted ]] || die "run gofmt -w on: $unformatted"
go -C bindings/go vet ./...
build_example "$builds/go/prefix" "$scratch/fashion_mnist"
TG_TEST_TRAINER=$scratch/fashion_mnist go -C bindings/go test -count=1 ./...
python3 tests/generate/test_go.py
