// The error bounds of docs/accuracy.md, against the C library's long double functions.
#include <float.h>

#include "support/shipping.h"
#include "support/testing.h"

typedef struct Function {
  const char* name;
  tg_tensor* (*ours)(tg_tensor*);
  long double (*exact)(long double);
  // In units in the last place.
  double bound;
} Function;

static long double rsqrtl(long double x) { return 1 / sqrtl(x); }

#define FUNCTION(name, bound) {#name, tg_##name, name##l, bound}
static const Function functions[] = {
    FUNCTION(floor, 0),   FUNCTION(ceil, 0),    FUNCTION(trunc, 0),  {"round", tg_round, rintl, 0},
    FUNCTION(sqrt, 0.5),  FUNCTION(rsqrt, 1.5), FUNCTION(exp, 1.5),  FUNCTION(exp2, 1.5),
    FUNCTION(expm1, 2.5), FUNCTION(log, 1.5),   FUNCTION(log2, 2.5), FUNCTION(log10, 3),
    FUNCTION(log1p, 2),   FUNCTION(sin, 3),     FUNCTION(cos, 3),    FUNCTION(tan, 5),
    FUNCTION(asin, 4),    FUNCTION(acos, 3),    FUNCTION(atan, 2.5), FUNCTION(sinh, 4),
    FUNCTION(cosh, 4),    FUNCTION(tanh, 3),    FUNCTION(asinh, 3),  FUNCTION(acosh, 4),
    FUNCTION(atanh, 3),   FUNCTION(erf, 5)};
static const double pow_bound = 2;

// Odd, so that the last elements fall into a vector's tail.
enum { sweep = 5001 };

// Special values, the ends of exp's range, and the floats nearest to a multiple of pi/2.
static const double edges[] = {0,
                               1,
                               0.5,
                               1.5,
                               2,
                               2.5,
                               3,
                               10,
                               NAN,
                               INFINITY,
                               FLT_MIN,
                               FLT_MAX,
                               DBL_MIN,
                               DBL_MAX,
                               FLT_TRUE_MIN,
                               DBL_TRUE_MIN,
                               87.33,
                               87.34,
                               88.72,
                               88.73,
                               89.41,
                               89.42,
                               103.97,
                               103.98,
                               708.39,
                               708.4,
                               709.78,
                               709.79,
                               710.47,
                               710.48,
                               745.13,
                               745.14,
                               0x1p23 - 0.5,
                               0x1p23 + 1,
                               0x1p52 - 0.5,
                               0x1p52 + 1,
                               0x1p20,
                               1e8,
                               1e30,
                               1e300,
                               0x1.f37c8ap+95,
                               0x1.6ac5b262ca1ffp+849};

static double rounded(tg_dtype dtype, long double value) {
  return dtype == TG_FLOAT32 ? (float)value : (double)value;
}

// The gap between neighbouring floats at this size, denormals included.
static long double ulp(tg_dtype dtype, long double value) {
  int exponent;
  frexpl(value, &exponent);
  if (dtype == TG_FLOAT32) return fmaxl(value ? ldexpl(1, exponent - 24) : 0, FLT_TRUE_MIN);
  return fmaxl(value ? ldexpl(1, exponent - 53) : 0, DBL_TRUE_MIN);
}

// Infinite for a wrong NaN, infinity or sign of zero.
static double error_of(tg_dtype dtype, double actual, long double exact) {
  double nearest = rounded(dtype, exact);
  if (exact == 0 && signbit(actual) != signbit(nearest)) return INFINITY;
  if (agree(actual, nearest, 0)) return 0;
  if (!isfinite(nearest) || !isfinite(actual)) return INFINITY;
  return (double)(fabsl(actual - exact) / ulp(dtype, exact));
}

static double any_float(tg_dtype dtype, Random* random) {
  uint64_t bits = random_bits(random);
  float single;
  double full;
  memcpy(&single, &bits, sizeof single);
  memcpy(&full, &bits, sizeof full);
  return dtype == TG_FLOAT32 ? single : full;
}

static double up_to(double size, Random* random) { return size * (2 * random_unit(random) - 1); }

static double signed_edge(size_t i) { return i % 2 ? -edges[i / 2] : edges[i / 2]; }

