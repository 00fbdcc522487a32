# only when named: the GPT-2 and ResNet examples on their published weights, 1 GB of them
# shellcheck shell=bash source=scripts/lib/model-tests.sh
source scripts/lib/model-tests.sh

# For the photograph among its sample data.
pip_install --no-deps --no-compile --target "$scratch/site" "$(grep ^matplotlib== scripts/lib/bench-peers.txt)"
TG_TEST_PHOTO=$scratch/site/matplotlib/mpl-data/sample_data/grace_hopper.jpg \
  run_model_tests --capture=no tests/models/test_published.py
