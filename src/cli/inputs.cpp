#include "cli/inputs.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "cli/files.h"
#include "cli/npy.h"

namespace tg::cli {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Such an input is no tensor in memory, but a number that goes to the kernels.
bool takes_number(const cJSON* input) {
  return field(input, "size") != nullptr || cJSON_GetNumberValue(field(input, "weak")) == 1;
}

tg_dtype dtype_of(const cJSON* input) {
  int dtype = TG_FLOAT64;
  while (dtype > TG_NO_DTYPE && text_field(input, "dtype") != name_of(tg_dtype(dtype))) --dtype;
  return tg_dtype(dtype);
}

template <class Number>
tg_tensor* scalar_from(tg_device* device, tg_dtype dtype, const std::string& text) {
  const std::optional<Number> number = parse<Number>(text);
  if (!number || (dtype == TG_BOOL && *number > 1)) return nullptr;
  return checked(tg_from_data(device, dtype, nullptr, 0, &*number, sizeof *number));
}

// Null if the input can't hold the number. Needs no compiler, as a cast would.
tg_tensor* number_for(tg_device* device, const cJSON* input, const std::string& text) {
  const tg_dtype dtype = dtype_of(input);
  if (takes_number(input)) {
    if (dtype >= TG_FLOAT16) return tg_scalar(device, parse<double>(text).value());
    const std::optional<int64_t> number = parse<int64_t>(text);
    return number ? tg_scalar_int(device, *number) : nullptr;
  }
  switch (dtype) {
    case TG_INT8: return scalar_from<int8_t>(device, dtype, text);
    case TG_INT16: return scalar_from<int16_t>(device, dtype, text);
    case TG_INT32: return scalar_from<int32_t>(device, dtype, text);
    case TG_INT64: return scalar_from<int64_t>(device, dtype, text);
    case TG_BOOL:
    case TG_UINT8: return scalar_from<uint8_t>(device, dtype, text);
    case TG_UINT16: return scalar_from<uint16_t>(device, dtype, text);
    case TG_UINT32: return scalar_from<uint32_t>(device, dtype, text);
    case TG_UINT64: return scalar_from<uint64_t>(device, dtype, text);
    case TG_FLOAT32: return scalar_from<float>(device, dtype, text);
    case TG_FLOAT64: return scalar_from<double>(device, dtype, text);
    default: return nullptr;
  }
}

// Floats in [0.5, 1) and integers that are 1, which suit as masks, indices and divisors alike. They
// are made here, since a model with machine code may have no compiler to draw them with.
tg_tensor* made_up(tg_device* device, tg_dtype dtype, const std::vector<int64_t>& shape) {
  struct Bits {
    uint64_t fixed;
    int random;  // of the mantissa
  };
  constexpr Bits floats[] = {{0x3800, 10}, {0x3f00, 7}, {0x3f000000, 23}, {0x3feULL << 52, 52}};
  const auto [fixed, random] = dtype >= TG_FLOAT16 ? floats[dtype - TG_FLOAT16] : Bits{1, 0};
  const size_t width = size_of(dtype);
  // By the library, so that it is the one to refuse a huge shape.
  std::string elements = elements_of(tg_empty(device, dtype, shape.data(), shape.size()));
  uint64_t state = 1;
  for (size_t at = 0; at < elements.size(); at += width) {
    state = state * 6364136223846793005 + 1;  // a linear congruence, whose high bits are good
    const uint64_t element = fixed | state >> 1 >> (63 - random);
    std::memcpy(&elements[at], &element, width);
  }
  return checked(
      tg_from_data(device, dtype, shape.data(), shape.size(), elements.data(), elements.size()));
}

// The values of a JIT's variables, by name.
using Sizes = std::map<std::string, int64_t>;

class Inputs {
 public:
  Inputs(tg_device* device, const std::vector<const cJSON*>& wanted,
         std::span<const std::string> operands)
      : device_(device), wanted_(wanted), tensors_(wanted.size()) {
    for (const cJSON* input : wanted) names_.push_back(text_field(input, "name"));
    for (const std::string& operand : operands) add(operand);
  }

  void add(const std::string& text) {
    const auto [name, value] = split_operand(text);
    if (name && parse<double>(value)) return set_number(place_of(*name), value);
    const Loaded file = load_file(device_, value);
    if (file.kind == "dict") return add_dict(name, static_cast<tg_dict*>(file.handle), value);
    if (file.kind != "tensor") fail(Exit::Mismatch, "\"", value, "\" holds no tensors to run on");
    auto* tensor = static_cast<tg_tensor*>(file.handle);
    if (name) return set(place_of(*name), tensor);
    unnamed_.push_back(tensor);
  }

  bool takes(const std::string& name) const { return std::ranges::count(names_, name) != 0; }

