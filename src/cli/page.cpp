#include "cli/page.h"

#include <iomanip>

namespace tg::cli {

// cmake/EmbedPage.cmake makes it from the files in page/.
extern const char empty_page[];

namespace {

template <class Items, class Write>
std::string array_of(const Items& items, const Write& write) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(write(item));
  return "[" + join(parts) + "]";
}

std::string fact_json(const std::pair<std::string, std::string>& fact) {
  return json_object({{"name", json_string(fact.first)}, {"value", json_string(fact.second)}});
}

std::string time_json(const std::optional<KernelRun>& run) {
  if (!run) return "null";
  const auto number = [](double value) { return concat(std::setprecision(15), value); };
  return json_object({{"microseconds", number(run->microseconds)},
                      {"operations", number(run->operations)},
                      {"bytes", number(run->bytes)}});
}

std::string code_json(const Code& code) {
  JsonMembers forms;
  for (const auto& [form, text] : code) forms.emplace_back(form, json_string(text));
  return json_object(forms);
}

std::string data_of(const Page& page) {
  return json_object({{"file", json_string(page.file)},
                      {"kind", json_string(page.kind)},
                      {"facts", array_of(page.facts, fact_json)},
                      {"notes", array_of(page.notes, json_string)},
                      {"graph", page.graph},
                      {"onnx", page.onnx},
                      {"contents", page.contents},
                      {"object", concat(page.object)},
                      {"times", array_of(page.times, time_json)},
                      {"code_of_kernel", array_of(page.code_of_kernel, concat<size_t>)},
                      {"code", array_of(page.code, code_json)}});
}

}  // namespace

std::string html_of(const Page& page) {
  // In JSON a "<" can stand only in a string. Without any, nothing can end the script's element.
  std::string data;
  for (const char byte : data_of(page)) byte == '<' ? data += "\\u003c" : data += byte;
  constexpr std::string_view place = "@data@";
  std::string html = empty_page;
  return html.replace(html.find(place), place.size(), data);
}

}  // namespace tg::cli
