// tg bench: the time of a model's call, and each kernel's share of it.
#include <algorithm>
#include <charconv>
#include <iomanip>
#include <iostream>
#include <map>

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/inputs.h"
#include "cli/model.h"
#include "cli/timing.h"

namespace tg::cli {
namespace {

constexpr size_t most_calls = 1'000'000;
// Enough to average, and few enough to look at as a trace.
constexpr size_t most_profiled_calls = 20;

double seconds_wanted(const Arguments& arguments) {
  const std::string text = arguments.value("--seconds").value_or("1");
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc() || end != text.data() + text.size() || !(seconds >= 0)) {
    fail(Exit::Usage, "--seconds needs a number that is not negative, not \"", text, "\"");
  }
  return seconds;
}

struct KernelTotal {
  std::string name;
  double runs = 0;
  double microseconds = 0;
  double operations = 0;
  double bytes = 0;
};

// The slowest first. Kernels of one name are told apart by their work.
std::vector<KernelTotal> totals_of(const std::vector<KernelRun>& runs) {
  std::map<std::tuple<std::string, double, double>, size_t> places;
  std::vector<KernelTotal> totals;
  for (const auto& [name, index, microseconds, operations, bytes] : runs) {
    const auto [place, fresh] = places.try_emplace({name, operations, bytes}, totals.size());
    KernelTotal& total = fresh ? totals.emplace_back(KernelTotal{name}) : totals[place->second];
    total.runs += 1;
    total.microseconds += microseconds;
    total.operations += operations;
    total.bytes += bytes;
  }
  std::ranges::stable_sort(totals, std::greater(), &KernelTotal::microseconds);
  return totals;
}

std::string decimal(double number, int digits) {
  return concat(std::fixed, std::setprecision(digits), number);
}

void print_row(std::initializer_list<std::string> numbers, const std::string& name) {
  constexpr int column = 10;
  for (const std::string& number : numbers) std::cout << std::setw(column) << number;
  std::cout << "  " << printable(name) << '\n';
}

void print_kernels(std::vector<KernelTotal> totals, size_t calls) {
  KernelTotal all = {"all"};
  for (const KernelTotal& total : totals) {
    all.runs += total.runs;
    all.microseconds += total.microseconds;
    all.operations += total.operations;
    all.bytes += total.bytes;
  }
  totals.push_back(all);
  print_row({"share", "runs", "us/run", "GFLOP/s", "GB/s"}, "kernel");
  for (const auto& [name, runs, microseconds, operations, bytes] : totals) {
    if (microseconds == 0) continue;
    const auto rate = [nanoseconds = microseconds * 1e3](double amount) {
      return amount > 0 ? decimal(amount / nanoseconds, 1) : "-";
    };
    print_row({decimal(100 * microseconds / all.microseconds, 1) + "%",
               concat(runs / static_cast<double>(calls)), decimal(microseconds / runs, 2),
               rate(operations), rate(bytes)},
              name);
  }
}

void bench(const Arguments& arguments) {
  const std::span<const std::string> operands = arguments.operands();
  if (operands.empty()) fail(Exit::Usage, "expected a MODEL");
  const double seconds = seconds_wanted(arguments);
  const std::optional<std::string> trace_path = arguments.value("--trace");
  tg_context* context = context_for(arguments);
  tg_device* device = default_device(context);
  tg_jit* jit = load_jit(device, operands[0], arguments);
  const Json description = describe(jit);
  const std::vector<tg_tensor*> inputs =
      make_up_inputs(device, description.get(), operands.subspan(1));
  for (const std::string& line : input_lines(description.get(), inputs)) std::cout << line << '\n';

  const Call call = call_of(device, jit, inputs);
  const double first = seconds_of(call);
  const std::vector<double> times = call_for(call, seconds, most_calls);
  const auto milliseconds = [](double time) { return decimal(time * 1e3, time < 1e-4 ? 5 : 3); };
  std::cout << times.size() << " calls: best " << milliseconds(times[0]) << " ms, median "
            << milliseconds(times[times.size() / 2]) << " ms. The first call took "
            << milliseconds(first) << " ms.\n\n";

  // Apart from the timed calls, since recording costs time too.
  const Profile profile = profile_for(context, call, seconds, most_profiled_calls);
  print_kernels(totals_of(profile.runs), profile.calls);
  if (trace_path) replace_file(*trace_path, {profile.trace});
}

}  // namespace

Command bench_command() {
  return {
      "bench",
      "time a model, and show each kernel's share",
      " MODEL [INPUT...]",
      "Calls the JIT, graph or ONNX model in MODEL again and again. Prints the time of a call,\n"
      "and each kernel's share of it, runs per call and speed. INPUTs are as for 'tg run', and\n"
      "those not given are made up: floats between 0.5 and 1, and integers that are 1.\n"
      "NAME=NUMBER also sets a named size, which is otherwise as near to 1 as it may be.\n",
      {{"--seconds", "X", "how long to time it, 1 by default"},
       {"--trace", "FILE", "write a few calls' kernels as a Chrome trace"},
       beam_option,
       weights_option,
       dim_option,
       fix_option,
       value_option,
       trust_option,
       entry_option,
       device_option,
       threads_option,
       context_option},
      bench};
}

}  // namespace tg::cli
