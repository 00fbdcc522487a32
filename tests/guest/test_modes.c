// A host's floating-point mode and locale stay as they are, and change no result.
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#include <locale.h>

#include "guest/work.h"
#include "support/folders.h"
#include "support/host_state.h"
#include "support/shipping.h"

// Rounds, underflows, overflows and divides by zero: in folded constants, in kernels on the caller
// and the workers, and in reading and writing numbers as text.
static tg_blob* results_in_a_new_context(const char* options) {
  use_context(options);
  static const float data[] = {1e-40F, 1, 3, 0, 3e38F, -7, 1e-20F, 0.1F};
  tg_tensor* x = tg_from_data(cpu, TG_FLOAT32, SHAPE(8), data, sizeof data);
  tg_tensor* many =
      tg_contiguous(tg_expand(x, SHAPE(strstr(options, "interpret") ? 2 : 1 << 15, 8)));
  tg_tensor* thirds = tg_div(tg_full(cpu, TG_FLOAT32, SHAPE(2), 1), number(3));
  tg_tensor* weight = marked(tg_from_data(cpu, TG_FLOAT32, SHAPE(2), data + 1, 2 * sizeof *data));
  tg_optimizer* optimizer = tg_adam(&weight, 1, 0.1, "b1=0.3 b2=0.7 eps=1.1e-3");
  assert_ok(tg_backward(sum_all(tg_mul(weight, thirds))));
  assert_ok(tg_optimizer_step(optimizer));
  tg_dict* all =
      DICT({"square", tg_mul(many, many)}, {"ratio", tg_div(number(1), many)}, {"log", tg_log(x)},
           {"half", tg_cast(x, TG_FLOAT16)}, {"tiny", tg_full(cpu, TG_FLOAT32, SHAPE(1), 1e-42)},
           {"huge", tg_full(cpu, TG_FLOAT32, SHAPE(1), 1e300)},
           {"steps", tg_linspace(cpu, TG_FLOAT64, 0.1, 0.7, 7)}, {"thirds", thirds},
           {"weight", weight}, {"description", tg_describe(thirds, NULL)});
  return bytes_saved(all, NULL);
}

static void assert_same_bytes(tg_blob* actual, tg_blob* expected) {
  assert_int_equal(tg_blob_size(actual), tg_blob_size(expected));
  assert_true(!memcmp(tg_blob_data(actual), tg_blob_data(expected), tg_blob_size(expected)));
}

static void restore_float_mode(UNUSED void* unused) { fesetenv(FE_DFL_ENV); }

static void set_odd_float_mode(void) {
  defer(restore_float_mode, NULL);
  feclearexcept(FE_ALL_EXCEPT);
  assert_int_equal(fesetround(FE_UPWARD), 0);
  flush_subnormals(true);
  // Most AArch64 processors have no traps, and refuse this.
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
}

// This test comes first, so that LLVM is loaded in the odd mode.
TEST(the_floating_point_mode_changes_nothing_and_is_not_changed) {
  static const char* const options[] = {"threads=3", "interpret=on"};
  for (size_t i = 0; i < COUNT(options); i++) {
    set_odd_float_mode();
    const HostState before = host_state();
    tg_blob* odd = results_in_a_new_context(options[i]);
    assert_host_state(&before);
    assert_int_equal(fegetround(), FE_UPWARD);
    restore_float_mode(NULL);
    assert_same_bytes(odd, results_in_a_new_context(options[i]));
  }
}

JIT_FUNCTION(note_mode_and_halve) {
  *(unsigned long*)user = float_mode();
  out[0] = times(in[0], 0.5);
  return NULL;
}

TEST(a_callback_runs_in_the_hosts_mode_and_a_replay_does_not) {
  const float least = FLT_MIN, expected = FLT_MIN / 2;
  tg_tensor* x = tg_from_data(cpu, TG_FLOAT32, SHAPE(1), &least, sizeof least);
  unsigned long seen = 0;
  tg_jit* jit = jit_of(note_mode_and_halve, &seen, NULL);
  set_odd_float_mode();
  for (int call = 0; call < 3; call++) {
    assert_memory_equal(bytes_of(CALL(jit, x)), &expected, sizeof expected);
    assert_int_equal(seen, float_mode());
  }
}

static void write_text(const char* path, const char* contents) {
  FILE* file = fopen(path, "w");
  assert_non_null(file);
  fputs(contents, file);
  fclose(file);
}

static void restore_locale(UNUSED void* unused) { setlocale(LC_ALL, "C"); }

// Makes its own locale, since a machine need have none but "C".
static void use_decimal_comma(void) {
  const char* folder = new_folder();
  write_text(text("%s/letters", folder),
             "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n"
             "<U0000>..<U007F> /x00\nEND CHARMAP\n");
  write_text(text("%s/source", folder),
             "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  // It warns of the categories that are left out.
  assert_true(system(text("cd %s && localedef -c -f ./letters -i ./source ./comma 2>/dev/null",
                          folder)) != -1);
  defer(restore_locale, NULL);
  setenv("LOCPATH", folder, 1);
  assert_non_null(setlocale(LC_NUMERIC, "comma"));
  assert_string_equal(text("%.1f", 0.5), "0,5");
}

static void note_decimals(void* user, const char* line) {
  for (const char* at = line; *at && at[1] && at[2]; at++) {
    if (strchr("0123456789", *at) && strchr("0123456789", at[2])) {
      ((int*)user)[0] += at[1] == '.';
      ((int*)user)[1] += at[1] == ',';
    }
  }
}

TEST(a_decimal_comma_changes_nothing_and_is_not_changed) {
  tg_blob* usual = results_in_a_new_context("threads=1");
  use_decimal_comma();
  const HostState before = host_state();
  assert_same_bytes(results_in_a_new_context("threads=1"), usual);

  static const char file[] =
      "\x3a\0\0\0\0\0\0\0{\"x\":{\"dtype\":\"U8\",\"shape\":[0.2e1],\"data_offsets\":[0,2]}} \3\4";
  assert_values(tg_dict_get(tg_load_bytes(cpu, file, sizeof file - 1, NULL), "x"), 3, 4);

  static int points_and_commas[2];
  assert_ok(tg_context_set(context, "debug=1"));
  assert_ok(tg_context_set_log(context, note_decimals, points_and_commas, NULL));
  assert_true(sums_rightly(cpu, 10));
  assert_true(points_and_commas[0] > 0);
  assert_int_equal(points_and_commas[1], 0);
  assert_host_state(&before);
}

int main(void) { return run_all_tests(); }
