// A release can be held only to what some fixture uses. So whoever adds an operation to the format
// adds a fixture with it, beside those that are there.
#include <filesystem>
#include <set>

#include "format/container.h"
#include "format/node_table.h"
#include "ops/composite.h"
#include "support/cmocka_cpp.h"

namespace tg::format {
namespace {

Nodes nodes_of_all_fixtures() {
  Nodes nodes;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(TG_TEST_SOURCES "/format/fixtures")) {
    if (entry.path().extension() != ".tg") continue;
    const ContainerReader file({.file = map_file(entry.path())}, true);
    const std::string& records = file.sections().at("NODE");
    const NodeReader table(file.sections().at("DEVS"), records, no_device);
    for (size_t i = 0, count = Decoder(records).count(); i < count; ++i) {
      Encoder place;
      place.number(i);
      Decoder in(place.bytes());
      nodes.push_back(table.node(in));
    }
  }
  return nodes;
}

void some_fixture_has_each_operation(void** /*state*/) {
  std::set<Op> used;
  for (const Node& node : nodes_of_all_fixtures()) used.insert(node.op());
  std::string missing;
  // Those after Linear exist only inside kernels.
  for (int i = 0; i <= static_cast<int>(Op::Linear); ++i) {
    if (!used.contains(static_cast<Op>(i))) missing += to_string(static_cast<Op>(i)) + " ";
  }
  assert_string_equal(missing.c_str(), "");
}

// A renamed one would still load, and be differentiated through its decomposition.
void each_composite_is_still_known_by_its_name(void** /*state*/) {
  std::set<std::string> names;
  for (const Node& node : nodes_of_all_fixtures()) {
    if (node.op() == Op::Composite) names.insert(node.name());
  }
  for (const std::string& name : names) {
    if (ops::Composite::find_gradient(name) == nullptr) fail_msg("%s is unknown", name.c_str());
  }
  constexpr size_t composites_of_version_1 = 35;
  assert_in_range(names.size(), composites_of_version_1, SIZE_MAX);
}

}  // namespace
}  // namespace tg::format

int main() {
  using namespace tg::format;
  const CMUnitTest tests[] = {
      cmocka_unit_test(some_fixture_has_each_operation),
      cmocka_unit_test(each_composite_is_still_known_by_its_name),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
