// Saved JITs: models to save, and a second process to load them in.
#pragma once

#include "support/inspection.h"
#include "support/jits.h"

// A JIT that has been called twice with these inputs, and so has captured.
#define CAPTURED(function, user, options, ...) \
  captured(jit_of(function, user, options), TENSORS(__VA_ARGS__))
tg_jit* captured(tg_jit* jit, tg_tensor* const* in, size_t count);

// Both fail the test on an error, and try_loading passes it on.
tg_blob* bytes_saved(void* handle, const char* options);
void* loaded_from(tg_blob* file, const char* options);
void* try_loading(tg_blob* file, const char* options);
// A file that lasts until the scope ends, while all that `handle`'s expression made is released.
#define SAVED_ALONE(handle, options) (begin_scope(), end_scope_saving(handle, options))
tg_blob* end_scope_saving(void* handle, const char* options);
const cJSON* objects_in(tg_blob* file);

// Two layers with a dropout between them, and Adam. The step takes (8, 4) floats and 8 labels.
typedef struct Trainer {
  tg_tensor *hidden, *output;
  tg_optimizer* optimizer;
  tg_jit* step;
} Trainer;
Trainer* new_trainer(const char* options);
// Steps on the batches [first, last), each of which is the same in every process. Gives the losses.
double* train(tg_jit* step, int first, int last);

// Runs this test again in a process of its own, in which file_to_continue gives the file's path.
// If `plugin` is false, that process has a copy of the library with no compiler beside it.
#define continue_in_another_process(file, plugin) continue_test(__func__, file, plugin)
void continue_test(const char* name, tg_blob* file, bool plugin);
// NULL in the first process.
const char* file_to_continue(void);
