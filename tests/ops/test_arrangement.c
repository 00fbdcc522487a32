// The views and copies that are built on reshape, permute, expand, slice and cat.
#include "support/testing.h"

static tg_tensor* sample(void) { return counting(SHAPE(2, 3)); }

TEST(axes_of_size_one_come_and_go) {
  tg_tensor* x = tg_unsqueeze(tg_unsqueeze(sample(), -1), 0);
  assert_same(x, counting(SHAPE(1, 2, 3, 1)));
  assert_same(tg_squeeze(x, AXES(0, 1)), counting(SHAPE(2, 3, 1)));
  assert_same(tg_squeeze(x, ALL_AXES), sample());
  assert_shape(tg_unflatten(counting(SHAPE(0, 6)), 1, SHAPE(-1, 2)), 0, 3, 2);
}

TEST(views_pick_the_right_elements) {
  assert_values(tg_flip(sample(), AXES(1)), 2, 1, 0, 5, 4, 3);
  assert_same(tg_shrink(sample(), INTS(1, 2, 1, 3)), MATRIX(1, 2, 4, 5));
  assert_same(tg_shrink_to(sample(), SHAPE(-1, 1)), MATRIX(2, 1, 0, 3));
  assert_same(tg_unfold(counting(SHAPE(6)), 0, 3, 2), MATRIX(2, 3, 0, 1, 2, 2, 3, 4));
  assert_same(tg_diagonal(sample(), 1, 0, 1), F32(1, 5));
  assert_same(tg_rearrange(counting(SHAPE(6)), "(a b) -> b a", "a=2"),
              tg_transpose(sample(), 0, 1));
}

TEST(assigning_to_a_view_writes_its_base) {
  tg_tensor* x = counting(SHAPE(3, 4));
  assert_ok(tg_assign(tg_diagonal(tg_flip(x, AXES(0)), 1, 0, 1), F32(-1, -2, -3)));
  assert_values(x, 0, 1, 2, -3, 4, 5, -2, 7, 8, -1, 10, 11);
  tg_tensor* y = counting(SHAPE(5));
  assert_ok(tg_assign(tg_unfold(y, 0, 2, 3), F32(8, 9)));
  assert_values(y, 8, 9, 2, 8, 9);
  assert_error(tg_assign(tg_unfold(y, 0, 2, 1), number(0)), TG_ERR_ARGUMENT, "share memory");
}

TEST(split_chunk_and_meshgrid_fill_their_arrays) {
  tg_tensor* x = counting(SHAPE(5));
  tg_tensor* parts[4] = {x, x, x, x};
  assert_ok(tg_split(x, 0, INTS(1, 4), parts));
  assert_same(parts[1], F32(1, 2, 3, 4));
  assert_ok(tg_chunk(x, -1, 4, parts));
  assert_same(parts[2], F32(4));
  assert_null(parts[3]);
  assert_ok(tg_meshgrid(TENSORS(F32(1, 2), F32(3, 4, 5)), "indexing=xy", parts));
  assert_same(parts[0], MATRIX(3, 2, 1, 2, 1, 2, 1, 2));
  assert_same(parts[1], MATRIX(3, 2, 3, 3, 4, 4, 5, 5));
  assert_error(tg_split(x, 0, INTS(1, 1), parts), TG_ERR_SHAPE, "add up to 2");
  assert_null(parts[0]);
  assert_null(parts[1]);
}

TEST(copies_repeat_and_mask_elements) {
  tg_tensor* x = F32(1, 2, 3);
  assert_same(tg_stack(TENSORS(x, x), 1), MATRIX(3, 2, 1, 1, 2, 2, 3, 3));
  assert_same(tg_roll(x, -4, 0), F32(2, 3, 1));
  assert_same(tg_roll(x, INT64_MIN, 0), F32(3, 1, 2));
  assert_same(tg_repeat(x, INTS(1, 2)), MATRIX(1, 6, 1, 2, 3, 1, 2, 3));
  assert_same(tg_repeat_interleave(x, 2, 0), F32(1, 1, 2, 2, 3, 3));
  assert_same(tg_diag(F32(NAN, 2)), MATRIX(2, 2, NAN, 0, 0, 2));
  assert_values(tg_tril(sample(), 0), 0, 0, 0, 3, 4, 0);
  assert_values(tg_triu(sample(), 1), 0, 1, 2, 0, 0, 5);
  assert_same(tg_tril(sample(), INT64_MAX), tg_triu(sample(), INT64_MIN));
  assert_values(gradient(times(tg_contiguous_backward(x), 3), x), 3, 3, 3);
}

TEST(padding_continues_the_edges) {
  tg_tensor* x = F32(1, 2, 3);
  assert_values(tg_pad(x, INTS(2, 1), 0, "mode=reflect"), 3, 2, 1, 2, 3, 2);
  assert_values(tg_pad(x, INTS(2, -1), 0, "mode=replicate"), 1, 1, 1, 2);
  assert_values(tg_pad(x, INTS(1, 3), 0, "mode=circular"), 3, 1, 2, 3, 1, 2, 3);
  assert_values(tg_pad_to(x, SHAPE(5), 7), 1, 2, 3, 7, 7);
}

