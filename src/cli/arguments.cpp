#include "cli/arguments.h"

#include <algorithm>

#include "cli/failure.h"

namespace tg::cli {

Arguments::Arguments(std::span<const std::string> words, std::span<const Option> options) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      operands_.insert(operands_.end(), word + 1, words.end());
      return;
    }
    if (word->size() < 2 || !word->starts_with('-')) {
      operands_.push_back(*word);
      continue;
    }
    const size_t equals = word->find('=');
    const std::string name = word->substr(0, equals);
    const auto option = std::ranges::find_if(
        options, [&](const Option& known) { return name == known.name || name == known.letter; });
    if (option == options.end()) fail(Exit::Usage, "unknown option ", name);
    const bool attached = equals != std::string::npos;
    if (option->value.empty()) {
      if (attached) fail(Exit::Usage, name, " takes no value");
      given_.emplace_back(option->name, "");
      continue;
    }
    if (!attached && ++word == words.end()) fail(Exit::Usage, name, " needs ", option->value);
    given_.emplace_back(option->name, attached ? word->substr(equals + 1) : *word);
  }
}

const std::string& Arguments::only_operand(std::string_view what) const {
  if (operands_.size() != 1) fail(Exit::Usage, "expected one ", what, ", not ", operands_.size());
  return operands_[0];
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const auto& [option, value] : given_) {
    if (option == name) found.push_back(value);
  }
  return found;
}

std::optional<std::string> Arguments::value(std::string_view name) const {
  const std::vector<std::string> found = values(name);
  if (found.size() > 1) fail(Exit::Usage, name, " is given twice");
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

}  // namespace tg::cli
