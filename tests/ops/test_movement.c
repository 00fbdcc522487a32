// Views, padding, joining and gathering.
#include "support/testing.h"

static tg_tensor* sample(void) { return counting(SHAPE(2, 3)); }

TEST(reshape_keeps_the_row_major_order) {
  assert_same(tg_reshape(sample(), SHAPE(-1, 2)), counting(SHAPE(3, 2)));
  assert_same(tg_reshape(tg_transpose(sample(), 0, 1), SHAPE(6)), F32(0, 3, 1, 4, 2, 5));
  assert_rank_zero(tg_reshape(F32(1), NO_AXES));
  assert_shape(tg_reshape(counting(SHAPE(0, 3)), SHAPE(-1, 5)), 0, 5);
}

TEST(flatten_merges_a_run_of_axes) {
  tg_tensor* x = counting(SHAPE(2, 3, 4, 5));
  assert_same(tg_flatten(x, 1, 2), counting(SHAPE(2, 12, 5)));
  assert_same(tg_flatten(x, 1, -1), counting(SHAPE(2, 60)));
  assert_same(tg_flatten(x, 2, 2), x);
}

TEST(permute_and_transpose_reorder_axes) {
  tg_tensor* y = tg_permute(counting(SHAPE(2, 3, 2)), AXES(-1, 0, 1));
  assert_shape(y, 2, 2, 3);
  assert_false(tg_is_contiguous(y));
  assert_values(y, 0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11);
  assert_same(tg_transpose(sample(), -1, 0), MATRIX(3, 2, 0, 3, 1, 4, 2, 5));
  assert_true(tg_is_contiguous(tg_transpose(counting(SHAPE(1, 3)), 0, 1)));
}

TEST(expand_repeats_axes_of_size_one) {
  tg_tensor* y = tg_expand(MATRIX(2, 1, 7, 8), SHAPE(2, -1, 2));
  assert_shape(y, 2, 2, 2);
  assert_false(tg_is_contiguous(y));
  assert_values(y, 7, 7, 8, 8, 7, 7, 8, 8);
  assert_shape(tg_expand(F32(1), SHAPE(0)), 0);
}

// Python's rule, spelled out for each element.
static size_t python_slice(int64_t size, int64_t start, int64_t stop, int64_t step, double* out) {
  if (start < 0) start += size;
  if (stop < 0) stop += size;
  if (step > 0 && start < 0) start = 0;
  if (step < 0 && start >= size) start = size - 1;
  size_t count = 0;
  for (int64_t i = start; i >= 0 && i < size && (step > 0 ? i < stop : i > stop); i += step) {
    out[count++] = (double)i;
  }
  return count;
}

TEST(slice_follows_python_for_every_bound_and_step) {
  use_context("interpret=on");
  static const int64_t bounds[] = {INT64_MIN, -7, -6, -5, -2, -1, 0, 1, 3, 4, 5, 6, INT64_MAX};
  static const int64_t steps[] = {-9, -3, -2, -1, 1, 2, 3, 9};
  tg_tensor* x = counting(SHAPE(5));
  for (size_t i = 0; i < COUNT(bounds) * COUNT(bounds) * COUNT(steps); i++) {
    int64_t start = bounds[i % COUNT(bounds)], stop = bounds[i / COUNT(bounds) % COUNT(bounds)];
    int64_t step = steps[i / COUNT(bounds) / COUNT(bounds)];
    begin_case("[%lld:%lld:%lld]", (long long)start, (long long)stop, (long long)step);
    double expected[5];
    size_t count = python_slice(5, start, stop, step, expected);
    SCOPED assert_array(tg_slice(x, 0, start, stop, step), expected, count, 0);
  }
  end_case();
}

TEST(slices_compose_and_take_huge_steps) {
  tg_tensor* x = counting(SHAPE(4, 5));
  assert_same(plus(tg_slice(reversed(part(x, 1, 3)), -1, 0, 5, 3), 1), MATRIX(2, 2, 11, 14, 6, 9));
  assert_values(tg_slice(x, 0, 1, INT64_MAX, INT64_MAX), 5, 6, 7, 8, 9);
  assert_values(tg_slice(x, 0, 1, INT64_MIN, INT64_MIN), 5, 6, 7, 8, 9);
}

TEST(pad_starts_at_the_last_axis_and_may_cut) {
  assert_same(tg_pad(sample(), INTS(1, 0), 9, NULL), MATRIX(2, 4, 9, 0, 1, 2, 9, 3, 4, 5));
  assert_same(tg_pad(sample(), INTS(-1, -1, 0, 1), -INFINITY, NULL), MATRIX(3, 1, 1, 4, -INFINITY));
  assert_same(tg_pad(I32(1, 2), INTS(-1, 2), 7, NULL), I32(2, 7, 7));
  assert_same(tg_pad(counting(SHAPE(0)), INTS(1, 1), NAN, NULL), F32(NAN, NAN));
  assert_same(tg_pad(tg_pad(F32(5), INTS(1, 0), 1, NULL), INTS(1, 1), 2, NULL), F32(2, 1, 5, 2));
}

TEST(cat_joins_along_any_axis) {
  tg_tensor* x = sample();
  assert_same(tg_cat(TENSORS(x, MATRIX(2, 1, 8, 9)), -1), MATRIX(2, 4, 0, 1, 2, 8, 3, 4, 5, 9));
  assert_same(tg_cat(TENSORS(part(x, 1, 2), part(x, 0, 0), x), 0),
              MATRIX(3, 3, 3, 4, 5, 0, 1, 2, 3, 4, 5));
  assert_same(tg_cat(TENSORS(x), 1), x);
  assert_same(tg_cat(TENSORS(F32(NAN, INFINITY), F32(1)), 0), F32(NAN, INFINITY, 1));
}

