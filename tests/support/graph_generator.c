#include "support/graph_generator.h"

// Products of such values still stay far from overflow.
static const double largest_inexact_value = 1e6;
// Every whole number up to here is a float32.
static const double exact_range = 0x1p24;

int64_t pick(Graph* g, int64_t low, int64_t high) { return random_int(&g->random, low, high); }

int64_t pick_size(Graph* g) {
  static const int64_t small[] = {1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 13, 16, 17, 33};
  static const int64_t large[] = {1, 3, 8, 31, 37, 64, 67, 129, 257, 1009, 4099};
  if (g->options.large) return RANDOM_ITEM(&g->random, large);
  return one_in(&g->random, 60) ? 0 : RANDOM_ITEM(&g->random, small);
}

// The interpreter's speed sets these limits.
int64_t numel_limit(const Graph* g) { return g->options.large ? 160000 : 3000; }

tg_dtype pick_dtype(Graph* g) {
  return one_in(&g->random, 3) ? RANDOM_ITEM(&g->random, all_dtypes) : TG_FLOAT32;
}

Traits selecting(const Value* a, const Value* b) {
  Traits x = a->traits, y = b ? b->traits : x;
  return (Traits){.bound = fmax(x.bound, y.bound),
                  .grain = x.grain > y.grain ? x.grain : y.grain,
                  .exact = x.exact && y.exact,
                  .special = x.special || y.special,
                  .kinked = x.kinked || y.kinked,
                  .single = x.single || y.single,
                  .leaves = x.leaves | y.leaves};
}

Traits computing(const Value* a, const Value* b, double bound, int grain) {
  Traits traits = selecting(a, b);
  traits.bound = fmax(bound, 1);
  traits.grain = grain;
  traits.exact = traits.exact && ldexp(traits.bound, grain) <= exact_range;
  return traits;
}

Traits rounding(const Value* a, const Value* b, double bound) {
  Traits traits = computing(a, b, bound, 0);
  traits.exact = false;
  return traits;
}

// Random numbers of x's shape and dtype, some hundred times the rounding error in size.
static tg_tensor* disturbance(Graph* g, const Value* x, bool single) {
  double* values = scratch((size_t)x->numel, sizeof *values);
  for (int64_t i = 0; i < x->numel; i++) {
    values[i] = (2 * random_unit(&g->jitter) - 1) * (single ? 0x1p-15 : 0x1p-42);
  }
  return tensor_of(x->dtype, x->shape, (size_t)x->rank, values, (size_t)x->numel);
}

static bool can_jitter(const Graph* g, const Value* x) {
  return g->options.jitter && is_float(x->dtype) && !x->weak && !x->traits.special;
}

tg_tensor* gradient_jitter(Graph* g, const Value* x) {
  if (!can_jitter(g, x) || !x->traits.leaves) return NULL;
  return tg_mul(disturbance(g, x, x->traits.single), tg_sub(x->tensor, tg_detach(x->tensor)));
}

tg_tensor* use(Graph* g, Value* operand, Traits result) {
  operand->used = true;
  tg_tensor* x = operand->tensor;
  if (!can_jitter(g, operand)) return x;
  if (!result.exact) return tg_add(x, tg_mul(disturbance(g, operand, result.single), x));
  tg_tensor* zeros = gradient_jitter(g, operand);
  return zeros ? tg_add(x, zeros) : x;
}

static Traits fit_to_dtype(Traits traits, tg_dtype dtype) {
  if (is_float(dtype)) {
    traits.single |= dtype == TG_FLOAT32;
    return traits;
  }
  double range = dtype == TG_BOOL ? 1 : ldexp(1, 8 * (int)dtype_size(dtype));
  // A negative number wraps to a large one, and an infinity saturates.
  bool anything = is_unsigned(dtype) || traits.special;
  return (Traits){.bound = anything ? range : fmin(traits.bound, range), .exact = true};
}

