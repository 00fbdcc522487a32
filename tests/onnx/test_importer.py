"""Shape arithmetic, open dimensions, control flow and the encodings of tensors."""

import numpy as np
import onnx
import pytest
from make_fixtures import MODELS

from libtg import errors
from libtg._library import describe
from libtg.nn.onnx import OnnxRunner
from models import apply, check, load, normal, parse, to_numpy


def ranges(graph):
    return {each["name"]: (each["min"], each["max"]) for each in describe(graph)["variables"]}


def operations(graph):
    return {node["op"] for node in describe(graph)["nodes"]}


@pytest.mark.parametrize(("opset", "share"), [(11, 0.125), (13, 0.25)])
def test_meaning_follows_the_opset(opset, share):
    model = parse("(float[1, 2, 4] x) => (float[1, 2, 4] y) { y = Softmax(x) }", opset)
    assert (OnnxRunner(model)({"x": np.zeros((1, 2, 4), np.float32)})["y"].numpy() == share).all()


def test_integer_division_rounds_towards_zero():
    model = parse("(int64[2] a, int64[2] b) => (int64[2] y) { y = Div(a, b) }")
    assert OnnxRunner(model)({"a": [-9, 9], "b": [4, -4]})["y"].tolist() == [-2, -2]


def test_an_input_named_nothing_is_left_out():
    model = parse("(float[2] x) => (float[4] y) <int64[1] s = {4}> { y = Resize(x, , , s) }")
    assert OnnxRunner(model)({"x": [1, 2]})["y"].tolist() == [1, 1, 2, 2]


def test_shape_arithmetic_folds_away():
    model = parse("""(float[n, m, 6] x) => (float[?, ?, ?] y)
        <int64 i = {1}, int64[1] zero = {0}, int64[1] two = {2}, int64[1] rest = {-1}> {
        shape = Shape(x)
        m = Gather(shape, i)
        ms = Unsqueeze(m, zero)
        narrow = Cast<to = 6>(ms)
        wide = Cast<to = 7>(narrow)
        doubled = Mul(wide, two)
        target = Concat<axis = 0>(zero, doubled, rest)
        y = Reshape(x, target)
    }""")
    assert operations(load(model)) == {"param", "reshape"}
    check(model, x=normal(2, 5, 6))


def test_expand_as_pytorch_exports_it():
    model = parse("""(float[n, 1] x, float[m] like) => (float[n, m] y) <int64[1] keep = {-1}> {
        size = Shape(like)
        asked = Concat<axis = 0>(keep, size)
        rank = Shape(asked)
        ones = ConstantOfShape<value = int64[1] {1}>(rank)
        minus = Mul(ones, keep)
        kept = Equal(asked, minus)
        target = Where(kept, ones, asked)
        y = Expand(x, target)
    }""")
    assert operations(load(model)) == {"param", "expand"}
    check(model, x=normal(2, 1), like=normal(3))


@pytest.mark.parametrize("length", [1, 6, 7])
@pytest.mark.parametrize(
    "formula",
    [
        "a = Mul(size, half) b = Floor(a)",
        "a = Div(size, three) b = Ceil(a)",
        "a = Mul(size, three) b = Sub(a, half)",
        "a = Neg(size) c = Max(a, half) b = Add(size, c)",
    ],
)
def test_sizes_may_pass_through_floats(formula, length):
    model = parse(f"""(float[n] x) => (int64[?] y)
        <float half = {{0.5}}, float three = {{3}}, int64 zero = {{0}}, int64 one = {{1}}> {{
        count = Size(x)
        size = Cast<to = 1>(count)
        {formula}
        limit = Cast<to = 7>(b)
        y = Range(zero, limit, one)
    }}""")
    check(model, x=normal(length))


def test_a_size_may_be_a_number_in_a_formula():
    model = parse("""(float[n, m] x) => (float[n, m] y, int64[2] shape, int64[1] count) {
        shape = Shape(x)
        count = ReduceProd(shape)
        size = Cast<to = 1>(count)
        root = Sqrt(size)
        y = Div(x, root)
    }""")
    check(model, x=normal(3, 5))


def test_a_size_with_no_formula_must_be_fixed():
    model = parse("""(float[n] x) => (float[?] y) {
        shape = Shape(x)
        size = Cast<to = 1>(shape)
        root = Sqrt(size)
        side = Cast<to = 7>(root)
        y = ConstantOfShape(side)
    }""")
    with pytest.raises(errors.UnsupportedError, match=r'dimension "n".*dims'):
        load(model)
    assert apply(load(model, "dims=n:10"), {"x": normal(10)})["y"].shape == (3,)


