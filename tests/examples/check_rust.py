"""Runs the Rust examples, the classifier with a file that the C example saves.

Usage: python3 tests/examples/check_rust.py FASHION_MNIST CLASSIFY TRAIN [TEST...]
"""

import re
import subprocess
import sys
import unittest

from check_fashion_mnist import TIMEOUT_SECONDS, Example  # which takes the first two arguments

TRAINER = sys.argv.pop(1)


class Examples(Example):
    def test_classifies_every_image_with_the_shipped_file(self) -> None:
        self.write_part("train", 650)
        # Each thread gets a full batch and a partial one, and the last has the wrong labels.
        self.write_part("t10k", 301, mislabelled=10)
        model = self.data / "model.tg"
        self.assertEqual(self.launch("--epochs", "6", "--save", str(model)).returncode, 0)
        result = self.classify(model)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        self.assertEqual(result.stdout, b"accuracy from the file: 0.9668, 301 images\n")

    def test_classifier_names_what_is_missing(self) -> None:
        self.assertRegex(self.classify(self.data / "none.tg").stderr, rb"\Aerror: .*none\.tg")
        (self.data / "t10k-labels-idx1-ubyte").unlink()
        result = self.classify(self.data / "none.tg")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, rb"\Aerror: .*t10k-labels")

    def test_trains_in_flat_memory(self) -> None:
        output = subprocess.check_output([TRAINER], text=True, timeout=TIMEOUT_SECONDS)
        live_bytes = re.findall(r"(\d+) live bytes", output)
        self.assertEqual(live_bytes, live_bytes[:1] * 4)
        self.assertGreater(float(output.rpartition("accuracy: ")[2]), 0.97)


if __name__ == "__main__":
    unittest.main()
