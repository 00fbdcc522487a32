// The operations of random graphs. Each draws its choices in separate statements, because C leaves
// the order of a call's arguments open and a seed must mean one graph under every compiler.
#include "support/graph_generator.h"

typedef tg_tensor* Binary(tg_tensor*, tg_tensor*);
typedef Value* Operation(Graph*, Value*);

// Products per contraction that the interpreter gets through in a fraction of a second.
static const int64_t work_limit = 1500000;

static bool maybe(Graph* g, int n) { return one_in(&g->random, n); }
static int pick_axis(Graph* g, const Value* x) { return (int)pick(g, 0, x->rank - 1); }
static int either_sign(Graph* g, const Value* x, int axis) {
  return maybe(g, 3) ? axis - x->rank : axis;
}

static Value* cast(Graph* g, Value* x, tg_dtype dtype) {
  if (!x || x->dtype == dtype) return x;
  if (!is_float(dtype) && !x->traits.exact) return NULL;
  Traits t = selecting(x, NULL);
  t.single |= dtype == TG_FLOAT32;
  return define(g, tg_cast(use(g, x, t), dtype), t, "cast(v%d)", x->id);
}

static Value* numeric(Graph* g, Value* x) {
  return x && x->dtype == TG_BOOL ? cast(g, x, TG_INT32) : x;
}

static Value* floating(Graph* g, Value* x) {
  return x && !is_float(x->dtype) ? cast(g, x, TG_FLOAT32) : x;
}

static Value* apply(Graph* g, const char* name, Binary* f, Value* a, Value* b, Traits t) {
  return define(g, f(use(g, a, t), use(g, b, t)), t, "%s(v%d, v%d)", name, a->id, b->id);
}

static Traits adding(const Value* a, const Value* b) {
  return computing(a, b, a->traits.bound + b->traits.bound, selecting(a, b).grain);
}

static Traits multiplying(const Value* a, const Value* b, int64_t terms) {
  double bound = a->traits.bound * b->traits.bound * (double)(terms > 0 ? terms : 1);
  return computing(a, b, bound, a->traits.grain + b->traits.grain);
}

// x, scaled by a power of two if it might be larger than `limit`.
static Value* shrunk(Graph* g, Value* x, double limit) {
  if (!x || x->traits.bound <= limit) return x;
  double factor = exp2(floor(log2(limit / x->traits.bound)));
  Value* scalar = new_scalar(g, factor, false);
  Traits t = computing(x, scalar, x->traits.bound * factor, x->traits.grain + scalar->traits.grain);
  return apply(g, "mul", tg_mul, x, scalar, t);
}

// x * x + 1, which is safe to divide by and to take roots and logarithms of.
static Value* positive(Graph* g, Value* x) {
  x = shrunk(g, floating(g, x), 8);
  if (!x || x->traits.special) return NULL;
  Value* square = apply(g, "mul", tg_mul, x, x, multiplying(x, x, 1));
  Value* one = new_scalar(g, 1, false);
  return square ? apply(g, "add", tg_add, square, one, adding(square, one)) : NULL;
}

static bool broadcasts_to(const Value* from, const Value* to) {
  if (from->rank > to->rank) return false;
  for (int axis = 0; axis < from->rank; axis++) {
    int64_t size = from->shape[axis];
    if (size != 1 && size != to->shape[axis + to->rank - from->rank]) return false;
  }
  return true;
}

// PyTorch promotes no unsigned dtype above 8 bits with another integer.
static bool is_wide_unsigned(tg_dtype dtype) { return is_unsigned(dtype) && dtype != TG_UINT8; }

