// The sequences of fuzz_api, from seeds instead of from libFuzzer.
#include <inttypes.h>

#include "fuzz/calls/calls.h"
#include "support/testing.h"

enum { steps = 48, short_count = 120, full_count = 20000 };

static Tally tally;

static void run_sequence(uint64_t seed) {
  Random random = {seed};
  uint64_t choices[steps];
  for (size_t i = 0; i < steps; i++) choices[i] = random_bits(&random);
  // Among hundreds of functions, few would meet twice. So the first steps come again and again.
  const int64_t favourites = random_int(&random, 1, 8);
  for (size_t i = 1; seed % 2 == 0 && i < steps; i++) {
    if (one_in(&random, 3)) continue;
    choices[i] ^= (choices[i] ^ choices[random_int(&random, 1, favourites)]) & step_kind_mask;
  }
  assert_true(run_calls((const uint8_t*)choices, sizeof choices, &tally));
}

TEST(random_calls_are_carried_out_or_refused) {
  for_each_seed(1, getenv("TG_TEST_FULL") ? full_count : short_count, run_sequence);
  print_message("%" PRId64 " calls, %" PRId64 " refused; %" PRId64 " tensors compared\n",
                tally.calls, tally.refused, tally.compared);
  // Calls that are refused go nowhere deep.
  assert_true(tally.refused < tally.calls / 3);
}

int main(void) { return run_all_tests(); }
