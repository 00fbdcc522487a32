#include "fuzz/calls/tensors.h"

#include <algorithm>
#include <cctype>

namespace fuzz {
namespace {

constexpr int64_t longest_varying = 4;

bool has_kind(tg_dtype dtype, char kind) {
  if (kind == 'f') return is_float(dtype);
  if (kind == 'b') return dtype == TG_BOOL;
  return kind == 't' || (dtype != TG_BOOL && !is_float(dtype));
}

bool shares_dtype(char kind) { return kind == 't' || kind == 'f'; }

template <class T>
void fill(std::vector<std::byte>& bytes, const std::function<T()>& next) {
  std::generate_n(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T), next);
}

std::vector<std::byte> elements(Dice dice, tg_dtype dtype, size_t count,
                                std::optional<int64_t> bound) {
  const size_t width = tg_dtype_size(dtype);
  std::vector<std::byte> bytes(count * width);
  const bool is_tame = !dice.one_in(4);
  const auto real = [&] {
    return is_tame ? static_cast<double>(dice.between(-12, 12)) / 4 : dice.real();
  };
  if (dtype == TG_FLOAT64) {
    fill<double>(bytes, real);
  } else if (dtype == TG_FLOAT32) {
    fill<float>(bytes, [&] { return static_cast<float>(std::clamp(real(), -3e38, 3e38)); });
  } else {
    if (dtype == TG_BOOL) bound = 2;
    for (size_t at = 0; at < bytes.size(); at += width) {
      int64_t value =
          bound ? dice.between(0, std::max<int64_t>(*bound, 1) - 1) : dice.between(-4, 8);
      if (!is_tame && dtype != TG_BOOL) value = dice.integer(value);
      // As the bits of a half type, any number will do.
      if (is_float(dtype)) value = static_cast<int64_t>(dice.bits() >> 1);
      std::copy_n(reinterpret_cast<const std::byte*>(&value), width, bytes.data() + at);
    }
  }
  return bytes;
}

}  // namespace

bool is_float(tg_dtype dtype) { return dtype >= TG_FLOAT16; }

Ints shape_of(tg_tensor* x) {
  Ints shape;
  for (int axis = 0; axis < tg_ndim(x); ++axis) shape.push_back(tg_dim(x, axis));
  return shape;
}

tg_tensor* variable_size(Session& s) {
  return MADE(tg_variable(s.device, "n", 1, longest_varying, s.run.length));
}

tg_tensor* size_tensor(Session& s, int64_t size) {
  if (size == varying || s.dice.one_in(6)) return variable_size(s);
  if (!s.dice.one_in(8)) return MADE(tg_scalar_int(s.device, size));
  const auto combine = s.dice.pick({tg_add, tg_sub, tg_mul, tg_floor_div, tg_maximum, tg_minimum});
  tg_tensor* first = size_tensor(s, size);
  return MADE(combine(first, variable_size(s)));
}

tg_tensor* fresh_tensor(Session& s, tg_dtype dtype, const Ints& shape,
                        std::optional<int64_t> bound) {
  Ints whole = shape;
  std::ranges::replace(whole, varying, longest_varying);
  size_t count = 1;
  for (const int64_t size : whole) count *= size;
  const std::vector<std::byte> data = elements(Dice(s.dice.bits()), dtype, count, bound);
  tg_tensor* x =
      MADE(tg_from_data(s.device, dtype, whole.data(), whole.size(), data.data(), data.size()));
  if (is_float(dtype) && s.dice.one_in(3)) PASSES(tg_set_requires_grad(x, true));
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != varying) continue;
    tg_tensor* start = MADE(tg_scalar_int(s.device, 0));
    x = MADE(tg_slice_sym(x, axis, start, variable_size(s), 1));
  }
  s.keep(x);
  return x;
}

int64_t Operands::size(char letter) {
  if (std::isdigit(letter) != 0) return letter - '0';
  if (!sizes_.contains(letter)) {
    // An image's sides, h and w, hold a window's, k and l.
    const bool is_side = letter == 'h' || letter == 'w';
    sizes_[letter] = is_side ? s.dice.between(3, 6) : s.dice.between(1, 3);
    if (s.dice.one_in(24)) sizes_[letter] = s.dice.pick<int64_t>({0, 9, varying, varying});
  }
  return sizes_[letter];
}

bool Operands::fits(char kind, std::string_view axes, tg_tensor* x) const {
  const tg_dtype dtype = tg_dtype_of(x);
  if (!has_kind(dtype, kind)) return false;
  if (shares_dtype(kind) && dtype != common_dtype_.value_or(dtype)) return false;
  if (axes == "~") return true;
  const Ints shape = shape_of(x);
  if (axes == "*") return !common_shape_ || shape == *common_shape_;
  return std::ranges::equal(axes, shape, [&](char letter, int64_t size) {
    if (std::isdigit(letter) != 0) return size == letter - '0';
    return !sizes_.contains(letter) || sizes_.at(letter) == size;
  });
}

tg_tensor* Operands::make(char kind, std::string_view axes, std::optional<int64_t> bound) {
  tg_dtype dtype = kind == 'b'   ? TG_BOOL
                   : kind == 'i' ? s.dice.integer_dtype()
                   : kind == 'f' ? s.dice.float_dtype()
                                 : s.dice.dtype();
  if (shares_dtype(kind) && common_dtype_ && !s.dice.one_in(8)) dtype = *common_dtype_;
  Ints shape;
  if (axes == "*" && common_shape_) {
    shape = *common_shape_;
    if (!shape.empty() && s.dice.one_in(8)) shape[s.dice.between(0, std::ssize(shape) - 1)] = 1;
  } else if (axes == "*" || axes == "~") {
    shape = s.dice.shape();
    if (!shape.empty() && s.dice.one_in(8))
      shape[s.dice.between(0, std::ssize(shape) - 1)] = varying;
  } else {
    for (const char letter : axes) shape.push_back(size(letter));
  }
  return fresh_tensor(s, dtype, shape, bound);
}

void Operands::learn(char kind, std::string_view axes, tg_tensor* x) {
  if (!is_a("tensor", x)) return;
  const Ints shape = shape_of(x);
  if (!has_first_) first_shape_ = shape;
  has_first_ = true;
  if (shares_dtype(kind) && !common_dtype_) common_dtype_ = tg_dtype_of(x);
  if (axes == "*" && !common_shape_) common_shape_ = shape;
  for (size_t i = 0; i < std::min(axes.size(), shape.size()); ++i)
    sizes_.emplace(axes[i], shape[i]);
}

tg_tensor* Operands::tensor(std::string_view pattern) {
  const char kind = pattern[0];
  const std::vector<std::string_view> parts = split(pattern.substr(2), '<');
  const std::string_view axes = parts[0];
  std::optional<int64_t> bound;
  if (parts.size() > 1) bound = size(parts[1][0]);
  void* found = nullptr;
  if (s.dice.one_in(16)) {
    found = s.find("tensor");
  } else if (axes == "*" && common_shape_ && s.dice.one_in(10)) {
    const double number = Dice(s.dice.bits()).real();
    found = kind == 'i' ? MADE(tg_scalar_int(s.device, 1)) : MADE(tg_scalar(s.device, number));
  } else if (!bound && !s.dice.one_in(6)) {
    found = s.find([&](void* handle) {
      return is_a("tensor", handle) && fits(kind, axes, static_cast<tg_tensor*>(handle));
    });
  }
  tg_tensor* x = found != nullptr ? static_cast<tg_tensor*>(found) : make(kind, axes, bound);
  learn(kind, axes, x);
  return x;
}

}  // namespace fuzz
