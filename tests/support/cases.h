// Seeded and table-driven tests: random numbers, and a record of the case that is being tried.
#pragma once

#include "support/fixture.h"

typedef struct Random {
  uint64_t state;
} Random;

uint64_t random_bits(Random* random);
// From `low` to `high`, both included.
int64_t random_int(Random* random, int64_t low, int64_t high);
// In [0, 1).
double random_unit(Random* random);
bool one_in(Random* random, int64_t n);
#define RANDOM_ITEM(random, array) ((array)[random_int(random, 0, (int64_t)COUNT(array) - 1)])

// Calls `run` for `count` seeds from `first` on, each in a scope. TG_TEST_SEED and TG_TEST_COUNT
// replace the two numbers.
void for_each_seed(uint64_t first, uint64_t count, void (*run)(uint64_t seed));

// If the test fails or crashes between begin_case and end_case, their text and the lines noted
// since are printed. A case that begins replaces the one before.
void begin_case(const char* format, ...) PRINTF_LIKE(1);
void note(const char* format, ...) PRINTF_LIKE(1);
void end_case(void);
void print_unfinished_case(void);
