#include "support/cases.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static char transcript[1 << 16];
static size_t transcript_size;
// The line with the seed, which the cases within a seeded run keep.
static size_t seed_line_size;

// The SplitMix64 generator, for which neighbouring seeds give unrelated streams.
uint64_t random_bits(Random* random) {
  uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

int64_t random_int(Random* random, int64_t low, int64_t high) {
  return low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

double random_unit(Random* random) { return (double)(random_bits(random) >> 11) * 0x1p-53; }

bool one_in(Random* random, int64_t n) { return random_int(random, 1, n) == 1; }

static uint64_t from_environment(const char* name, uint64_t fallback) {
  const char* value = getenv(name);
  if (!value || !*value) return fallback;
  char* end;
  uint64_t number = strtoull(value, &end, 10);
  if (*end || *value == '-') fail_msg("%s must be a whole number, not \"%s\"", name, value);
  return number;
}

void for_each_seed(uint64_t first, uint64_t count, void (*run)(uint64_t seed)) {
  first = from_environment("TG_TEST_SEED", first);
  count = from_environment("TG_TEST_COUNT", count);
  if (count == 0) fail_msg("%s", "TG_TEST_COUNT=0 would test nothing");
  for (uint64_t i = 0; i < count; i++) {
    begin_case("TG_TEST_SEED=%" PRIu64 " TG_TEST_COUNT=1", first + i);
    seed_line_size = transcript_size;
    SCOPED run(first + i);
    seed_line_size = 0;
    end_case();
  }
}

static void append_line(const char* format, va_list arguments) {
  char line[512];
  vsnprintf(line, sizeof line, format, arguments);
  if (transcript_size + sizeof line + 4 > sizeof transcript) return;
  transcript_size += (size_t)sprintf(transcript + transcript_size, "  %s\n", line);
}

void begin_case(const char* format, ...) {
  end_case();
  va_list arguments;
  va_start(arguments, format);
  append_line(format, arguments);
  va_end(arguments);
}

void note(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_line(format, arguments);
  va_end(arguments);
}

void end_case(void) { transcript_size = seed_line_size; }

void print_unfinished_case(void) {
  if (transcript_size > 0)
    fprintf(stderr, "The case that failed:\n%.*s", (int)transcript_size, transcript);
  transcript_size = seed_line_size = 0;
}
