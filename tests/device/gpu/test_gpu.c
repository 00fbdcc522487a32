// What a GPU adds to the runtime: its memory, its files and its queue. No kernel here runs on the
// CPU, so none needs LLVM.
#include <sys/wait.h>
#include <unistd.h>

#include "support/folders.h"
#include "support/shipping.h"
#include "support/testing.h"

static tg_device* host(void) { return tg_device_get(context, "CPU"); }
static const char* place_of(tg_tensor* x) { return tg_device_name(tg_device_of(x)); }

TEST(the_device_is_listed_and_a_missing_one_says_why) {
  const char* name = tg_device_name(cpu);
  assert_string_not_equal(name, "CPU");
  assert_string_equal(tg_device_name(tg_dict_get(tg_devices(context), name)), name);
  const char* absent = text("%.*s:63", (int)strcspn(name, ":"), name);
  assert_fails(tg_device_get(context, absent), TG_ERR_DEVICE, absent, "not available", "only");
  tg_context* other = tg_context_new(text("device=%s", name));
  assert_string_equal(tg_device_name(tg_device_get(other, NULL)), name);
}

TEST(data_of_every_dtype_goes_there_and_back_with_no_kernel) {
  for (size_t i = 0; i < COUNT(all_dtypes); i++) {
    tg_tensor* x = VECTOR(all_dtypes[i], 1, 0, 1);
    assert_values(tg_to(tg_to(x, host()), cpu), 1, 0, 1);
    assert_int_equal(numel_of(realized(tg_to(tg_empty(cpu, all_dtypes[i], SHAPE(0, 2)), host()))),
                     0);
  }
  assert_values(number(2.5), 2.5);
  assert_counter("kernels_compiled", 0);
}

TEST(views_are_read_with_no_kernel) {
  tg_tensor* x = counting(SHAPE(3, 2));
  assert_values(tg_transpose(x, 0, 1), 0, 2, 4, 1, 3, 5);
  assert_values(reversed(part(x, 1, 3)), 4, 5, 2, 3);
  assert_values(tg_expand(part(x, 2, 3), SHAPE(2, 2)), 4, 5, 4, 5);
  assert_counter("kernels_run", 0);
}

TEST(the_host_gets_no_address_in_the_device) {
  float data[] = {1};
  int released = 0;
  assert_fails(
      tg_wrap(cpu, TG_FLOAT32, (int64_t[]){1}, NULL, 1, data, count_release, &released, NULL),
      TG_ERR_DEVICE, "tg_to");
  assert_int_equal(released, 1);
  void* pointer = NULL;
  assert_error(tg_data_pointer(F32(1), &pointer), TG_ERR_DEVICE, tg_device_name(cpu));
  struct DLManagedTensorVersioned* lent = NULL;
  assert_error(tg_to_dlpack(F32(1), &lent), TG_ERR_DEVICE, "tg_to");
}

TEST(memory_is_counted_reused_limited_and_given_back) {
  SCOPED realized(plus(filled(SHAPE(1024), 1), 2));
  assert_counter("live_bytes", 0);
  assert_counter("cached_bytes", 8192);
  int64_t allocations = counter("allocations");
  SCOPED assert_all(plus(filled(SHAPE(1024), 5), 2), 7);
  assert_counter("allocations", allocations);
  assert_ok(tg_context_trim(context));
  assert_counter("cached_bytes", 0);

  assert_fails(tg_empty(cpu, TG_UINT8, SHAPE(1LL << 44)), TG_ERR_MEMORY, "on the device");
  assert_ok(tg_context_set(context, "memory_limit=4K"));
  assert_fails(tg_empty(cpu, TG_UINT8, SHAPE(5000)), TG_ERR_MEMORY, "memory_limit");
  assert_values(plus(F32(1), 2), 3);
}

TEST(memory_and_kernels_may_be_dropped_while_they_are_at_work) {
  use_context("allocator_cache=0 kernel_cache=0 schedule_cache=0");
  tg_tensor* total = filled(SHAPE(4096), 0);
  for (int i = 1; i <= 3; i++) total = ALONE(realized(tg_add(total, filled(SHAPE(4096), i))));
  SCOPED realized(times(total, 3));
  assert_ok(tg_synchronize(cpu));
  assert_all(total, 6);
}

