"""Builds programs outside the Go module: that of docs/go.md, and one that calls a new C function.

Usage: python3 tests/generate/test_go.py, with libtg on PKG_CONFIG_PATH.
"""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

from additions import ROOT, AdditionTest

MODULE = "libtg.example/libtg.git/bindings/go"
FRAGMENTS_IMPORT = ("bytes", "context", "errors")

NEW_DECLARATION = """\
/* Splits tg_sum of x, plus `extra`, which may be NULL. NULL for `axes` means all. Options:
 *   side=left|right  which result it is */
tg_error *tg_new_thing(tg_tensor *x, const int64_t *axes, size_t count, tg_tensor *extra,
                       const char *options, tg_tensor **left, tg_tensor **right);
"""
NEW_DEFINITION = """\
#include <string.h>
#include <tg.h>
tg_error *tg_new_thing(tg_tensor *x, const int64_t *axes, size_t count, tg_tensor *extra,
                       const char *options, tg_tensor **left, tg_tensor **right) {
  bool swap = options && strcmp(options, "side=right") == 0;
  *(swap ? right : left) = tg_sum(x, axes, count, false);
  *(swap ? left : right) = tg_retain(extra ? extra : x);
  return NULL;
}
"""
NEW_USE = """\
left, right := x.NewThing([]int{0}, nil, tg.WithSide(tg.SideRight))
fmt.Println(left.Shape(), must(tg.ToSlice[float32](right))) // [2 2] [4 6]
"""


def go_blocks() -> list[str]:
    return re.findall(r"```go\n(.*?)```", (ROOT / "docs/go.md").read_text(), re.DOTALL)


def extended(program: str, fragments: list[str]) -> str:
    """The program with the fragments at the end of its last function."""
    return program.removesuffix("}\n") + "".join(fragments) + "}\n"


class Consumers(AdditionTest):
    def assert_prints_its_comments(self, program: str, module: Path) -> None:
        consumer = self.folder / "consumer"
        consumer.mkdir()
        (consumer / "main.go").write_text(program)
        for command in (
            ["mod", "init", "consumer"],
            ["mod", "edit", "-replace", f"{MODULE}={module}"],
            ["mod", "tidy"],
        ):
            subprocess.run(["go", *command], cwd=consumer, check=True, capture_output=True)
        output = subprocess.check_output(["go", "run", "."], cwd=consumer, text=True)
        self.assertEqual(output.splitlines(), re.findall(r"Println.* // (.*)", program))

    def test_the_code_of_the_docs(self) -> None:
        program, *fragments = go_blocks()
        imports = "".join(f'"{name}"\n' for name in FRAGMENTS_IMPORT)
        program = extended(program.replace("import (\n", f"import (\n{imports}"), fragments)
        self.assert_prints_its_comments(program, ROOT / "bindings/go")

    def test_a_new_function_needs_no_hand_work(self) -> None:
        module = shutil.copytree(ROOT / "bindings/go", self.folder / "bindings/go")
        self.assertIn("files_gen.go is stale", self.generate("go", NEW_DECLARATION, "--check"))
        self.assertEqual(self.generate("go", NEW_DECLARATION), "")
        self.assertIn("NewThing: Splits [Tensor.Sum]", (module / "tg/files_gen.go").read_text())

        # cgo looks for headers in the package's own folder first.
        shutil.copy(self.folder / "tg.h", module / "internal/native")
        (module / "internal/native/new.c").write_text(NEW_DEFINITION)
        self.assert_prints_its_comments(extended(go_blocks()[0], [NEW_USE]), module)


if __name__ == "__main__":
    unittest.main()
