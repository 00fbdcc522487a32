// A function's plan and machine code for one kind of processor, as a file holds them. Running that
// takes neither the scheduler nor the compiler.
#pragma once

#include "device/cpu/executable_image.h"
#include "runtime/execution/executable.h"

namespace tg {

struct NativeKernel {
  std::string name;
  Sym tasks;
  int64_t scratch_bytes = 0;
  int64_t work_per_task = 0;
  Image image;
};

struct NativeCode {
  std::string cpu;    // one of cpu_levels()
  Schedule schedule;  // whose steps hold no Kernel
  std::vector<NativeKernel> kernels;
  std::vector<size_t> kernel_of_step;  // the prologue's steps first
};

// Schedules and compiles the executable's function anew for that processor.
NativeCode compile_native(Context& context, const Executable& executable, const std::string& cpu);

// What a file holds for one function.
struct StoredCode {
  std::vector<std::string> cpus;
  std::vector<NativeCode> trusted;  // empty unless the user trusts the file
};

// From the best trusted code that this processor can run, or else compiled now. If neither can be
// done, the error says what is missing.
std::shared_ptr<Executable> load_executable(Context& context, Function function,
                                            const StoredCode& stored);

}  // namespace tg
