// One command's arguments, with its options in any place.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tg::cli {

struct Option {
  std::string_view name;   // as "--output"
  std::string_view value;  // what the help calls it; empty for a switch
  std::string_view help;
  std::string_view letter = {};  // as "-o"
};

class Arguments {
 public:
  // A value follows its option or an equals sign. After "--" there are only operands.
  Arguments(std::span<const std::string> words, std::span<const Option> options);

  const std::vector<std::string>& operands() const { return operands_; }
  // Refuses none, and several.
  const std::string& only_operand(std::string_view what) const;

  bool has(std::string_view name) const { return !values(name).empty(); }
  std::vector<std::string> values(std::string_view name) const;
  // Refuses an option that was given twice.
  std::optional<std::string> value(std::string_view name) const;

 private:
  std::vector<std::string> operands_;
  std::vector<std::pair<std::string_view, std::string>> given_;
};

}  // namespace tg::cli
