// A profile holds each kernel that ran while it was open.
#include <pthread.h>

#include "support/testing.h"

static void delete_json(void* json) { cJSON_Delete(json); }

static const cJSON* ended_profile(void) {
  tg_blob* blob = tg_profile_end(context);
  assert_good(blob);
  cJSON* trace = cJSON_Parse(tg_blob_data(blob));
  assert_non_null(trace);
  defer(delete_json, trace);
  return trace;
}

static const cJSON* member(const cJSON* object, const char* key) {
  return cJSON_GetObjectItemCaseSensitive(object, key);
}

static int event_count(const cJSON* trace) {
  return cJSON_GetArraySize(json_array(trace, "traceEvents"));
}

TEST(a_profile_describes_each_kernel_in_order) {
  tg_tensor *a = filled(SHAPE(1000), 1), *b = filled(SHAPE(1000), 2);
  realized(tg_sub(a, b));
  assert_ok(tg_profile_begin(context, NULL));
  realized(sum_all(realized(tg_add(a, b))));
  const cJSON* events = json_array(ended_profile(), "traceEvents");
  assert_int_equal(cJSON_GetArraySize(events), 2);

  const cJSON *add = events->child, *sum = add->next;
  assert_string_equal(json_text(add, "name"), "E_1000");
  assert_string_equal(json_text(add, "ph"), "X");
  assert_string_equal(json_text(member(add, "args"), "device"), "CPU");
  assert_int_equal(json_int(member(add, "args"), "operations"), 1000);
  assert_int_equal(json_int(member(add, "args"), "bytes"), 3 * 4000);
  assert_contains(json_text(sum, "name"), "r_");
  const double start = member(add, "ts")->valuedouble, taken = member(add, "dur")->valuedouble;
  assert_true(start > 0 && taken > 0);
  assert_true(member(sum, "ts")->valuedouble > start + taken);
}

TEST(profiles_begin_and_end_in_turn) {
  assert_fails(tg_profile_end(context), TG_ERR_ARGUMENT, "no profile");
  assert_error(tg_profile_begin(context, "max_kernels=0"), TG_ERR_ARGUMENT, "max_kernels");
  assert_error(tg_profile_begin(NULL, NULL), TG_ERR_ARGUMENT, "context");
  assert_ok(tg_profile_begin(context, NULL));
  assert_error(tg_profile_begin(context, NULL), TG_ERR_ARGUMENT, "already");
  realized(plus(F32(1), 3));
  assert_int_equal(event_count(ended_profile()), 1);
  assert_ok(tg_profile_begin(context, NULL));
  assert_int_equal(event_count(ended_profile()), 0);
}

TEST(a_profile_sees_only_its_own_context) {
  const Place first = {context, cpu};
  assert_ok(tg_profile_begin(context, NULL));
  use_context(NULL);
  realized(plus(F32(1), 3));
  use_place(first);
  assert_int_equal(event_count(ended_profile()), 0);
}

enum { callers = 4, calls_each = 50 };

typedef struct Work {
  tg_jit* jit;
  tg_tensor* inputs[2];
} Work;

static void* replay_often(void* argument) {
  const Work* work = argument;
  for (int i = 0; i < calls_each; i++) {
    tg_tensor* output = NULL;
    tg_release(tg_jit_call(work->jit, work->inputs, 2, &output, 1));
    tg_release(output);
  }
  return NULL;
}

static const cJSON* profile_of_threads(const char* options) {
  Work work = {jit_of(add_inputs, NULL, "warmup=0"), {F32(1, 2), F32(3, 4)}};
  CALL(work.jit, work.inputs[0], work.inputs[1]);
  assert_ok(tg_profile_begin(context, options));
  pthread_t threads[callers];
  for (int i = 0; i < callers; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, replay_often, &work), 0);
  }
  for (int i = 0; i < callers; i++) pthread_join(threads[i], NULL);
  return ended_profile();
}

TEST(replays_are_recorded_with_their_threads) {
  const cJSON* trace = profile_of_threads(NULL);
  assert_int_equal(event_count(trace), callers * calls_each);
  const cJSON* events = json_array(trace, "traceEvents");
  int by_first_thread = 0;
  for (const cJSON* event = events->child; event != NULL; event = event->next) {
    by_first_thread += json_int(event, "tid") == json_int(events->child, "tid");
  }
  assert_int_equal(by_first_thread, calls_each);
}

TEST(a_full_profile_only_counts_further_kernels) {
  const cJSON* trace = profile_of_threads("max_kernels=30");
  assert_int_equal(event_count(trace), 30);
  assert_int_equal(json_int(member(trace, "otherData"), "dropped"), callers * calls_each - 30);
}

int main(void) { return run_all_tests(); }
