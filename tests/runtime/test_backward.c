// Gradients of results of any shape, and for tensors that are not marked.
#include "support/testing.h"

TEST(a_result_of_any_shape_takes_its_own_gradient) {
  tg_tensor *x = marked(F32(1, 2)), *dx = NULL;
  tg_tensor* y = tg_mul(x, x);
  assert_ok(tg_gradient_with(y, F32(10, 100), &x, 1, &dx));
  assert_values(dx, 20, 400);
  assert_ok(tg_backward_with(y, F64(1, -1)));
  assert_same(tg_grad(x), F32(2, -4));
  assert_error(tg_backward_with(y, F32(1)), TG_ERR_SHAPE, "can't be the gradient");
  assert_error(tg_backward_with(y, NULL), TG_ERR_ARGUMENT);
  assert_error(tg_gradient_with(y, NULL, &x, 1, &dx), TG_ERR_ARGUMENT);
  assert_null(dx);
  assert_error(tg_backward_all(NULL, NULL), TG_ERR_ARGUMENT);
}

TEST(unmarked_tensors_get_gradients_unless_turned_off) {
  tg_tensor *x = F32(2), *off = F32(3);
  assert_ok(tg_set_requires_grad(off, false));
  assert_ok(tg_backward_all(tg_mul(x, off), NULL));
  assert_ok(tg_backward_all(tg_mul(x, off), F32(10)));
  assert_values(tg_grad(x), 33);
  assert_false(tg_has_grad(off));
}

TEST(a_gradient_that_nobody_asks_for_is_dropped) {
  tg_tensor *asked = F32(2), *unasked = F32(3);
  for (int pass = 1; pass <= 40; pass++) {
    assert_ok(tg_backward_all(tg_mul(asked, unasked), NULL));
    if (pass % 10 == 0) assert_values(tg_grad(asked), 3 * pass);
  }
  assert_fails(tg_grad(unasked), TG_ERR_ARGUMENT, "not kept");
  assert_ok(tg_set_grad(unasked, NULL));
  assert_ok(tg_backward_all(tg_mul(asked, unasked), NULL));
  assert_values(tg_grad(unasked), 2);
}

TEST(an_optimizers_step_drops_the_gradients_of_data) {
  tg_tensor *w = F32(2), *x = F32(3);
  tg_optimizer* optimizer = tg_sgd(&w, 1, 0.5, NULL);
  assert_ok(tg_backward_all(tg_mul(w, x), NULL));
  assert_ok(tg_optimizer_step(optimizer));
  assert_values(w, 0.5);
  assert_fails(tg_grad(x), TG_ERR_ARGUMENT, "not kept");
}

int main(void) { return run_all_tests(); }
