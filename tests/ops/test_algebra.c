// Einsum, the factorizations and Newton-Schulz.
#include "support/shipping.h"
#include "support/testing.h"

static tg_tensor* transposed(tg_tensor* x) { return tg_transpose(x, -2, -1); }

static void assert_orthonormal_columns(tg_tensor* x) {
  int64_t n = size_of(x, 1);
  assert_close(tg_dot(transposed(x), x), tg_eye(cpu, tg_dtype_of(x), n, n), 1e-6);
}

TEST(dot_and_a_linear_with_a_vector_give_known_answers) {
  assert_values(tg_dot(F32(1, 2), F32(3, 4)), 11);
  assert_same(tg_linear(MATRIX(2, 2, 1, 2, 3, 4), F32(10, -1), F32(1, 0)),
              MATRIX(2, 2, 11, -2, 31, -4));
}

TEST(einsum_gives_known_answers) {
  tg_tensor* x = MATRIX(2, 2, 1, 2, 3, 4);
  assert_values(tg_einsum("ii", &x, 1), 5);
  assert_same(tg_einsum("...i->...", &x, 1), F32(3, 7));
  assert_same(tg_einsum("ij, jk, k -> i", TENSORS(x, x, F32(1, -1))), F32(-3, -7));
}

TEST(einsum_contracts_a_chain_from_its_cheap_end) {
  int64_t n = INT64_C(1) << 24;
  tg_tensor *tall = tg_expand(F32(1), SHAPE(n, 2)), *vector = tg_expand(F32(1), SHAPE(n));
  // Any order that makes a square first is past the limit on shapes, with its axis of 2.
  tg_tensor* y =
      tg_einsum("bi,ij,jk,k->bi", TENSORS(transposed(tall), tall, transposed(tall), vector));
  assert_shape(y, 2, n);
  assert_int_equal(count_nodes(y, "contract"), 3);
  assert_int_equal(count_nodes(y, "mul"), 0);
}

TEST(qr_has_lapacks_signs) {
  tg_tensor *q = NULL, *r = NULL;
  assert_ok(tg_qr(MATRIX(2, 2, 3, 5, 4, 10), false, &q, &r));
  assert_near(q, -0.6, -0.8, -0.8, 0.6);
  assert_near(r, -5, -11, 0, 2);
}

TEST(svd_of_a_singular_matrix_has_orthonormal_factors) {
  tg_tensor *x = MATRIX(2, 3, 1, 2, 2, 2, 4, 4), *u = NULL, *s = NULL, *vh = NULL;
  assert_ok(tg_svd(x, false, &u, &s, &vh));
  assert_near(s, sqrt(45), 0);
  assert_orthonormal_columns(u);
  assert_orthonormal_columns(transposed(vh));
  assert_close(tg_matmul(tg_mul(u, s), vh), x, 1e-6);
}

TEST(a_factorization_repeats_a_few_kernels_and_runs_once_for_all_its_results) {
  tg_tensor *u = NULL, *s = NULL, *vh = NULL;
  assert_ok(tg_svd(noise(TG_FLOAT32, SHAPE(22, 20)), true, &u, &s, &vh));
  realized(u);
  int64_t run = counter("kernels_run");
  assert_between(counter("kernels_compiled"), 1, (double)run / 4);
  realized(s);
  realized(vh);
  assert_counter("kernels_run", run + 2);
}

static tg_tensor* factors_summed(tg_tensor* x, bool full) {
  tg_tensor *q = NULL, *r = NULL, *u = NULL, *s = NULL, *vh = NULL;
  assert_ok(tg_qr(x, full, &q, &r));
  assert_ok(tg_svd(x, full, &u, &s, &vh));
  return tg_add(sum_all(r), sum_all(s));
}

TEST(a_saved_graph_keeps_the_gradients_of_factorizations) {
  use_context("interpret=on");
  for (int full = 0; full < 2; full++) {
    tg_tensor *input = tg_input(cpu, TG_FLOAT32, SHAPE(3, 2)), *x = noise(TG_FLOAT32, SHAPE(3, 2));
    tg_graph* graph = tg_graph_new(DICT({"x", input}), DICT({"y", factors_summed(input, full)}));
    tg_dict* outputs = tg_graph_apply(loaded_from(bytes_saved(graph, NULL), NULL), DICT({"x", x}));
    assert_close(gradient(tg_dict_get(outputs, "y"), x), gradient(factors_summed(x, full), x),
                 1e-6);
  }
}

TEST(newton_schulz_converges_to_an_orthogonal_matrix) {
  tg_tensor* x = MATRIX(3, 2, 1, 2, 3, -4, 5, 6);
  assert_orthonormal_columns(tg_newton_schulz(x, 9, VALUES(1.5, -0.5), 1e-7));
  assert_near(tg_newton_schulz(MATRIX(1, 2, 3, 4), 0, VALUES(2), 5), 0.3, 0.4);
}

TEST(linear_algebra_refuses_bad_arguments) {
  tg_tensor *x = counting(SHAPE(2, 3)), *a = x, *b = x, *c = x;
  tg_tensor* huge = tg_expand(F32(1), SHAPE(1 << 20, 1 << 20));
  assert_fails(tg_dot(x, NULL), TG_ERR_ARGUMENT, "dot");
  assert_fails(tg_einsum(NULL, &x, 1), TG_ERR_ARGUMENT, "formula");
  assert_fails(tg_einsum("", NULL, 0), TG_ERR_ARGUMENT, "einsum");
  assert_fails(tg_einsum("ij", &x, SIZE_MAX), TG_ERR_ARGUMENT, "einsum");
  assert_fails(tg_einsum("i\xff", &x, 1), TG_ERR_ARGUMENT, "position 1");
  assert_fails(tg_einsum("ii", &x, 1), TG_ERR_SHAPE, "subscript i", "2 and 3");
  assert_fails(tg_newton_schulz(x, 1, NULL, 2, 0), TG_ERR_ARGUMENT, "coefficients");
  assert_fails(tg_newton_schulz(x, INT64_MAX, VALUES(1), 0), TG_ERR_ARGUMENT, "steps");
  assert_fails(tg_newton_schulz(F32(1), 1, VALUES(1), 0), TG_ERR_SHAPE, "newton_schulz");
  assert_error(tg_qr(x, false, &a, NULL), TG_ERR_ARGUMENT, "qr");
  assert_error(tg_qr(huge, false, &a, &b), TG_ERR_UNSUPPORTED, "limit");
  assert_error(tg_svd(huge, false, &a, &b, &c), TG_ERR_UNSUPPORTED, "limit");
  assert_error(tg_svd(tg_cast(x, TG_INT32), true, &a, &b, &c), TG_ERR_DTYPE, "svd");
  assert_true(a == NULL && b == NULL && c == NULL);
}

int main(void) { return run_all_tests(); }