// An earlier value or a new one, which broadcasts with x.
static Value* partner(Graph* g, Value* x) {
  Value* found = NULL;
  for (int64_t tries = pick(g, 0, 4); tries > 0 && !found; tries--) {
    Value* other = &g->values[pick(g, 0, g->value_count - 1)];
    if (!other->weak && (broadcasts_to(other, x) || broadcasts_to(x, other))) found = other;
  }
  if (!found) {
    int64_t shape[max_graph_rank], numel = x->numel;
    int rank = maybe(g, 3) ? (int)pick(g, 0, x->rank) : x->rank;
    for (int axis = 0; axis < rank; axis++) {
      int64_t size = x->shape[axis + x->rank - rank];
      shape[axis] = maybe(g, 4) ? 1 : size;
      if (size == 1 && numel * 3 <= numel_limit(g) && maybe(g, 3)) {
        shape[axis] = 3;
        numel *= 3;
      }
    }
    found = new_leaf(g, maybe(g, 5) ? pick_dtype(g) : x->dtype, shape, rank);
  }
  bool clash = found && (is_wide_unsigned(x->dtype) || is_wide_unsigned(found->dtype));
  return clash ? cast(g, found, x->dtype) : found;
}

static Value* operand(Graph* g, Value* x) {
  // 0, 1 and 2 are the numbers that the simplifier knows.
  static const double numbers[] = {0, 1, 2, -1, 0.5, 3, -0.75};
  if (!maybe(g, 4)) return partner(g, x);
  if (maybe(g, 2) || !is_float(x->dtype)) return new_scalar(g, (double)pick(g, 0, 4), true);
  return new_scalar(g, RANDOM_ITEM(&g->random, numbers), false);
}

static Value* arithmetic(Graph* g, Value* a) {
  Value* b = operand(g, a);
  if (!b) return NULL;
  if (maybe(g, 3)) {
    Value* first = b;
    b = a;
    a = first;
  }
  switch (pick(g, 0, 4)) {
    case 0:
    case 1: return apply(g, "add", tg_add, a, b, adding(a, b));
    case 2:
    case 3: return apply(g, "mul", tg_mul, a, b, multiplying(a, b, 1));
  }
  a = numeric(g, a);
  b = numeric(g, b);
  return apply(g, "sub", tg_sub, a, b, adding(a, b));
}

static Traits choosing(const Value* a, const Value* b) {
  Traits t = selecting(a, b);
  t.kinked |= !t.exact;
  return t;
}

static Value* extremum(Graph* g, Value* a) {
  Value* b = operand(g, a);
  if (!b) return NULL;
  return maybe(g, 2) ? apply(g, "maximum", tg_maximum, a, b, choosing(a, b))
                     : apply(g, "minimum", tg_minimum, a, b, choosing(a, b));
}

static Value* compare(Graph* g, Value* a) {
  static const char* const names[] = {"eq", "ne", "lt", "le", "gt", "ge"};
  static Binary* const functions[] = {tg_eq, tg_ne, tg_lt, tg_le, tg_gt, tg_ge};
  Value* b = a->traits.exact ? operand(g, a) : NULL;
  if (!b || !b->traits.exact) return NULL;
  int64_t which = pick(g, 0, 5);
  return apply(g, names[which], functions[which], a, b, selecting(a, b));
}

static Value* where(Graph* g, Value* a) {
  Value* condition = maybe(g, 2) ? compare(g, a) : NULL;
  if (!condition) condition = new_leaf(g, TG_BOOL, a->shape, a->rank);
  Value* b = operand(g, a);
  if (!condition || !b || !(broadcasts_to(b, condition) || broadcasts_to(condition, b)))
    return NULL;
  Traits t = selecting(a, b);
  return define(g, tg_where(use(g, condition, t), use(g, a, t), use(g, b, t)), t,
                "where(v%d, v%d, v%d)", condition->id, a->id, b->id);
}

static Value* divide(Graph* g, Value* a) {
  a = numeric(g, a);
  if (is_float(a->dtype) || maybe(g, 3)) {
    Value* b = positive(g, partner(g, a));
    return b ? apply(g, "div", tg_div, a, b, rounding(a, b, a->traits.bound)) : NULL;
  }
  Value* b = numeric(g, operand(g, a));
  if (!b || is_float(b->dtype)) return NULL;
  return apply(g, "floor_div", tg_floor_div, a, b, selecting(a, b));
}

