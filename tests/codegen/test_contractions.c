// Matrix products, convolutions and their gradients against plain loops in double.
#include "support/testing.h"

// Sums of products, each with the sum of its terms' sizes, which scales its rounding error.
typedef struct Sums {
  double* value;
  double* size;
  size_t count;
} Sums;

// y = contraction(a, b), and the gradients of sum(y * dy).
typedef struct Reference {
  tg_tensor *a, *b, *y, *dy;
  const double *a_values, *b_values, *dy_values;
  Sums y_sums, a_sums, b_sums;
} Reference;

static Sums sums_for(tg_tensor* x) {
  size_t count = numel_of(x);
  return (Sums){scratch(count, sizeof(double)), scratch(count, sizeof(double)), count};
}

static void accumulate(Sums* sums, int64_t i, double term) {
  sums->value[i] += term;
  sums->size[i] += fabs(term);
}

static void multiply(Reference* r, int64_t y, int64_t a, int64_t b) {
  accumulate(&r->y_sums, y, r->a_values[a] * r->b_values[b]);
  accumulate(&r->a_sums, a, r->dy_values[y] * r->b_values[b]);
  accumulate(&r->b_sums, b, r->dy_values[y] * r->a_values[a]);
}

static void expect_result(Reference* r, tg_tensor* y, const int64_t* shape, size_t ndim) {
  check_shape(HERE, y, shape, ndim);
  assert_dtype(y, tg_dtype_of(r->a));
  r->y = y;
  r->dy = noise(tg_dtype_of(y), shape, ndim);
  r->dy_values = values_of(r->dy);
  r->y_sums = sums_for(y);
  r->a_sums = sums_for(r->a);
  r->b_sums = sums_for(r->b);
}

static void assert_sums(const char* what, tg_tensor* x, Sums sums) {
  tg_dtype dtype = tg_dtype_of(x);
  double tolerance = dtype == TG_FLOAT32 ? 1e-6 : dtype == TG_FLOAT64 ? 1e-14 : 0;
  const double* values = values_of(x);
  assert_int_equal(numel_of(x), sums.count);
  for (size_t i = 0; i < sums.count; i++) {
    if (agree(values[i], sums.value[i], tolerance * sums.size[i])) continue;
    fail_msg("element %zu of %s is %.17g, not %.17g", i, what, values[i], sums.value[i]);
  }
}

static void compare(Reference* r, bool with_gradients) {
  if (with_gradients) {
    tg_tensor* gradients[2];
    assert_ok(tg_gradient(sum_all(tg_mul(r->y, r->dy)), TENSORS(r->a, r->b), gradients));
    assert_sums("the first gradient", gradients[0], r->a_sums);
    assert_sums("the second gradient", gradients[1], r->b_sums);
  }
  assert_sums("the result", r->y, r->y_sums);
}

enum { transposed_a = 1, transposed_b = 2, gradients = 4 };

// A shape of rank 1 to 4, with ones in front up to rank 4.
typedef struct Padded {
  int64_t outer, inner, rows, columns;
} Padded;

static Padded padded(const int64_t* shape, size_t ndim) {
  int64_t sizes[] = {1, 1, 1, 1};
  memcpy(sizes + 4 - ndim, shape, ndim * sizeof *shape);
  return (Padded){sizes[0], sizes[1], sizes[2], sizes[3]};
}

static tg_tensor* operand(tg_dtype dtype, const int64_t* shape, size_t ndim, bool transposed,
                          const double** values) {
  if (!transposed) {
    tg_tensor* x = noise(dtype, shape, ndim);
    *values = values_of(x);
    return x;
  }
  Padded s = padded(shape, ndim);
  int64_t swapped[] = {s.outer, s.inner, s.columns, s.rows};
  tg_tensor* stored = noise(dtype, swapped + 4 - ndim, ndim);
  const double* data = values_of(stored);
  double* logical = scratch(numel_of(stored), sizeof *logical);
  int64_t area = s.rows * s.columns;
  for (int64_t i = 0; i < s.outer * s.inner * area; i++) {
    logical[i] = data[i / area * area + i % s.columns * s.rows + i % area / s.columns];
  }
  *values = logical;
  return tg_transpose(stored, -1, -2);
}