def test_a_table_bounds_the_length():
    assert ranges(load(MODELS["positions"]))["length"] == (1, 4)
    check(MODELS["positions"], x=normal(3, 4, 2))


def test_dimensions_that_must_be_equal_become_one():
    model = parse("""(float[a, b] x, float[?, ?] z, float[c, 3] w) => (float[a, 3] y) {
        sum = Add(x, z)
        y = MatMul(sum, w)
    }""")
    assert len(ranges(load(model))) == 2
    check(model, x=normal(2, 4), z=normal(2, 4), w=normal(4, 3))
    with pytest.raises(errors.ShapeError, match="must have the shape"):
        apply(load(model), {"x": normal(2, 4), "z": normal(2, 5), "w": normal(4, 3)})


def test_a_cache_and_its_mask_may_have_related_lengths():
    model = parse("""(float[past] old, float[now] new, float[total] mask) => (float[total] y) {
        all = Concat<axis = 0>(old, new)
        y = Mul(all, mask)
    }""")
    check(model, old=normal(3), new=normal(2), mask=normal(5))


def test_windows_and_patches_narrow_a_size():
    assert [least for least, _ in ranges(load(MODELS["image"])).values()] == [5, 5]
    check(MODELS["image"], x=normal(1, 1, 5, 12))
    pairs = parse("(float[n] x) => (float[?, 2] y) <int64[2] s = {-1, 2}> { y = Reshape(x, s) }")
    check(pairs, x=normal(6))
    with pytest.raises(errors.ShapeError):
        apply(load(pairs), {"x": normal(7)})


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("flat", ["Flatten(c)", "Reshape(c, rows)"])
def test_flattening_after_a_window_narrows_no_further(stride, flat):
    text = f"""(float[n, 1, h, w] x) => (y) <int64[3] rows = {{0, 2, -1}}> {{
        c = Conv<strides = [{stride}, {stride}]>(x, k)
        y = {flat}
    }}"""
    model = parse(text, k=normal(2, 1, 3, 3))
    check(model, x=normal(1, 1, 3, 3))
    check(model, x=normal(2, 1, 5, 8))


def test_a_volume_may_be_open_in_every_axis():
    model = parse("(float[n, 4, d, h, w] x) => (y) { y = Conv(x, k) }", k=normal(8, 4, 3, 3, 3))
    check(model, x=normal(1, 4, 3, 5, 6))


def test_a_reshape_may_take_a_size_from_another_input():
    model = parse("""(float[a, n] x, float[b] like) => (y) <int64[1] rest = {-1}> {
        size = Shape(like)
        target = Concat<axis = 0>(size, rest)
        y = Reshape(x, target)
    }""")
    check(model, x=normal(2, 3), like=normal(2))


def test_a_slice_around_the_middle_of_a_table_bounds_the_length():
    text = """(float[n] x) => (y) <int64[1] middle = {8}> {
        size = Shape(x)
        start = Sub(middle, size)
        end = Add(middle, size)
        y = Slice(table, start, end)
    }"""
    model = parse(text, table=normal(16, 2))
    assert ranges(load(model)) == {"n": (1, 8)}
    check(model, x=normal(3))


def test_a_range_as_old_opsets_have_it():
    text = """(float[n] x) => (y) {
        size = Shape(x)
        ones = ConstantOfShape<value = int64[1] {1}>(size)
        y = NonZero(ones)
    }"""
    check(parse(text, 9), x=normal(5))


def test_a_dimension_called_none_has_no_name():
    check(parse("(float[None, None] x) => (y) { y = Neg(x) }"), x=normal(2, 3))


def test_a_deep_model_may_name_each_layers_dimensions_apart():
    layers, depth = 64, 60
    inputs = ", ".join(f"float[a{i}, b{i}] x{i}" for i in range(layers))
    nodes = "".join(
        f"v{i + 1} = Add(v{i}, x{i // depth}) " if i % depth == 0 else f"v{i + 1} = Neg(v{i}) "
        for i in range(layers * depth)
    )
    model = parse(f"(float[a, b] v0, {inputs}) => (v{layers * depth}) {{ {nodes} }}")
    assert len(ranges(load(model))) == 2