static Value* unary(Graph* g, Value* x) {
  x = numeric(g, x);
  Traits t = selecting(x, NULL);
  if (maybe(g, 3)) return define(g, tg_neg(use(g, x, t)), t, "neg(v%d)", x->id);
  t = choosing(x, NULL);
  return define(g, tg_relu(use(g, x, t)), t, "relu(v%d)", x->id);
}

static Value* transcendental(Graph* g, Value* x) {
  int64_t which = pick(g, 0, 2);
  x = which == 0 ? shrunk(g, numeric(g, x), 4) : positive(g, x);
  if (!x) return NULL;
  Traits t = rounding(x, NULL, which == 0 ? exp(x->traits.bound) : sqrt(x->traits.bound));
  if (which == 0) return define(g, tg_exp(use(g, x, t)), t, "exp(v%d)", x->id);
  if (which == 1) return define(g, tg_log(use(g, x, t)), t, "log(v%d)", x->id);
  return define(g, tg_sqrt(use(g, x, t)), t, "sqrt(v%d)", x->id);
}

static Value* convert(Graph* g, Value* x) {
  Value* result = cast(g, x, RANDOM_ITEM(&g->random, all_dtypes));
  return result == x ? NULL : result;
}

static Value* reduce(Graph* g, Value* x) {
  int64_t axes[max_graph_rank] = {0}, terms = 1;
  size_t count = 0;
  for (int axis = 0; axis < x->rank; axis++) {
    if (maybe(g, 2)) continue;
    axes[count++] = either_sign(g, x, axis);
    terms *= x->shape[axis];
  }
  bool keep = maybe(g, 2);
  int64_t which = terms == 0 ? 0 : pick(g, 0, 4);
  const char* rest = text("[%s], keepdim=%d", list_text(axes, count), keep);
  if (which == 2) x = numeric(g, x);
  Traits t = computing(x, NULL, x->traits.bound * (double)terms, x->traits.grain);
  if (which <= 1) {
    return define(g, tg_sum(use(g, x, t), axes, count, keep), t, "sum(v%d, %s)", x->id, rest);
  }
  if (which == 2) {
    t = rounding(x, NULL, x->traits.bound);
    return define(g, tg_mean(use(g, x, t), axes, count, keep), t, "mean(v%d, %s)", x->id, rest);
  }
  t = choosing(x, NULL);
  return define(g, (which == 3 ? tg_max : tg_min)(use(g, x, t), axes, count, keep), t,
                "%s(v%d, %s)", which == 3 ? "max" : "min", x->id, rest);
}

static Value* argmax(Graph* g, Value* x) {
  if (x->rank == 0 || x->numel == 0 || !x->traits.exact) return NULL;
  x = numeric(g, x);
  int axis = pick_axis(g, x);
  bool keep = maybe(g, 2);
  Traits t = {.bound = (double)x->shape[axis], .exact = true};
  return define(g, tg_argmax(use(g, x, t), axis, keep), t, "argmax(v%d, %d, keepdim=%d)", x->id,
                axis, keep);
}

// The gradients of softmax and cross entropy cancel inside, where `use` does not reach.
static Value* softmax(Graph* g, Value* x) {
  x = x->rank > 0 && x->numel > 0 ? shrunk(g, floating(g, x), 16) : NULL;
  if (!x) return NULL;
  int axis = either_sign(g, x, pick_axis(g, x));
  bool logarithm = maybe(g, 2);
  Traits t = rounding(x, NULL, logarithm ? 2 * x->traits.bound + 12 : 1);
  tg_tensor* y = (logarithm ? tg_log_softmax : tg_softmax)(use(g, x, t), axis);
  tg_tensor* zeros = gradient_jitter(g, x);
  return define(g, zeros ? tg_add(y, zeros) : y, t, "%ssoftmax(v%d, %d)", logarithm ? "log_" : "",
                x->id, axis);
}