static void multiply_matrices(Reference* r, Padded a, Padded b, Padded y) {
  for (int64_t batch = 0; batch < y.outer * y.inner; batch++) {
    int64_t outer = batch / y.inner, inner = batch % y.inner;
    int64_t a0 = (outer % a.outer * a.inner + inner % a.inner) * a.rows * a.columns;
    int64_t b0 = (outer % b.outer * b.inner + inner % b.inner) * b.rows * b.columns;
    for (int64_t i = 0; i < y.rows; i++) {
      for (int64_t k = 0; k < a.columns; k++) {
        for (int64_t j = 0; j < y.columns; j++) {
          multiply(r, (batch * y.rows + i) * y.columns + j, a0 + i * a.columns + k,
                   b0 + k * b.columns + j);
        }
      }
    }
  }
}

static void check_matmul(tg_dtype dtype, const int64_t* a_shape, size_t a_rank,
                         const int64_t* b_shape, size_t b_rank, int flags) {
  begin_scope();
  begin_case("%s (%s)%s @ (%s)%s", dtype_name(dtype), list_text(a_shape, a_rank),
             flags & transposed_a ? " transposed" : "", list_text(b_shape, b_rank),
             flags & transposed_b ? " transposed" : "");
  Reference r = {0};
  r.a = operand(dtype, a_shape, a_rank, flags & transposed_a, &r.a_values);
  r.b = operand(dtype, b_shape, b_rank, flags & transposed_b, &r.b_values);
  Padded a = padded(a_shape, a_rank);
  Padded b = b_rank == 1 ? (Padded){1, 1, b_shape[0], 1} : padded(b_shape, b_rank);
  Padded y = {a.outer == 1 ? b.outer : a.outer, a.inner == 1 ? b.inner : a.inner, a.rows,
              b.columns};
  int64_t shape[4] = {0};
  size_t rank = 0;
  if (a_rank > 3 || b_rank > 3) shape[rank++] = y.outer;
  if (a_rank > 2 || b_rank > 2) shape[rank++] = y.inner;
  if (a_rank > 1) shape[rank++] = y.rows;
  if (b_rank > 1) shape[rank++] = y.columns;
  expect_result(&r, tg_matmul(r.a, r.b), shape, rank);
  multiply_matrices(&r, a, b, y);
  compare(&r, flags & gradients);
  end_case();
  end_scope();
}

static void check_sizes(int64_t m, int64_t k, int64_t n, int flags) {
  check_matmul(TG_FLOAT32, SHAPE(m, k), SHAPE(k, n), flags);
}

TEST(matmul_is_right_around_tile_edges) {
  static const int64_t rows[] = {1, 2, 5, 6, 7, 12, 13, 15, 29};
  static const int64_t columns[] = {1, 7, 8, 15, 16, 17, 31, 33, 65};
  static const int64_t inner[] = {1, 3, 16, 37, 130};
  for (size_t i = 0; i < COUNT(rows); i++) {
    for (size_t j = 0; j < COUNT(columns); j++) {
      check_sizes(rows[i], inner[(i + 2 * j) % COUNT(inner)], columns[j], 0);
    }
  }
}

TEST(matmul_is_right_around_block_edges) {
  use_context("threads=3");
  static const int64_t sizes[][3] = {{255, 257, 129}, {256, 256, 256}, {97, 513, 101},
                                     {1031, 67, 131}, {31, 61, 4099},  {193, 1025, 49}};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    check_sizes(sizes[i][0], sizes[i][1], sizes[i][2], gradients);
  }
}

