"""Checks that what any of the programs saves gives the same bits in all of them.

Usage: python3 check_exchange.py PROGRAM...

`PROGRAM save FOLDER SEED` writes two files. `model` is a JIT of softmax(x @ w). `tensors` has
those of EXPECTED, the random x and w, and the model's result y. `PROGRAM show FOLDER...` prints a
line for each tensor, with its name and the bits of its elements, and last the loaded model's
"output" for x.
"""

import math
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAMS = [Path(argument) for argument in sys.argv[1:]]
ROWS, INPUTS, CLASSES = 4, 3, 5

# The floats are -0, the least positive value of float32 or float64, an infinity, and 0.1.
EXPECTED = {
    "bool": [1, 0, 0, 1],
    "uint8": [0, 1, 128, 255],
    "int64": [2**63, 2**64 - 1, 2**53 + 1, 2**63 - 1],
    "float16": [0x8000, 0, 0x7C00, 0x2E66],
    "bfloat16": [0x8000, 0, 0x7F80, 0x3DCD],
    "float32": [2**31, 1, 0x7F800000, 0x3DCCCCCD],
    "float64": [2**63, 1, 0xFFF0000000000000, 0x3FB999999999999A],
}

Bits = dict[str, list[int]]


def shown_by(program: Path, folders: list[Path]) -> list[Bits]:
    shown: list[Bits] = []
    tensors: Bits = {}
    for line in subprocess.check_output([program, "show", *folders], text=True).splitlines():
        name, *words = line.split()
        tensors[name] = [int(word, 16) for word in words]
        if name == "output":
            shown.append(tensors)
            tensors = {}
    return shown


def floats(bits: list[int]) -> tuple[float, ...]:
    return struct.unpack(f"{len(bits)}f", struct.pack(f"{len(bits)}I", *bits))


def model(x: tuple[float, ...], w: tuple[float, ...]) -> list[float]:
    result = []
    for row in range(ROWS):
        powers = [
            math.exp(sum(x[row * INPUTS + k] * w[k * CLASSES + column] for k in range(INPUTS)))
            for column in range(CLASSES)
        ]
        result += [power / sum(powers) for power in powers]
    return result


class Exchange(unittest.TestCase):
    def assert_right(self, tensors: Bits) -> None:
        self.assertEqual({name: tensors[name] for name in EXPECTED}, EXPECTED)
        self.assertEqual(tensors["output"], tensors["y"])
        wanted = model(floats(tensors["x"]), floats(tensors["w"]))
        for got, want in zip(floats(tensors["y"]), wanted, strict=True):
            self.assertAlmostEqual(got, want, delta=1e-5)

    def test_each_program_reads_the_files_of_all(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, program.name) for program in PROGRAMS]
            for seed, (program, folder) in enumerate(zip(PROGRAMS, folders, strict=True)):
                folder.mkdir()
                subprocess.run([program, "save", folder, str(seed)], check=True)
            shown = {program: shown_by(program, folders) for program in PROGRAMS}
        for index, writer in enumerate(PROGRAMS):
            own = shown[writer][index]
            with self.subTest(writer=writer.name):
                self.assert_right(own)
            for reader in PROGRAMS:
                with self.subTest(writer=writer.name, reader=reader.name):
                    self.assertEqual(shown[reader][index], own)
        weights = {tuple(tensors["w"]) for tensors in shown[PROGRAMS[0]]}
        self.assertEqual(len(weights), len(PROGRAMS), "each seed must give a model of its own")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