def test_a_branch_may_depend_on_a_shape():
    model = parse("""(float[n, 3] x) => (float[n, 3] y) <int64[1] three = {3}> {
        width = Shape<start = 1>(x)
        wide = Equal(width, three)
        y = If(wide) <then_branch = a () => (float[n, 3] r) { r = Neg(x) },
                      else_branch = b () => (float[n, 3] s) { s = Abs(x) }>
    }""")
    check(model, x=normal(2, 3))


def test_loops_and_functions():
    outputs = OnnxRunner(MODELS["control"])({"x": [1, 2]})
    assert outputs["y"].tolist() == [8, 16]
    assert outputs["all"].tolist() == [[-1, -2], [-2, -4], [-4, -8]]


def test_functions_pass_on_attributes_and_absent_inputs():
    header = '<domain: "local", opset_import: ["" : 17, "local" : 1]>'
    model = parse(
        """(float[4] x) => (float[4] y, float[4] z) <float top = {0.25}> {
            y = local.Outer<slope = 0.5>(x, top)
            z = local.Outer(x)
        }""",
        functions=f"""
            {header} Outer<slope: float = 0.125>(a, high) => (b) {{
                x = local.Inner<alpha: float = @slope>(a)
                b = Clip(x, , high)
            }}
            {header} Inner<alpha>(a) => (b) {{ b = LeakyRelu<alpha: float = @alpha>(a) }}""",
    )
    outputs = OnnxRunner(model)({"x": [-8, -1, 0, 1]})
    assert outputs["y"].tolist() == [-4, -0.5, 0, 0.25]
    assert outputs["z"].tolist() == [-1, -0.125, 0, 1]


def test_sequences_inside_a_model():
    model = parse("""(float[3, n] x) => (float[n, 3] y, int64 count) <int64 first = {0}> {
        rows = SplitToSequence<keepdims = 0>(x)
        head = SequenceAt(rows, first)
        tail = SequenceErase(rows, first)
        turned = SequenceInsert(tail, head)
        negated = SequenceMap(turned) <body = b (float[n] a) => (float[n] r) { r = Neg(a) }>
        y = ConcatFromSequence<axis = 1, new_axis = 1>(negated)
        count = SequenceLength(tail)
    }""")
    check(model, x=normal(3, 2))


def test_an_endless_loop_is_refused():
    model = parse("""(float x) => (float y) <bool yes = {1}> {
        y = Loop("", yes, x) <body = b (int64 i, bool go, float v) => (go, v) {}>
    }""")
    with pytest.raises(errors.UnsupportedError, match="too long"):
        load(model)


def test_zero_points_of_zeros_are_not_stored():
    model = parse(
        "(float[1, 8] x) => (y) { w = DequantizeLinear(q, scale, zero) y = MatMul(x, w) }",
        q=np.int8(normal(8, 100) * 20),
        scale=normal(100),
        zero=np.zeros(100, np.int8),
    )
    assert sum(node["op"] == "param" for node in describe(load(model))["nodes"]) == 3
    runner = OnnxRunner(model)
    assert set(runner.weights) == {"q", "scale"}
    expected = normal(1, 8) @ (runner.weights["q"].numpy() * normal(100))
    np.testing.assert_allclose(runner({"x": normal(1, 8)})["y"].numpy(), expected, 0, 1e-4)


def test_nodes_may_come_in_any_order():
    model = parse("(float[2] x) => (float[2] y) { y = Neg(a) a = Abs(x) }")
    assert OnnxRunner(model)({"x": [1, -2]})["y"].tolist() == [-1, -2]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("code", [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 16])
def test_every_encoding_of_every_dtype(code, raw):
    values = np.array([0, 1, -2, 100]).astype(onnx.helper.tensor_dtype_to_np_dtype(code))
    model = onnx.load_from_string(parse("() => (y) { y = Identity(w) }"))
    tensor = onnx.helper.make_tensor("w", code, [4], values.tobytes() if raw else values, raw)
    model.graph.initializer.append(tensor)
    loaded = to_numpy(OnnxRunner(model.SerializeToString())({})["y"])
    np.testing.assert_array_equal(loaded, values, strict=True)


def test_external_data_as_onnx_writes_it(tmp_path):
    model = onnx.load_from_string(MODELS["dense"])
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, size_threshold=0)
    assert len(list(tmp_path.iterdir())) == 2
    assert OnnxRunner(tmp_path / "model.onnx")({"x": [[1, 1]]})["y"].tolist() == [[4, 0]]
