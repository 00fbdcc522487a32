// The commands. Each throws a Failure, or has done its work.
#pragma once

#include "cli/arguments.h"

namespace tg::cli {

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view operands;
  std::string_view details;
  std::vector<Option> options;
  void (*execute)(const Arguments&);
};

Command inspect_command();
Command view_command();
Command run_command();
Command bench_command();
Command compile_command();
Command convert_command();
Command devices_command();

}  // namespace tg::cli
