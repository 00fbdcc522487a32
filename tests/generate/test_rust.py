"""The Rust generator. Run as: python3 tests/generate/test_rust.py"""

import shutil
import subprocess
import unittest

from additions import ROOT, AdditionTest

NEW_FUNCTION = """/* Blends x[i] as tg_add would. `mask` may be NULL. Options:
 *   style=soft|very-hard  how
 *   radius=1,...          how far */
tg_error *tg_blend(tg_tensor *x, tg_tensor *mask, const int64_t *axes, size_t count,
                   const char *options, tg_tensor **low, tg_tensor **high);
/* Gives nothing. */
void tg_poke(tg_tensor *x);
/* Gives a constant. */
tg_dtype tg_sum_dtype(tg_tensor *x);
"""
ITS_USER = """//! Compiled, but never linked.
use tg::options::{BlendOptions, BlendStyle};

fn main() -> tg::Result<()> {
    let x = tg::Tensor::scalar(&tg::Context::new()?.default_device()?, 1.0);
    x.poke();
    assert_eq!(x.sum_dtype(), Some(tg::DType::Float32));
    let (low, high) = x.blend(None, &[0])?;
    let options = BlendOptions::new().style(BlendStyle::VeryHard).radius(&[1, 2]);
    low.blend_with(high, &[], &options).map(drop)
}
"""


class RustTest(AdditionTest):
    def test_a_new_function_needs_no_hand_work(self) -> None:
        workspace = self.folder / "bindings/rust"
        shutil.copytree(ROOT / "bindings/rust", workspace, ignore=shutil.ignore_patterns("target"))
        self.assertIn("src/generated.rs is stale", self.generate("rust", NEW_FUNCTION, "--check"))
        self.assertEqual(self.generate("rust", NEW_FUNCTION), "")
        source = (workspace / "tg/src/generated/files.rs").read_text()
        self.assertIn(r"/// Blends x\[i\] as [`Tensor::add`](crate::Tensor::add) would.", source)
        (workspace / "tg/examples/blend.rs").write_text(ITS_USER)
        # A target folder of its own, since Cargo would take this copy for the original.
        command = ["cargo", "check", "--locked", "--example", "blend", "--target-dir", "target"]
        subprocess.run(command, cwd=workspace, check=True)

    def test_memory_that_c_would_write_is_left_to_hand_work(self) -> None:
        addition = "/* New. */\ntg_error *tg_new(tg_tensor *x, void *out, size_t nbytes);"
        self.assertRegex(self.generate("rust", addition), "tg_new has .*: write it by hand")


if __name__ == "__main__":
    unittest.main()