Value* define(Graph* g, tg_tensor* tensor, Traits traits, const char* format, ...) {
  char expression[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(expression, sizeof expression, format, arguments);
  va_end(arguments);
  if (tg_check(tensor)) note("building %s", expression);
  assert_good(tensor);

  traits = fit_to_dtype(traits, tg_dtype_of(tensor));
  if (!traits.exact && (traits.special || traits.bound > largest_inexact_value)) return NULL;
  if (tg_ndim(tensor) > max_graph_rank || tg_numel(tensor) > 2 * numel_limit(g)) return NULL;
  assert_true(g->value_count < max_graph_values && tg_numel(tensor) >= 0);

  Value* value = &g->values[g->value_count];
  *value = (Value){.tensor = tensor,
                   .id = g->value_count++,
                   .dtype = tg_dtype_of(tensor),
                   .rank = tg_ndim(tensor),
                   .numel = tg_numel(tensor),
                   .traits = traits};
  for (int axis = 0; axis < value->rank; axis++) value->shape[axis] = tg_dim(tensor, axis);
  if (!traits.exact && can_jitter(g, value)) {
    value->tensor = tg_add(tensor, disturbance(g, value, traits.single));
  }
  if (g->options.noted) {
    note("v%d = %s  # %s %s%s", value->id, expression, dtype_name(value->dtype), shape_text(tensor),
         traits.exact ? "" : ", rounded");
  }
  return value;
}

static Value* new_data(Graph* g, tg_dtype dtype, const int64_t* shape, int rank) {
  static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0};
  Traits traits = {.bound = is_float(dtype) ? 2 : 8, .grain = 2, .exact = true};
  traits.special = is_float(dtype) && one_in(&g->random, 15);
  size_t count = element_count(shape, (size_t)rank);
  double* values = scratch(count, sizeof *values);
  for (size_t i = 0; i < count; i++) {
    values[i] = (double)pick(g, is_unsigned(dtype) ? 0 : -8, dtype == TG_BOOL ? -7 : 8);
    if (is_float(dtype)) values[i] /= 4;
    if (dtype == TG_BOOL) values[i] += 8;
    if (traits.special && one_in(&g->random, 8)) values[i] = RANDOM_ITEM(&g->random, specials);
  }
  if (is_float(dtype) && g->value_count < 64) traits.leaves = UINT64_C(1) << g->value_count;
  tg_tensor* x = tensor_of(dtype, shape, (size_t)rank, values, count);
  if (is_float(dtype) && one_in(&g->random, 2)) marked(x);
  return define(g, x, traits, "data%s%s", traits.special ? " with NaN and infinity" : "",
                tg_requires_grad(x) ? ", marked" : "");
}

static Value* new_random_bits(Graph* g, tg_dtype dtype, const int64_t* shape, int rank) {
  size_t size = element_count(shape, (size_t)rank) * dtype_size(dtype);
  uint8_t* bytes = scratch(size, 1);
  for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)random_bits(&g->random);
  return define(g, tg_from_data(cpu, dtype, shape, (size_t)rank, bytes, size),
                (Traits){.bound = 0x1p64}, "data over the whole range");
}

static Value* new_draw(Graph* g, tg_dtype dtype, const int64_t* shape, int rank) {
  size_t ndim = (size_t)rank;
  if (!is_float(dtype)) {
    return define(g, tg_randint(cpu, dtype, shape, ndim, 1, 8), (Traits){.bound = 8}, "randint");
  }
  Traits unit = {.bound = 1, .grain = 53, .exact = true};
  switch (pick(g, 0, 2)) {
    case 0: return define(g, tg_rand(cpu, dtype, shape, ndim), unit, "rand");
    case 1: return define(g, tg_randn(cpu, dtype, shape, ndim), (Traits){.bound = 9}, "randn");
  }
  return define(g, tg_uniform(cpu, dtype, shape, ndim, -1, 3), (Traits){.bound = 3}, "uniform");
}

Value* new_leaf(Graph* g, tg_dtype dtype, const int64_t* shape, int rank) {
  Traits whole = {.bound = 3, .exact = true};
  int64_t kind = pick(g, 0, 19);
  if (kind == 0) {
    double value = (double)pick(g, 0, 3);
    return define(g, tg_full(cpu, dtype, shape, (size_t)rank, value), whole, "full(%g)", value);
  }
  if (kind == 1 && rank == 2)
    return define(g, tg_eye(cpu, dtype, shape[0], shape[1]), whole, "eye");
  if (dtype == TG_BOOL) return new_data(g, dtype, shape, rank);
  if (kind <= 3 && rank == 1 && shape[0] < 100) {
    whole.bound = (double)shape[0] + 1;
    return define(g, tg_arange(cpu, dtype, shape[0], 0, -1), whole, "arange(n, 0, -1)");
  }
  if (kind == 4) return new_draw(g, dtype, shape, rank);
  if (kind >= 15 && !is_float(dtype)) return new_random_bits(g, dtype, shape, rank);
  return new_data(g, dtype, shape, rank);
}

