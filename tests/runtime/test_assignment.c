// A program gives the values that it would give if every line ran at once and in order.
#include "support/testing.h"

TEST(earlier_results_keep_the_old_values_in_any_order_of_realizing) {
  static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
  for (size_t n = 0; n <= COUNT(orders); n++) {
    tg_tensor* x = F32(1, 2);
    tg_tensor* before = times(x, 10);
    assert_ok(tg_assign(x, plus(x, 1)));
    tg_tensor* between = times(x, 10);
    assert_ok(tg_assign(x, tg_add(x, before)));
    tg_tensor* all[] = {before, between, x};
    for (int i = 0; i < 3 && n < COUNT(orders); i++) realized(all[orders[n][i]]);
    assert_ok(tg_realize(all, 3));
    assert_values(before, 10, 20);
    assert_values(between, 20, 30);
    assert_values(x, 12, 23);
  }
}

TEST(views_and_their_base_see_each_others_assignments) {
  for (int lazy = 0; lazy < 2; lazy++) {
    tg_tensor* base = lazy ? plus(counting(SHAPE(2, 3)), 0) : counting(SHAPE(2, 3));
    tg_tensor *column = tg_slice(base, 1, 1, 2, 1), *flipped = tg_transpose(base, 0, 1);
    tg_tensor *flat = tg_reshape(base, SHAPE(6)), *repeated = tg_expand(column, SHAPE(2, 2));
    assert_values(flipped, 0, 3, 1, 4, 2, 5);
    assert_ok(tg_assign(column, MATRIX(2, 1, 10, 40)));
    assert_ok(tg_assign(part(flipped, 2, 3), F32(20, 50)));
    assert_values(flat, 0, 10, 20, 3, 40, 50);
    assert_ok(tg_assign(tg_slice(flat, 0, 4, INT64_MIN, -2), F32(7, 8, 9)));
    assert_values(base, 9, 10, 8, 3, 7, 50);
    assert_values(repeated, 10, 10, 7, 7);
    assert_ok(tg_assign(base, F32(1, 2, 3)));
    assert_values(flipped, 1, 1, 2, 2, 3, 3);
  }
}

TEST(copies_do_not_share_assignments) {
  tg_tensor* x = counting(SHAPE(2, 2));
  tg_tensor* copies[] = {tg_clone(x),
                         tg_contiguous(x),
                         tg_detach(x),
                         tg_cast(x, TG_FLOAT32),
                         times(x, 1),
                         tg_cat(&x, 1, 0),
                         tg_pad(x, INTS(0, 0), 0, NULL)};
  tg_tensor* reordered = tg_reshape(tg_transpose(x, 0, 1), SHAPE(4));
  assert_ok(tg_realize(copies, COUNT(copies)));
  assert_ok(tg_assign(part(x, 0, 1), number(9)));
  assert_values(x, 9, 9, 2, 3);
  assert_values(reordered, 0, 2, 1, 3);
  for (size_t i = 0; i < COUNT(copies); i++) {
    assert_values(copies[i], 0, 1, 2, 3);
    assert_ok(tg_assign(part(copies[i], 1, 2), number(-1)));
    assert_values(copies[i], 0, 1, -1, -1);
  }
  assert_values(x, 9, 9, 2, 3);
}

TEST(an_assigned_value_and_its_target_stay_separate) {
  tg_tensor *source = F32(1, 2), *target = F32(0, 0);
  assert_ok(tg_assign(target, source));
  realized(target);
  assert_ok(tg_assign(part(source, 0, 1), number(7)));
  assert_ok(tg_assign(part(target, 1, 2), number(8)));
  assert_values(source, 7, 2);
  assert_values(target, 1, 8);
}

TEST(equal_expressions_are_separate_tensors) {
  tg_tensor* x = F32(1, 2);
  tg_tensor *a = tg_neg(x), *b = tg_neg(x);
  assert_ok(tg_realize(TENSORS(a, b)));
  assert_ok(tg_assign(part(a, 0, 1), number(7)));
  assert_values(a, 7, -2);
  assert_values(b, -1, -2);
  assert_values(tg_neg(x), -1, -2);
}

TEST(a_value_that_overlaps_its_target_is_read_before_it_is_written) {
  enum { n = 100003 };
  double* expected = scratch(n, sizeof *expected);
  tg_tensor* x = counting(SHAPE(n));
  assert_ok(tg_assign(part(x, 1, n), part(x, 0, n - 1)));
  for (int i = 1; i < n; i++) expected[i] = i - 1;
  assert_array(x, expected, n, 0);

  x = counting(SHAPE(n));
  assert_ok(tg_assign(x, reversed(x)));
  for (int i = 0; i < n; i++) expected[i] = n - 1 - i;
  assert_array(x, expected, n, 0);

  tg_tensor* m = MATRIX(2, 2, 1, 2, 3, 4);
  assert_ok(tg_assign(m, tg_transpose(m, 0, 1)));
  assert_values(m, 1, 3, 2, 4);
  assert_ok(tg_assign(m, tg_matmul(m, m)));
  assert_values(m, 7, 15, 10, 22);
  assert_ok(tg_assign(m, tg_sub(m, part(m, 0, 1))));
  assert_values(m, 0, 0, 3, 7);
}

