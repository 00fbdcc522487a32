// A gradient is right or it is an error.
#include "support/testing.h"

static tg_tensor* square(tg_tensor* x) { return tg_mul(x, x); }

static tg_error* gradient_error(tg_tensor* y, tg_tensor* const* wrt, size_t count) {
  tg_tensor* gradients[] = {y, y};
  tg_error* error = tg_gradient(y, wrt, count, gradients);
  for (size_t i = 0; i < count; i++) assert_null(gradients[i]);
  return error;
}

TEST(ties_share_or_give_the_gradient_as_documented) {
  tg_tensor* x = MATRIX(1, 4, 3, 3, 0, -1);
  assert_values(gradient(tg_max(x, ALL_AXES, false), x), 0.5, 0.5, 0, 0);
  assert_values(gradient(tg_maximum(x, number(0)), x), 1, 1, 0.5, 0);
  assert_values(gradient(tg_minimum(x, number(0)), x), 0, 0, 0.5, 1);
  assert_values(gradient(tg_relu(x), x), 1, 1, 0, 0);
  assert_values(gradient(tg_max_pool2d(x, SHAPE(2), NULL), x), 1, 0, 1, 0);
  tg_tensor* image = tg_reshape(F32(0, 7, 7, 7), SHAPE(1, 1, 2, 2));
  assert_values(gradient(tg_max_pool2d(image, SHAPE(2, 2), NULL), image), 0, 1, 0, 0);
}

TEST(a_gradient_has_its_inputs_dtype) {
  tg_tensor *narrow = F32(3), *wide = F64(5), *gradients[2];
  assert_ok(
      tg_gradient(tg_mul(tg_cast(narrow, TG_FLOAT64), wide), TENSORS(narrow, wide), gradients));
  assert_same(gradients[0], F32(5));
  assert_same(gradients[1], F64(3));
}

TEST(detach_and_integers_stop_the_gradient) {
  tg_tensor* x = F32(2.5, 3);
  assert_values(gradient(tg_mul(x, tg_detach(x)), x), 2.5, 3);
  assert_values(gradient(tg_mul(x, tg_cast(x, TG_INT32)), x), 2, 3);
}

TEST(an_intermediate_can_be_differentiated_against) {
  tg_tensor* x = F32(1, 2);
  tg_tensor *h = times(x, 3), *gradients[3];
  assert_ok(tg_gradient(sum_all(tg_add(square(h), x)), TENSORS(h, x, h), gradients));
  assert_values(gradients[0], 6, 12);
  assert_values(gradients[1], 19, 37);
  assert_values(gradients[2], 6, 12);
  tg_tensor* y = sum_all(x);
  assert_values(gradient(y, y), 1);
}

TEST(equal_tensors_have_separate_gradients) {
  tg_tensor* a = tg_full(cpu, TG_FLOAT32, SHAPE(2), 1);
  tg_tensor* b = tg_full(cpu, TG_FLOAT32, SHAPE(2), 1);
  assert_values(gradient(tg_add(a, times(b, 5)), a), 1, 1);
  tg_tensor* x = F32(1, 2);
  tg_tensor *first = tg_neg(x), *second = tg_neg(x);
  assert_values(gradient(tg_add(first, times(second, 5)), second), 5, 5);
}

TEST(marked_tensors_keep_history_across_realize_and_read) {
  tg_tensor* x = marked(F32(1, 2));
  tg_tensor* h = realized(square(x));
  tg_tensor* y = sum_all(square(h));
  assert_values(y, 17);
  tg_tensor* first = gradient(y, x);
  assert_values(first, 4, 32);
  assert_values(gradient(first, x), 12, 48);
}

TEST(a_path_that_a_realize_has_cut_is_an_error_that_says_to_mark) {
  tg_tensor* x = F32(1, 2);
  tg_tensor* h = realized(square(x));
  assert_error(gradient_error(sum_all(h), TENSORS(x)), TG_ERR_ARGUMENT, "requires_grad");
  // The path that remains would give only a part.
  assert_error(gradient_error(sum_all(tg_add(h, x)), TENSORS(x)), TG_ERR_ARGUMENT, "requires_grad");
  tg_tensor* later = realized(tg_exp(h));
  tg_release(h);
  assert_error(gradient_error(sum_all(tg_add(later, x)), TENSORS(x)), TG_ERR_ARGUMENT);
}

