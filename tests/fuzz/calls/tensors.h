// Tensors that suit a call.
#pragma once

#include <optional>

#include "fuzz/calls/session.h"

namespace fuzz {

// What tg_dim gives for a size with a variable in it.
constexpr int64_t varying = -2;

bool is_float(tg_dtype dtype);
Ints shape_of(tg_tensor* x);

// The variable "n".
tg_tensor* variable_size(Session& s);
// A tensor for a size: mostly that number.
tg_tensor* size_tensor(Session& s, int64_t size);
// With new data. Integers are in [0, bound), if there is one.
tg_tensor* fresh_tensor(Session& s, tg_dtype dtype, const Ints& shape,
                        std::optional<int64_t> bound = std::nullopt);

// Finds or makes the tensors of one call, by patterns of the form KIND:AXES or KIND:AXES<LETTER.
//   KIND    t for any dtype, f for floats, i for integers, b for bools. All t and f get one dtype.
//   AXES    a digit or a letter for each, where a letter has one size in all patterns; or *, which
//           is one shape in all; or ~ for any shape
//   LETTER  a size that the values are below
class Operands {
 public:
  explicit Operands(Session& session) : s(session) {}

  tg_tensor* tensor(std::string_view pattern);
  int64_t size(char letter);
  void bind(char letter, int64_t size) { sizes_[letter] = size; }
  // That of the first tensor.
  const Ints& shape() const { return first_shape_; }

 private:
  bool fits(char kind, std::string_view axes, tg_tensor* x) const;
  tg_tensor* make(char kind, std::string_view axes, std::optional<int64_t> bound);
  void learn(char kind, std::string_view axes, tg_tensor* x);

  Session& s;
  std::map<char, int64_t> sizes_;
  std::optional<Ints> common_shape_;
  std::optional<tg_dtype> common_dtype_;
  bool has_first_ = false;
  Ints first_shape_;
};

// For a call of one tensor.
inline tg_tensor* some_tensor(Session& s, std::string_view pattern = "t:~") {
  return Operands(s).tensor(pattern);
}

}  // namespace fuzz
