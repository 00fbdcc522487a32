# the GPT-2 and ResNet examples on tiny random models, and the similarity example on MiniLM
# shellcheck shell=bash source=scripts/lib/model-tests.sh
source scripts/lib/model-tests.sh

run_model_tests tests/models --ignore tests/models/test_published.py
