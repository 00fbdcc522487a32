// What the runtime needs of a kind of device: to turn loop trees into code, and to run that code.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codegen/codegen.h"

namespace tg {

// A compiled kernel, which only its own back end can run.
class MachineCode {
 public:
  virtual ~MachineCode() = default;
};

struct Launch {
  const int64_t* args = nullptr;
  int64_t tasks = 0;
  // Each of the back end's workers has `scratch_bytes` of this.
  std::byte* scratch = nullptr;
  int64_t scratch_bytes = 0;
  double work = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const Target& target() const = 0;
  virtual int workers() const = 0;
  // Names the compiler and the processor, for the keys of the disk cache.
  virtual std::string identity() const = 0;
  // What `compile` gave for this tree before, perhaps in another process; null if that is not kept.
  virtual std::unique_ptr<MachineCode> recall(const LoopTree& tree) = 0;
  virtual std::vector<std::unique_ptr<MachineCode>> compile(
      std::span<const LoopTree* const> trees) = 0;
  // The code as text: the back end's own intermediate form, or assembly.
  virtual std::string listing(const LoopTree& tree, bool assembly) = 0;
  // False if an index was out of range. A GPU only queues the kernel, so it can't tell yet.
  virtual bool run(const MachineCode& code, const Launch& launch) = 0;
  // Returns once all that was queued has run.
  virtual void wait() = 0;
};

}  // namespace tg
