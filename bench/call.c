/* Usage: call BATCHES < NUMBERS
 * Reads a, b and c, of 16 numbers each, and replays a*b+c from a JIT. Prints the best batch's
 * seconds for one call and the release of its output, and then that output. */
#include <stdio.h>
#include <stdlib.h>
#include <tg.h>

#include "clock.h"

enum { INPUTS = 3, LENGTH = 16, BATCH = 100 };

static void check(tg_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "error: %s\n", tg_error_message(error));
  exit(EXIT_FAILURE);
}

static tg_error* multiply_add(void* user, tg_tensor* const* inputs, size_t n_inputs,
                              tg_tensor** outputs, size_t n_outputs) {
  (void)user, (void)n_inputs, (void)n_outputs;
  tg_tensor* product = tg_mul(inputs[0], inputs[1]);
  outputs[0] = tg_add(product, inputs[2]);
  tg_release(product);
  return NULL;
}

int main(int argc, char** argv) {
  const long batches = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  float numbers[INPUTS][LENGTH];
  if (batches < 1 || fread(numbers, sizeof numbers, 1, stdin) != 1) return EXIT_FAILURE;

  tg_context* context = tg_context_new(NULL);
  tg_device* device = tg_device_get(context, "CPU");
  tg_jit* jit = tg_jit_new(context, multiply_add, NULL, NULL, NULL);
  tg_tensor* inputs[INPUTS];
  for (int i = 0; i < INPUTS; ++i) {
    inputs[i] =
        tg_from_data(device, TG_FLOAT32, (int64_t[]){LENGTH}, 1, numbers[i], sizeof *numbers);
  }

  tg_tensor* output = NULL;
  double best = 1e9;
  for (long batch = 0; batch < batches; ++batch) {
    const double start = now();
    for (int call = 0; call < BATCH; ++call) {
      tg_release(output);
      check(tg_jit_call(jit, inputs, INPUTS, &output, 1));
    }
    const double taken = (now() - start) / BATCH;
    if (taken < best) best = taken;
  }

  float results[LENGTH];
  check(tg_read(output, results, sizeof results));
  printf("%g\n", best);
  for (int i = 0; i < LENGTH; ++i) printf("%.9g\n", results[i]);
  return EXIT_SUCCESS;
}