static Value* cross_entropy(Graph* g, Value* x) {
  // A plain sum is left out: it adds up every row's rounding, out of the jitter's reach.
  static const char* const choices[] = {"", "reduction=none", "label_smoothing=0.25"};
  x = x->rank > 1 && x->numel > 0 ? shrunk(g, floating(g, x), 16) : NULL;
  if (!x) return NULL;
  int64_t shape[max_graph_rank] = {x->shape[0]};
  for (int axis = 2; axis < x->rank; axis++) shape[axis - 1] = x->shape[axis];
  Value* labels = new_indices(g, shape, x->rank - 1, x->shape[1]);
  const char* options = RANDOM_ITEM(&g->random, choices);
  Traits t = rounding(x, NULL, 2 * x->traits.bound + 12);
  tg_tensor* y = tg_cross_entropy(use(g, x, t), use(g, labels, t), options);
  tg_tensor* zeros = gradient_jitter(g, x);
  return define(g, zeros ? tg_add(y, sum_all(zeros)) : y, t, "cross_entropy(v%d, v%d, \"%s\")",
                x->id, labels->id, options);
}

static Value* reshape(Graph* g, Value* x) {
  Traits t = selecting(x, NULL);
  if (x->rank > 1 && maybe(g, 3)) {
    int first = pick_axis(g, x), last = (int)pick(g, first, x->rank - 1);
    return define(g, tg_flatten(use(g, x, t), first, last), t, "flatten(v%d, %d, %d)", x->id, first,
                  last);
  }
  int64_t shape[] = {1, 1, 1, 1}, rank = pick(g, 1, 4), rest = x->numel;
  for (int64_t factor = 2; rest > 1; factor++) {
    for (; rest % factor == 0; rest /= factor) shape[pick(g, 0, rank - 1)] *= factor;
  }
  if (rest == 0) shape[pick(g, 0, rank - 1)] = 0;
  return define(g, tg_reshape(use(g, x, t), shape, (size_t)rank), t, "reshape(v%d)", x->id);
}

static Value* permute(Graph* g, Value* x) {
  if (x->rank < 2) return NULL;
  Traits t = selecting(x, NULL);
  if (maybe(g, 2)) {
    int axis = (int)pick(g, 0, x->rank - 2);
    return define(g, tg_transpose(use(g, x, t), axis, -1), t, "transpose(v%d, %d, -1)", x->id,
                  axis);
  }
  int64_t order[max_graph_rank] = {0};
  for (int axis = 0; axis < x->rank; axis++) {
    int64_t other = pick(g, 0, axis);
    order[axis] = order[other];
    order[other] = axis;
  }
  return define(g, tg_permute(use(g, x, t), order, (size_t)x->rank), t, "permute(v%d, [%s])", x->id,
                list_text(order, (size_t)x->rank));
}

static Value* expand(Graph* g, Value* x) {
  int64_t shape[max_graph_rank + 1] = {pick(g, 1, 3)};
  for (int axis = 0; axis < x->rank; axis++) {
    shape[axis + 1] = x->shape[axis] == 1 ? pick(g, 1, 5) : x->shape[axis];
  }
  int skip = x->rank >= 4 || maybe(g, 2);
  Traits t = selecting(x, NULL);
  return define(g, tg_expand(use(g, x, t), shape + skip, (size_t)(x->rank + 1 - skip)), t,
                "expand(v%d)", x->id);
}

static Value* slice(Graph* g, Value* x) {
  static const int steps[] = {1, 1, 1, 2, 3, -1, -2};
  if (x->rank == 0) return NULL;
  int axis = pick_axis(g, x), size = (int)x->shape[axis];
  int low = (int)pick(g, 0, size / 3), high = size - (int)pick(g, 0, size / 3);
  Traits t = selecting(x, NULL);
  if (maybe(g, 4)) {
    int length = high - low;
    tg_tensor* start = tg_variable(cpu, text("start%d", g->value_count), 0, size - length, low);
    return define(g, tg_slice_sym(use(g, x, t), axis, start, tg_add(start, integer(length)), 1), t,
                  "slice_sym(v%d, %d, %d:%d)", x->id, axis, low, high);
  }
  int step = RANDOM_ITEM(&g->random, steps);
  int start = step > 0 ? low : high - 1, stop = step > 0 ? high : low - 1 - size;
  return define(g, tg_slice(use(g, x, t), axis, start, stop, step), t, "slice(v%d, %d, %d:%d:%d)",
                x->id, axis, start, stop, step);
}

