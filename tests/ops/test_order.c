// Scans, sorting and scatters. tests/python compares them with PyTorch more widely.
#include "support/testing.h"

TEST(scans_run_along_the_axis) {
  tg_tensor* x = MATRIX(2, 3, 1, 2, 3, 4, 0, 6);
  assert_values(tg_cumsum(x, 1), 1, 3, 6, 4, 4, 10);
  assert_values(tg_cumprod(x, 0), 1, 2, 3, 4, 0, 18);
  assert_near(tg_logcumsumexp(F32(-INFINITY, 1000, 1000), 0), -INFINITY, 1000, 1000 + log(2));
  assert_dtype(tg_cumsum(BOOLS(1, 1), 0), TG_INT32);
  assert_fails(tg_cumsum(x, 2), TG_ERR_SHAPE);
}

TEST(running_extremes_give_the_last_index_and_keep_nan) {
  tg_tensor *values, *indices;
  assert_ok(tg_cummax(F32(1, 3, 3, 2, NAN, 9), 0, &values, &indices));
  assert_values(values, 1, 3, 3, 3, NAN, NAN);
  assert_values(indices, 0, 1, 2, 2, 4, 4);
  assert_ok(tg_cummin(I32(4, 5, 2), -1, &values, &indices));
  assert_values(indices, 0, 0, 2);
}

TEST(a_running_product_has_a_gradient_at_zero) {
  tg_tensor* x = F32(4, 0, 5);
  assert_values(gradient(tg_cumprod(x, 0), x), 1, 24, 0);
}

TEST(a_long_running_sum_stays_accurate) {
  enum { count = 20000003 };
  tg_tensor* sums = tg_cumsum(tg_full(cpu, TG_FLOAT32, SHAPE(count), 1), 0);
  assert_near(part(sums, count - 1, count), count);
}

TEST(sorting_is_stable_with_nan_largest) {
  tg_tensor* x = F32(2, NAN, -0.0, -INFINITY, 0, 2, -NAN, -1);
  assert_values(tg_argsort(x, 0, false), 3, 7, 2, 4, 0, 5, 1, 6);
  assert_values(tg_argsort(x, 0, true), 1, 6, 0, 5, 2, 4, 7, 3);
}

TEST(every_dtype_and_length_sorts) {
  const int64_t lengths[] = {1, 2, 32, 33, 1000};
  for (size_t d = 0; d < COUNT(all_dtypes); d++) {
    for (size_t l = 0; l < COUNT(lengths); l++) {
      tg_tensor *x = noise(all_dtypes[d], SHAPE(lengths[l])), *sorted, *indices;
      assert_ok(tg_sort(x, 0, false, &sorted, &indices));
      const double *values = values_of(sorted), *from = values_of(indices), *given = values_of(x);
      for (int64_t i = 0; i < lengths[l]; i++) {
        assert_true(values[i] == given[(size_t)from[i]]);
        if (i > 0)
          assert_true(values[i - 1] < values[i] ||
                      (values[i - 1] == values[i] && from[i - 1] < from[i]));
      }
    }
  }
}

TEST(topk_is_the_start_of_the_sort) {
  tg_tensor *x = noise(TG_INT32, SHAPE(300, 3)), *values, *indices;
  for (int64_t k = 0; k <= 48; k += 16) {
    assert_ok(tg_topk(x, k, 0, true, &values, &indices));
    assert_same(indices, part(tg_argsort(x, 0, true), 0, k));
  }
  assert_error(tg_topk(x, 301, 0, true, &values, &indices), TG_ERR_SHAPE, "301", "300");
  assert_null(values);
  assert_error(tg_topk(x, 1, 0, true, &values, NULL), TG_ERR_ARGUMENT, "NULL");
}

TEST(topk_of_a_long_row_is_the_start_of_the_sort_however_the_row_is_ordered) {
  tg_tensor *shuffled = noise(TG_INT32, SHAPE(2500, 3)), *rising, *values, *indices;
  assert_ok(tg_sort(shuffled, 0, false, &rising, &indices));
  for (int i = 0; i < 2; i++) {
    tg_tensor* x = i == 0 ? shuffled : rising;
    assert_ok(tg_topk(x, 50, 0, true, &values, &indices));
    assert_same(indices, part(tg_argsort(x, 0, true), 0, 50));
  }
}

TEST(an_axis_of_changing_size_is_scanned_and_sorted) {
  tg_tensor* x = F32(3, 1, 2, 0);
  const double sums[][3] = {{0}, {3}, {1, 4}, {1, 3, 6}};
  for (int64_t n = 0; n <= 3; n++) {
    tg_tensor *sorted, *indices;
    tg_tensor* start = tg_slice_sym(x, 0, integer(0), tg_variable(cpu, "n", 0, 4, n), 1);
    assert_ok(tg_sort(start, 0, false, &sorted, &indices));
    assert_array(tg_cumsum(sorted, 0), sums[n], (size_t)n, 0);
  }
}

TEST(a_scalar_is_scattered_into_as_a_vector_of_one) {
  tg_tensor* index = tg_reshape(I32(0), NO_AXES);
  assert_values(tg_scatter(sum_all(F32(3)), 0, index, sum_all(F32(4))), 4);
  assert_values(tg_scatter_reduce(sum_all(F32(3)), 0, index, sum_all(F32(4)), NULL), 7);
}

TEST(the_last_of_several_scattered_values_stays_and_takes_the_gradient) {
  tg_tensor *x = marked(F32(1, 2, 3)), *values = marked(F32(7, 8, 9));
  tg_tensor* y = tg_scatter(x, 0, I32(2, 0, 2), values);
  assert_values(y, 8, 2, 9);
  assert_values(gradient(y, x), 0, 1, 0);
  assert_values(gradient(y, values), 0, 1, 1);
  assert_values(tg_scatter_reduce(x, 0, I32(2, 0, 2), values, "reduce=mean include_self=0"), 8, 2,
                8);
  assert_error(tg_realize(TENSORS(tg_scatter(x, 0, I32(3), number(0)))), TG_ERR_ARGUMENT,
               "out of range");
  assert_fails(tg_scatter(x, 0, I32(0, 1), F32(1)), TG_ERR_SHAPE, "cover");
}

TEST(a_mask_selects_elements_and_positions) {
  tg_tensor* x = MATRIX(2, 2, 0, NAN, 5, 0);
  assert_values(tg_masked_select(x, BOOLS(1, 0), NULL), 0, 5);
  assert_values(tg_masked_select(x, BOOLS(1, 0), "size=3 fill=-1"), 0, 5, -1);
  assert_values(tg_nonzero(x, NULL), 0, 1, 1, 0);
  assert_values(tg_nonzero(x, "size=1"), 0, 1);
  assert_fails(tg_masked_select(x, x, NULL), TG_ERR_DTYPE, "mask");
}

TEST(an_embedding_picks_rows_and_sums_their_gradients) {
  tg_tensor* weight = marked(MATRIX(3, 2, 1, 2, 3, 4, 5, 6));
  tg_tensor* rows = tg_embedding(I32(2, 0, 2), weight);
  assert_values(rows, 5, 6, 1, 2, 5, 6);
  assert_values(gradient(rows, weight), 1, 1, 0, 0, 2, 2);
  assert_error(tg_realize(TENSORS(tg_embedding(I32(-1), weight))), TG_ERR_ARGUMENT, "out of range");
}

int main(void) { return run_all_tests(); }
