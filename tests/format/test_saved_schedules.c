// Schedules and programs through a file, and the kernels that inspecting one lists.
#include "support/shipping.h"
#include "support/testing.h"

static const char* loops_of(tg_program* program) {
  tg_blob* code = tg_program_code(program, NULL);
  assert_good(code);
  return tg_blob_data(code);
}

static tg_schedule* example_schedule(void) {
  tg_tensor* product = tg_matmul(counting(SHAPE(2, 3)), counting(SHAPE(3, 2)));
  tg_tensor* sums = tg_sum(tg_contiguous(product), AXES(1), true);
  return tg_schedule_new(TENSORS(tg_sub(product, sums), part(plus(sums, 1), 1, 2)));
}

TEST(save_schedule) {
  tg_blob* file = SAVED_ALONE(example_schedule(), NULL);
  if (!file_to_continue()) continue_in_another_process(file, true);
  tg_schedule* loaded =
      file_to_continue() ? tg_load(cpu, file_to_continue(), NULL) : loaded_from(file, NULL);
  tg_schedule* original = example_schedule();
  assert_counter("kernels_run", 0);
  const int64_t kernels = tg_schedule_kernel_count(original);
  assert_true(kernels > 1);
  assert_int_equal(tg_schedule_kernel_count(loaded), kernels);
  for (size_t i = 0; i < (size_t)kernels; i++) {
    assert_string_equal(loops_of(tg_schedule_kernel(loaded, i)),
                        loops_of(tg_schedule_kernel(original, i)));
  }
  assert_ok(tg_schedule_run(loaded));
  assert_values(tg_schedule_output(loaded, 0), -13, -10, -40, -28);
  assert_values(tg_schedule_output(loaded, 1), 69);
  assert_counter("kernels_run", kernels);
  assert_fails(tg_schedule_output(loaded, 2), TG_ERR_ARGUMENT, "out of range");
  assert_fails(tg_save_bytes(loaded, NULL), TG_ERR_ARGUMENT, "has run");
}

TEST(a_schedule_realizes_the_tensors_saved_with_it) {
  tg_tensor* y = plus(F32(1, 2), 3);
  tg_dict* both = DICT({"y", y}, {"schedule", tg_schedule_new(TENSORS(y))});
  both = loaded_from(bytes_saved(both, NULL), NULL);
  assert_false(tg_is_realized(tg_dict_get(both, "y")));
  assert_ok(tg_schedule_run(tg_dict_get(both, "schedule")));
  assert_true(tg_is_realized(tg_dict_get(both, "y")));
  assert_values(tg_dict_get(both, "y"), 4, 5);
}

TEST(an_output_is_not_a_view_of_wrapped_memory) {
  float* memory = scratch(1, sizeof *memory);
  tg_tensor* x = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){1}, NULL, 1, memory, NULL, NULL, NULL);
  tg_tensor* output = tg_schedule_output(tg_schedule_new(&x, 1), 0);
  assert_ok(tg_assign(output, F32(5)));
  assert_values(output, 5);
  assert_values(x, 0);
}

static tg_program* doubling(void) {
  return tg_schedule_kernel(tg_schedule_new(TENSORS(times(F32(0, 0, 0), 2))), 0);
}

static tg_tensor* result_of(tg_program* program, tg_tensor* x) {
  tg_tensor* y = NULL;
  assert_ok(tg_program_run(program, &x, 1, &y, 1));
  return y;
}

TEST(save_program) {
  if (file_to_continue()) {
    assert_values(result_of(tg_load(cpu, file_to_continue(), "trust=1"), F32(4, 5, 6)), 8, 10, 12);
    return;
  }
  continue_in_another_process(SAVED_ALONE(doubling(), "native=1"), false);
  tg_program* program = loaded_from(SAVED_ALONE(doubling(), NULL), NULL);
  assert_string_equal(tg_program_name(program), "E_3");
  assert_string_equal(loops_of(program), loops_of(doubling()));
  assert_values(result_of(program, F32(1, 2, 3)), 2, 4, 6);
  assert_values(result_of(program, reversed(F32(1, 2, 3))), 6, 4, 2);
}

TEST(a_program_checks_its_tensors) {
  tg_program* program = doubling();
  tg_tensor* y = NULL;
  assert_error(tg_program_run(program, TENSORS(F32(1, 2)), &y, 1), TG_ERR_SHAPE, "(3)", "(2)");
  assert_error(tg_program_run(program, TENSORS(I32(1, 2, 3)), &y, 1), TG_ERR_DTYPE, "int32");
  assert_error(tg_program_run(program, NULL, 0, &y, 1), TG_ERR_ARGUMENT, "1 inputs");
  assert_null(y);
}

TEST(parts_of_a_larger_whole_are_not_saved_alone) {
  assert_fails(tg_save_bytes(tg_schedule_kernel(example_schedule(), 0), NULL), TG_ERR_UNSUPPORTED,
               "its schedule");
  tg_schedule* plan = tg_jit_plan(CAPTURED(sum_input, NULL, NULL, F32(1, 2)));
  assert_fails(tg_save_bytes(plan, NULL), TG_ERR_ARGUMENT, "part of the JIT");
}

TEST(inspecting_lists_kernels_inputs_and_state) {
  Trainer* trainer = new_trainer(NULL);
  train(trainer->step, 0, 2);
  tg_dict* all =
      DICT({"step", trainer->step}, {"schedule", example_schedule()}, {"program", doubling()});
  const cJSON* objects = objects_in(bytes_saved(all, "native=1"));

  const cJSON* jit = json_find(objects, "kind", "jit");
  const cJSON* kernels = json_array(jit, "kernels");
  assert_int_equal(cJSON_GetArraySize(kernels), tg_jit_kernel_count(trainer->step));
  assert_string_equal(json_text(kernels->child, "name"),
                      kernel_name(tg_jit_plan(trainer->step), 0));
  assert_string_equal(json_text(json_array(jit, "inputs")->child->next, "dtype"), "int32");
  const cJSON* moment = json_find(json_array(jit, "state"), "name", "0.exp_avg");
  assert_int_equal(json_array(moment, "shape")->child->next->valueint, 16);
  assert_int_equal(json_count(json_array(jit, "state"), "name", "random_state"), 1);
  assert_int_equal(cJSON_GetArraySize(json_array(jit, "cpus")), 1);

  assert_int_equal(
      cJSON_GetArraySize(json_array(json_find(objects, "kind", "schedule"), "kernels")),
      tg_schedule_kernel_count(example_schedule()));
  const cJSON* program = json_find(objects, "kind", "program");
  assert_int_equal(json_count(json_array(program, "kernels"), "name", "E_3"), 1);
}

int main(void) { return run_all_tests(); }