Value* new_indices(Graph* g, const int64_t* shape, int rank, int64_t limit) {
  size_t count = element_count(shape, (size_t)rank);
  double* values = scratch(count, sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = (double)pick(g, 0, limit - 1);
  tg_dtype dtype = one_in(&g->random, 2) ? TG_INT32 : TG_INT64;
  return define(g, tensor_of(dtype, shape, (size_t)rank, values, count),
                (Traits){.bound = (double)limit + 1}, "indices below %d", (int)limit);
}

Value* new_scalar(Graph* g, double value, bool whole) {
  Traits traits = {.bound = fmax(1, fabs(value)), .exact = true};
  while (ldexp(value, traits.grain) != floor(ldexp(value, traits.grain))) traits.grain++;
  Value* scalar = define(g, whole ? integer((int64_t)value) : number(value), traits, "%g", value);
  // It takes its precision from the other operand.
  scalar->traits.single = false;
  scalar->weak = true;
  return scalar;
}

static Value* new_first_value(Graph* g) {
  int64_t shape[max_graph_rank], numel;
  int rank;
  do {
    rank = one_in(&g->random, 20) ? 0 : (int)pick(g, 1, 4);
    for (int axis = 0; axis < rank; axis++) shape[axis] = pick_size(g);
    numel = (int64_t)element_count(shape, (size_t)rank);
  } while (numel > numel_limit(g) || (g->options.large && numel < numel_limit(g) / 4));
  return new_leaf(g, pick_dtype(g), shape, rank);
}

// Going back to an earlier value makes shared subexpressions and further outputs.
static Value* grow(Graph* g) {
  Value* last = new_first_value(g);
  int64_t steps = pick(g, 2, g->options.large ? 6 : 12);
  for (int tries = 0; steps > 0 && tries < 24; tries++) {
    Value* x = one_in(&g->random, 6) ? &g->values[pick(g, 0, g->value_count - 1)] : last;
    Value* result = x->weak ? NULL : random_operation(g, x);
    if (!result) continue;
    last = result;
    steps--;
  }
  return last;
}

static void add_output(Graph* g, Value* value) {
  if (!value || g->output_count == max_graph_outputs) return;
  g->outputs[g->output_count++] = value;
  if (g->options.noted) note("output v%d", value->id);
}

static bool is_differentiable(const Value* y) {
  return y->traits.leaves && !y->traits.kinked && !y->traits.special;
}

static void add_gradients(Graph* g, Value* y) {
  Traits traits = {.bound = 1, .single = y->traits.single};
  // Unequal weights keep a sum's gradient from hiding a misplaced element.
  restart_noise(random_bits(&g->random));
  tg_tensor* weights = noise(y->dtype, y->shape, (size_t)y->rank);
  tg_tensor* loss = sum_all(tg_mul(use(g, y, traits), weights));

  tg_tensor *leaves[3], *gradients[3];
  int ids[3];
  size_t count = 0;
  for (int id = 0; id < 64 && count < COUNT(leaves); id++) {
    if (!(y->traits.leaves >> id & 1)) continue;
    ids[count] = id;
    leaves[count++] = g->values[id].tensor;
  }
  tg_error* error = tg_gradient(loss, leaves, count, gradients);
  if (error) note("differentiating v%d", y->id);
  assert_ok(error);
  for (size_t i = 0; i < count; i++) {
    add_output(g, define(g, gradients[i], traits, "gradient(v%d, v%d)", y->id, ids[i]));
  }
}

Graph* random_graph(uint64_t seed, GraphOptions options) {
  Graph* g = scratch(1, sizeof *g);
  g->options = options;
  g->random.state = seed;
  g->jitter.state = options.jitter;
  assert_ok(tg_seed(context, seed));

  Value* last = grow(g);
  int count = g->value_count;
  add_output(g, last);
  for (int id = 0; id < count && g->output_count < max_graph_outputs / 2; id++) {
    Value* value = &g->values[id];
    bool wanted = one_in(&g->random, 12) || !value->used;
    if (wanted && value != last && !value->weak) add_output(g, value);
  }
  if (one_in(&g->random, 2)) {
    int id = count - 1;
    while (id >= 0 && !is_differentiable(&g->values[id])) id--;
    if (id >= 0) add_gradients(g, &g->values[id]);
  }

  tg_tensor* outputs[max_graph_outputs];
  for (int i = 0; i < g->output_count; i++) outputs[i] = g->outputs[i]->tensor;
  // Otherwise each read computes its own output, in order.
  if (!one_in(&g->random, 4)) assert_ok(tg_realize(outputs, (size_t)g->output_count));
  return g;
}
