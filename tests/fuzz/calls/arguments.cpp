// From the words of a recipe to a call.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <numeric>

#include "fuzz/calls/steps.h"
#include "fuzz/calls/table.h"
#include "fuzz/calls/tensors.h"

namespace fuzz {
namespace {

constexpr int64_t handles_per_bad_one = 48;

std::string text_of(double number) {
  char text[32];
  static_cast<void>(std::snprintf(text, sizeof text, "%g", number));
  return text;
}

std::string option_value(Dice& dice, std::string_view kind) {
  if (kind == "N") return std::to_string(dice.integer(dice.between(1, 2)));
  if (kind == "X") return text_of(dice.real(static_cast<double>(dice.between(0, 3)) / 4));
  if (kind == "B") return dice.pick({"on", "off", "1", "0"});
  if (kind == "D") return std::string(name_of(dice.one_in(8) ? dice.dtype() : dice.float_dtype()));
  if (kind != "L") return std::string(kind);
  const std::string first = option_value(dice, "N");
  return dice.one_in(4) ? first + ',' + option_value(dice, "L") : first;
}

class Call {
 public:
  Call(Session& session, const Row& row)
      : s(session), dice(session.dice), row_(row), operands_(session) {
    for (const std::string_view word : split(row.recipe, ' ')) add(word);
  }

  void make(const Function& function);

 private:
  void add(std::string_view word);
  std::optional<int64_t> integer(std::string_view word);
  std::optional<Ints> list(std::string_view word);
  std::optional<std::string> text(std::string_view word);
  bool add_tensors(std::string_view word);
  bool add_results(std::string_view word);
  void* handle(std::string_view word);

  int64_t rank() const { return std::ssize(operands_.shape()); }
  int64_t axis_of(int64_t axes);
  void* or_bad(void* good, std::string_view kind, bool is_optional);

  void push(Argument argument, const std::string& shown) {
    arguments_.push_back(argument);
    shown_.append(shown_.empty() ? "" : ", ").append(shown);
  }
  void push(int64_t number) { push(number, std::to_string(number)); }
  void push_handles(std::vector<void*> handles);

