#include <malloc.h>

#include <array>
#include <thread>
#include <vector>

#include "base/recycle.h"

#include "support/cmocka_cpp.h"

using namespace tg;

namespace {

template <size_t Size>
using Numbers = std::array<int, Size>;

template <size_t Size>
std::shared_ptr<Numbers<Size>> filled(int number) {
  auto numbers = make_recycled<Numbers<Size>>();
  numbers->fill(number);
  return numbers;
}

void living_objects_never_share_a_block(void**) {
  std::vector<std::shared_ptr<Numbers<3>>> small(40);
  std::vector<std::shared_ptr<Numbers<100>>> large(small.size());
  for (size_t step = 1; step < 4; ++step) {
    for (size_t i = 0; i < small.size(); i += step) {
      small[i] = filled<3>(static_cast<int>(i));
      large[i] = filled<100>(static_cast<int>(i));
    }
  }
  for (size_t i = 0; i < small.size(); ++i) {
    for (const int number : *small[i]) assert_int_equal(number, i);
    for (const int number : *large[i]) assert_int_equal(number, i);
  }
}

void a_thread_leaves_no_blocks_behind(void**) {
  const auto bytes_after_threads = [](int count) {
    for (int i = 0; i < count; ++i) {
      std::thread([foreign = filled<100>(1)]() mutable {
        const std::array own = {filled<100>(2), filled<100>(3)};
        foreign.reset();
      }).join();
    }
    return static_cast<int64_t>(mallinfo2().uordblks);
  };
  const int64_t before = bytes_after_threads(2);
  constexpr int threads = 100;
  assert_true(bytes_after_threads(threads) - before < int64_t{threads * sizeof(Numbers<100>)});
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(living_objects_never_share_a_block),
      cmocka_unit_test(a_thread_leaves_no_blocks_behind),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