TEST(matmul_is_right_with_few_rows_or_columns) {
  for (int64_t few = 1; few <= 4; few++) {
    check_sizes(few, 521, 1009, few % 2 ? gradients : transposed_b);
    check_sizes(1009, 521, few, few % 2 ? transposed_a : gradients);
  }
  check_sizes(128, 1600, 10, gradients);
  check_sizes(301, 1, 299, gradients);
}

TEST(matmul_is_right_with_a_long_inner_size) {
  check_sizes(1, 20000, 1, 0);
  check_sizes(3, 20011, 5, gradients);
  check_sizes(13, 20000, 33, 0);
  check_sizes(32, 20000, 9, transposed_a);
  check_sizes(7, 20011, 18, transposed_b);
}

TEST(matmul_keeps_a_long_sum_of_one_sign_accurate) {
  Reference r = {.a = realized(plus(noise(TG_FLOAT32, SHAPE(7, 100003)), 1)),
                 .b = realized(plus(noise(TG_FLOAT32, SHAPE(100003, 17)), 1))};
  r.a_values = values_of(r.a);
  r.b_values = values_of(r.b);
  expect_result(&r, tg_matmul(r.a, r.b), SHAPE(7, 17));
  multiply_matrices(&r, padded(SHAPE(7, 100003)), padded(SHAPE(100003, 17)), padded(SHAPE(7, 17)));
  compare(&r, false);
}

TEST(matmul_takes_transposed_operands) {
  for (int flags = 0; flags <= (transposed_a | transposed_b); flags++) {
    check_sizes(5, 3, 4, flags | gradients);
    check_sizes(67, 131, 53, flags | gradients);
  }
}

TEST(matmul_takes_vectors) {
  check_matmul(TG_FLOAT32, SHAPE(1031), SHAPE(1031), gradients);
  check_matmul(TG_FLOAT32, SHAPE(67), SHAPE(67, 45), gradients);
  check_matmul(TG_FLOAT32, SHAPE(45, 67), SHAPE(67), gradients);
  check_matmul(TG_FLOAT32, SHAPE(3, 5, 19), SHAPE(19), gradients);
  check_matmul(TG_FLOAT32, SHAPE(19), SHAPE(2, 3, 19, 21), gradients);
}

TEST(matmul_takes_batches) {
  check_matmul(TG_FLOAT32, SHAPE(5, 13, 23), SHAPE(5, 23, 37), gradients);
  check_matmul(TG_FLOAT32, SHAPE(2, 3, 33, 16), SHAPE(2, 3, 16, 33), transposed_b | gradients);
  check_matmul(TG_FLOAT32, SHAPE(1009, 2, 3), SHAPE(1009, 3, 2), gradients);
  check_matmul(TG_FLOAT32, SHAPE(7, 1, 64), SHAPE(7, 64, 1), transposed_a);
}

TEST(matmul_broadcasts_batches) {
  check_matmul(TG_FLOAT32, SHAPE(5, 13, 23), SHAPE(23, 37), gradients);
  check_matmul(TG_FLOAT32, SHAPE(13, 23), SHAPE(5, 23, 37), gradients);
  check_matmul(TG_FLOAT32, SHAPE(3, 1, 7, 11), SHAPE(1, 4, 11, 19), gradients);
  check_matmul(TG_FLOAT32, SHAPE(3, 1, 7, 11), SHAPE(4, 11, 19), transposed_a | gradients);
}

TEST(matmul_takes_other_dtypes) {
  static const tg_dtype dtypes[] = {TG_FLOAT64, TG_INT32, TG_INT64};
  for (size_t i = 0; i < COUNT(dtypes); i++) {
    int flags = is_float(dtypes[i]) ? gradients : 0;
    check_matmul(dtypes[i], SHAPE(2, 3), SHAPE(3, 1), flags);
    check_matmul(dtypes[i], SHAPE(67, 300), SHAPE(300, 41), flags);
    check_matmul(dtypes[i], SHAPE(3, 7, 19), SHAPE(19, 9), flags | transposed_b);
  }
}

