#include "ir/pattern.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/parsing.h"
#include "ir/typing.h"

namespace tg {
namespace {

// Parsing and matching recurse, so these two bound the stack that a rule can use.
constexpr size_t max_length = 1024;
constexpr int max_depth = 32;
// Matching may try each commutative operation both ways round, so its time doubles with each.
constexpr int max_commutative = 16;

bool is_space(char c) { return blanks.find(c) != blanks.npos; }
bool is_word_part(char c) { return continues_name(c) || c == '.' || c == '-' || c == '+'; }

// Conversions are left out, since the syntax has no place for their dtype.
std::vector<Op> operations() {
  std::vector<Op> ops;
  for (int code = static_cast<int>(Op::Neg); code <= static_cast<int>(Op::Checked); ++code) {
    if (!is_conversion(static_cast<Op>(code))) ops.push_back(static_cast<Op>(code));
  }
  return ops;
}

template <class T>
std::optional<T> read_all(std::string_view word) {
  T value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc() || end != word.end()) return std::nullopt;
  return value;
}

std::optional<Scalar> read_number(std::string_view word) {
  if (word == "true" || word == "false") return Scalar{DType::Bool, word == "true" ? 1 : 0};
  if (starts_name(word[0]) && word != "inf" && word != "nan") return std::nullopt;
  // "-0" is left to the floats, which can hold its sign.
  if (const auto value = read_all<int64_t>(word); value && (*value != 0 || word[0] != '-')) {
    return Scalar{DType::Int64, *value};
  }
  if (const auto value = read_all<uint64_t>(word)) {
    return Scalar{DType::UInt64, static_cast<int64_t>(*value)};
  }
  if (const auto value = read_all<double>(word)) return Scalar::from_double(DType::Float64, *value);
  return std::nullopt;
}

class Parser {
 public:
  Parser(std::string_view text, RuleSide side, std::vector<std::string>& names)
      : text_(text), side_(side), names_(names) {}

  Pattern parse() {
    if (text_.size() > max_length) refuse("it is longer than ", max_length, " characters");
    Pattern pattern = expression(0);
    skip_spaces();
    if (at_ != text_.size()) refuse_here("the end");
    return pattern;
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(Code::Argument,
         side_ == RuleSide::Pattern ? "bad pattern: " : "bad replacement: ", parts...);
  }

  [[noreturn]] void refuse_here(std::string_view expected) const {
    refuse("expected ", expected, " at character ", at_ + 1);
  }

  void skip_spaces() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
  }

  bool take(char mark) {
    skip_spaces();
    if (at_ == text_.size() || text_[at_] != mark) return false;
    ++at_;
    return true;
  }

  std::string_view word(std::string_view expected) {
    skip_spaces();
    const size_t start = at_;
    while (at_ < text_.size() && is_word_part(text_[at_])) ++at_;
    if (at_ == start) refuse_here(expected);
    return text_.substr(start, at_ - start);
  }

  Pattern expression(int depth) {
    if (depth > max_depth) refuse("it is nested more than ", max_depth, " deep");
    const std::string_view head = word("a number, a name or an operation");
    if (take('(')) return head == "const" ? constant() : operation(head, depth);
    const std::optional<Scalar> number = read_number(head);
    if (!number) return named(Pattern::Kind::Name, head);
    Pattern pattern;
    pattern.kind = Pattern::Kind::Number;
    pattern.number = *number;
    return pattern;
  }

  Pattern constant() {
    const std::string_view name = word("a name");
    if (read_number(name)) refuse("const takes a name, not ", name);
    if (!take(')')) refuse_here("')'");
    return named(Pattern::Kind::Constant, name);
  }

  Pattern named(Pattern::Kind kind, std::string_view name) {
    if (!starts_name(name[0]) || !std::ranges::all_of(name, continues_name)) {
      refuse('\'', name, "' is neither a name nor a number in range");
    }
    Pattern pattern;
    pattern.kind = kind;
    pattern.slot = std::find(names_.begin(), names_.end(), name) - names_.begin();
    if (pattern.slot < names_.size()) return pattern;
    if (side_ == RuleSide::Replacement) refuse("the pattern does not bind '", name, '\'');
    if (names_.size() == max_pattern_names) refuse("it has over ", max_pattern_names, " names");
    names_.emplace_back(name);
    return pattern;
  }

  Pattern operation(std::string_view name, int depth) {
    const std::vector<Op> ops = operations();
    const auto op = std::ranges::find_if(ops, [&](Op each) { return to_string(each) == name; });
    if (op == ops.end()) refuse("unknown operation '", name, "'; the valid ones are ", join(ops));
    if (side_ == RuleSide::Pattern && is_commutative(*op) && ++commutative_ > max_commutative) {
      refuse("it has over ", max_commutative, " commutative operations");
    }
    Pattern pattern;
    pattern.kind = Pattern::Kind::Operation;
    pattern.op = *op;
    do {
      pattern.operands.push_back(expression(depth + 1));
    } while (take(','));
    if (!take(')')) refuse_here("',' or ')'");
    if (std::ssize(pattern.operands) != arity(*op)) {
      refuse(name, " takes ", arity(*op), arity(*op) == 1 ? " operand" : " operands", ", not ",
             pattern.operands.size());
    }
    return pattern;
  }

  std::string_view text_;
  RuleSide side_;
  std::vector<std::string>& names_;
  size_t at_ = 0;
  int commutative_ = 0;
};

}  // namespace

Pattern parse_pattern(std::string_view text, RuleSide side, std::vector<std::string>& names) {
  return Parser(text, side, names).parse();
}

}  // namespace tg
