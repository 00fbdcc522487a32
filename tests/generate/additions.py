"""Runs the generator on a copy of tg.h that has something added."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class AdditionTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def header_with(self, addition: str) -> Path:
        text = (ROOT / "include/tg.h").read_text()
        before, comment, after = text.rpartition("/* Loads a libtg file")
        header = self.folder / "tg.h"
        header.write_text(f"{before}{addition}\n{comment}{after}")
        return header

    def generate(self, language: str, addition: str, *options: str) -> str:
        """Writes under the test's folder, and gives the complaints, which fail the generator."""
        command = [sys.executable, str(ROOT / "bindings/generate"), language, *options]
        command += [f"--header={self.header_with(addition)}", f"--output={self.folder}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1 if done.stderr else 0, done.stderr)
        return done.stderr
