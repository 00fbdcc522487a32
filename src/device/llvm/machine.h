// LLVM's descriptions of processors.
#pragma once

#include <llvm/Target/TargetMachine.h>

#include <list>
#include <memory>
#include <string>

namespace tg::plugin {

// Call once, before anything else here.
void register_targets();

// The sole use of a TargetMachine, which is not thread-safe. Machines are kept for later leases,
// since setting one up takes as long as compiling a small kernel.
class MachineLease {
 public:
  // Refuses a triple, processor or feature that LLVM does not know.
  MachineLease(const std::string& triple, const std::string& cpu, const std::string& features);
  ~MachineLease();
  MachineLease(const MachineLease&) = delete;
  MachineLease& operator=(const MachineLease&) = delete;

  llvm::TargetMachine& operator*() const { return *held_.front().machine; }

 private:
  struct Entry {
    std::string key;
    std::unique_ptr<llvm::TargetMachine> machine;
  };
  struct Shelf;
  static Shelf& shelf_;

  std::list<Entry> held_;  // one entry, which can be shelved without allocating
};

}  // namespace tg::plugin
