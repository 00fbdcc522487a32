// One run of a schedule that uses a GPU. Its kernels are queued, and the host waits only where it
// needs an answer: for a copy to its own memory, and after the last kernel that checks indices.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "device/gpu/gpu_backend.h"
#include "runtime/execution/program.h"

namespace tg {

constexpr char transfer_name[] = "transfer";

// Whether the step only copies a buffer from one processor's memory to another's, so needs no code.
bool is_transfer(const Step& step);
// The limits of each GPU that the function uses, which this opens.
Gpus gpus_of(Context& context, const Function& function);
// With the CPU's devices all as device 0.
std::set<int> processors_of(const Function& function);

// What the runs of one executable have launched, by device and by stretch between two waits.
struct LaunchHistories {
  std::mutex mutex;
  std::map<std::pair<int, size_t>, LaunchHistory> by_stretch;
};

class GpuRun {
 public:
  GpuRun(Context& context, LaunchHistories& histories, std::span<const Step> steps,
         std::span<const ProgramPtr> programs, std::span<const int64_t> scalars);

  // Brings over what the step reads from other processors, and points `args` at the copies. Before
  // a step of the CPU it also launches what is held back.
  void fetch_operands(const Step& step, std::span<int64_t> args);
  // For a transfer, or a step of a GPU. False if an index was out of range, here or earlier.
  bool step(const Step& step, const Program& program, std::span<const int64_t> args);
  // Launches the kernels that are held back so that they can go as one graph.
  void flush();

 private:
  struct Checks {
    int left = 0;
    BufferPtr fault;
  };

  GpuBackend& backend(int device) const;
  void transfer(const Memory& from, int64_t address, int device, std::byte* to);
  bool found_fault(const Checks& checks);

  Context& context_;
  LaunchHistories& histories_;
  std::span<const int64_t> scalars_;
  std::map<int, Checks> checks_;  // by device
  int device_ = 0;                // of the launches that are held back
  std::vector<GpuLaunch> held_;
  size_t stretches_ = 0;
  std::vector<BufferPtr> fetched_;
};

}  // namespace tg