TEST(marking_too_late_does_not_give_a_part) {
  tg_tensor* x = F32(1, 2);
  tg_tensor* cut = realized(square(x));
  tg_tensor* y = sum_all(tg_add(cut, marked(x)));
  assert_error(gradient_error(y, TENSORS(x)), TG_ERR_ARGUMENT);
}

TEST(a_realize_that_is_on_no_path_cuts_nothing) {
  tg_tensor *x = F32(1, 2), *scale = realized(plus(F32(2, 3), 1));
  realized(tg_exp(x));
  assert_values(gradient(tg_mul(x, scale), x), 3, 4);
  assert_values(gradient(tg_mul(x, realized(square(tg_detach(x)))), x), 1, 4);
}

TEST(gradient_refuses_what_has_none) {
  tg_tensor *x = F32(1, 2), *unrelated = F32(1, 2), *whole = I32(1, 2);
  tg_tensor* y = sum_all(tg_mul(x, whole));
  assert_error(gradient_error(y, TENSORS(x, unrelated)), TG_ERR_ARGUMENT, "gradient");
  assert_error(gradient_error(y, TENSORS(x, whole)), TG_ERR_DTYPE);
  assert_error(gradient_error(square(x), TENSORS(x)), TG_ERR_SHAPE);
  assert_error(gradient_error(tg_cast(y, TG_INT32), TENSORS(x)), TG_ERR_DTYPE);
  assert_error(tg_set_requires_grad(whole, true), TG_ERR_DTYPE);
  assert_error(tg_backward(y), TG_ERR_ARGUMENT, "backward");
}

TEST(backward_adds_to_the_gradient_of_every_marked_tensor) {
  tg_tensor *a = marked(F32(1, 2)), *b = marked(F32(3)), *unused = marked(F32(1)), *plain = F32(2);
  tg_tensor* y = sum_all(tg_mul(tg_mul(a, b), plain));
  assert_ok(tg_backward(y));
  tg_tensor* first = tg_grad(a);
  assert_ok(tg_backward(y));
  assert_values(tg_grad(a), 12, 12);
  assert_values(tg_grad(b), 12);
  assert_values(first, 6, 6);
  assert_false(tg_has_grad(unused) || tg_has_grad(plain) || tg_requires_grad(plain));
  assert_fails(tg_grad(unused), TG_ERR_ARGUMENT);
}

TEST(an_unmarked_tensor_gets_no_gradient_from_backward) {
  tg_tensor *a = marked(F32(2)), *b = marked(F32(3));
  assert_ok(tg_set_requires_grad(b, false));
  assert_ok(tg_backward(tg_mul(a, b)));
  assert_values(tg_grad(a), 3);
  assert_false(tg_has_grad(b));
}

TEST(set_grad_replaces_or_clears_the_gradient) {
  tg_tensor* x = marked(F32(1, 2));
  assert_ok(tg_set_grad(x, F32(10, 20)));
  assert_ok(tg_backward(sum_all(x)));
  assert_error(tg_set_grad(x, F32(1)), TG_ERR_SHAPE);
  assert_error(tg_set_grad(x, F64(1, 2)), TG_ERR_DTYPE);
  assert_error(tg_set_grad(x, tg_to(F32(1, 2), tg_device_get(context, "CPU:1"))), TG_ERR_DEVICE);
  assert_values(tg_grad(x), 11, 21);
  assert_ok(tg_set_grad(x, NULL));
  assert_false(tg_has_grad(x));
}

TEST(a_gradient_that_refers_to_its_own_tensor_does_not_leak) {
  tg_tensor* x = marked(F32(1, 2));
  assert_ok(tg_backward(sum_all(square(x))));
  assert_values(tg_grad(x), 2, 4);
  tg_tensor* y = marked(F32(3));
  assert_ok(tg_set_grad(y, y));
  assert_values(tg_grad(y), 3);
}

TEST(a_gradient_uses_the_values_from_before_an_assignment) {
  tg_tensor *x = marked(F32(1, 2)), *scale = F32(3, 4);
  tg_tensor* y = realized(sum_all(tg_mul(x, scale)));
  assert_ok(tg_assign(scale, number(100)));
  realized(scale);
  assert_values(gradient(y, x), 3, 4);
}

