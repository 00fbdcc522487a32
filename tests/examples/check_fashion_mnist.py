"""Runs the Fashion-MNIST example as a user would, on generated data, good and damaged.

Usage: python3 tests/examples/check_fashion_mnist.py PROGRAM CLASSIFIER [TEST...]
"""

import gzip
import os
import pty
import random
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
CLASSIFIER = sys.argv.pop(1)
TIMEOUT_SECONDS = 300
SIDE = 28
IMAGES = "train-images-idx3-ubyte"
LABELS = "train-labels-idx1-ubyte"


def idx(sizes: list[int], body: bytes) -> bytes:
    return struct.pack(f">{len(sizes) + 1}I", 0x800 + len(sizes), *sizes) + body


def picture(label: int, noise: random.Random) -> bytes:
    """Faint noise, with a bright band at a height that tells the class."""
    top = 3 + 2 * label
    return bytes(
        255 if top <= row < top + 2 else noise.randrange(32)
        for row in range(SIDE)
        for _ in range(SIDE)
    )


class Example(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.data = Path(folder.name)
        self.write_part("train", 20)
        self.write_part("t10k", 3)

    def write_part(self, part: str, count: int, mislabelled: int = 0) -> None:
        """Writes gzipped images and plain labels, of which the last `mislabelled` are wrong."""
        noise = random.Random(part)
        labels = [i % 10 for i in range(count)]
        images = idx([count, SIDE, SIDE], b"".join(picture(label, noise) for label in labels))
        for i in range(count - mislabelled, count):
            labels[i] = (labels[i] + 5) % 10
        (self.data / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
        (self.data / f"{part}-labels-idx1-ubyte").write_bytes(idx([count], bytes(labels)))

    def launch(
        self, *arguments: str, stdout: int = subprocess.PIPE
    ) -> subprocess.CompletedProcess[bytes]:
        command = [PROGRAM, "--data", str(self.data), *arguments]
        return subprocess.run(
            command, stdout=stdout, stderr=subprocess.PIPE, timeout=TIMEOUT_SECONDS, check=False
        )

    def classify(self, model: Path) -> subprocess.CompletedProcess[bytes]:
        command = [CLASSIFIER, str(model), str(self.data)]
        return subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)

    def assert_refused(self, name: str, reason: str) -> None:
        result = self.launch()
        self.assertEqual((result.returncode, result.stdout), (1, b""))
        self.assertRegex(result.stderr.decode(), rf"\Aerror: .*/{name}.*: {reason}.*\n\Z")


class Refusals(Example):
    def test_missing_file(self) -> None:
        (self.data / "t10k-labels-idx1-ubyte").unlink()
        self.assert_refused("t10k-labels", "no such file")

    def test_folder_in_place_of_a_file(self) -> None:
        (self.data / IMAGES).mkdir()
        self.assert_refused(IMAGES, "Is a directory")

    def test_damaged_compression(self) -> None:
        path = self.data / f"{IMAGES}.gz"
        good = path.read_bytes()

        def flipped(at: int) -> bytes:
            return good[:at] + bytes([good[at] ^ 0xFF]) + good[at + 1 :]

        for case, content, reason in [
            ("empty", b"", "the file is truncated"),
            ("cut in the middle", good[: len(good) // 2], "the file is truncated"),
            ("cut in the checksum", good[:-6], "the file is truncated"),
            ("wrong data", flipped(len(good) // 2), "the compressed data is corrupt"),
            ("wrong checksum", flipped(len(good) - 6), "the compressed data is corrupt"),
        ]:
            with self.subTest(case):
                path.write_bytes(content)
                self.assert_refused(IMAGES, reason)

    def test_wrong_labels(self) -> None:
        for content, reason in [
            (idx([20], bytes(19)), "the file is truncated"),
            (idx([20], bytes(21)), "the file is longer than its header says"),
            (idx([19], bytes(19)), "19 labels for 20 images"),
            (idx([20], bytes(19) + b"\x0a"), "image 19 has the label 10"),
            (b"<html>not found</html>", "not an IDX file of labels"),
        ]:
            with self.subTest(reason):
                (self.data / LABELS).write_bytes(content)
                self.assert_refused(LABELS, reason)

    def test_wrong_images(self) -> None:
        for content, reason in [
            (idx([20], bytes(20)), "not an IDX file of images"),
            (idx([0, SIDE, SIDE], b""), "it holds no images"),
            (idx([20, 32, SIDE], bytes(20 * 32 * SIDE)), "images are 32x28"),
            (idx([2**32 - 1, SIDE, SIDE], bytes(100)), "the file is truncated"),
        ]:
            with self.subTest(reason):
                (self.data / IMAGES).write_bytes(content)
                self.assert_refused(IMAGES, reason)

    def test_wrong_options(self) -> None:
        for arguments in ["--fast", "--epochs", "--epochs 0", "--epochs 2x", "--epochs 9999999999"]:
            with self.subTest(arguments):
                result = self.launch(*arguments.split())
                self.assertEqual(result.returncode, 2)
                self.assertIn(f"'{arguments.split()[-1]}'\nUsage:".encode(), result.stderr)

    def test_classifier_without_a_model(self) -> None:
        (self.data / "text.tg").write_text("not a model")
        for name in ["missing.tg", "text.tg"]:
            with self.subTest(name):
                result = self.classify(self.data / name)
                self.assertEqual((result.returncode, result.stdout), (1, b""))
                self.assertRegex(result.stderr.decode(), rf"\Aerror: .*{name}")

    def test_help(self) -> None:
        result = self.launch("--help")
        self.assertEqual(result.returncode, 0)
        self.assertIn(b"--epochs N", result.stdout)


class Training(Example):
    def test_learns_in_flat_memory_and_scores_every_image(self) -> None:
        self.write_part("train", 650)
        # The wrong labels lie in the last, partial batch: a perfect model scores 140 of 150.
        self.write_part("t10k", 150, mislabelled=10)
        result = self.launch("--epochs", "6", "--save", str(self.data / "model.tg"))
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        output = result.stdout.decode()
        self.assertTrue(output.endswith("\ntest accuracy: 0.9333\n"), output)
        self.assertNotIn("\r", output)
        live_bytes = re.findall(r"(\d+) live bytes", output)
        self.assertEqual(live_bytes, live_bytes[:1] * 6)

        result = self.classify(self.data / "model.tg")
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        size = (self.data / "model.tg").stat().st_size
        self.assertRegex(
            result.stdout.decode(),
            rf"\Afile size: {size} bytes\nfirst result: [\d.]+ ms.*\n"
            r"accuracy from the file: 0\.9333.*\nLLVM in this process: no\n\Z",
        )

    def test_less_than_a_batch(self) -> None:
        result = self.launch("--epochs", "3")
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        self.assertRegex(result.stdout.decode(), r"epoch 3: loss \d.*\ntest accuracy: \d\.\d{4}\n")

    def test_progress_bar_on_a_terminal(self) -> None:
        self.write_part("train", 256)
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.assertEqual(self.launch("--epochs", "1", stdout=terminal).returncode, 0)
        self.assertRegex(os.read(reader, 4096).decode(), r"\[#+\.+\] 1/2")


if __name__ == "__main__":
    unittest.main()