// The edges, then by turns random bits, ranges of several sizes, the neighbours of 1 and multiples
// of pi/2. Taking turns puts numbers that need a slow path beside those that don't.
static tg_tensor* arguments(tg_dtype dtype) {
  enum { kinds = 7, count = kinds * sweep };
  double* values = scratch(count, sizeof *values);
  Random random = {1};
  for (double* next = values; next < values + count; next += kinds) {
    next[0] = any_float(dtype, &random);
    next[1] = up_to(1, &random);
    next[2] = up_to(7, &random);
    next[3] = up_to(dtype == TG_FLOAT32 ? 152 : 1077, &random);
    next[4] = up_to(exp2(up_to(30, &random)), &random);
    next[5] = 1 + up_to(exp2(-50 * random_unit(&random)), &random);
    next[6] = (double)(acosl(0) * floor(exp2(24 * random_unit(&random))));
  }
  for (size_t i = 0; i < 2 * COUNT(edges); i++) values[i] = signed_edge(i);
  return vector_of(dtype, values, count);
}

static void assert_bounded(const Function* function, tg_tensor* x, tg_tensor* y) {
  tg_dtype dtype = tg_dtype_of(x);
  const double *inputs = values_of(x), *outputs = values_of(y);
  for (size_t i = 0, count = numel_of(x); i < count; i++) {
    double error = error_of(dtype, outputs[i], function->exact(inputs[i]));
    if (error <= function->bound) continue;
    fail_msg("%s of %s %a gives %a: %.2f ulps", function->name, dtype_name(dtype), inputs[i],
             outputs[i], error);
  }
}

#define FOR_EACH_PRECISION(dtype) for (tg_dtype dtype = TG_FLOAT32; dtype <= TG_FLOAT64; dtype++)

TEST(functions_keep_their_bounds) {
  FOR_EACH_PRECISION(dtype) {
    tg_tensor* x = arguments(dtype);
    for (size_t i = 0; i < COUNT(functions); i++) {
      SCOPED assert_bounded(&functions[i], x, functions[i].ours(x));
    }
  }
}

// Every pair of edges, then random pairs: of any bits, with ordinary results, with a base near 1,
// and with the exponents that have shortcuts.
static void pairs(tg_dtype dtype, tg_tensor** a, tg_tensor** b) {
  enum { kinds = 5, count = kinds * sweep, signed_edges = 2 * COUNT(edges) };
  double *left = scratch(count, sizeof *left), *right = scratch(count, sizeof *right);
  double range = dtype == TG_FLOAT32 ? 105 : 746;
  Random random = {2};
  for (size_t i = 0; i < count; i += kinds) {
    left[i] = any_float(dtype, &random);
    right[i] = any_float(dtype, &random);
    left[i + 1] = up_to(exp2(up_to(30, &random)), &random);
    right[i + 1] = up_to(10, &random);
    left[i + 2] = fabs(any_float(dtype, &random));
    right[i + 2] = up_to(range, &random) / log(left[i + 2]);
    left[i + 3] = 1 + up_to(exp2(-1 - 20 * random_unit(&random)), &random);
    right[i + 3] = up_to(range, &random) / log(left[i + 3]);
    left[i + 4] = any_float(dtype, &random);
    right[i + 4] = round(up_to(9, &random)) / 2;
  }
  for (size_t i = 0; i < signed_edges * signed_edges; i++) {
    left[i] = signed_edge(i / signed_edges);
    right[i] = signed_edge(i % signed_edges);
  }
  *a = vector_of(dtype, left, count);
  *b = vector_of(dtype, right, count);
}

static void assert_pairs_bounded(long double (*exact)(long double, long double), double bound,
                                 tg_tensor* a, tg_tensor* b, tg_tensor* y) {
  tg_dtype dtype = tg_dtype_of(a);
  const double *left = values_of(a), *right = values_of(b), *outputs = values_of(y);
  for (size_t i = 0, count = numel_of(a); i < count; i++) {
    double error = error_of(dtype, outputs[i], exact(left[i], right[i]));
    if (error <= bound) continue;
    fail_msg("%s %a and %a give %a: %.2f ulps", dtype_name(dtype), left[i], right[i], outputs[i],
             error);
  }
}

