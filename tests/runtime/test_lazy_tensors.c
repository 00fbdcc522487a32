// Tensors compute nothing until asked, and then no more than they must.
#include "support/testing.h"

TEST(wrap_shares_host_memory) {
  static float data[] = {1, 2, 3, 4, 5, 6};
  tg_tensor* x = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2, 3}, NULL, 2, data, NULL, NULL, NULL);
  assert_true(tg_is_realized(x));
  assert_ptr_equal(pointer_of(x), data);
  assert_counter("allocations", 0);
  assert_values(times(x, 2), 2, 4, 6, 8, 10, 12);
}

// base[offset::step] on each axis of a cube, with a negative step counting from the end.
static void check_wrapped_slice(int rank, const int64_t* steps, int64_t offset) {
  enum { side = 6 };
  static float base[side * side * side];
  for (size_t i = 0; i < COUNT(base); i++) base[i] = (float)i;
  int64_t shape[3], strides[3], first = 0, stride = 1, count = 1;
  bool contiguous = true;
  for (int axis = rank - 1; axis >= 0; axis--, stride *= side) {
    shape[axis] = steps[axis] == 1 ? side - offset : side / 2;
    strides[axis] = steps[axis] * stride;
    first += (steps[axis] > 0 ? offset : side - 1 - offset) * stride;
    contiguous &= strides[axis] == count;
    count *= shape[axis];
  }
  double* expected = scratch((size_t)count, sizeof *expected);
  for (int64_t i = 0; i < count; i++) {
    int64_t position = first, rest = i;
    for (int axis = rank - 1; axis >= 0; rest /= shape[axis--]) {
      position += rest % shape[axis] * strides[axis];
    }
    expected[i] = base[position];
  }

  begin_case("steps %s, offset %d", list_text(steps, (size_t)rank), (int)offset);
  tg_tensor* x =
      tg_wrap(cpu, TG_FLOAT32, shape, strides, (size_t)rank, base + first, NULL, NULL, NULL);
  check_shape(HERE, x, shape, (size_t)rank);
  assert_int_equal(tg_is_contiguous(x), contiguous);
  assert_ptr_equal(pointer_of(x), base + first);
  assert_array(x, expected, (size_t)count, 0);
  for (int64_t i = 0; i < count; i++) expected[i] += 1;
  assert_array(plus(x, 1), expected, (size_t)count, 0);
  end_case();
}

TEST(wrap_accepts_any_strides) {
  static const int64_t choices[] = {-2, 1, 2};
  for (int rank = 1, cases = 3; rank <= 3; rank++, cases *= 3) {
    for (int i = 0; i < cases; i++) {
      int64_t steps[] = {choices[i % 3], choices[i / 3 % 3], choices[i / 9]};
      SCOPED check_wrapped_slice(rank, steps, 0);
      SCOPED check_wrapped_slice(rank, steps, 1);
    }
  }
}

static tg_tensor* one_then(tg_tensor* x) { return tg_cat(TENSORS(I32(1), x), 0); }

TEST(cat_after_compare) { assert_values(one_then(tg_eq(I32(1), integer(0))), 1, 0); }
TEST(cat_after_divide) { assert_values(one_then(tg_div(I32(1), F32(2))), 1, 0.5); }
TEST(cat_after_log) { assert_values(one_then(tg_log(I32(1))), 1, 0); }
TEST(cat_after_exp) { assert_near(one_then(tg_exp(I32(1))), 1, exp(1)); }

// Runs what x still needs, and gives the first letter of each kernel's name.
static const char* run_and_spell(tg_tensor* x) {
  tg_schedule* schedule = tg_schedule_new(&x, 1);
  assert_good(schedule);
  size_t count = (size_t)tg_schedule_kernel_count(schedule);
  char* letters = scratch(count + 1, 1);
  for (size_t i = 0; i < count; i++) letters[i] = kernel_name(schedule, i)[0];
  assert_ok(tg_schedule_run(schedule));
  return letters;
}

TEST(shared_reduce_runs_once) {
  tg_tensor *x = counting(SHAPE(8, 8)), *l = filled(SHAPE(8, 8), 1), *r = filled(SHAPE(8, 8), 2);
  SCOPED assert_int_equal(count_nodes(tg_mul(sum_all(x), sum_all(x)), "reduce"), 1);

  tg_tensor* d = sum_all(x);
  tg_tensor* left = tg_add(d, l);
  tg_tensor* right = tg_add(tg_reshape(tg_reshape(d, SHAPE(1)), SHAPE(1, 1)), r);
  assert_string_equal(run_and_spell(left), "rE");
  assert_string_equal(run_and_spell(right), "E");
  assert_all(left, 2017);
  assert_all(right, 2018);
  assert_counter("kernels_run", 3);
}

