#include "support/jits.h"

#include "support/testing.h"

atomic_int function_calls;

tg_error* add_inputs(JIT_PARAMETERS) {
  function_calls++;
  out[0] = tg_add(in[0], in[1]);
  return NULL;
}

tg_error* sum_input(JIT_PARAMETERS) {
  function_calls++;
  out[0] = sum_all(in[0]);
  return NULL;
}

tg_jit* jit_of(JitFunction* function, void* user, const char* options) {
  tg_jit* jit = tg_jit_new(context, function, user, NULL, options);
  assert_good(jit);
  return jit;
}

tg_tensor* call_at(const char* file, int line, tg_jit* jit, tg_tensor* const* in, size_t count) {
  tg_tensor* output = NULL;
  check_ok(file, line, tg_jit_call(jit, in, count, &output, 1));
  return output;
}

tg_error* call_error(tg_jit* jit, tg_tensor* const* in, size_t count) {
  // Not NULL to begin with, since a failed call must clear it.
  tg_tensor* output = (tg_tensor*)jit;
  tg_error* error = tg_jit_call(jit, in, count, &output, 1);
  if (error) assert_null(output);
  return error;
}

tg_error* capture_error(tg_jit* jit, tg_tensor* const* in, size_t count) {
  tg_error* error = call_error(jit, in, count);
  return error ? error : call_error(jit, in, count);
}
