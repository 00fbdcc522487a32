# the example on Fashion-MNIST, which must reach an accuracy of 0.87
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

required_accuracy=0.87
scripts/demo | tee "$scratch/demo.txt"
awk -v required="$required_accuracy" '/^test accuracy: / { reached = $3 >= required }
  END { exit !reached }' "$scratch/demo.txt" || die "the accuracy is below $required_accuracy"
grep -qx "LLVM in this process: no" "$scratch/demo.txt" || die "the saved model needed LLVM"
