#include "support/fixture.h"

#include "support/testing.h"

enum { max_tests = 128, max_places = 32, max_depth = 16 };

typedef struct Cleanup {
  void (*function)(void*);
  void* pointer;
  int depth;
  struct Cleanup* next;
} Cleanup;

tg_context* context;
tg_device* cpu;

static struct CMUnitTest tests[max_tests];
static size_t test_count;
static Place places[max_places];
static size_t place_count;
static Cleanup* cleanups;
static int depth;

void use_place(Place place) {
  context = place.context;
  cpu = place.cpu;
}

const char* test_device(void) {
  const char* name = getenv("TG_TEST_DEVICE");
  return name && *name ? name : "CPU";
}

Place use_context(const char* options) {
  assert_true(place_count < max_places);
  tg_context* made = tg_context_new(text("cache=off %s", options ? options : ""));
  assert_good(made);
  Place place = {tg_retain(made), tg_retain(tg_device_get(made, test_device()))};
  assert_good(place.cpu);
  places[place_count++] = place;
  use_place(place);
  return place;
}

void begin_scope(void) {
  assert_true(depth < max_depth);
  assert_ok(tg_scope_begin());
  depth++;
}

static void leave_level(void) {
  while (cleanups && cleanups->depth == depth) {
    Cleanup* done = cleanups;
    cleanups = done->next;
    done->function(done->pointer);
    free(done);
  }
  depth--;
}

// Handles go first, because a wrapped tensor may lie in scratch memory.
void end_scope(void) {
  assert_ok(tg_scope_end());
  leave_level();
}

tg_tensor* end_scope_keeping(tg_tensor* x) {
  tg_retain(x);
  end_scope();
  defer(tg_release, x);
  return x;
}

void defer(void (*cleanup)(void*), void* pointer) {
  Cleanup* entry = malloc(sizeof *entry);
  assert_non_null(entry);
  *entry = (Cleanup){cleanup, pointer, depth, cleanups};
  cleanups = entry;
}

void* scratch(size_t count, size_t size) {
  void* memory = calloc(count ? count : 1, size);
  assert_non_null(memory);
  defer(free, memory);
  return memory;
}

const char* text(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char* result = scratch(size, 1);
  va_start(arguments, format);
  vsnprintf(result, size, format, arguments);
  va_end(arguments);
  return result;
}

int64_t counter(const char* name) {
  int64_t value = tg_counter(context, name);
  if (value < 0) fail_msg("there is no counter %s", name);
  return value;
}

static int set_up(UNUSED void** state) {
  function_calls = 0;
  restart_noise(1);
  begin_scope();
  use_context(NULL);
  return 0;
}

static int count_leaks(tg_context* checked) {
  static const char* const names[] = {"live_tensors", "live_buffers", "live_bytes"};
  int leaks = 0;
  for (size_t i = 0; i < COUNT(names); i++) {
    long long value = tg_counter(checked, names[i]);
    if (value == 0) continue;
    print_error("%s is %lld after the test\n", names[i], value);
    leaks++;
  }
  return leaks;
}

static int tear_down(UNUSED void** state) {
  print_unfinished_case();
  // A failed test leaves its inner scopes open.
  tg_error* no_scope = NULL;
  for (int i = 0; i < 2 * max_depth && !no_scope; i++) no_scope = tg_scope_end();
  tg_release(no_scope);
  while (depth > 0) leave_level();

  int leaks = 0;
  while (place_count > 0) {
    Place place = places[--place_count];
    leaks += count_leaks(place.context);
    tg_release(place.cpu);
    tg_release(place.context);
    // A stale pointer would hide a leak from LeakSanitizer.
    places[place_count] = (Place){NULL, NULL};
  }
  use_place((Place){NULL, NULL});
  return -leaks;
}

void add_test(const char* name, CMUnitTestFunction function) {
  if (test_count == max_tests) {
    fprintf(stderr, "more than %d tests in one program\n", max_tests);
    exit(EXIT_FAILURE);
  }
  tests[test_count++] = (struct CMUnitTest){name, function, set_up, tear_down, NULL};
}

int run_all_tests(void) {
  // For the contexts that tests make themselves, and the programs that they start.
  setenv("TG_CACHE", "off", 1);
  const char* filter = getenv("TG_TEST_FILTER");
  if (filter && *filter) cmocka_set_test_filter(filter);
  int failures = _cmocka_run_group_tests("tests", tests, test_count, NULL, NULL);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