TEST(cat_joins_hundreds_of_tensors) {
  tg_tensor* parts[300];
  for (int i = 0; i < 300; i++) parts[i] = F32(2 * i, 2 * i + 1);
  assert_same(tg_cat(parts, COUNT(parts), 0), counting(SHAPE(600)));
}

TEST(gather_picks_along_an_axis) {
  tg_tensor* x = sample();
  assert_same(tg_gather(x, 1, tensor_of(TG_INT32, SHAPE(2, 4), VALUES(2, 2, 0, 1, 1, 0, 0, 2))),
              MATRIX(2, 4, 2, 2, 0, 1, 4, 3, 3, 5));
  assert_same(tg_gather(x, 0, tensor_of(TG_INT64, SHAPE(1, 2), VALUES(1, 0))), MATRIX(1, 2, 3, 1));
  assert_same(tg_gather(I32(7, 8), -1, VECTOR(TG_UINT8, 1)), I32(8));
}

TEST(an_index_out_of_range_is_an_error_when_computed) {
  static const double indices[] = {3, -1, 0x1p32, 0x1p62, -0x1p63};
  for (int interpret = 0; interpret < 2; interpret++) {
    use_context(interpret ? "interpret=on" : NULL);
    tg_tensor* x = F32(1, 2, 3);
    for (size_t i = 0; i < COUNT(indices); i++) {
      tg_tensor* y = tg_gather(x, 0, VECTOR(TG_INT64, 0, indices[i]));
      tg_tensor* dx = gradient(y, x);
      assert_error(tg_realize(TENSORS(sum_all(y))), TG_ERR_ARGUMENT, "index");
      assert_error(tg_realize(&dx, 1), TG_ERR_ARGUMENT);
      // The failure leaves no result behind that a second try could return.
      assert_error(tg_realize(&y, 1), TG_ERR_ARGUMENT);
      assert_error(tg_realize(&y, 1), TG_ERR_ARGUMENT);
    }
    assert_values(tg_gather(x, 0, I32(0, 2)), 1, 3);
  }
}

TEST(padding_around_a_gather_is_no_index_error) {
  tg_tensor* picked = tg_gather(F32(10, 20), 0, tg_sub(I32(6, 5), integer(5)));
  assert_values(tg_pad(picked, INTS(2, 2), 0, NULL), 0, 0, 20, 10, 0, 0);
}

TEST(contiguous_stores_a_view_in_row_major_order) {
  tg_tensor* y = tg_contiguous(tg_transpose(sample(), 0, 1));
  assert_true(tg_is_contiguous(y));
  assert_memory_equal(pointer_of(y), ((float[]){0, 3, 1, 4, 2, 5}), 6 * sizeof(float));
}

TEST(movement_refuses_what_does_not_fit) {
  tg_tensor* x = sample();
  assert_fails(tg_reshape(x, SHAPE(4, 2)), TG_ERR_SHAPE, "reshape", "(2, 3)", "(4, 2)");
  assert_fails(tg_reshape(x, SHAPE(4, -1)), TG_ERR_SHAPE);
  assert_fails(tg_reshape(x, SHAPE(-1, -1)), TG_ERR_SHAPE);
  assert_fails(tg_reshape(x, SHAPE(-2, -3)), TG_ERR_SHAPE);
  assert_fails(tg_reshape(counting(SHAPE(0)), SHAPE(0, -1)), TG_ERR_SHAPE);
  assert_fails(tg_flatten(x, 1, 0), TG_ERR_SHAPE, "flatten");
  assert_fails(tg_permute(x, AXES(0, 0)), TG_ERR_SHAPE, "permute");
  assert_fails(tg_permute(x, AXES(0)), TG_ERR_SHAPE);
  assert_fails(tg_transpose(x, 0, 2), TG_ERR_SHAPE, "transpose");
  assert_fails(tg_expand(x, SHAPE(2, 6)), TG_ERR_SHAPE, "expand");
  assert_fails(tg_expand(x, SHAPE(3)), TG_ERR_SHAPE);
  assert_fails(tg_expand(x, SHAPE(-1, 2, 3)), TG_ERR_SHAPE);
  assert_fails(tg_slice(x, 2, 0, 1, 1), TG_ERR_SHAPE, "slice");
  assert_fails(tg_slice(x, 0, 0, 1, 0), TG_ERR_ARGUMENT, "step");
  assert_fails(tg_pad(x, INTS(-2, -2), 0, NULL), TG_ERR_SHAPE, "pad");
  assert_fails(tg_pad(x, INTS(1, 1, 1, 1, 1, 1), 0, NULL), TG_ERR_SHAPE);
  assert_non_null(tg_check(tg_pad(x, INTS(1), 0, NULL)));
  assert_non_null(tg_check(tg_pad(x, INTS(INT64_MAX, INT64_MAX), 0, NULL)));
  assert_fails(tg_cat(TENSORS(x, counting(SHAPE(2, 4))), 0), TG_ERR_SHAPE, "cat", "(2, 3)",
               "(2, 4)");
  assert_fails(tg_cat(TENSORS(x, F32(1)), 0), TG_ERR_SHAPE);
  assert_fails(tg_cat(&x, 0, 0), TG_ERR_ARGUMENT);
  assert_fails(tg_gather(x, 0, x), TG_ERR_DTYPE, "gather");
  assert_fails(tg_gather(x, 0, I32(0)), TG_ERR_SHAPE);
  assert_fails(tg_gather(x, 1, tg_full(cpu, TG_INT32, SHAPE(3, 1), 0)), TG_ERR_SHAPE);
}

int main(void) { return run_all_tests(); }
