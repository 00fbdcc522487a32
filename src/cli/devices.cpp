// tg devices: what kernels can run on here.
#include <iostream>

#include "cli/commands.h"
#include "cli/library.h"

namespace tg::cli {
namespace {

void list_devices(const Arguments& arguments) {
  if (!arguments.operands().empty())
    fail(Exit::Usage, "unexpected \"", arguments.operands()[0], "\"");
  tg_context* context = context_for(arguments);
  tg_dict* devices = checked(tg_devices(context));
  const int64_t threads = tg_counter(context, "threads");
  std::vector<std::string> objects;
  for (const std::string& name : names_in(devices)) {
    tg_target* target =
        tg_device_target(static_cast<tg_device*>(tg_dict_get(devices, name.c_str())));
    if (arguments.has("--json")) {
      objects.push_back(concat(R"({"name":")", name, R"(","threads":)", threads, R"(,"target":)",
                               text_of(tg_describe(target, nullptr)), "}"));
      continue;
    }
    std::cout << name << "\n  threads: " << threads << '\n';
    const Json description = describe(target);
    for (const cJSON* item : children(description.get())) {
      const std::string value = summary_of(item);
      if (!value.empty()) std::cout << "  " << item->string << ": " << printable(value) << '\n';
    }
  }
  if (arguments.has("--json")) print_json(concat(R"({"devices":[)", join(objects), "]}"));
}

}  // namespace

Command devices_command() {
  return {"devices",
          "list the devices, and what their code is generated for",
          "",
          "Lists each device with its threads and its target. A target's cpu is what\n"
          "'tg compile --cpus' takes.\n",
          {{"--json", "", "print JSON"}, context_option},
          list_devices};
}

}  // namespace tg::cli