TEST(sizes_may_be_variables) {
  for (int64_t n = 2; n <= 4; n++) {
    tg_tensor* size = tg_variable(cpu, "n", 2, 4, n);
    tg_tensor* fixed = counting(SHAPE(n, 3));
    tg_tensor* x =
        tg_shrink_sym(counting(SHAPE(4, 3)), TENSORS(integer(0), size, integer(0), integer(3)));
    tg_tensor* pairs[][2] = {
        {tg_flip(x, AXES(0)), tg_flip(fixed, AXES(0))},
        {tg_roll(x, -5, 0), tg_roll(fixed, -5, 0)},
        {tg_repeat(x, INTS(2, 1)), tg_repeat(fixed, INTS(2, 1))},
        {tg_unfold(x, 0, 2, 1), tg_unfold(fixed, 0, 2, 1)},
        {tg_diagonal(x, -1, 0, 1), tg_diagonal(fixed, -1, 0, 1)},
        {tg_rearrange(x, "a b -> (b a)", NULL), tg_rearrange(fixed, "a b -> (b a)", NULL)},
        {tg_pad(x, INTS(0, 0, 1, 1), 0, "mode=reflect"),
         tg_pad(fixed, INTS(0, 0, 1, 1), 0, "mode=reflect")},
        {tg_tril_sym(x, tg_sub(size, integer(3))), tg_tril(fixed, n - 3)},
        {tg_triu_sym(x, tg_sub(size, integer(3))), tg_triu(fixed, n - 3)},
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
      begin_case("operation %zu with n = %lld", i, (long long)n);
      assert_array(plus(pairs[i][0], 0.5), values_of(plus(pairs[i][1], 0.5)), numel_of(pairs[i][1]),
                   0);
      assert_array(pairs[i][0], values_of(pairs[i][1]), numel_of(pairs[i][1]), 0);
    }
  }
  end_case();
}

TEST(bad_arguments_are_refused) {
  tg_tensor* x = sample();
  tg_tensor* parts[2];
  assert_fails(tg_squeeze(NULL, ALL_AXES), TG_ERR_ARGUMENT);
  assert_fails(tg_unsqueeze(x, INT32_MIN), TG_ERR_SHAPE);
  assert_fails(tg_unflatten(x, 0, NULL, 2), TG_ERR_ARGUMENT);
  assert_fails(tg_flip(x, AXES(1, -1)), TG_ERR_SHAPE, "twice");
  assert_fails(tg_shrink(x, INTS(0, 2, INT64_MIN, INT64_MAX)), TG_ERR_SHAPE);
  assert_fails(tg_shrink_sym(x, TENSORS(x, NULL)), TG_ERR_DTYPE);
  assert_fails(tg_shrink_to(x, SHAPE(3, 3)), TG_ERR_SHAPE, "(2, 3)", "(3, 3)");
  assert_fails(tg_unfold(x, 0, INT64_MAX, INT64_MAX), TG_ERR_SHAPE);
  assert_fails(tg_diagonal(x, INT64_MIN, 0, -2), TG_ERR_SHAPE);
  assert_fails(tg_rearrange(x, NULL, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_rearrange(x, "a (b -> \xff", NULL), TG_ERR_ARGUMENT, "character 6");
  assert_fails(tg_pad(x, INTS(3, 0), 0, "mode=reflect"), TG_ERR_SHAPE, "reflection");
  assert_fails(tg_pad(x, INTS(1, 0), 0, "mode=edge"), TG_ERR_ARGUMENT, "replicate");
  assert_fails(tg_pad_to(x, SHAPE(2, INT64_MAX), 0), TG_ERR_SHAPE);
  assert_fails(tg_stack(NULL, 0, 0), TG_ERR_ARGUMENT);
  assert_fails(tg_roll(x, 1, 2), TG_ERR_SHAPE);
  assert_fails(tg_repeat(x, INTS(INT64_MAX)), TG_ERR_SHAPE);
  assert_fails(tg_repeat_interleave(x, -1, 0), TG_ERR_ARGUMENT);
  assert_fails(tg_diag(number(1)), TG_ERR_SHAPE);
  assert_fails(tg_tril(F32(1), 0), TG_ERR_SHAPE);
  assert_fails(tg_triu_sym(x, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_contiguous_backward(NULL), TG_ERR_ARGUMENT);
  assert_error(tg_split(x, 0, INTS(INT64_MAX, INT64_MAX), parts), TG_ERR_SHAPE);
  assert_error(tg_split(x, 0, NULL, 2, parts), TG_ERR_ARGUMENT);
  assert_error(tg_chunk(x, 0, 0, parts), TG_ERR_ARGUMENT);
  assert_error(tg_chunk(x, 0, SIZE_MAX, parts), TG_ERR_ARGUMENT);
  assert_error(tg_chunk(x, 0, 2, NULL), TG_ERR_ARGUMENT);
  assert_error(tg_meshgrid(TENSORS(x), NULL, parts), TG_ERR_SHAPE);
  assert_error(tg_meshgrid(NULL, 0, NULL, parts), TG_ERR_ARGUMENT);
}

int main(void) { return run_all_tests(); }
