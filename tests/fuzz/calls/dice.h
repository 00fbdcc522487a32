// The choices within a step, which all follow from its bytes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <vector>

#include "tg.h"

namespace fuzz {

using Ints = std::vector<int64_t>;

std::vector<std::string_view> split(std::string_view text, char separator);

class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  uint64_t bits();
  // Both ends are included.
  int64_t between(int64_t low, int64_t high);
  bool one_in(int64_t n) { return between(1, n) == 1; }

  template <class List>
  auto pick(const List& list) {
    return std::data(list)[between(0, std::ssize(list) - 1)];
  }
  template <class T>
  T pick(std::initializer_list<T> list) {
    return pick<std::initializer_list<T>>(list);
  }

  // Mostly the usual number, and at times one at an edge of arithmetic.
  int64_t integer(int64_t usual);
  double real(double usual);
  double real() { return real(static_cast<double>(between(-12, 12)) / 4); }
  int64_t size();
  Ints shape();
  tg_dtype dtype();
  tg_dtype float_dtype();
  tg_dtype integer_dtype();

  // Whether an integer was large enough to make a computation slow.
  bool gave_huge() const { return gave_huge_; }

 private:
  uint64_t state_;
  bool gave_huge_ = false;
};

}  // namespace fuzz