TEST(assigning_to_a_marked_tensor_cuts_its_history) {
  tg_tensor *x = marked(F32(1, 2)), *source = marked(F32(5, 6));
  assert_ok(tg_assign(x, tg_mul(x, source)));
  assert_true(tg_requires_grad(x));
  assert_ok(tg_backward(sum_all(square(x))));
  assert_values(tg_grad(x), 10, 24);
  assert_false(tg_has_grad(source));
}

TEST(a_gradient_through_an_assignment_is_right_or_refused) {
  tg_tensor *x = marked(F32(1, 2)), *target = F32(0, 0, 7), *result;
  assert_ok(tg_assign(part(target, 0, 2), times(x, 3)));
  tg_error* error = tg_gradient(tg_add(sum_all(square(target)), sum_all(x)), &x, 1, &result);
  if (error) {
    assert_error(error, TG_ERR_ARGUMENT);
  } else {
    assert_values(result, 19, 37);
  }
}

TEST(a_cut_path_to_an_unmarked_view_is_an_error) {
  tg_tensor *x = tg_reshape(F32(1, 2, 3, 4), SHAPE(2, 2)), *result;
  tg_tensor* squares = realized(sum_all(tg_mul(x, x)));
  assert_error(tg_gradient(tg_add(squares, sum_all(x)), &x, 1, &result), TG_ERR_ARGUMENT, "cut");
}

TEST(a_gradient_refuses_a_marked_view_whose_base_was_assigned) {
  tg_tensor *base = F32(1, 2, 3, 4), *x = marked(part(base, 0, 2)), *result;
  tg_tensor* squares = sum_all(tg_mul(x, x));
  assert_ok(tg_assign(part(base, 2, 4), number(0)));
  assert_error(tg_gradient(tg_add(squares, sum_all(x)), &x, 1, &result), TG_ERR_ARGUMENT,
               "assigned");
}

TEST(a_gradient_refuses_wrapped_memory_that_has_changed) {
  static float memory = 1;
  tg_tensor *x = tg_wrap(cpu, TG_FLOAT32, NULL, NULL, 0, &memory, NULL, NULL, NULL), *result;
  tg_tensor* weight = marked(F32(2));
  tg_tensor* loss = realized(sum_all(tg_mul(x, weight)));
  memory = 7;
  assert_ok(tg_mark_changed(x));
  assert_error(tg_gradient(loss, &weight, 1, &result), TG_ERR_ARGUMENT, "changed");
  assert_values(gradient(tg_mul(x, weight), weight), 7);
}

TEST(a_gradient_reaches_a_number_inside_a_graph) {
  tg_tensor *scale = number(5), *x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_graph* graph = tg_graph_new(DICT({"x", x}), DICT({"y", tg_mul(x, scale)}));
  tg_tensor* y = tg_dict_get(tg_graph_apply(graph, DICT({"x", F32(1, 2)})), "y");
  assert_values(gradient(tg_add(sum_all(y), scale), scale), 4);
}

TEST(a_gathers_gradient_sums_many_terms_accurately) {
  enum { terms = 100000 };
  tg_tensor* x = F32(1, 2);
  tg_tensor* picked = tg_gather(x, 0, tg_full(cpu, TG_INT32, SHAPE(terms), 1));
  assert_near(gradient(times(picked, 0.1), x), 0, terms * 0.1);
}

TEST(unmarked_weights_train_on_between_evaluations) {
  tg_tensor* weights[] = {F32(1), F32(1)};
  for (int step = 0; step < 100; step++) {
    SCOPED {
      tg_tensor* gradients[2];
      tg_tensor* product = tg_mul(weights[0], weights[1]);
      assert_ok(tg_gradient(sum_all(product), weights, 2, gradients));
      for (int i = 0; i < 2; i++) {
        assert_ok(tg_assign(weights[i], tg_sub(weights[i], times(gradients[i], 0.01))));
      }
      assert_ok(tg_realize(weights, 2));
      double expected = pow(0.99, 2 * (step + 1));
      assert_between(item(tg_mul(weights[0], weights[1])), expected - 1e-5, expected + 1e-5);
    }
  }
}

int main(void) { return run_all_tests(); }
