// Short ways to write and call the functions that JITs capture.
#pragma once

#include <stdatomic.h>

#include "support/builders.h"

// How often the test's JIT functions have run.
extern atomic_int function_calls;

// Leaves a callback with the call's error, if there is one.
#define TRY(call)              \
  do {                         \
    tg_error* error_ = (call); \
    if (error_) return error_; \
  } while (0)

// Both define a function whose body runs in a scope, which the library ends.
#define JIT_PARAMETERS                                                                        \
  UNUSED void *user, UNUSED tg_tensor *const *in, UNUSED size_t n_in, UNUSED tg_tensor **out, \
      UNUSED size_t n_out
#define JIT_FUNCTION(name)                          \
  static tg_error* name##_body(JIT_PARAMETERS);     \
  static tg_error* name(JIT_PARAMETERS) {           \
    function_calls++;                               \
    TRY(tg_scope_begin());                          \
    return name##_body(user, in, n_in, out, n_out); \
  }                                                 \
  static tg_error* name##_body(JIT_PARAMETERS)

#define DICT_PARAMETERS UNUSED void *user, UNUSED tg_dict *in, UNUSED tg_dict *out
#define DICT_FUNCTION(name)                      \
  static tg_error* name##_body(DICT_PARAMETERS); \
  static tg_error* name(DICT_PARAMETERS) {       \
    function_calls++;                            \
    TRY(tg_scope_begin());                       \
    return name##_body(user, in, out);           \
  }                                              \
  static tg_error* name##_body(DICT_PARAMETERS)

typedef tg_error* JitFunction(JIT_PARAMETERS);

// in[0] + in[1], and the sum of in[0].
JitFunction add_inputs, sum_input;

tg_jit* jit_of(JitFunction* function, void* user, const char* options);

// Calls a JIT of one output: CALL gives the output, CALL_ERROR the error.
#define CALL(jit, ...) call_at(__FILE__, __LINE__, jit, TENSORS(__VA_ARGS__))
#define CALL_ERROR(jit, ...) call_error(jit, TENSORS(__VA_ARGS__))
tg_tensor* call_at(const char* file, int line, tg_jit* jit, tg_tensor* const* in, size_t count);
tg_error* call_error(tg_jit* jit, tg_tensor* const* in, size_t count);

// The error of a function that may be refused at the warm-up call or only at the capture.
#define CAPTURE_ERROR(jit, ...) capture_error(jit, TENSORS(__VA_ARGS__))
tg_error* capture_error(tg_jit* jit, tg_tensor* const* in, size_t count);
