#include "cli/page_kernels.h"

#include <algorithm>
#include <numeric>

namespace tg::cli {
namespace {

// Enough for each kernel to run once undisturbed, and no long wait for a picture.
constexpr double timing_seconds = 1;
constexpr size_t most_timed_calls = 50;
// Each listing means compiling the kernel again, and adds tens of kilobytes to the page.
constexpr size_t most_listed_kernels = 100;

double microseconds_of(const Page& page, size_t kernel) {
  return kernel < page.times.size() && page.times[kernel] ? page.times[kernel]->microseconds : 0;
}

// Gives the library's reason if there is no such form, and otherwise "".
std::string add_form(Code& code, tg_program* program, const std::string& form) {
  const Scope scope;
  try {
    const char* text = text_of(tg_program_code(program, ("form=" + form).c_str()));
    code[form] = text;
    return "";
  } catch (const Failure& failure) {
    return failure.what();
  }
}

void add_listings(Page& page, const Programs& programs) {
  std::vector<size_t> slowest(programs.size());
  std::iota(slowest.begin(), slowest.end(), 0);
  std::ranges::stable_sort(slowest, {}, [&](size_t each) { return -microseconds_of(page, each); });
  size_t listed = 0;
  for (const size_t kernel : slowest) {
    Code& code = page.code[page.code_of_kernel[kernel]];
    if (!code.contains("loops") || code.contains("llvm") || code.contains("source")) continue;
    if (listed++ == most_listed_kernels) {
      return page.notes.push_back(concat("Only ", most_listed_kernels, " distinct kernels, the ",
                                         "slowest first, have their LLVM IR and assembly here."));
    }
    // A GPU has source in the place of LLVM IR, and may have no assembly.
    const std::string reason = add_form(code, programs[kernel], "llvm");
    if (!reason.empty() && !add_form(code, programs[kernel], "source").empty()) {
      return page.notes.push_back("No LLVM IR or assembly: " + reason);
    }
    add_form(code, programs[kernel], "assembly");
  }
}

}  // namespace

void add_times(Page& page, const Programs& programs, tg_context* context, const Call& call) {
  call();  // the first compiles, and prepares weights
  const Profile profile = profile_for(context, call, timing_seconds, most_timed_calls);
  page.times.resize(programs.size());
  for (const KernelRun& run : profile.runs) {
    // A call may also run kernels of other schedules, as to copy an input.
    const bool known = run.index >= 0 && run.index < std::ssize(programs) &&
                       run.name == tg_program_name(programs[run.index]);
    if (!known) continue;
    std::optional<KernelRun>& best = page.times[run.index];
    if (!best || run.microseconds < best->microseconds) best = run;
  }
  page.facts.emplace_back("Times", concat("each kernel's best of ", profile.calls, " calls"));
}

void add_code(Page& page, const Programs& programs) {
  std::map<Code, size_t> places;  // a model's layers repeat their kernels
  std::string reason;
  for (tg_program* program : programs) {
    Code code;
    reason = add_form(code, program, "expression");
    add_form(code, program, "loops");
    const auto [place, fresh] = places.try_emplace(code, page.code.size());
    if (fresh) page.code.push_back(code);
    page.code_of_kernel.push_back(place->second);
  }
  if (page.code.size() == 1 && page.code[0].empty()) page.notes.push_back("No code: " + reason);
  add_listings(page, programs);
}

}  // namespace tg::cli
