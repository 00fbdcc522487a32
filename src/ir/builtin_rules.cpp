// The compiler's algebra. tests/ir/test_rules.cpp holds every rule to edge and random values.
#include <source_location>
#include <string_view>

#include "ir/rules.h"

namespace tg {
namespace {

using enum RuleCondition;

Rule rule(RuleCondition condition, const char* pattern, const char* replacement,
          std::source_location where = std::source_location::current()) {
  // From the repository's root, so that a listing is the same wherever the library was built.
  std::string_view file = where.file_name();
  if (const size_t root = file.rfind("src/"); root != std::string_view::npos) {
    file.remove_prefix(root);
  }
  return make_rule(pattern, replacement, condition, std::string(file),
                   static_cast<int>(where.line()));
}

}  // namespace

const std::vector<Rule>& builtin_rules() {
  // Never destroyed, since a host's threads may still be compiling while the process exits.
  static const auto* const rules = new std::vector<Rule>{
      rule(Any, "mul(x, 1)", "x"),
      rule(Any, "mul(x, -1)", "neg(x)"),
      rule(Any, "mul(neg(x), neg(y))", "mul(x, y)"),
      rule(Any, "neg(neg(x))", "x"),
      rule(Any, "sub(x, 0)", "x"),
      rule(Any, "sub(x, neg(y))", "add(x, y)"),
      rule(Any, "add(x, neg(y))", "sub(x, y)"),
      rule(Any, "mul_add(x, 1, y)", "add(x, y)"),
      rule(Any, "max(x, x)", "x"),
      rule(Any, "min(x, x)", "x"),
      rule(Any, "lt(x, x)", "false"),
      rule(Any, "where(true, x, y)", "x"),
      rule(Any, "where(false, x, y)", "y"),
      rule(Any, "where(c, x, x)", "x"),
      rule(Any, "where(c, where(c, x, y), z)", "where(c, x, z)"),
      rule(Any, "where(c, x, where(c, y, z))", "where(c, x, z)"),
      rule(Any, "where(xor(c, true), x, y)", "where(c, y, x)"),
      rule(Any, "checked(x, true)", "x"),

      // Only -0.0 is neutral in a sum, as -0.0 + 0.0 is 0.0.
      // NaN and infinity forbid x * 0 and x - x.
      rule(Float, "add(x, -0.0)", "x"),
      rule(Float, "div(x, 1)", "x"),
      rule(Float, "floor(floor(x))", "floor(x)"),
      rule(Float, "pow(x, 0)", "1"),
      rule(Float, "pow(x, 1)", "x"),
      rule(Float, "pow(x, 2)", "mul(x, x)"),
      rule(Float, "max(x, -inf)", "x"),
      rule(Float, "min(x, inf)", "x"),

      // Integers wrap, so they form a ring and may be regrouped.
      rule(Int, "add(x, 0)", "x"),
      rule(Int, "add(add(x, const(a)), const(b))", "add(x, add(a, b))"),
      rule(Int, "sub(x, x)", "0"),
      rule(Int, "sub(add(x, y), y)", "x"),
      rule(Int, "mul(x, 0)", "0"),
      rule(Int, "mul(mul(x, const(a)), const(b))", "mul(x, mul(a, b))"),
      rule(Int, "floor_div(x, 1)", "x"),
      rule(Int, "mod(x, 1)", "0"),
      rule(Int, "and(x, 0)", "0"),
      rule(Int, "or(x, 0)", "x"),
      rule(Int, "xor(x, 0)", "x"),
      rule(Int, "shl(x, 0)", "x"),
      rule(Int, "shr(x, 0)", "x"),
      rule(Int, "le(x, x)", "true"),
      rule(Int, "eq(x, x)", "true"),
      rule(Int, "ne(x, x)", "false"),

      rule(Bool, "and(x, true)", "x"),
      rule(Bool, "and(x, false)", "false"),
      rule(Bool, "or(x, true)", "true"),
      rule(Bool, "or(x, false)", "x"),
      rule(Bool, "xor(x, false)", "x"),
      rule(Bool, "eq(x, true)", "x"),
      rule(Bool, "ne(x, false)", "x"),
      rule(Bool, "where(c, true, false)", "c"),

      // Floats have no bitwise operations, so these need no condition.
      rule(Any, "and(x, x)", "x"),
      rule(Any, "or(x, x)", "x"),
      rule(Any, "xor(x, x)", "0"),
      rule(Any, "xor(xor(x, y), y)", "x"),
  };
  return *rules;
}

}  // namespace tg
