// The tg command: finds the command to run, prints help, and turns a failure into an exit status.
#include <algorithm>
#include <clocale>
#include <csignal>
#include <iomanip>
#include <iostream>

#include "cli/commands.h"
#include "cli/library.h"
#include "cli/text.h"

namespace tg::cli {
namespace {

constexpr int command_column = 9;
constexpr int option_column = 24;
constexpr Option help_option = {"--help", "", "show this text", "-h"};

void print_overview(std::ostream& out, std::span<const Command> commands) {
  out << "Usage: tg COMMAND [ARGUMENT...]\n"
         "Works with libtg's files, and with ONNX, safetensors and .npy files.\n\nCommands:\n";
  for (const Command& command : commands) {
    out << "  " << std::left << std::setw(command_column) << command.name << command.summary
        << '\n';
  }
  out << "\n'tg COMMAND --help' explains a command, and 'tg --version' prints the version.\n\n"
         "Exit status:\n"
         "  0  success                         4  a file is damaged or of no known format\n"
         "  1  any other failure               5  the data does not fit what was asked\n"
         "  2  a wrong command line            6  not supported, or a compiler is needed\n"
         "  3  a file can't be read or written 7  out of memory\n";
}

void print_help(const Command& command) {
  std::cout << "Usage: tg " << command.name << " [OPTION...]" << command.operands << '\n'
            << command.details << "\nOptions:\n";
  for (const auto& [name, value, help, letter] : command.options) {
    std::cout << "  " << std::left << std::setw(option_column)
              << concat(letter, letter.empty() ? "" : ", ", name, " ", value) << help << '\n';
  }
}

// Adds the command's name to `program`, for messages.
Exit dispatch(std::vector<std::string> words, std::string& program) {
  const Command commands[] = {inspect_command(), view_command(),    run_command(),
                              bench_command(),   compile_command(), convert_command(),
                              devices_command()};
  if (words.empty()) {
    print_overview(std::cerr, commands);
    return Exit::Usage;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_overview(std::cout, commands);
    return Exit::Success;
  }
  if (words[0] == "--version") {
    std::cout << "tg " << tg_version() << '\n';
    return Exit::Success;
  }
  const Command* found = std::ranges::find(commands, words[0], &Command::name);
  if (found == std::end(commands)) {
    std::vector<std::string> names;
    for (const Command& known : commands) names.emplace_back(known.name);
    fail(Exit::Usage, "unknown command \"", words[0], "\"; there are ", join(names));
  }
  program += " " + words[0];
  Command command = *found;
  command.options.push_back(help_option);
  const Arguments arguments(std::span{words}.subspan(1), command.options);
  if (arguments.has(help_option.name)) {
    print_help(command);
  } else {
    const Scope scope;
    command.execute(arguments);
  }
  return Exit::Success;
}

Exit report(const std::string& program, Exit status, const char* message) {
  std::cerr << program << ": " << printable(message) << '\n';
  if (status == Exit::Usage) std::cerr << "Try '" << program << " --help'.\n";
  return status;
}

Exit execute(int argc, char** argv) {
  std::string program = "tg";
  try {
    const Exit status = dispatch({argv + std::min(argc, 1), argv + argc}, program);
    if (!std::cout.flush()) fail(Exit::Io, "cannot write to the standard output");
    return status;
  } catch (const Failure& failure) {
    return report(program, failure.status, failure.what());
  } catch (const std::bad_alloc&) {
    return report(program, Exit::Memory, "out of memory");
  } catch (const std::exception& error) {
    return report(program, Exit::Failure, error.what());
  }
}

}  // namespace
}  // namespace tg::cli

int main(int argc, char** argv) {
  // Names in files are UTF-8, whatever the user's locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // So that a file past the size limit is a failed write, which is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(tg::cli::execute(argc, argv));
}