static Value* pad(Graph* g, Value* x) {
  if (x->rank == 0) return NULL;
  int64_t padding[2 * max_graph_rank];
  size_t count = 2 * (size_t)pick(g, 1, x->rank);
  for (size_t i = 0; i < count; i++) {
    padding[i] = pick(g, x->shape[x->rank - 1 - (int)i / 2] > 2 ? -1 : 0, 2);
  }
  double value = (double)pick(g, 0, 1);
  Traits t = selecting(x, NULL);
  return define(g, tg_pad(use(g, x, t), padding, count, value, NULL), t, "pad(v%d, [%s], %g)",
                x->id, list_text(padding, count), value);
}

static Value* cat(Graph* g, Value* x) {
  if (x->rank == 0) return NULL;
  int axis = pick_axis(g, x);
  Value other = *x;
  other.shape[axis] = pick(g, 0, 3);
  if ((int64_t)element_count(other.shape, (size_t)x->rank) > numel_limit(g)) return NULL;
  Value* y = new_leaf(g, x->dtype, other.shape, x->rank);
  Traits t = selecting(x, y);
  tg_tensor* parts[] = {use(g, x, t), use(g, y, t), use(g, x, t)};
  int first = (int)pick(g, 0, 1), count = (int)pick(g, 2, 3 - first);
  return define(g, tg_cat(parts + first, (size_t)count, axis), t, "cat([v%d, v%d, v%d][%d:%d], %d)",
                x->id, y->id, x->id, first, first + count, axis);
}

static Value* gather(Graph* g, Value* x) {
  if (x->rank == 0 || x->numel == 0) return NULL;
  int axis = pick_axis(g, x);
  int64_t shape[max_graph_rank];
  for (int i = 0; i < x->rank; i++) shape[i] = maybe(g, 4) ? pick(g, 1, x->shape[i]) : x->shape[i];
  shape[axis] = pick(g, 1, 2 * x->shape[axis]);
  Value* index = new_indices(g, shape, x->rank, x->shape[axis]);
  if (!index) return NULL;
  Traits t = selecting(x, NULL);
  return define(g, tg_gather(use(g, x, t), axis, use(g, index, t)), t, "gather(v%d, %d, v%d)",
                x->id, axis, index->id);
}

static Value* scatter(Graph* g, Value* x) {
  static const char* const reductions[] = {NULL, "reduce=sum", "reduce=amax",
                                           "reduce=amin include_self=0"};
  if (x->rank == 0 || x->numel == 0) return NULL;
  int axis = pick_axis(g, x);
  Value like = *x;
  like.shape[axis] = pick(g, 1, 2 * x->shape[axis]);
  Value* index = new_indices(g, like.shape, x->rank, x->shape[axis]);
  Value* values = index ? new_leaf(g, x->dtype, like.shape, x->rank) : NULL;
  if (!values) return NULL;
  int64_t which = pick(g, 0, 3);
  double bound = x->traits.bound + values->traits.bound * (double)like.shape[axis];
  Traits t =
      which == 1 ? computing(x, values, bound, selecting(x, values).grain) : choosing(x, values);
  tg_tensor *into = use(g, x, t), *at = use(g, index, t), *what = use(g, values, t);
  return define(g,
                which == 0 ? tg_scatter(into, axis, at, what)
                           : tg_scatter_reduce(into, axis, at, what, reductions[which]),
                t, "scatter(v%d, %d, v%d, v%d, %d)", x->id, axis, index->id, values->id,
                (int)which);
}

