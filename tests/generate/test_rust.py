"""The Rust generator. Run as: PYTHONPATH=bindings/generate python3 tests/generate/test_rust.py"""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from common import ROOT

NEW_FUNCTION = """/* Blends x[i] as tg_add would. `mask` may be NULL. Options:
 *   style=soft|very-hard  how
 *   radius=1,...          how far */
tg_error *tg_blend(tg_tensor *x, tg_tensor *mask, const int64_t *axes, size_t count,
                   const char *options, tg_tensor **low, tg_tensor **high);
"""
ITS_USER = """//! Compiled, but never linked.
use tg::options::{BlendOptions, BlendStyle};

fn main() -> tg::Result<()> {
    let x = tg::Tensor::scalar(&tg::Context::new()?.default_device()?, 1.0);
    let (low, high) = x.blend(None, &[0])?;
    let options = BlendOptions::new().style(BlendStyle::VeryHard).radius(&[1, 2]);
    low.blend_with(high, &[], &options).map(drop)
}
"""


class RustTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.workspace = self.root / "bindings/rust"
        without_builds = shutil.ignore_patterns("target")
        shutil.copytree(ROOT / "bindings/rust", self.workspace, ignore=without_builds)

    def generate(self, addition: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        before, guard, after = (ROOT / "include/tg.h").read_text().rpartition("#ifdef __cplusplus")
        header = self.root / "tg.h"
        header.write_text(f"{before}{addition}\n{guard}{after}")
        command = [sys.executable, str(ROOT / "bindings/generate"), "rust", *arguments]
        command += ["--header", str(header), "--output", str(self.root)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_a_new_function_needs_no_hand_work(self) -> None:
        self.assertIn(
            "tg-sys/src/generated.rs is stale", self.generate(NEW_FUNCTION, "--check").stderr
        )
        self.assertEqual(self.generate(NEW_FUNCTION).stderr, "")
        source = (self.workspace / "tg/src/generated/files.rs").read_text()
        self.assertIn(r"/// Blends x\[i\] as [`Tensor::add`](crate::Tensor::add) would.", source)
        (self.workspace / "tg/examples/blend.rs").write_text(ITS_USER)
        # A target folder of its own, since Cargo would take this copy for the original.
        command = ["cargo", "check", "--locked", "--example", "blend", "--target-dir", "target"]
        subprocess.run(command, cwd=self.workspace, check=True)

    def test_what_could_be_unsound_is_left_to_hand_work(self) -> None:
        for parameters in (
            "void (*visit)(void *user), void *user",
            "void *out, size_t nbytes",
            "const int64_t *starts, const int64_t *stops, size_t count",
        ):
            with self.subTest(parameters):
                result = self.generate(f"/* New. */\ntg_error *tg_new(tg_tensor *x, {parameters});")
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, "tg_new has .*: write it by hand for Rust")


if __name__ == "__main__":
    unittest.main()
