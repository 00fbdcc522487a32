#include "device/llvm/machine.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"

namespace tg::plugin {
namespace {

// Given a name that it does not know, LLVM would print a warning and go on.
void check_names(const llvm::Target& target, const std::string& triple, const std::string& cpu,
                 const std::string& features) {
  const std::unique_ptr<llvm::MCSubtargetInfo> info(target.createMCSubtargetInfo(triple, "", ""));
  if (!info->isCPUStringValid(cpu)) fail(Code::Internal, "unknown processor \"", cpu, "\"");
  const llvm::SubtargetFeatures list(features);
  for (const std::string& feature : list.getFeatures()) {
    const bool known = llvm::SubtargetFeatures::hasFlag(feature) &&
                       std::ranges::any_of(info->getAllProcessorFeatures(), [&](const auto& entry) {
                         return feature.substr(1) == entry.Key;
                       });
    if (!known) fail(Code::Internal, "unknown processor feature \"", feature, "\"");
  }
}

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& triple, const std::string& cpu,
                                                  const std::string& features) {
  const llvm::Triple parts(triple);
  std::string reason = "only x86-64 and AArch64 with ELF are supported";
  const bool supported =
      (parts.getArch() == llvm::Triple::x86_64 || parts.getArch() == llvm::Triple::aarch64) &&
      parts.isOSBinFormatELF();
  const auto* target = supported ? llvm::TargetRegistry::lookupTarget(triple, reason) : nullptr;
  if (target == nullptr) fail(Code::Internal, "no back end for \"", triple, "\": ", reason);
  check_names(*target, triple, cpu, features);

  llvm::TargetOptions options;
  // Only a MulAdd may be rounded once.
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, cpu, features, options, llvm::Reloc::PIC_,
                                  llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

}  // namespace

void register_targets() {
#if LLVM_HAS_X86_TARGET
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
#endif
#if LLVM_HAS_AARCH64_TARGET
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
#endif
}

struct MachineLease::Shelf {
  std::mutex mutex;
  std::list<Entry> idle;
};

// Made when the plugin loads, and never destroyed, since a host's threads may outlive static
// objects.
MachineLease::Shelf& MachineLease::shelf_ = *new Shelf;

MachineLease::MachineLease(const std::string& triple, const std::string& cpu,
                           const std::string& features) {
  const std::string key = concat(triple, ' ', cpu, ' ', features);
  {
    const std::lock_guard lock(shelf_.mutex);
    std::list<Entry>& idle = shelf_.idle;
    const auto found = std::ranges::find(idle, key, &Entry::key);
    if (found != idle.end()) held_.splice(held_.end(), idle, found);
  }
  if (held_.empty()) held_.push_back({key, make_machine(triple, cpu, features)});
}

MachineLease::~MachineLease() {
  const std::lock_guard lock(shelf_.mutex);
  shelf_.idle.splice(shelf_.idle.begin(), held_);
}

}  // namespace tg::plugin