JIT_FUNCTION(add_row_to_state) {
  TRY(tg_assign(user, tg_add(user, tg_gather(in[0], 0, in[1]))));
  out[0] = sum_all(user);
  return NULL;
}

// A kernel's parameters are limited, on OpenCL to as few as 64 buffers.
TEST(many_operands_are_shared_among_kernels) {
  tg_tensor* sum = F32(0, 1);
  for (int i = 1; i < 130; i++) sum = tg_add(sum, F32(i, 1));
  const int64_t before = counter("kernels_run");
  assert_values(sum, 129 * 65, 130);
  assert_counter("kernels_run", before + 3);
}

TEST(a_bad_index_fails_its_own_call_and_changes_no_state) {
  tg_tensor *kept = F32(0, 0), *table = F32(1, 10);
  tg_jit* jit = jit_of(add_row_to_state, kept, NULL);
  for (int call = 1; call <= 5; call++) {
    assert_values(CALL(jit, table, I32(1, 0)), 11 * call);
    if (call >= 2) assert_error(CALL_ERROR(jit, table, I32(0, 2)), TG_ERR_ARGUMENT, "index");
    assert_values(kept, 10 * call, call);
  }
}

JIT_FUNCTION(double_elsewhere) {
  out[0] = tg_to(times(tg_to(in[0], cpu), 2), user);
  return NULL;
}

TEST(a_jit_copies_to_the_device_and_back) {
  tg_jit* jit = jit_of(double_elsewhere, host(), NULL);
  float data[] = {0, 7};
  tg_tensor* x = tg_wrap(host(), TG_FLOAT32, (int64_t[]){2}, NULL, 1, data, NULL, NULL, NULL);
  for (int call = 0; call < 5; call++) {
    data[0] = (float)call;
    tg_tensor* y = CALL(jit, x);
    assert_string_equal(place_of(y), "CPU");
    assert_values(y, 2 * call, 14);
  }
  assert_int_equal(function_calls, 2);
}

TEST(tensors_are_saved_from_the_device_and_loaded_onto_any) {
  tg_tensor* x = counting(SHAPE(2, 2));
  tg_dict* all = DICT({"x", x}, {"view", tg_transpose(x, 0, 1)}, {"bools", BOOLS(1, 0)});
  const char* names[] = {"all.tg", "all.safetensors"};
  for (size_t i = 0; i < 2 * COUNT(names); i++) {
    const char* path = text("%s/%s", new_folder(), names[i / 2]);
    assert_ok(tg_save(all, path, NULL));
    tg_device* onto = i % 2 ? cpu : host();
    tg_dict* loaded = tg_load(onto, path, NULL);
    assert_string_equal(place_of(tg_dict_get(loaded, "x")), tg_device_name(onto));
    assert_values(tg_dict_get(loaded, "view"), 0, 2, 1, 3);
    assert_values(tg_dict_get(loaded, "bools"), 1, 0);
  }
  tg_dict* both =
      loaded_from(bytes_saved(DICT({"a", x}, {"b", realized(tg_to(x, host()))}), NULL), NULL);
  assert_string_equal(place_of(tg_dict_get(both, "a")), tg_device_name(cpu));
  assert_string_equal(place_of(tg_dict_get(both, "b")), "CPU");
  assert_values(tg_dict_get(both, "b"), 0, 1, 2, 3);
}

TEST(a_target_is_saved_with_its_limits) {
  tg_target* target = tg_device_target(cpu);
  assert_true(json_int(describe(target), "most_threads") >= 1);
  tg_target* loaded = loaded_from(bytes_saved(target, NULL), NULL);
  assert_string_equal(tg_blob_data(tg_describe(loaded, NULL)),
                      tg_blob_data(tg_describe(target, NULL)));
  tg_program* kernel = tg_schedule_kernel(tg_schedule_new(TENSORS(plus(F32(1, 2), 3))), 0);
  assert_contains(tg_blob_data(tg_target_code(loaded, kernel, "form=source")), "tg_kernel");
}