JIT_FUNCTION(swap_inputs) {
  tg_tensor* first = tg_clone(in[0]);
  TRY(tg_assign(in[0], plus(in[1], 0)));
  return tg_assign(in[1], first);
}

TEST(two_tensors_can_be_swapped) {
  tg_tensor *a = F32(1, 2), *b = F32(3, 4);
  tg_jit* jit = jit_of(swap_inputs, NULL, NULL);
  for (int i = 0; i < 5; i++) {
    assert_ok(tg_jit_call(jit, TENSORS(a, b), NULL, 0));
    assert_values(i % 2 ? a : b, 1, 2);
    assert_values(i % 2 ? b : a, 3, 4);
  }
}

TEST(an_assignment_writes_into_wrapped_memory) {
  static float data[] = {1, 2, 3, 4};
  tg_tensor* odd =
      tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2}, (int64_t[]){-2}, 1, data + 3, NULL, NULL, NULL);
  tg_tensor *before = times(odd, 10), *copy = realized(tg_clone(odd));
  assert_ok(tg_assign(odd, F32(8, 9)));
  realized(odd);
  assert_memory_equal(data, ((float[]){1, 9, 3, 8}), sizeof data);
  assert_values(before, 40, 20);
  assert_values(copy, 4, 2);
}

TEST(a_realized_clone_of_wrapped_memory_is_a_real_copy) {
  static float data[] = {1, 2};
  tg_tensor* x = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2}, NULL, 1, data, NULL, NULL, NULL);
  tg_tensor* copy = realized(tg_clone(x));
  data[0] = 7;
  assert_ok(tg_mark_changed(x));
  assert_values(x, 7, 2);
  assert_values(copy, 1, 2);
}

TEST(readonly_memory_refuses_assignments) {
  static const float data[] = {1, 2};
  tg_tensor* x =
      tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2}, NULL, 1, (void*)data, NULL, NULL, "readonly=1");
  assert_error(tg_assign(x, number(0)), TG_ERR_ARGUMENT, "read");
  assert_error(tg_assign(part(x, 0, 1), number(0)), TG_ERR_ARGUMENT);
  tg_tensor* copy = tg_clone(x);
  assert_ok(tg_assign(part(copy, 0, 1), number(5)));
  assert_values(copy, 5, 2);
  assert_values(x, 1, 2);
}

TEST(assign_takes_weak_scalars_of_no_higher_kind) {
  tg_tensor *wide = F64(0), *whole = VECTOR(TG_INT8, 0);
  assert_ok(tg_assign(wide, number(0.1)));
  assert_same(wide, F64(0.1));
  assert_ok(tg_assign(wide, integer(3)));
  assert_ok(tg_assign(whole, integer(-4)));
  assert_error(tg_assign(whole, number(0.5)), TG_ERR_DTYPE, "assign");
  assert_error(tg_assign(BOOLS(0), integer(1)), TG_ERR_DTYPE);
  assert_same(wide, F64(3));
  assert_same(whole, VECTOR(TG_INT8, -4));
}

TEST(assign_refuses_what_does_not_fit_and_changes_nothing) {
  tg_tensor* x = F32(1, 2);
  assert_error(tg_assign(x, F32(1, 2, 3)), TG_ERR_SHAPE, "assign", "(2", "(3");
  assert_error(tg_assign(x, counting(SHAPE(2, 2))), TG_ERR_SHAPE);
  assert_error(tg_assign(x, F64(1, 2)), TG_ERR_DTYPE, "float32", "float64");
  assert_error(tg_assign(tg_expand(x, SHAPE(3, 2)), number(0)), TG_ERR_ARGUMENT, "share");
  static float data[3];
  tg_tensor* windows =
      tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2, 2}, (int64_t[]){1, 1}, 2, data, NULL, NULL, NULL);
  assert_error(tg_assign(windows, number(0)), TG_ERR_ARGUMENT);
  assert_ok(tg_assign(part(x, 0, 0), number(0)));
  assert_values(x, 1, 2);
}

TEST(a_schedule_made_before_an_assignment_computes_the_old_values) {
  tg_tensor* x = F32(1, 2);
  tg_tensor* y = tg_neg(x);
  tg_schedule* schedule = tg_schedule_new(&y, 1);
  assert_ok(tg_assign(x, plus(x, 10)));
  assert_values(x, 11, 12);
  assert_ok(tg_schedule_run(schedule));
  assert_values(y, -1, -2);
}

TEST(running_a_schedule_does_not_undo_a_later_assignment) {
  tg_tensor* y = tg_neg(F32(1, 2));
  tg_schedule* schedule = tg_schedule_new(&y, 1);
  assert_ok(tg_assign(y, F32(7, 8)));
  assert_ok(tg_schedule_run(schedule));
  assert_values(y, 7, 8);
}

int main(void) { return run_all_tests(); }
