// Algebraic rewrite rules, as data.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/node.h"

namespace tg {

// The dtypes that a rule applies to: those of the operands at the root of its pattern.
enum class RuleCondition : uint8_t { Any, Float, Int, Bool };
std::string to_string(RuleCondition condition);

struct Pattern;

struct Rule {
  std::string pattern_text;
  std::string replacement_text;
  RuleCondition condition = RuleCondition::Any;
  std::string file;
  int line = 0;
  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const Pattern> replacement;
};

// Refuses bad text with Code::Argument.
Rule make_rule(std::string pattern, std::string replacement, RuleCondition condition,
               std::string file, int line);

// Rules that change no result, for NaN, infinity and signed zero too, and always shrink a graph.
const std::vector<Rule>& builtin_rules();

// The replacement by the first rule that matches at `node`, with operations on constants folded,
// or `node` itself. Refuses, with Code::DType, a replacement that is ill-typed there.
Node apply_rules(const Node& node, std::span<const Rule> rules);

// An elementwise node whose sources are all constants, as a constant; any other node itself. A
// Checked node that would fail stays.
Node fold_constants(const Node& node);

}  // namespace tg