TEST(a_training_step_saved_on_one_device_goes_on_on_another) {
  Place device = {context, cpu};
  Place interpreter = use_context("interpret=on");
  cpu = interpreter.cpu = host();
  Trainer* first = new_trainer(NULL);
  train(first->step, 0, 2);
  tg_blob* from_cpu = bytes_saved(first->step, NULL);
  const double* expected = train(first->step, 2, 8);

  use_place(device);
  tg_jit* second = loaded_from(from_cpu, NULL);
  const double* on_device = train(second, 2, 6);
  tg_blob* from_device = bytes_saved(second, NULL);

  use_place(interpreter);
  const double* back = train(loaded_from(from_device, NULL), 6, 8);
  for (int i = 0; i < 6; i++)
    assert_true(agree(i < 4 ? on_device[i] : back[i - 4], expected[i], 1e-5));
}

typedef struct Network {
  tg_layer *first, *norm, *second, *last;
  tg_optimizer* optimizer;
} Network;

JIT_FUNCTION(train_network) {
  const Network* net = user;
  tg_tensor* x = tg_relu(tg_layer_call(net->norm, tg_layer_call(net->first, in[0])));
  x = tg_relu(tg_layer_call(net->second, tg_max_pool2d(x, INTS(2, 2), NULL)));
  out[0] = tg_cross_entropy(tg_layer_call(net->last, tg_reshape(x, SHAPE(8, -1))), in[1], NULL);
  TRY(tg_optimizer_zero_grad(net->optimizer));
  TRY(tg_backward(out[0]));
  return tg_optimizer_step(net->optimizer);
}

enum { network_steps = 12 };

static double* network_losses(const char* options) {
  use_context(options);
  restart_noise(3);
  Network* net = scratch(1, sizeof *net);
  *net = (Network){tg_conv_layer(cpu, 1, 4, INTS(3, 3), "bias=off"),
                   tg_batchnorm_layer(cpu, 4, NULL), tg_conv_layer(cpu, 4, 8, INTS(3, 3), NULL),
                   tg_linear_layer(cpu, 72, 4, NULL), NULL};
  tg_tensor* parameters[7];
  tg_dict* model = DICT({"a", net->first}, {"b", net->norm}, {"c", net->second}, {"d", net->last});
  assert_ok(tg_dict_tensors(tg_parameters(model), COUNT(parameters), parameters));
  net->optimizer = tg_sgd(parameters, COUNT(parameters), 0.05, "momentum=0.9");
  tg_jit* step = jit_of(train_network, net, "warmup=0");
  tg_tensor *images = noise(TG_FLOAT32, SHAPE(8, 1, 12, 12)), *labels = I32(0, 1, 2, 3, 3, 2, 1, 0);
  double* losses = scratch(network_steps, sizeof *losses);
  for (int i = 0; i < network_steps; i++) losses[i] = item(CALL(step, images, labels));
  return losses;
}

TEST(a_convolutional_network_trains_as_in_the_interpreter) {
  const double* expected = network_losses("training=on interpret=on");
  const double* actual = network_losses("training=on");
  for (int i = 0; i < network_steps; i++) assert_true(agree(actual[i], expected[i], 1e-4));
  assert_true(actual[network_steps - 1] < actual[0] / 2);
}

TEST(compiled_kernels_come_back_from_the_disk_with_no_compiler) {
  const char* folder = new_folder();
  for (int run = 0; run < 2; run++) {
    tg_context* own = tg_context_new(text("cache=%s compiler=%s", folder, run ? "off" : "on"));
    tg_tensor* x = tg_arange(tg_device_get(own, tg_device_name(cpu)), TG_FLOAT32, 0, 5, 1);
    assert_values(tg_sum(tg_contiguous(tg_mul(x, x)), ALL_AXES, false), 30);
    assert_int_equal(tg_counter(own, run ? "disk_cache_hits" : "kernels_compiled"), 2);
    if (run) assert_error(tg_realize(TENSORS(tg_exp(x))), TG_ERR_UNSUPPORTED, "compiler=off");
  }
}

static int exit_status_of(pid_t child) {
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  return status;
}

TEST(a_forked_process_gets_an_error_instead_of_a_hang) {
  tg_tensor* x = realized(plus(F32(1), 2));
  pid_t child = fork();
  if (child == 0) {
    alarm(10);
    double value = 0;
    tg_error* error = tg_item(x, &value);
    _exit(tg_error_code(error) == TG_ERR_DEVICE && strstr(tg_error_message(error), "fork") ? 0 : 1);
  }
  assert_int_equal(exit_status_of(child), 0);
  assert_values(x, 3);
}

int main(void) { return run_all_tests(); }
