"""Passes files both ways between the tg command and the safetensors and NumPy packages.

Usage: check_formats.py PATH_OF_TG
"""

import itertools
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
SHAPES: list[tuple[int, ...]] = [(), (0, 3), (5,), (2, 3, 4)]


def sample(dtype: str, shape: tuple[int, ...]) -> Any:
    """Random bits, so that floats include NaNs with payloads."""
    random = np.random.default_rng(len(shape))
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    bits = random.integers(0, 2 if dtype == "?" else 256, count, dtype="u1")
    return bits.view(dtype).reshape(shape)


class Formats(unittest.TestCase):
    command = ""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def tg(self, *arguments: str, status: int = 0) -> str:
        done = subprocess.run(
            [self.command, *arguments], cwd=self.folder, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def assert_same(self, actual: Any, expected: Any) -> None:
        self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape))
        self.assertEqual(actual.tobytes(), expected.tobytes())

    def test_safetensors_return_through_our_own_format(self) -> None:
        tensors = {
            f'{dtype} "{shape}"\\\n\u00e9\U0001f600': sample(dtype, shape)
            for dtype, shape in itertools.product(DTYPES, SHAPES)
        }
        save_file(tensors, self.folder / "theirs.safetensors", {"format": "np"})
        self.assertIn("format: np", self.tg("inspect", "theirs.safetensors"))
        self.assertIn("metadata", self.tg("convert", "theirs.safetensors", "middle.tg"))
        self.tg("convert", "middle.tg", "ours.safetensors")
        returned = load_file(self.folder / "ours.safetensors")
        self.assertEqual(returned.keys(), tensors.keys())
        for name, tensor in tensors.items():
            self.assert_same(returned[name], tensor)

    def test_a_file_without_tensors(self) -> None:
        save_file({}, self.folder / "theirs.safetensors")
        self.tg("convert", "theirs.safetensors", "ours.safetensors")
        self.assertEqual(load_file(self.folder / "ours.safetensors"), {})

    def test_npy_of_any_order_byte_order_and_version(self) -> None:
        expected = {}
        variants = itertools.product(DTYPES, SHAPES, "CF", "<>", (1, 2, 3))
        for number, (dtype, shape, order, byte_order, version) in enumerate(variants):
            array = expected[str(number)] = sample(dtype, shape)
            stored = array.astype(array.dtype.newbyteorder(byte_order), order=order)
            with (self.folder / f"{number}.npy").open("wb") as file:
                np.lib.format.write_array(file, stored, (version, 0))
        self.tg("convert", *(f"{name}.npy" for name in expected), "-o", "all.safetensors")
        returned = load_file(self.folder / "all.safetensors")
        for name, array in expected.items():
            self.assert_same(returned[name], array)

    def test_numpy_reads_our_npy(self) -> None:
        for dtype, shape in itertools.product(DTYPES, SHAPES):
            save_file({"x": sample(dtype, shape)}, self.folder / "x.safetensors")
            self.tg("convert", "x.safetensors", "x.npy")
            self.assert_same(np.load(self.folder / "x.npy"), sample(dtype, shape))


if __name__ == "__main__":
    Formats.command = str(Path(sys.argv.pop(1)).resolve())
    unittest.main()
