# shellcheck shell=bash
# What the stages that test the examples on published weights share.
# shellcheck source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/wheel.sh
source scripts/lib/wheel.sh
# shellcheck source=scripts/lib/site.sh
source scripts/lib/site.sh
# shellcheck source=scripts/lib/examples.sh
source scripts/lib/examples.sh

need_example_packages
need_test_environment
need_site model-tests
install_library "$scratch/prefix"
for example in "${!published_model[@]}"; do
  build_model_example "$scratch/prefix" "$example" "$scratch/prefix/bin/$example" -Werror
done

# The programs run many times, so they share the kernels that this stage compiles.
run_model_tests() {
  PATH=$scratch/prefix/bin:$PATH TG_CACHE=$scratch/kernels HF_HOME=$builds/huggingface \
    HF_HUB_DISABLE_PROGRESS_BARS=1 PYTHONDONTWRITEBYTECODE=1 \
    "$python" -m pytest --quiet -p no:cacheprovider \
    --basetemp "$scratch/pytest" "$@"
}