static Value* scan(Graph* g, Value* x) {
  if (x->rank == 0) return NULL;
  int axis = pick_axis(g, x);
  if (maybe(g, 2)) {
    Traits t = computing(x, NULL, x->traits.bound * (double)x->shape[axis], x->traits.grain);
    return define(g, tg_cumsum(use(g, x, t), axis), t, "cumsum(v%d, %d)", x->id, axis);
  }
  Traits t = choosing(x, NULL);
  tg_tensor *values, *indices;
  assert_ok(tg_cummax(use(g, x, t), axis, &values, &indices));
  return define(g, values, t, "cummax(v%d, %d)", x->id, axis);
}

static Value* topk(Graph* g, Value* x) {
  if (x->rank == 0 || !x->traits.exact) return NULL;
  int axis = pick_axis(g, x);
  int64_t k = maybe(g, 2) ? x->shape[axis] : pick(g, 0, x->shape[axis]);
  bool largest = maybe(g, 2);
  bool positions = maybe(g, 2);
  Traits t =
      positions ? (Traits){.bound = (double)x->shape[axis], .exact = true} : selecting(x, NULL);
  tg_tensor* results[2];
  assert_ok(tg_topk(use(g, x, t), k, axis, largest, &results[0], &results[1]));
  return define(g, results[positions], t, "topk(v%d, %d, %d, largest=%d)[%d]", x->id, (int)k, axis,
                largest, positions);
}

// Rounding an exact value has one right answer, but rounding its gradient would not.
static Value* through_half(Graph* g, Value* x) {
  x = shrunk(g, floating(g, x), 128);
  if (!x || !x->traits.exact) return NULL;
  tg_dtype half = maybe(g, 2) ? TG_FLOAT16 : TG_BFLOAT16;
  Traits t = computing(x, NULL, 4 * x->traits.bound, x->traits.grain);
  t.leaves = 0;
  tg_tensor* narrow = tg_cast(tg_detach(use(g, x, t)), half);
  if (maybe(g, 2)) narrow = tg_contiguous(narrow);
  return define(g, tg_cast(tg_add(tg_add(narrow, narrow), tg_relu(narrow)), x->dtype), t,
                "v%d through %s", x->id, dtype_name(half));
}

static Value* identity(Graph* g, Value* x) {
  Traits t = selecting(x, NULL);
  tg_tensor* in = use(g, x, t);
  switch (pick(g, 0, 3)) {
    case 0: return define(g, tg_contiguous(in), t, "contiguous(v%d)", x->id);
    case 1: return define(g, tg_clone(in), t, "clone(v%d)", x->id);
    case 2:
      in = tg_to(tg_to(in, tg_device_get(context, "CPU:1")), cpu);
      return define(g, in, t, "v%d to CPU:1 and back", x->id);
  }
  t.leaves = 0;
  return define(g, tg_detach(in), t, "detach(v%d)", x->id);
}

static Value* matmul(Graph* g, Value* a) {
  if (a->rank == 0) return NULL;
  a = numeric(g, a);
  int64_t inner = a->shape[a->rank - 1], columns = pick_size(g);
  if (a->numel * columns > work_limit || inner * columns > numel_limit(g)) return NULL;
  int64_t kind = pick(g, 0, 4);
  int64_t shape[] = {a->rank > 2 ? a->shape[a->rank - 3] : 2, inner, columns};
  Value* b = kind == 0   ? new_leaf(g, a->dtype, shape, 3)
             : kind == 1 ? new_leaf(g, a->dtype, &inner, 1)
             : kind == 2 ? new_leaf(g, a->dtype, (int64_t[]){columns, inner}, 2)
                         : new_leaf(g, a->dtype, shape + 1, 2);
  if (b && kind == 2) {
    Traits t = selecting(b, NULL);
    b = define(g, tg_transpose(use(g, b, t), 0, 1), t, "transpose(v%d, 0, 1)", b->id);
  }
  if (!b) return NULL;
  Value product = {.traits = multiplying(a, b, inner)};
  if (kind != 3) return apply(g, "matmul", tg_matmul, a, b, product.traits);
  Value* bias = new_leaf(g, a->dtype, &columns, 1);
  Traits t = adding(&product, bias);
  return define(g, tg_linear(use(g, a, t), use(g, b, t), use(g, bias, t)), t,
                "linear(v%d, v%d, v%d)", a->id, b->id, bias->id);
}

