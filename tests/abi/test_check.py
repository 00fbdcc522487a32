"""The checks must refuse each kind of break, and accept additions.

Usage: test_check.py BUILD_FOLDER
"""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import binary
import check
import names
import python_names

LIBRARY = Path(sys.argv.pop(1)).resolve() / "bin/libtg.so"
HEADER, DLPACK, VERSIONS = "include/tg.h", "src/api/dlpack.h", "cmake/exports.map"
TANH = "/* The hyperbolic tangent. */\ntg_tensor *tg_tanh(tg_tensor *x);\n"


class HeaderTest(unittest.TestCase):
    def report(self, *edits):
        """What the checks say of the sources with these (file, old, new) edits."""
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            for path in (HEADER, DLPACK, VERSIONS):
                (root / path).parent.mkdir(parents=True)
                shutil.copy(names.ROOT / path, root / path)
            for path, old, new in edits:
                text = (root / path).read_text()
                self.assertIn(old, text)
                (root / path).write_text(text.replace(old, new, 1))
            api = names.read_header(root)
            built = binary.build_declarations(api, LIBRARY, root, root)
            before = [x for x in check.NAMES.read_text().splitlines() if x.startswith("tg_")]
            found = binary.breaks(check.LIBRARY, built) + names.breaks(before, names.of_header(api))
            return "\n".join(found)

    def test_additions_are_accepted(self):
        report = self.report(
            (HEADER, TANH, TANH + TANH.replace("tanh", "novelty")),
            (HEADER, "TG_FLOAT64 = 13", "TG_NOVELTY = 99,\n  TG_FLOAT64 = 13"),
            (HEADER, "approximate=none|tanh ", "novelty=N  new\n *   approximate=none|tanh|more "),
            (HEADER, "tg_exp(tg_tensor *x)", "tg_exp(tg_tensor *renamed)"),
        )
        self.assertEqual(report, "")

    def test_breaks_are_refused(self):
        for edit, named in (
            ((HEADER, TANH, ""), "tg_tanh"),
            (
                (HEADER, "tg_softmin(tg_tensor *x, int", "tg_softmin(tg_tensor *x, int64_t"),
                "softmin",
            ),
            ((HEADER, "tg_exp(tg_tensor *x)", "tg_exp(tg_tensor *x, bool fast)"), "tg_exp"),
            ((HEADER, "tg_jit_reset(tg_jit", "tg_jit_reset(tg_graph"), "tg_jit_reset"),
            ((HEADER, "int tg_ndim", "bool tg_ndim"), "tg_ndim"),
            ((HEADER, "void *user, const char *text)", "void *user, int text)"), "set_log"),
            ((HEADER, "TG_ERR_JIT = 8", "TG_ERR_JIT = 12"), "TG_ERR_JIT"),
            ((HEADER, "  TG_UINT16 = 7,\n", ""), "TG_UINT16"),
            ((DLPACK, "  int32_t ndim;\n  Element element;", "Element element; int ndim;"), "ndim"),
            ((VERSIONS, "LIBTG_1.0", "LIBTG_0.9"), "LIBTG_1.0"),
            ((HEADER, "warmup=1 ", "warm_up=1 "), "tg_jit_new warmup"),
            ((HEADER, "warmup=1 ", "warmup=2 "), "tg_jit_new warmup"),
            ((HEADER, "|replicate|", "|"), "tg_pad mode=replicate"),
            ((HEADER, "cached_kernels, cached_schedules", "cached_kernels"), "cached_schedules"),
        ):
            with self.subTest(edit):
                self.assertIn(named, self.report(edit))


class PythonTest(unittest.TestCase):
    def test_a_signature_may_only_take_more_calls(self):
        before = ["f(a, b=1, *, c=None, **rest)"]
        for kept in ("f(a=0, b=1, c=None, d=2, **more)", "f(a, b=1, *d, e=0, c=None, **rest)"):
            self.assertEqual(list(python_names.breaks(before, [kept, "g()"])), [])
        for broken in (
            "g(a, b=1, *, c=None, **rest)",
            "f",
            "f(x, b=1, *, c=None, **rest)",
            "f(a, b=2, *, c=None, **rest)",
            "f(a, b, *, c=None, **rest)",
            "f(a, *, b=1, c=None, **rest)",
            "f(a, d=0, b=1, *, c=None, **rest)",
            "f(a, b=1, *, c=None, d, **rest)",
            "f(a, b=1, *, c=None)",
        ):
            with self.subTest(broken):
                self.assertEqual(len(list(python_names.breaks(before, [broken]))), 1)
        self.assertTrue(list(python_names.breaks(["f(*sizes)"], ["f(a=0, *sizes)"])))


if __name__ == "__main__":
    unittest.main()
