// JITs, schedules and programs that version 1 of the format wrote. They are never written again:
// every release must open them as they are, and run their machine code.
#include "support/shipping.h"
#include "support/testing.h"

static void* fixture(const char* name, const char* options) {
  void* handle = tg_load(cpu, text("%s/format/fixtures/v1/%s.tg", TG_TEST_SOURCES, name), options);
  assert_good(handle);
  return handle;
}

// y = x @ -w, for one to three rows.
static void check_scores(tg_jit* jit) {
  tg_dict* outputs = tg_jit_call_dict(jit, DICT({"x", MATRIX(3, 2, 1, 2, 3, 4, 5, 6)}), NULL);
  assert_values(tg_dict_get(outputs, "y"), 21, 43, 65);
  assert_ok(tg_assign(tg_dict_get(tg_jit_state(jit), "w"), MATRIX(2, 1, -1, 0)));
  assert_values(CALL(jit, MATRIX(1, 2, 7, 8)), 7);
}

TEST(a_jit_opens) {
  check_scores(fixture("jit", NULL));
  check_scores(fixture("jit_native", NULL));
}

TEST(a_jit_opens_with_a_variable) {
  tg_jit* jit = fixture("jit_variable", NULL);
  assert_values(CALL(jit, integer(2), F32(4)), 5);
  assert_values(tg_dict_get(tg_jit_state(jit), "state_0"), 1, 0, 4, 0);
}

TEST(a_jit_opens_with_a_gradient_and_two_captures) {
  tg_jit* jit = fixture("jit_gradient", NULL);
  tg_tensor* w = tg_dict_get(tg_jit_state(jit), "w");
  CALL(jit, F32(10, 10));
  assert_values(tg_grad(w), 11, 12);
  assert_ok(tg_set_grad(w, NULL));
  CALL(jit, F32(3, 4));
  assert_values(tg_grad(w), 3, 4);
}

// It adds 1 to w, and returns x * w and the one-hot form of a class below 3.
TEST(a_jit_opens_with_its_ancestry_and_the_causes_of_its_checks) {
  tg_jit* jit = fixture("jit_ancestry", NULL);
  tg_tensor *w = tg_dict_get(tg_jit_state(jit), "w"), *out[2], *slope;
  assert_ok(tg_jit_call(jit, TENSORS(F32(3, 4), I32(1)), out, 2));
  assert_values(out[0], 9, 16);
  assert_values(out[1], 0, 1, 0);
  assert_error(tg_gradient(sum_all(tg_mul(out[0], w)), &w, 1, &slope), TG_ERR_JIT, "history");
  assert_error(tg_jit_call(jit, TENSORS(F32(3, 4), I32(3)), out, 2), TG_ERR_ARGUMENT, "one_hot");
}

TEST(a_training_step_opens_and_goes_on) {
  const double* losses = train(fixture("jit_training", NULL), 4, 7);
  assert_array(vector_of(TG_FLOAT64, losses, 3), VALUES(1.4201344, 3.9592485, 3.8325098), 1e-5);
}

TEST(a_schedule_opens) {
  tg_schedule* schedule = fixture("schedule", NULL);
  assert_ok(tg_schedule_run(schedule));
  assert_values(tg_schedule_output(schedule, 0), 9);
}

static void check_doubling(tg_program* program) {
  tg_tensor* y = NULL;
  assert_ok(tg_program_run(program, TENSORS(F32(1, 2, 3)), &y, 1));
  assert_values(y, 2, 4, 6);
}

TEST(a_program_opens) { check_doubling(fixture("program", NULL)); }

// A convolution, attention and an int8 layer over a batch of 1 to 64, which counts its calls. It
// has code for every processor of the format. The sample's outputs are PyTorch's, in float64.
static void check_shipped_model(tg_jit* jit) {
  tg_dict* sample = fixture("shipped_sample", NULL);
  tg_tensor *image = tg_dict_get(sample, "image"), *label = tg_dict_get(sample, "label");
  tg_tensor* best = tg_dict_get(sample, "best");
  assert_close(CALL(jit, image, label), best, 1e-5);
  assert_close(CALL(jit, part(image, 0, 1), part(label, 0, 1)), part(best, 0, 1), 1e-5);
  assert_values(tg_dict_get(tg_jit_state(jit), "calls"), 2);
}

TEST(a_shipped_model_opens_and_is_compiled_anew) { check_shipped_model(fixture("shipped", NULL)); }

TEST(a_shipped_model_runs_without_the_compiler) {
  use_context("compiler=off");
  check_shipped_model(fixture("shipped", "trust=1"));
}

TEST(machine_code_still_runs) {
  use_context("compiler=off");
  check_scores(fixture("jit_native", "trust=1"));
  check_doubling(fixture("program", "trust=1"));
}

int main(void) { return run_all_tests(); }
