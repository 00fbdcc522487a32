"""A new function of tg.h reaches Java. Run as: python3 tests/generate/test_java.py"""

import shutil
import subprocess
import unittest

from additions import ROOT, AdditionTest

BLUR = """
/* Blurs x, where x < 1, as tg_conv2d would. `mask` may be NULL. Options:
 *   edge=wrap|hard-stop  what lies outside
 *   sigma=X,...          the widths */
tg_error *tg_box_blur(tg_tensor *x, const int64_t *window, size_t count, tg_tensor *mask,
                      const char *options, tg_tensor **blurred, tg_tensor **rest);
/* Numbers of every type, in lists and as results. */
tg_error *tg_tally(tg_tensor *x, const bool *flags, size_t n_flags, const uint64_t *seeds,
                   size_t n_seeds, bool *odd, size_t *used, uint64_t *hash, double *mean);
"""


class NewFunctionTest(AdditionTest):
    def source(self, name: str) -> str:
        return " ".join(next(self.folder.rglob(f"{name}.java")).read_text().split())

    def test_it_gets_methods_a_comment_options_and_a_result(self) -> None:
        self.assertEqual(self.generate("java", BLUR), "")
        for name, text in [
            ("Tensor", "Blurs x, where x &lt; 1, as <code>Tensor.conv2d</code> would."),
            ("Tensor", "boxBlur(long[] window, Tensor mask, BoxBlurOptions options)"),
            ("Tensor", "public BoxBlurResult boxBlur(long... window)"),
            ("BoxBlurOptions", 'HARD_STOP("hard-stop")'),
            ("BoxBlurOptions", "public BoxBlurOptions sigma(double... value)"),
            ("BoxBlurResult", "record BoxBlurResult(Tensor blurred, Tensor rest)"),
        ]:
            self.assertTrue(text in self.source(name), text)
        self.compile()

    def compile(self) -> None:
        swig = ["swig", "-java", "-Werror", "-module", "Native", "-package", "org.libtg", "-I."]
        interface = str(ROOT / "bindings/swig/tg.i")
        subprocess.run([*swig, "-o", "native.c", interface], cwd=self.folder, check=True)
        sources = [
            *self.folder.rglob("*.java"),
            *ROOT.glob("bindings/java/src/main/java/**/*.java"),
        ]
        javac = ["javac", "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror", "-d", "classes"]
        subprocess.run([*javac, *sources], cwd=self.folder, check=True)

    def test_it_makes_the_committed_files_stale(self) -> None:
        generated = "bindings/java/src/generated"
        shutil.copytree(ROOT / generated, self.folder / generated)
        self.assertEqual(self.generate("java", "", "--check"), "")
        self.assertIn("Tensor.java is stale", self.generate("java", BLUR, "--check"))


if __name__ == "__main__":
    unittest.main()
