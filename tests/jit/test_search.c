// Beam search. Each context has its own memory cache, so a new one stands in for a new process.
#include <glob.h>
#include <unistd.h>

#include "support/folders.h"
#include "support/testing.h"

JIT_FUNCTION(product) {
  out[0] = tg_matmul(in[0], in[1]);
  return NULL;
}

typedef struct Log {
  char text[1 << 14];
} Log;

static void append(void* user, const char* line) {
  Log* log = user;
  strncat(log->text, line, sizeof log->text - strlen(log->text) - 1);
}

typedef struct Outcome {
  int64_t searches, compiled;
  const char* log;
  const void* bytes;
} Outcome;

enum { rows = 37, depth = 67, columns = 45 };

// Captures and checks a matmul in a new context.
static Outcome tune(const char* cache, const char* options) {
  const Place outer = {context, cpu};
  tg_context* own = tg_context_new(text("cache=%s", cache));
  use_place((Place){own, tg_device_get(own, "CPU")});
  Log* log = scratch(1, sizeof *log);
  assert_ok(tg_context_set_log(own, append, log, NULL));
  restart_noise(1);
  tg_tensor* a = noise(TG_FLOAT32, SHAPE(rows, depth));
  tg_tensor* b = noise(TG_FLOAT32, SHAPE(depth, columns));
  tg_tensor* result = CALL(jit_of(product, NULL, text("warmup=0 %s", options)), a, b);
  const Outcome outcome = {counter("beam_searches"), counter("kernels_compiled"), log->text,
                           bytes_of(result)};
  assert_close(result, tg_matmul(a, b), 1e-5);
  use_place(outer);
  return outcome;
}

TEST(a_second_process_searches_and_compiles_nothing) {
  const char* folder = new_folder();
  const Outcome first = tune(folder, "beam=1"), second = tune(folder, "beam=1");
  assert_true(first.searches > 0);
  assert_int_equal(second.searches, 0);
  assert_int_equal(second.compiled, 0);
  assert_memory_equal(first.bytes, second.bytes, sizeof(float) * rows * columns);
  assert_int_equal(tune(folder, "beam=2").searches, first.searches);
}

TEST(damaged_choices_are_searched_again) {
  const char* folder = new_folder();
  const int64_t searches = tune(folder, "beam=1").searches;
  glob_t entries = {0};
  assert_int_equal(glob(text("%s/*/*", folder), 0, NULL, &entries), 0);
  for (size_t i = 0; i < entries.gl_pathc; i++) {
    // The value lies just before the entry's checksum.
    FILE* file = fopen(entries.gl_pathv[i], "r+");
    assert_non_null(file);
    assert_int_equal(fseek(file, -10, SEEK_END), 0);
    fputs("\x7f\x7e", file);
    fclose(file);
  }
  globfree(&entries);
  assert_int_equal(tune(folder, "beam=1").searches, searches);
  assert_int_equal(tune(folder, "beam=1").searches, 0);
}

TEST(without_time_only_stored_choices_are_used) {
  const char* folder = new_folder();
  const Outcome hurried = tune(folder, "beam=1 beam_seconds=0 beam_log=on");
  assert_int_equal(hurried.searches, 0);
  assert_contains(hurried.log, "out of time");
  assert_true(tune(folder, "beam=1").searches > 0);
  assert_null(strstr(tune(folder, "beam=1 beam_seconds=0 beam_log=on").log, "out of time"));
}

TEST(a_search_that_runs_out_of_time_stops_and_is_not_stored) {
  const char* folder = new_folder();
  const Outcome hurried = tune(folder, "beam=4 beam_seconds=0.002 beam_log=on");
  assert_between(hurried.searches, 0, 1);
  assert_contains(hurried.log, "out of time");
  assert_contains(tune(folder, "beam=4 beam_seconds=0 beam_log=on").log, "the disk cache has 0");
}

TEST(progress_is_logged_only_when_asked) {
  assert_string_equal(tune("off", "beam=1").log, "");
  const char* log = tune("off", "beam=1 beam_log=on").log;
  assert_contains(log, "beam search: 1/");
  assert_contains(log, " r_37_45_67: ");
  assert_contains(log, " variants, 0 with other results");
  assert_fails(tg_jit_new(context, product, NULL, NULL, "beam_seconds=-1"), TG_ERR_ARGUMENT,
               "beam_seconds");
}

JIT_FUNCTION(awkward) {
  tg_tensor* index = tg_reshape(tg_argmax(in[0], 0, false), SHAPE(1, 50));
  TRY(tg_assign(user, tg_add(user, tg_log(tg_abs(in[0])))));
  out[0] = tg_sqrt(tg_abs(tg_gather(in[0], 0, index)));
  return NULL;
}

TEST(a_search_changes_no_tensor_and_copes_with_indices) {
  tg_tensor *total = filled(SHAPE(9, 50), 0), *expected = filled(SHAPE(9, 50), 0);
  tg_jit *tuned = jit_of(awkward, total, "beam=1"), *plain = jit_of(awkward, expected, NULL);
  for (int i = 0; i < 3; i++) {
    tg_tensor* x = noise(TG_FLOAT32, SHAPE(9, 50));
    assert_same(CALL(tuned, x), CALL(plain, x));
    assert_same(total, expected);
  }
  assert_true(counter("beam_searches") > 0);
}

int main(void) { return run_all_tests(); }