TEST(kernel_names_tell_their_kind) {
  tg_tensor* sums = tg_sum(filled(SHAPE(8, 64), 1), AXES(1), false);
  tg_tensor* doubled = times(filled(SHAPE(37), 2), 2);
  assert_string_equal(kernel_name(tg_schedule_new(&sums, 1), 0), "r_8_64");
  assert_string_equal(kernel_name(tg_schedule_new(&doubled, 1), 0), "E_37");
  assert_all(sums, 64);
  assert_all(doubled, 4);
}

TEST(graph_lists_its_variables) {
  tg_tensor* x = counting(SHAPE(10, 10));
  assert_int_equal(tg_dict_size(tg_variables(x)), 0);

  tg_tensor *a = tg_variable(cpu, "a", 1, 10, 2), *b = tg_variable(cpu, "b", 1, 10, 6);
  for (int axis = 0; axis < 2; axis++) {
    tg_tensor* cut = tg_slice_sym(x, axis, integer(0), a, 1);
    tg_dict* variables = tg_variables(cut);
    assert_int_equal(tg_dict_size(variables), 1);
    assert_values(tg_dict_get(variables, "a"), 2);
    assert_values(sum_all(cut), axis == 0 ? 190 : 910);
  }

  tg_tensor* row = counting(SHAPE(10));
  tg_tensor* joined = tg_cat(
      TENSORS(tg_slice_sym(row, 0, integer(0), a, 1), tg_slice_sym(row, 0, integer(0), b, 1)), 0);
  tg_dict* variables = tg_variables(joined);
  assert_int_equal(tg_dict_size(variables), 2);
  assert_values(tg_dict_get(variables, "a"), 2);
  assert_values(tg_dict_get(variables, "b"), 6);
  const cJSON* listed = json_find(json_array(describe(joined), "variables"), "name", "b");
  assert_int_equal(json_int(listed, "min"), 1);
  assert_int_equal(json_int(listed, "max"), 10);
  assert_int_equal(json_int(listed, "value"), 6);
  assert_values(joined, 0, 1, 0, 1, 2, 3, 4, 5);
}

TEST(nothing_runs_until_a_value_is_needed_and_then_only_once) {
  tg_tensor* y = tg_relu(tg_sub(F32(1, 5), F32(3, 3)));
  assert_shape(y, 2);
  assert_false(tg_is_realized(y));
  assert_counter("kernels_run", 0);
  assert_counter("kernels_compiled", 0);
  assert_values(y, 0, 2);
  assert_true(tg_is_realized(y));
  assert_values(realized(y), 0, 2);
  assert_counter("kernels_run", 1);
}

TEST(tensors_realized_together_share_their_work) {
  tg_tensor* x = counting(SHAPE(8, 8));
  tg_tensor *a = ALONE(tg_add(x, sum_all(x))), *b = ALONE(tg_mul(F32(1, 2), sum_all(x)));
  tg_schedule* schedule = tg_schedule_new(TENSORS(a, b));
  int reductions = 0;
  for (int64_t i = 0; i < tg_schedule_kernel_count(schedule); i++) {
    reductions += kernel_name(schedule, (size_t)i)[0] == 'r';
  }
  assert_int_equal(reductions, 1);
  assert_ok(tg_realize(TENSORS(a, b, a)));
  assert_values(part(tg_flatten(a, 0, 1), 0, 2), 2016, 2017);
  assert_values(b, 2016, 4032);
}

TEST(a_new_value_of_a_scalar_compiles_nothing) {
  tg_tensor *x = F32(1, 2), *i = I32(1, 2);
  int64_t compiled = 0;
  for (int n = 3; n < 40; n++) {
    assert_values(times(x, n + 0.5), n + 0.5, 2 * n + 1);
    assert_values(tg_add(i, integer(n)), n + 1, n + 2);
    if (n == 3) compiled = counter("kernels_compiled");
  }
  assert_counter("kernels_compiled", compiled);
}

TEST(a_plain_loop_compiles_and_schedules_once) {
  int64_t schedules = 0;
  for (int i = 0; i < 20; i++) {
    SCOPED assert_values(sum_all(tg_mul(F32(i, 1), F32(2, 3))), 2 * i + 3);
    if (i == 0) schedules = counter("cached_schedules");
  }
  assert_counter("kernels_compiled", 1);
  assert_counter("cached_schedules", schedules);
}

TEST(wrapped_memory_is_read_again_once_marked_as_changed) {
  static float data[] = {1, 2, 3};
  tg_tensor* x = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){3}, NULL, 1, data, NULL, NULL, NULL);
  tg_tensor* before = realized(sum_all(x));
  data[1] = 20;
  assert_ok(tg_mark_changed(x));
  assert_values(sum_all(x), 24);
  assert_values(before, 6);
}

TEST(from_data_copies) {
  float data[] = {1, 2};
  tg_tensor* x = tg_from_data(cpu, TG_FLOAT32, SHAPE(2), data, sizeof data);
  data[0] = 9;
  assert_values(x, 1, 2);
}

int main(void) { return run_all_tests(); }
