// Fails each of the library's allocations, reads and writes in turn, through a whole program. Each
// time the step must give the right error and change nothing, or succeed with the right results;
// then it must work when tried again, and leak nothing.
//
// Every read and write is tried, and a sample of the allocations that TG_TEST_SEED chooses.
// TG_TEST_COUNT is the size of that sample for each step, and TG_TEST_FULL=1 tries them all.
// TG_TEST_FILTER is a wildcard pattern for the steps' names.
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "base/thread.h"
#include "faults/trial.h"
#include "support/cmocka_cpp.h"
#include "support/working_folder.h"

namespace tg::faults {
namespace {

// A sanitizer makes a fork ten times as slow, so then each call fails in only one of its manners.
#ifdef TG_SANITIZED
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif
constexpr int64_t usual_sample = sanitized ? 6 : 15;
// One cause often shows in many trials.
constexpr int64_t most_complaints_per_step = 4;

int64_t setting(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : otherwise;
}

bool is_full() { return setting("TG_TEST_FULL", 0) != 0; }

// The last allocations come after the step has had its effects, if any do. The others are taken
// from different sites, or a few busy ones would fill the sample. All that is rarer than operator
// new is taken too.
std::vector<int64_t> sample_of(std::span<const Chance> chances, std::mt19937_64& random) {
  const int64_t size = setting("TG_TEST_COUNT", usual_sample);
  std::vector<int64_t> all(chances.size());
  std::iota(all.begin(), all.end(), 0);
  if (is_full() || std::ssize(all) <= size) return all;
  std::shuffle(all.begin(), all.end() - size / 3, random);
  std::vector<int64_t> sample;
  std::unordered_set<uint64_t> sites;
  int64_t room = size;
  for (const int64_t index : std::views::reverse(all)) {
    const Chance& chance = chances[index];
    if (!sites.insert(chance.site).second) continue;
    const std::string_view function = chance.function;
    const bool rare = function != "new" && function != "cJSON" && function != "aligned_alloc";
    if (rare || room-- > 0) sample.push_back(index);
  }
  return sample;
}

struct Tally {
  int64_t chances = 0;
  int64_t refused = 0;
  int64_t absorbed = 0;
  int64_t wrong = 0;
};

class Sweep {
 public:
  void through(const Step& step, World& world) {
    if (is_full()) print_message("%s\n", step.name);
    const Expected expected = rehearse(step, world);
    const std::vector<Chance> all = chances_in(step, world);
    for (const Resource resource : {Resource::Memory, Resource::Io}) {
      std::vector<Chance> chances = all;
      std::erase_if(chances, [&](const Chance& chance) { return chance.resource != resource; });
      Tally& tally = resource == Resource::Memory ? memory : io;
      tally.chances += std::ssize(chances);
      const int64_t wrong_before = tally.wrong;
      for (const Fault& fault : faults_at(chances)) {
        try {
          ++(absorbs(step, world, expected, fault) ? tally.absorbed : tally.refused);
        } catch (const std::exception& error) {
          if (++tally.wrong - wrong_before > most_complaints_per_step) continue;
          constexpr const char* manners[] = {"fails", "fails, as does all after it,",
                                             "is interrupted", "is short"};
          print_error("%s: when %s %s at %lld of %zu: %s\n", step.name,
                      chances[fault.index].function, manners[static_cast<int>(fault.manner)],
                      static_cast<long long>(fault.index), chances.size(), error.what());
        }
      }
    }
  }

  Tally memory;
  Tally io;

 private:
  std::vector<Fault> faults_at(std::span<const Chance> chances) {
    std::vector<Fault> faults;
    if (chances.empty()) return faults;
    const Resource resource = chances[0].resource;
    std::vector<int64_t> chosen(chances.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    if (resource == Resource::Memory) chosen = sample_of(chances, random_);
    for (const int64_t index : chosen) {
      std::vector manners = {Manner::Once, Manner::FromThenOn};
      if (chances[index].may_be_cut) manners.push_back(Manner::Interrupted);
      if (chances[index].moves_bytes) manners.push_back(Manner::Short);
      if (sanitized && !is_full()) manners = {manners[random_() % manners.size()]};
      for (const Manner manner : manners) faults.push_back({resource, index, manner});
    }
    return faults;
  }

  std::mt19937_64 random_{static_cast<uint64_t>(setting("TG_TEST_SEED", 1))};
};

void report(const char* what, const Tally& tally) {
  print_message("%s\n",
                concat(tally.chances, " ", what, ": ", tally.refused + tally.absorbed + tally.wrong,
                       " faults injected, ", tally.refused, " reported, ", tally.absorbed,
                       " absorbed, ", tally.wrong, " handled wrongly")
                    .c_str());
}

void every_fault_is_reported_or_absorbed(void**) {
  // In a child, so that here the library's first use of everything is yet to come.
  in_child([] {
    World world;
    for (const Step& step : scenario()) take(step, world);
    return "";
  });
  const char* filter = std::getenv("TG_TEST_FILTER");
  Sweep sweep;
  World world = {.warm = true};
  for (const Step& step : scenario()) {
    const bool chosen = filter == nullptr || fnmatch(filter, step.name, 0) == 0;
    if (chosen && step.kind != Kind::Spared) sweep.through(step, world);
    take(step, world);
  }
  world.release_handles();
  report("allocations", sweep.memory);
  report("reads, writes and other uses of files", sweep.io);
  assert_true(sweep.memory.refused > 0 && (filter != nullptr || sweep.io.refused > 0));
  assert_int_equal(sweep.memory.wrong + sweep.io.wrong, 0);
}

// Memory is what a program releases tensors for.
void a_long_chain_is_released_with_no_memory_on_a_small_stack(void**) {
  in_child([] {
    constexpr int length = 20'000;
    constexpr size_t stack_bytes = 256 << 10;
    tg_device* cpu = tg_device_get(tg_context_new(nullptr), nullptr);
    tg_tensor* x = tg_empty(cpu, TG_FLOAT32, nullptr, 0);
    for (int i = 0; i < length; ++i) {
      tg_tensor* number = tg_scalar(cpu, i);
      tg_release(std::exchange(x, i % 2 == 0 ? tg_add(x, number) : tg_sub(number, x)));
      tg_release(number);
    }
    if (tg_check(x) != nullptr) throw std::runtime_error("cannot build the chain");
    const auto release = [](void* handle) -> void* {
      start_injecting({Resource::Memory, 0, Manner::FromThenOn});
      tg_release(handle);
      stop();
      return nullptr;
    };
    const int64_t before = holdings().blocks;
    pthread_join(start_thread(stack_bytes, release, x).value(), nullptr);
    if (holdings().blocks > before - length) throw std::runtime_error("the chain is still there");
    return "";
  });
}

template <void (*Test)(void**)>
void catching(void** state) {
  try {
    return Test(state);
  } catch (const std::exception& error) {
    print_error("%s\n", error.what());
  }
  fail_msg("the test threw");
}

}  // namespace
}  // namespace tg::faults

int main() {
  using namespace tg::faults;
  const CMUnitTest tests[] = {
      cmocka_unit_test(catching<every_fault_is_reported_or_absorbed>),
      cmocka_unit_test(catching<a_long_chain_is_released_with_no_memory_on_a_small_stack>),
  };
  return cmocka_run_group_tests(tests, tg::enter_new_folder, tg::remove_folder);
}