TEST(matmul_is_right_with_an_optimisation_off) {
  static const char* const options[] = {"vectorize=off", "fuse=off", "simplify=off"};
  for (size_t i = 0; i < COUNT(options); i++) {
    use_context(options[i]);
    check_sizes(67, 300, 41, gradients);
  }
}

static void check_random_matmul(uint64_t seed) {
  Random random = {seed};
  int64_t sizes[3];
  for (int i = 0; i < 3; i++) sizes[i] = random_int(&random, 1, one_in(&random, 2) ? 20 : 200);
  restart_noise(seed);
  check_sizes(sizes[0], sizes[1], sizes[2], (int)random_int(&random, 0, 7));
}

TEST(matmul_is_right_at_random_sizes) { for_each_seed(1, 25, check_random_matmul); }

// One spatial axis. A convolution has up to three; those that it lacks have size 0 here.
typedef struct Axis {
  int64_t size, taps, stride, dilation, before, after;
} Axis;

typedef struct Convolution {
  int64_t batch, in, out, groups;
  Axis axes[3];
} Convolution;

static int64_t output_size(Axis a) {
  return (a.size + a.before + a.after - (a.taps - 1) * a.dilation - 1) / a.stride + 1;
}

// Visits every output position and tap of the remaining axes.
static void multiply_windows(Reference* r, const Axis* axes, size_t count, int64_t y, int64_t x,
                             int64_t w) {
  if (count == 0) {
    multiply(r, y, x, w);
    return;
  }
  Axis a = axes[0];
  int64_t outputs = output_size(a);
  for (int64_t o = 0; o < outputs; o++) {
    for (int64_t tap = 0; tap < a.taps; tap++) {
      int64_t i = o * a.stride + tap * a.dilation - a.before;
      if (i < 0 || i >= a.size) continue;
      multiply_windows(r, axes + 1, count - 1, y * outputs + o, x * a.size + i, w * a.taps + tap);
    }
  }
}

static void check_convolution(tg_dtype dtype, Convolution c) {
  begin_scope();
  size_t n = c.axes[2].size ? 3 : c.axes[1].size ? 2 : 1;
  int64_t group_in = c.in / c.groups, group_out = c.out / c.groups;
  int64_t x[5] = {c.batch, c.in}, w[5] = {c.out, group_in}, y[5] = {c.batch, c.out};
  int64_t stride[3], dilation[3], padding[6];
  for (size_t i = 0; i < n; i++) {
    x[i + 2] = c.axes[i].size;
    w[i + 2] = c.axes[i].taps;
    y[i + 2] = output_size(c.axes[i]);
    stride[i] = c.axes[i].stride;
    dilation[i] = c.axes[i].dilation;
    padding[2 * (n - 1 - i)] = c.axes[i].before;
    padding[2 * (n - 1 - i) + 1] = c.axes[i].after;
  }
  const char* options =
      text("groups=%d stride=%s dilation=%s padding=%s", (int)c.groups, list_text(stride, n),
           list_text(dilation, n), list_text(padding, 2 * n));
  begin_case("%s (%s) by (%s), %s", dtype_name(dtype), list_text(x, n + 2), list_text(w, n + 2),
             options);
  Reference r = {0};
  r.a = operand(dtype, x, n + 2, false, &r.a_values);
  r.b = operand(dtype, w, n + 2, false, &r.b_values);
  expect_result(&r, tg_conv2d(r.a, r.b, NULL, options), y, n + 2);
  for (int64_t plane = 0; plane < c.batch * c.out; plane++) {
    int64_t out = plane % c.out, first = plane / c.out * c.in + out / group_out * group_in;
    for (int64_t in = 0; in < group_in; in++) {
      multiply_windows(&r, c.axes, n, plane, first + in, out * group_in + in);
    }
  }
  compare(&r, is_float(dtype));
  end_case();
  end_scope();
}

