// tg devices: what kernels can run on here.
#include <iostream>

#include "cli/commands.h"
#include "cli/library.h"

namespace tg::cli {
namespace {

// The kinds of device that this machine has none of, each with the reason.
std::vector<std::pair<std::string, std::string>> missing_kinds(tg_context* context) {
  std::vector<std::pair<std::string, std::string>> missing;
  for (const char* kind : {"CUDA", "CL"}) {
    tg_error* error = tg_check(tg_device_get(context, kind));
    if (error == nullptr) continue;
    const std::string message = tg_error_message(error);
    missing.emplace_back(kind, message.substr(message.find(": ") + 2));
  }
  return missing;
}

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
      objects.push_back(concat(R"({"name":")", name, '"',
                               name == "CPU" ? concat(R"(,"threads":)", threads) : "",
                               R"(,"target":)", text_of(tg_describe(target, nullptr)), "}"));
      continue;
    }
    std::cout << name << '\n';
    if (name == "CPU") std::cout << "  threads: " << threads << '\n';
    const Json description = describe(target);
    for (const cJSON* item : children(description.get())) {
      const std::string value = summary_of(item);
      if (!value.empty()) std::cout << "  " << item->string << ": " << printable(value) << '\n';
    }
  }
  JsonMembers missing;
  for (const auto& [kind, reason] : missing_kinds(context)) {
    if (!arguments.has("--json")) std::cout << printable(reason) << '\n';
    missing.emplace_back(kind, json_string(reason));
  }
  if (!arguments.has("--json")) return;
  print_json(
      json_object({{"devices", "[" + join(objects) + "]"}, {"missing", json_object(missing)}}));
}

}  // namespace

Command devices_command() {
  return {"devices",
          "list the devices, and what their code is generated for",
          "",
          "Lists each device with its target, and says why any other kind is not available. The\n"
          "CPU's cpu is what 'tg compile --cpus' takes.\n",
          {{"--json", "", "print JSON"}, context_option},
          list_devices};
}

}  // namespace tg::cli