// Windows over the last `count` axes that fit into the padded input.
typedef struct Windows {
  int64_t size[3], stride[3], dilation[3], padding[3];
} Windows;

static const char* pick_windows(Graph* g, const Value* x, int count, bool pooling, Windows* w) {
  for (int i = 0; i < count; i++) {
    do {
      w->size[i] = pick(g, 1, 3);
      w->stride[i] = maybe(g, 2) ? 1 : pick(g, 2, 3);
      // A dilated pooling window could otherwise hold nothing but padding.
      w->dilation[i] = maybe(g, 4) ? 2 : 1;
      w->padding[i] = pick(g, 0, !pooling ? 2 : w->dilation[i] == 1 ? w->size[i] / 2 : 0);
    } while ((w->size[i] - 1) * w->dilation[i] >=
             x->shape[x->rank - count + i] + 2 * w->padding[i]);
  }
  size_t n = (size_t)count;
  return text("stride=%s dilation=%s padding=%s", list_text(w->stride, n),
              list_text(w->dilation, n), list_text(w->padding, n));
}

static Value* convolve(Graph* g, Value* x) {
  x = x->rank >= 3 && x->numel > 0 ? floating(g, x) : NULL;
  if (!x) return NULL;
  Windows w;
  const char* options = pick_windows(g, x, x->rank - 2, false, &w);
  int64_t channels = x->shape[1], groups = maybe(g, 2) ? 1 : pick(g, 1, channels);
  while (channels % groups) groups++;
  int64_t shape[max_graph_rank] = {groups * pick(g, 1, groups > 1 ? 2 : 18), channels / groups};
  memcpy(shape + 2, w.size, (size_t)(x->rank - 2) * sizeof *shape);
  int64_t terms = (int64_t)element_count(shape + 1, (size_t)x->rank - 1);
  if (x->numel / channels * shape[0] * terms > work_limit / 2) return NULL;
  Value* weight = new_leaf(g, x->dtype, shape, x->rank);
  // Whether padding times infinity is NaN is left open.
  if (!weight || weight->traits.special) return NULL;
  Value* bias = maybe(g, 2) ? new_leaf(g, x->dtype, shape, 1) : NULL;
  Value product = {.traits = multiplying(x, weight, terms)};
  Traits t = bias ? adding(&product, bias) : product.traits;
  options = text("%s groups=%d", options, (int)groups);
  return define(g,
                tg_conv2d(use(g, x, t), use(g, weight, t), bias ? use(g, bias, t) : NULL, options),
                t, "conv2d(v%d, v%d, %s, \"%s\")", x->id, weight->id,
                bias ? text("v%d", bias->id) : "NULL", options);
}

static Value* pool(Graph* g, Value* x) {
  x = x->rank >= 2 && x->numel > 0 ? floating(g, x) : NULL;
  if (!x) return NULL;
  Windows w;
  int count = (int)pick(g, 1, x->rank > 3 ? 3 : x->rank - 1);
  const char* options = pick_windows(g, x, count, true, &w);
  Traits t = choosing(x, NULL);
  return define(g, tg_max_pool2d(use(g, x, t), w.size, (size_t)count, options), t,
                "max_pool2d(v%d, [%s], \"%s\")", x->id, list_text(w.size, (size_t)count), options);
}

Value* random_operation(Graph* g, Value* x) {
  // Those that stand more than once are common in real programs, or often turned down.
  static Operation* const operations[] = {
      arithmetic, arithmetic, arithmetic, arithmetic,     extremum, compare,  where,
      divide,     unary,      unary,      transcendental, convert,  reduce,   reduce,
      reduce,     argmax,     softmax,    cross_entropy,  reshape,  reshape,  permute,
      permute,    expand,     slice,      slice,          pad,      cat,      gather,
      identity,   matmul,     matmul,     convolve,       convolve, convolve, pool,
      scatter,    scan,       topk,       through_half};
  return RANDOM_ITEM(&g->random, operations)(g, x);
}