  Session& s;
  Dice& dice;
  const Row& row_;
  Operands operands_;
  std::vector<Argument> arguments_;
  std::string shown_;
  bool must_fail_ = false;
  int64_t length_ = 0;  // of the last array
  void* last_handle_ = nullptr;
  // What the arguments point to. Each has its exact size, so that ASan sees a read past it.
  std::deque<Ints> lists_;
  std::deque<std::string> texts_;
  std::deque<std::vector<void*>> arrays_;
  std::deque<std::vector<void*>> results_;
};

// Binds the letter @ to its size.
int64_t Call::axis_of(int64_t axes) {
  const int64_t axis = dice.between(0, std::max<int64_t>(axes, 1) - 1);
  operands_.bind('@', axis < rank() ? operands_.shape()[axis] : 1);
  return dice.one_in(3) ? axis - axes : axis;
}

std::optional<int64_t> Call::integer(std::string_view word) {
  if (word == "flag") return dice.between(0, 1);
  if (word == "dtype" || word == "float") {
    if (dice.one_in(40)) return dice.pick({0, 14, 15});
    return word == "float" ? dice.float_dtype() : dice.dtype();
  }
  if (word == "axis") return dice.integer(axis_of(rank()));
  if (word == "new_axis") return dice.integer(axis_of(rank() + 1));
  if (word == "offset") return dice.integer(dice.between(-3, 4));
  if (word == "size") return dice.integer(dice.between(1, 3));
  if (word == "first") return dice.integer(0);
  if (word == "last") return dice.integer(dice.between(3, 6));
  if (word[0] == '#') return dice.integer(operands_.size(word[1]));
  return std::nullopt;
}

std::optional<Ints> Call::list(std::string_view word) {
  Ints items;
  const Ints& shape = operands_.shape();
  const auto shuffle = [&] {
    for (int64_t i = 1; i < std::ssize(items); ++i) std::swap(items[i], items[dice.between(0, i)]);
  };
  if (word == "shape") {
    items = dice.shape();
  } else if (word == "axes" || word == "order") {
    items.resize(shape.size());
    std::iota(items.begin(), items.end(), dice.one_in(3) ? -rank() : 0);
    shuffle();
    if (word == "axes") items.resize(dice.between(std::min<int64_t>(rank(), 1), rank()));
  } else if (word == "same_elements") {
    items = shape;
    if (items.size() > 1 && dice.one_in(2)) items.pop_back(), items.back() = -1;
    if (dice.one_in(3)) items.push_back(1);
    shuffle();
  } else if (word == "expanded") {
    if (dice.one_in(2)) items.push_back(dice.size());
    for (const int64_t size : shape)
      items.push_back(size == 1 ? dice.size() : dice.pick({size, int64_t{-1}}));
  } else if (word == "larger" || word == "smaller") {
    for (const int64_t size : shape) {
      items.push_back(size < 1 ? -1 : size + dice.between(0, 1) * (word == "larger" ? 2 : -1));
    }
  } else if (word == "box") {
    for (const int64_t size : shape)
      items.insert(items.end(), {dice.between(0, size > 0 ? 1 : 0), size});
  } else if (word == "padding") {
    items.resize(2 * dice.between(0, rank()));
    for (int64_t& amount : items) amount = dice.pick({-1, 0, 0, 1, 1, 2});
  } else if (word == "window") {
    items.resize(dice.between(1, 2));
    for (int64_t& size : items) size = dice.between(1, 3);
  } else if (word == "halves") {
    items = {operands_.size('@') / 2, operands_.size('@') - operands_.size('@') / 2};
  } else if (word == "factors") {
    items = {1, dice.pick({operands_.size('@'), int64_t{-1}})};
  } else {
    return std::nullopt;
  }
  if (dice.one_in(40)) items.resize(dice.pick({0, 1, 5, 16, 17, 40}), 1);
  for (int64_t& item : items) item = dice.integer(item);
  return items;
}

std::optional<std::string> Call::text(std::string_view word) {
  if (word == "options") return options_from(dice, row_.choices);
  if (word == "name")
    return dice.pick({"a", "b", "n", "weight", "a.b", "", "\xff", "random_state"});
  if (word == "entry") {
    auto* dict = static_cast<tg_dict*>(last_handle_);
    const char* name =
        tg_dict_name(dict, dice.between(0, std::max<int64_t>(tg_dict_size(dict), 1) - 1));
    return name != nullptr ? name : "a";
  }
  if (word != "text") return std::nullopt;
  std::string chosen(dice.pick(split(row_.choices, ';')));
  // Not a path, which must stay among the fixtures.
  if (!chosen.empty() && chosen[0] != '/' && dice.one_in(8)) {
    chosen[dice.between(0, std::ssize(chosen) - 1)] =
        dice.pick(std::string_view("(),.:->?a1 \x80"));
  }
  return chosen;
}

void* Call::or_bad(void* good, std::string_view kind, bool is_optional) {
  if (is_optional && dice.one_in(2)) return nullptr;
  void* given = good;
  if (dice.one_in(handles_per_bad_one)) {
    given = dice.one_in(3) ? nullptr : s.find([](void*) { return true; });
  }
  const bool is_good = given == nullptr ? is_optional
                       : kind == "any"  ? !is_a("error", given)
                                        : is_a(kind, given);
  must_fail_ = must_fail_ || !is_good;
  return given;
}

void Call::push_handles(std::vector<void*> handles) {
  std::string shown;
  for (void*& each : handles) {
    each = or_bad(each, "tensor", false);
    shown.append(shown.empty() ? "" : ", ").append(s.run.label(each));
  }
  length_ = std::ssize(handles);
  push(arrays_.emplace_back(handles.begin(), handles.end()).data(), '{' + shown + '}');
  push(length_);
}

// [PATTERN] is a few tensors, and `parameters` are marked ones.
bool Call::add_tensors(std::string_view word) {
  if (word[0] != '[' && word != "parameters") return false;
  std::vector<void*> tensors;
  for (int64_t left = dice.one_in(24) ? 0 : dice.pick({1, 2, 2, 3}); left > 0; --left) {
    if (word[0] == '[') {
      tensors.push_back(operands_.tensor(word.substr(1, word.size() - 2)));
    } else if (tg_tensor* x = some_parameter(s); std::ranges::count(tensors, x) == 0) {
      tensors.push_back(x);
    }
  }
  push_handles(tensors);
  return true;
}

// `out` takes one result, `outs` as many as the last array had, and `count` is such a length.
bool Call::add_results(std::string_view word) {
  if (word == "count") {
    push(length_ = dice.between(0, 3));
    return true;
  }
  if (word != "out" && word != "outs") return false;
  push(results_.emplace_back(word == "out" ? 1 : length_).data(), std::string(word));
  return true;
}

// A tensor's pattern, `loss`, or a kind of handle. With "?" after it, it may be NULL.
void* Call::handle(std::string_view word) {
  const bool is_optional = word.ends_with('?');
  if (is_optional) word.remove_suffix(1);
  if (word == "loss") return or_bad(some_loss(s), "tensor", is_optional);
  if (word[1] == ':') return or_bad(operands_.tensor(word), "tensor", is_optional);
  if (word == "model") {
    return or_bad(some_handle(s, dice.pick({"layer", "optimizer", "dict", "graph", "onnx"})), "any",
                  false);
  }
  return or_bad(some_handle(s, word), word, is_optional);
}

// "$" before a number or a list makes tensors of them, for a _sym function.
void Call::add(std::string_view word) {
  const bool as_tensors = word[0] == '$';
  if (as_tensors) word.remove_prefix(1);
  if (word == "real" || word == "share") {
    const double number =
        word == "real" ? dice.real() : dice.real(static_cast<double>(dice.between(1, 3)) / 4);
    push(number, text_of(number));
  } else if (const std::optional<int64_t> number = integer(word)) {
    if (!as_tensors) return push(*number);
    void* size = or_bad(size_tensor(s, *number), "tensor", false);
    push(size, s.run.label(size));
  } else if (const std::optional<Ints> items = list(word); items && as_tensors) {
    std::vector<void*> sizes;
    for (const int64_t size : *items) sizes.push_back(size_tensor(s, size));
    push_handles(sizes);
  } else if (items) {
    std::string shown;
    for (const int64_t item : *items)
      shown.append(shown.empty() ? "" : ", ").append(std::to_string(item));
    int64_t* data = lists_.emplace_back(items->begin(), items->end()).data();
    dice.one_in(32) ? push(nullptr, "NULL") : push(data, '{' + shown + '}');
    push(length_ = std::ssize(*items));
  } else if (const std::optional<std::string> words = text(word)) {
    dice.one_in(32) ? push(nullptr, "NULL")
                    : push(texts_.emplace_back(*words).data(), '"' + *words + '"');
  } else if (word == "null") {
    push(nullptr, "NULL");
  } else if (!add_tensors(word) && !add_results(word)) {
    last_handle_ = handle(word);
    push(last_handle_, s.run.label(last_handle_));
  }
}

void Call::make(const Function& function) {
  const std::string name = function.name;
  if (arguments_.size() != function.parameters)
    return s.run.blame("the recipe does not fit " + name);
  s.run.note(name + '(' + shown_ + ')');
  void* result = function(arguments_);
  if (function.gives == Function::Gives::Answer) return;
  bool passed = false;
  if (function.gives == Function::Gives::Error) {
    passed = s.passes(name, static_cast<tg_error*>(result));
  } else {
    s.keep(s.made(name, result));
    passed = !is_a("error", result);
  }
  if (passed && must_fail_) s.run.blame(name + " accepted a bad handle");
  for (const std::vector<void*>& results : results_) {
    for (void* each : results) {
      if (each == nullptr) continue;
      if (!passed) s.run.blame(name + " failed and gave a result");
      s.keep(s.made(name, each));
    }
  }
}

}  // namespace

std::string options_from(Dice& dice, std::string_view choices) {
  if (dice.one_in(64)) return dice.pick({"=", "unknown=1", "on", "a=b=c \x80", " "});
  std::string options;
  for (const std::string_view choice : split(choices, ' ')) {
    if (choice.empty() || !dice.one_in(3)) continue;
    const size_t values = choice.find('=') + 1;
    options.append(choice.substr(0, values));
    options.append(option_value(dice, dice.pick(split(choice.substr(values), '|')))).append(" ");
  }
  return options;
}

void call(Session& s, const Row& row, const Function& function) { Call(s, row).make(function); }

}  // namespace fuzz
