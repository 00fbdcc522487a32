"""A new function of tg.h reaches Java. Run as: python3 tests/generate/test_java.py"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLUR = """
/* Blurs x, where x < 1, as tg_conv2d would. `mask` may be NULL. Options:
 *   edge=wrap|hard-stop  what lies outside
 *   sigma=X,...          the widths */
tg_error *tg_box_blur(tg_tensor *x, const int64_t *window, size_t count, tg_tensor *mask,
                      const char *options, tg_tensor **blurred, tg_tensor **rest);
"""


class NewFunctionTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def generate(self, addition: str, *options: str) -> subprocess.CompletedProcess[str]:
        before, guard, after = (ROOT / "include/tg.h").read_text().rpartition("#ifdef __cplusplus")
        header = self.folder / "tg.h"
        header.write_text(f"{before}{addition}\n{guard}{after}")
        command = [sys.executable, f"{ROOT}/bindings/generate", "java", f"--header={header}"]
        return subprocess.run([*command, *options], capture_output=True, text=True, check=False)

    def source(self, name: str) -> str:
        return " ".join(next(self.folder.rglob(f"{name}.java")).read_text().split())

    def test_it_gets_methods_a_comment_options_and_a_result(self) -> None:
        self.assertEqual(self.generate(BLUR, f"--output={self.folder}").stderr, "")
        for name, text in [
            ("TensorMethods", "Blurs x, where x &lt; 1, as <code>Tensor.conv2d</code> would."),
            ("TensorMethods", "boxBlur(long[] window, Tensor mask, BoxBlurOptions options)"),
            ("TensorMethods", "public BoxBlurResult boxBlur(long... window)"),
            ("BoxBlurOptions", 'HARD_STOP("hard-stop")'),
            ("BoxBlurOptions", "public BoxBlurOptions sigma(double... value)"),
            ("BoxBlurResult", "record BoxBlurResult(Tensor blurred, Tensor rest)"),
        ]:
            self.assertTrue(text in self.source(name), text)

    def test_it_makes_the_committed_files_stale(self) -> None:
        result = self.generate(BLUR, "--check")
        self.assertEqual(result.returncode, 1)
        self.assertIn("TensorMethods.java is stale", result.stderr)

    def test_one_that_needs_hand_work_is_refused(self) -> None:
        visit = "/* Visits x. */\ntg_error *tg_visit(tg_tensor *x, void (*f)(void *), void *user);"
        result = self.generate(visit, f"--output={self.folder}")
        self.assertEqual(result.returncode, 1)
        self.assertIn("tg_visit can't be generated for Java", result.stderr)


if __name__ == "__main__":
    unittest.main()