TEST(pow_keeps_its_bound_and_fmod_is_exact) {
  FOR_EACH_PRECISION(dtype) {
    tg_tensor *a, *b;
    pairs(dtype, &a, &b);
    assert_pairs_bounded(powl, pow_bound, a, b, tg_pow(a, b));
    assert_pairs_bounded(fmodl, 0, a, b, tg_fmod(a, b));
  }
}

TEST(powers_that_fit_are_exact_and_so_are_their_logarithms) {
  FOR_EACH_PRECISION(dtype) {
    enum { most = 2000 };
    double bases[most], exponents[most], powers[most];
    size_t count = 0;
    for (double base = 2; base < 100; base++) {
      for (double n = 0, power = 1; power < (dtype == TG_FLOAT32 ? 0x1p24 : 0x1p53); n++) {
        bases[count] = base;
        exponents[count] = n;
        powers[count++] = power;
        power *= base;
      }
    }
    assert_array(tg_pow(vector_of(dtype, bases, count), vector_of(dtype, exponents, count)), powers,
                 count, 0);
    assert_values(tg_log10(VECTOR(dtype, 1, 10, 1e3, 1e6, 1e9, 1e15, 1e-3)), 0, 1, 3, 6, 9, 15, -3);
    assert_values(tg_log2(VECTOR(dtype, 1, 8, 0x1p-140, 0x1p127)), 0, 3, -140, 127);
    assert_values(tg_exp2(VECTOR(dtype, 0, 3, -140, 127)), 1, 8, 0x1p-140, 0x1p127);
  }
}

TEST(bounded_functions_reach_their_limits_and_never_pass_them) {
  FOR_EACH_PRECISION(dtype) {
    tg_tensor *far = VECTOR(dtype, 20, -1e30, INFINITY), *x = arguments(dtype);
    assert_values(tg_tanh(far), 1, -1, 1);
    assert_values(tg_erf(far), 1, -1, 1);
    tg_tensor* all = tg_cat(TENSORS(tg_tanh(x), tg_erf(x), tg_sin(x), tg_cos(x)), 0);
    assert_values(sum_all(tg_gt(tg_abs(all), number(1))), 0);
  }
}

// Each function of in[0], then pow and fmod of in[1] and in[2].
enum { results = COUNT(functions) + 2 };
JIT_FUNCTION(everything) {
  for (size_t i = 0; i < COUNT(functions); i++) out[i] = functions[i].ours(in[0]);
  out[results - 2] = tg_pow(in[1], in[2]);
  out[results - 1] = tg_fmod(in[1], in[2]);
  return NULL;
}

static tg_jit* compute_everything(tg_dtype dtype, tg_tensor* in[3], tg_tensor* out[results]) {
  in[0] = arguments(dtype);
  pairs(dtype, &in[1], &in[2]);
  tg_jit* jit = jit_of(everything, NULL, "warmup=0");
  assert_ok(tg_jit_call(jit, in, 3, out, results));
  return jit;
}

TEST(scalar_code_gives_the_same_numbers_as_vector_code) {
  Place vectors = use_context(NULL), scalars = use_context("vectorize=off");
  FOR_EACH_PRECISION(dtype) SCOPED {
    tg_tensor *in[3], *expected[results], *actual[results];
    use_place(vectors);
    compute_everything(dtype, in, expected);
    use_place(scalars);
    compute_everything(dtype, in, actual);
    for (size_t i = 0; i < results; i++) SCOPED assert_same(actual[i], expected[i]);
  }
}

#ifdef __x86_64__
TEST(the_bounds_hold_without_fused_multiply_add) {
  FOR_EACH_PRECISION(dtype) SCOPED {
    tg_tensor *in[3], *out[results];
    tg_blob* file = bytes_saved(compute_everything(dtype, in, out), "native=1 cpus=x86-64");
    use_context("compiler=off");
    in[0] = arguments(dtype);
    pairs(dtype, &in[1], &in[2]);
    assert_ok(tg_jit_call(loaded_from(file, "trust=1"), in, 3, out, results));
    for (size_t i = 0; i < COUNT(functions); i++)
      SCOPED assert_bounded(&functions[i], in[0], out[i]);
    assert_pairs_bounded(powl, pow_bound, in[1], in[2], out[results - 2]);
    assert_pairs_bounded(fmodl, 0, in[1], in[2], out[results - 1]);
    use_context(NULL);
  }
}
#endif

int main(void) { return run_all_tests(); }
