// The primitives. One set serves tensor graphs and the scalar expressions inside kernels.
#pragma once

#include <cstdint>
#include <string>

namespace tg {

enum class Op : uint8_t {
  // Leaves.
  Param,  // args: index. An argument of the graph, stored row-major.
  Const,  // args: bits, as in Scalar. Every element of the shape has that value.
  Var,    // args: min, max, id, bound, value. A scalar given at run time; see variable.h.
  Iota,   // args: axis. Each element is its int64 position along that axis.

  // Elementwise. The sources have the node's shape. Integers wrap on overflow.
  Neg,
  Sqrt,
  Floor,
  Round,  // to the nearest whole number, a half to the even one
  Exp,    // from here to Erf: as C's functions of these names, within a few units in the last place
  Exp2,
  Expm1,
  Log,
  Log2,
  Log1p,
  Sin,
  Cos,
  Atan,
  Tanh,
  Erf,
  Cast,     // float to integer saturates, with NaN as 0; to bool is "not zero"
  Bitcast,  // between dtypes of one size
  Weak,     // a Cast of a 64-bit scalar to its default dtype, which promotion looks through
  Add,      // for bools, "or"
  Sub,
  Mul,       // for bools, "and"
  Div,       // floats only
  Pow,       // floats only, as C's pow
  Fmod,      // floats only, as C's fmod, which is exact
  FloorDiv,  // integers only; dividing by 0 gives 0
  Mod,       // integers only, with the divisor's sign; 0 for a divisor of 0
  Max,       // NaN if either is
  Min,
  And,
  Or,
  Xor,
  Shl,  // the amount is taken modulo the width
  Shr,  // arithmetic for signed dtypes
  Lt,
  Le,
  Eq,
  Ne,
  Where,    // condition, then, else
  MulAdd,   // a * b + c, perhaps rounded once
  Checked,  // value, bool. args: see check.h. The value, or an error where the bool is false.

  // Movement. Sources after the first are scalar int64 sizes, as Sym::node makes them.
  Reshape,
  Permute,  // args: order
  Expand,   // axes of size 1 repeat; the rank stays
  Slice,    // x, start. args: axis, step. out[i] = x[start + i * step]
  Pad,      // x, before. args: axis, bits. out[i] = x[i - before], or the value where outside
  Strided,  // x (flat), offset, strides... out[i...] = x[offset + sum(i * stride)]
  // args: (axis, step, dilation) for each of n axes. Appends n axes of taps:
  // out[.., o, .., k] = x[.., o * step + k * dilation, ..]
  Window,
  // Window's adjoint, with the same args. Drops the last n axes:
  // out[.., i, ..] = the sum of x[.., o, .., k] over o * step + k * dilation = i
  Fold,
  Cat,  // any number of tensors. args: axis

  // Work across elements.
  Reduce,  // args: Add, Mul, Max or Min, then the axes in order. They stay, with size 1.
  // a, b. args: a label for each axis of a, then of b. Labels below the node's rank name its axes,
  // each in at least one operand; the others are in both and are summed. No label repeats within an
  // operand, and a label has one size.
  Contract,
  Gather,  // x, int64 index. args: axis. An index out of range is an index error.
  // x, int64 index, values. args: axis, combination. x, with each value in turn combined into where
  // Gather would read it: by Add, Mul, Max or Min, or by Copy, which replaces.
  Scatter,
  // x. args: axis, and Add, Mul, Max or Min. Element i is the reduction of the elements up to i.
  // Or a, b. args: axis, MulAdd. out[i] = a[i] * out[i - 1] + b[i], where out[-1] is 0.
  Scan,
  // Unsigned keys. args: axis. The int64 positions of as many of the least as the node's axis
  // holds, in order. Equal keys keep their order.
  Sort,
  // x, values, offset, strides... x, with the elements that Strided would read from x flattened
  // replaced by the values. No two of them coincide.
  Update,
  // x, and perhaps the Collective that must come before it. An exchange with other processes, which
  // is never dropped. args: see collective.h.
  Collective,

  // Each has its first source's value.
  Contiguous,  // stored row-major by a kernel of its own
  Copy,        // on the node's device
  Detach,      // with no gradient
  Composite,   // decomposition, inputs... The name selects a gradient; args are its attributes.

  // Scalars only.
  Linear,   // atoms. args: a coefficient for each, then a constant. See sym.h.
  Axis,     // extent. args: id. A loop variable in [0, extent).
  Load,     // bool mask, indices... args: buffer. 0 where the mask is false, with no access.
  Loop,     // value, axes... args: the reduction. The value, reduced over the axes.
  Dot,      // a, b, axes... The sum of a * b, two Loads, over the axes: a tiled contraction.
  Running,  // Scan's operands, then the position. args: as Scan. Along the kernel's serial axes.
  Ranked,   // key, axis, rank, count. The place of the key of that rank among the `count` least.
  Store,    // value, indices... args: buffer, and for a Scatter its combination
  Group,    // any nodes, as one
};

constexpr bool is_elementwise(Op op) { return op >= Op::Neg && op <= Op::Checked; }
constexpr bool is_comparison(Op op) { return op >= Op::Lt && op <= Op::Ne; }
// Functions of floats that no back end needs to know: code generation spells them out.
constexpr bool is_math_function(Op op) {
  return (op >= Op::Round && op <= Op::Erf) || op == Op::Pow || op == Op::Fmod;
}

constexpr bool is_reducer(Op op) {
  return op == Op::Add || op == Op::Mul || op == Op::Max || op == Op::Min;
}

// Which of its args is an operation; -1 for none.
constexpr int operation_argument(Op op) {
  if (op == Op::Reduce || op == Op::Loop) return 0;
  return op == Op::Scatter || op == Op::Scan || op == Op::Running ? 1 : -1;
}

// The number of sources of an elementwise operation.
constexpr int arity(Op op) {
  if (op <= Op::Weak) return 1;
  return op == Op::Where || op == Op::MulAdd ? 3 : 2;
}

inline std::string to_string(Op op) {
  constexpr const char* names[] = {
      "param",     "const",     "var",     "iota",    "neg",        "sqrt",       "floor",
      "round",     "exp",       "exp2",    "expm1",   "log",        "log2",       "log1p",
      "sin",       "cos",       "atan",    "tanh",    "erf",        "cast",       "bitcast",
      "weak",      "add",       "sub",     "mul",     "div",        "pow",        "fmod",
      "floor_div", "mod",       "max",     "min",     "and",        "or",         "xor",
      "shl",       "shr",       "lt",      "le",      "eq",         "ne",         "where",
      "mul_add",   "checked",   "reshape", "permute", "expand",     "slice",      "pad",
      "strided",   "window",    "fold",    "cat",     "reduce",     "contract",   "gather",
      "scatter",   "scan",      "sort",    "update",  "collective", "contiguous", "copy",
      "detach",    "composite", "linear",  "axis",    "load",       "loop",       "dot",
      "running",   "ranked",    "store",   "group"};
  static_assert(std::size(names) == static_cast<size_t>(Op::Group) + 1);
  return names[static_cast<int>(op)];
}

}  // namespace tg
