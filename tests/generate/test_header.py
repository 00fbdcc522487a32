"""The parser of tg.h. Run as: PYTHONPATH=bindings/generate python3 tests/generate/test_header.py"""

import re
import unittest

import header
import model
from additions import AdditionTest
from common import ROOT, GenerateError, check_hand_written

HEADER = ROOT / "include/tg.h"
API = header.parse(HEADER)


class HeaderTest(AdditionTest):
    def parse_with(self, addition: str) -> model.Function:
        functions = header.parse(self.header_with(addition)).functions
        return next(each for each in functions if f"{each.name}(" in addition)

    def test_no_language_passes_over_what_it_can_not_call_safely(self) -> None:
        for parameters, reason in (
            ("void (*visit)(void *user), void *user", "a callback"),
            ("const int64_t *starts, const int64_t *stops, size_t count", "two lists"),
        ):
            addition = f"/* New. */\ntg_error *tg_new(tg_tensor *x, {parameters});"
            for language in ("go", "java", "rust"):
                with self.subTest(language=language, reason=reason):
                    self.assertIn(f"tg_new has {reason}", self.generate(language, addition))

    def test_refuses_the_address_of_an_int(self) -> None:
        with self.assertRaisesRegex(GenerateError, "`rank` must point to int64_t"):
            self.parse_with("/* New. */\ntg_error *tg_new(tg_tensor *x, int *rank);")

    def test_finds_every_function(self) -> None:
        code = re.sub(header.COMMENT, "", HEADER.read_text(), flags=re.DOTALL)
        self.assertEqual([f.name for f in API.functions], re.findall(r"(tg_\w+)\(", code))

    def test_reads_enums_and_kinds(self) -> None:
        self.assertIn(model.Constant("TG_FLOAT32", 12, ""), API.enum("dtype").constants)
        self.assertIn(model.HandleKind("blob", "bytes or text"), API.kinds)

    def test_classifies_parameters(self) -> None:
        expected: list[tuple[str, model.Parameter]] = [
            ("tg_clamp", model.Handle("x", "tensor")),
            ("tg_clamp", model.Handle("low", "tensor", optional=True)),
            ("tg_realize_cancellable", model.Handle("token", "token", optional=True)),
            ("tg_save", model.Handle("handle", None)),
            ("tg_cat", model.HandleList("tensors", "tensor", "count")),
            ("tg_cat", model.Count("count", "tensors")),
            ("tg_sum", model.NumberList("axes", "int64_t", "count", optional=True)),
            ("tg_flip", model.NumberList("axes", "int64_t", "count")),
            ("tg_newton_schulz", model.NumberList("coefficients", "double", "count")),
            ("tg_cast", model.EnumValue("dtype", "dtype")),
            ("tg_rearrange", model.Text("sizes", optional=True)),
            ("tg_read", model.Bytes("out", "nbytes", writable=True)),
            ("tg_item", model.Result("value", model.Number("value", "double"))),
            ("tg_sort", model.Result("values", model.Handle("values", "tensor"))),
            ("tg_chunk", model.ResultList("parts", "tensor", "count")),
            ("tg_chunk", model.Number("count", "size_t")),
            ("tg_jit_call", model.ResultList("outputs", "tensor", "n_outputs")),
            ("tg_wrap", model.Pointer("data", "void *")),
            ("tg_wrap", model.Callback("release", "void (*)(void *user)", optional=True)),
        ]
        for function, parameter in expected:
            self.assertEqual(API.function(function).parameter(parameter.name), parameter)

    def test_resolves_options(self) -> None:
        function = self.parse_with(
            "/* New. Options as for\n * tg_gelu, and:\n"
            " *   sizes=1,...  on two\n *                lines\n *   tiny=1e-5  small */\n"
            "tg_tensor *tg_new(const char *options);"
        )
        assert function.options
        inherited, sizes, tiny = function.options.keys
        self.assertEqual(function.doc, "New.")
        self.assertEqual(inherited.choices, ("none", "tanh"))
        expected = model.Option("sizes", "integer", True, "1", (), "on two lines", "1,...")
        self.assertEqual(sizes, expected)
        self.assertEqual(tiny.type, "float")
        self.assertEqual(API.function("tg_allclose").options, API.function("tg_isclose").options)

    def test_refuses_what_breaks_the_conventions(self) -> None:
        options = "void tg_new(const char *options);"
        cases = {
            "void tg_new(int x);": "has no comment",
            "/* `y` may be NULL. */\nvoid tg_new(tg_tensor *x);": "tg_new: .*`y`.* no parameter",
            "/* x may be NULL. */\nvoid tg_new(tg_tensor *x);": "in backquotes",
            "/* New. */\nvoid tg_new(const int64_t *axes);": "followed by its count",
            "/* New. */\nvoid tg_new(float x);": "no binding can pass",
            "/* New. */\nint tg_new(tg_tensor **y);": "must return a tg_error",
            f"/* New. */\n{options}": "goes with a comment",
            f"/* Options as for tg_add. */\n{options}": "tg_add is no earlier function",
            f"/* Options:\n *   a=SOME  text */\n{options}": 'the value "SOME"',
            f"/* Options:\n *   a  text */\n{options}": "not of the form",
            f"/* Options:\n *   a=1  text\n *   a=2  text */\n{options}": "listed twice",
        }
        for addition, message in cases.items():
            with self.subTest(addition), self.assertRaisesRegex(GenerateError, message):
                self.parse_with(addition)

    def test_a_hand_written_function_must_exist_and_be_called(self) -> None:
        check_hand_written(API, ["tg_add"], [HEADER])
        with self.assertRaisesRegex(GenerateError, "no source calls it"):
            check_hand_written(API, ["tg_add"], [ROOT / "LICENSE"])
        with self.assertRaisesRegex(GenerateError, "does not declare it"):
            check_hand_written(API, ["tg_nothing"], [HEADER])


if __name__ == "__main__":
    unittest.main()