static void check_square(int64_t batch, int64_t in, int64_t out, int64_t groups, Axis axis) {
  check_convolution(TG_FLOAT32, (Convolution){batch, in, out, groups, {axis, axis}});
}

TEST(convolution_is_right_at_a_small_networks_sizes) {
  use_context("threads=3");
  check_square(16, 1, 32, 1, (Axis){28, 3, 1, 1, 0, 0});
  check_square(8, 32, 64, 1, (Axis){13, 3, 1, 1, 0, 0});
  check_square(2, 3, 16, 1, (Axis){45, 7, 2, 1, 3, 3});
  check_square(3, 67, 35, 1, (Axis){9, 1, 1, 1, 0, 0});
}

TEST(convolution_takes_strides_dilation_and_padding) {
  static const Axis axes[] = {{11, 3, 1, 1, 1, 1}, {11, 3, 2, 1, 1, 1}, {12, 3, 2, 1, 0, 0},
                              {11, 2, 3, 1, 0, 0}, {11, 1, 2, 1, 0, 0}, {11, 3, 1, 2, 2, 2},
                              {13, 3, 2, 2, 1, 0}, {14, 4, 3, 2, 0, 3}, {2, 3, 1, 1, 4, 4},
                              {5, 5, 1, 1, 0, 0},  {1, 3, 1, 1, 1, 1},  {1, 1, 1, 1, 0, 0}};
  for (size_t i = 0; i < COUNT(axes); i++) check_square(2, 5, 17, 1, axes[i]);
}

TEST(convolution_takes_groups) {
  check_square(2, 6, 10, 2, (Axis){9, 3, 1, 1, 1, 1});
  check_square(2, 19, 19, 19, (Axis){9, 3, 2, 1, 1, 1});
  check_square(1, 3, 6, 3, (Axis){20, 5, 1, 1, 2, 2});
  check_square(3, 48, 51, 3, (Axis){6, 3, 1, 1, 0, 0});
}

TEST(convolution_takes_one_to_three_axes_and_other_dtypes) {
  Axis a = {37, 4, 2, 1, 2, 1}, b = {6, 2, 1, 2, 0, 1}, c = {5, 3, 1, 1, 1, 1};
  check_convolution(TG_FLOAT32, (Convolution){3, 5, 18, 1, {a}});
  check_convolution(TG_FLOAT32, (Convolution){1, 1, 1, 1, {{20011, 9, 1, 1, 0, 0}}});
  check_convolution(TG_FLOAT32, (Convolution){2, 3, 7, 1, {a, b, c}});
  check_convolution(TG_FLOAT64, (Convolution){2, 6, 10, 2, {b, a}});
  check_convolution(TG_INT32, (Convolution){2, 3, 17, 1, {c, a}});
}

static void check_random_convolution(uint64_t seed) {
  Random random = {seed};
  Convolution c = {.groups = one_in(&random, 3) ? random_int(&random, 2, 4) : 1};
  c.batch = random_int(&random, 1, 4);
  c.in = c.groups * random_int(&random, 1, 9);
  c.out = c.groups * random_int(&random, 1, 20);
  for (Axis* a = c.axes; a < c.axes + 2; a++) {
    a->taps = random_int(&random, 1, 4);
    a->stride = random_int(&random, 1, 3);
    a->dilation = random_int(&random, 1, 2);
    a->before = random_int(&random, 0, 2);
    a->after = random_int(&random, 0, 2);
    a->size = (a->taps - 1) * a->dilation + random_int(&random, 1, 18);
  }
  restart_noise(seed);
  check_convolution(TG_FLOAT32, c);
}

TEST(convolution_is_right_at_random_sizes) { for_each_seed(1, 20, check_random_convolution); }

int main(void) { return run_all_tests(); }
