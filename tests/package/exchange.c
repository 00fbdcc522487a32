// The C program of check_exchange.py, which says what it does.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tg.h>

enum { most_elements = 20 };

static void check(tg_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tg_error_message(error));
  exit(1);
}

static const char* path_of(const char* folder, const char* name) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

static tg_tensor* square_of(tg_device* device, tg_dtype dtype, const void* data) {
  return tg_from_data(device, dtype, (int64_t[]){2, 2}, 2, data, 4 * tg_dtype_size(dtype));
}

static tg_error* predict(void* w, tg_tensor* const* inputs, size_t n_inputs, tg_tensor** outputs,
                         size_t n_outputs) {
  if (n_inputs != 1 || n_outputs != 1) return tg_error_new(TG_ERR_ARGUMENT, "one in, one out");
  tg_tensor* scores = tg_matmul(inputs[0], w);
  outputs[0] = tg_softmax(scores, -1);
  tg_release(scores);
  return NULL;
}

static void save(tg_context* context, tg_device* device, const char* folder) {
  tg_tensor* x = tg_randn(device, TG_FLOAT32, (int64_t[]){4, 3}, 2);
  tg_tensor* w = tg_randn(device, TG_FLOAT32, (int64_t[]){3, 5}, 2);
  tg_jit* model = tg_jit_new(context, predict, w, NULL, "warmup=0");
  tg_tensor* y = NULL;
  check(tg_jit_call(model, &x, 1, &y, 1));
  check(tg_save(model, path_of(folder, "model"), "native=on"));

  tg_tensor* floats = square_of(device, TG_FLOAT32, (float[]){-0.0F, 1e-45F, INFINITY, 0.1F});
  const int64_t longs[] = {INT64_MIN, -1, (INT64_C(1) << 53) + 1, INT64_MAX};
  const struct {
    const char* name;
    tg_tensor* tensor;
  } entries[] = {
      {"bool", square_of(device, TG_BOOL, (bool[]){true, false, false, true})},
      {"uint8", square_of(device, TG_UINT8, (uint8_t[]){0, 1, 128, 255})},
      {"int64", square_of(device, TG_INT64, longs)},
      {"float16", tg_cast(floats, TG_FLOAT16)},
      {"bfloat16", tg_cast(floats, TG_BFLOAT16)},
      {"float32", floats},
      {"float64", square_of(device, TG_FLOAT64, (double[]){-0.0, 5e-324, -INFINITY, 0.1})},
      {"x", x},
      {"w", w},
      {"y", y},
  };
  tg_dict* tensors = tg_dict_new();
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
    check(tg_dict_set(tensors, entries[i].name, entries[i].tensor));
  }
  check(tg_save(tensors, path_of(folder, "tensors"), NULL));
}

static void print(const char* name, tg_tensor* tensor) {
  check(tg_check(tensor));
  unsigned char bytes[most_elements * sizeof(uint64_t)];
  const size_t size = tg_dtype_size(tg_dtype_of(tensor));
  const size_t count = (size_t)tg_numel(tensor);
  if (count > most_elements) check(tg_error_new(TG_ERR_SHAPE, "too many elements"));
  check(tg_read(tensor, bytes, count * size));
  printf("%s", name);
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, bytes + i * size, size);
    printf(" %" PRIx64, bits);
  }
  puts("");
}

static void show(tg_device* device, const char* folder) {
  tg_dict* tensors = tg_load(device, path_of(folder, "tensors"), NULL);
  check(tg_check(tensors));
  for (int64_t i = 0; i < tg_dict_size(tensors); i++) {
    const char* name = tg_dict_name(tensors, (size_t)i);
    print(name, tg_dict_get(tensors, name));
  }
  tg_tensor* x = tg_dict_get(tensors, "x");
  tg_tensor* output = NULL;
  check(tg_jit_call(tg_load(device, path_of(folder, "model"), NULL), &x, 1, &output, 1));
  print("output", output);
}

int main(int argc, char** argv) {
  tg_scope_begin();
  tg_context* context = tg_context_new(NULL);
  tg_device* device = tg_device_get(context, NULL);
  if (argc == 4 && strcmp(argv[1], "save") == 0) {
    check(tg_seed(context, strtoull(argv[3], NULL, 10)));
    save(context, device, argv[2]);
  } else {
    for (int i = 2; i < argc; i++) show(device, argv[i]);
  }
  tg_scope_end();
  return 0;
}