  // The inputs that were given decide the sizes that they have.
  void make_up_the_rest(Sizes sizes) {
    place_unnamed();
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (tensors_[i] != nullptr) learn_sizes(wanted_[i], tensors_[i], sizes);
    }
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (tensors_[i] != nullptr) continue;
      const auto value_of = [&](const cJSON* size) {
        if (const std::optional<int64_t> number = parse<int64_t>(summary_of(size))) return *number;
        if (const auto found = sizes.find(summary_of(size)); found != sizes.end()) {
          return found->second;
        }
        fail(Exit::Mismatch, "cannot make up input [", summary_of(wanted_[i]),
             "], since a size is a formula: give it");
      };
      if (takes_number(wanted_[i])) {
        const cJSON* size = field(wanted_[i], "size");
        set_number(i, concat(size != nullptr ? value_of(size) : 1));
        continue;
      }
      std::vector<int64_t> shape;
      for (const cJSON* size : children(field(wanted_[i], "shape")))
        shape.push_back(value_of(size));
      put(i, made_up(device_, dtype_of(wanted_[i]), shape));
    }
  }

  std::vector<tg_tensor*> finish(bool needs_all) {
    place_unnamed();
    for (size_t i = 0; needs_all && i < tensors_.size(); ++i) {
      if (tensors_[i] != nullptr || field(wanted_[i], "has_default") != nullptr) continue;
      fail(Exit::Mismatch, "input \"", names_[i], "\" is missing; ", what_it_takes());
    }
    return tensors_;
  }

 private:
  static void learn_sizes(const cJSON* input, tg_tensor* given, Sizes& sizes) {
    int axis = 0;
    for (const cJSON* size : children(field(input, "shape"))) {
      if (const int64_t value = tg_dim(given, axis++); value >= 0) sizes[summary_of(size)] = value;
    }
    if (const cJSON* size = field(input, "size")) {
      double value = 0;
      check(tg_item(given, &value));
      sizes[summary_of(size)] = std::llround(value);
    }
  }

  void place_unnamed() {
    for (tg_tensor* tensor : std::exchange(unnamed_, {})) {
      const auto open = std::ranges::find(tensors_, nullptr);
      if (open == tensors_.end()) fail(Exit::Mismatch, "too many inputs; ", what_it_takes());
      set(open - tensors_.begin(), tensor);
    }
  }

  std::string what_it_takes() const {
    std::string text = wanted_.empty() ? "the model takes none" : "the model takes";
    for (const cJSON* input : wanted_) text += concat(" [", summary_of(input), "]");
    return text;
  }

  size_t place_of(const std::string& name) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end())
      fail(Exit::Mismatch, "unknown input \"", name, "\"; ", what_it_takes());
    return found - names_.begin();
  }

  void add_dict(const std::optional<std::string>& name, tg_dict* dict, const std::string& path) {
    const auto entry = [&](const std::string& key) {
      auto* tensor = static_cast<tg_tensor*>(tg_dict_get(dict, key.c_str()));
      if (tg_ndim(tensor) < 0) fail(Exit::Mismatch, "\"", path, "\" has no tensor \"", key, "\"");
      return tensor;
    };
    const std::vector<std::string> keys = names_in(dict);
    if (name) return set(place_of(*name), entry(keys.size() == 1 ? keys[0] : *name));
    for (const std::string& key : keys) set(place_of(key), entry(key));
  }

  void set(size_t place, tg_tensor* tensor) {
    if (!takes_number(wanted_[place])) return put(place, tensor);
    double number = 0;
    check(tg_item(tensor, &number));
    if (std::abs(number) >= 0x1p53 && tg_dtype_of(tensor) < TG_FLOAT16) {
      fail(Exit::Mismatch, "give an integer past 2^53 as ", names_[place], "=NUMBER");
    }
    char digits[400];  // a float64 without an exponent takes up to 327
    set_number(
        place,
        {digits, std::to_chars(digits, std::end(digits), number, std::chars_format::fixed).ptr});
  }

  void set_number(size_t place, const std::string& text) {
    tg_tensor* number = number_for(device_, wanted_[place], text);
    if (number == nullptr) {
      fail(Exit::Mismatch, "input [", summary_of(wanted_[place]), "] can't hold ", text);
    }
    put(place, number);
  }

  void put(size_t place, tg_tensor* tensor) {
    if (tensors_[place] != nullptr)
      fail(Exit::Mismatch, "input \"", names_[place], "\" is given twice");
    tensors_[place] = tensor;
  }

  tg_device* device_;
  const std::vector<const cJSON*>& wanted_;
  std::vector<std::string> names_;
  std::vector<tg_tensor*> tensors_;
  std::vector<tg_tensor*> unnamed_;
};

}  // namespace

std::vector<tg_tensor*> gather_inputs(tg_device* device, const std::vector<const cJSON*>& wanted,
                                      std::span<const std::string> operands) {
  return Inputs(device, wanted, operands).finish(true);
}

std::vector<tg_tensor*> gather_some_inputs(tg_device* device,
                                           const std::vector<const cJSON*>& wanted,
                                           std::span<const std::string> operands) {
  return Inputs(device, wanted, operands).finish(false);
}

std::vector<tg_tensor*> make_up_inputs(tg_device* device, const cJSON* description,
                                       std::span<const std::string> operands) {
  Sizes sizes;
  for (const cJSON* variable : children(field(description, "variables"))) {
    const auto bound = [&](const char* key) { return cJSON_GetNumberValue(field(variable, key)); };
    sizes[text_field(variable, "name")] = std::llround(std::clamp(1.0, bound("min"), bound("max")));
  }
  const std::vector<const cJSON*> wanted = children(field(description, "inputs"));
  Inputs inputs(device, wanted, {});
  for (const std::string& operand : operands) {
    const auto [name, value] = split_operand(operand);
    if (!name || inputs.takes(*name) || !sizes.contains(*name)) {
      inputs.add(operand);
    } else if (const std::optional<int64_t> size = parse<int64_t>(value)) {
      sizes[*name] = *size;
    } else {
      fail(Exit::Usage, "the size ", *name, " must be an integer, not \"", value, "\"");
    }
  }
  inputs.make_up_the_rest(std::move(sizes));
  return inputs.finish(true);
}

std::vector<std::string> input_lines(const cJSON* description,
                                     const std::vector<tg_tensor*>& inputs) {
  std::vector<std::string> lines;
  for (const cJSON* input : children(field(description, "inputs"))) {
    const std::string name = printable(text_field(input, "name"));
    lines.push_back(concat(name, name.empty() ? "" : ": ", type_text(inputs[lines.size()])));
  }
  return lines;
}

}  // namespace tg::cli
