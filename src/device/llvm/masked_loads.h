// A way round a fault in LLVM's code for AVX.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/Target/TargetMachine.h>

namespace tg::plugin {

// When LLVM 19 finds, as it selects instructions, that one register's share of a mask is all false,
// it may load that share with no mask at all. This puts the processor's own masked loads in their
// place. It must come after the passes, which would turn them back.
void pin_masked_loads(llvm::Function& function, const llvm::TargetMachine& machine);

}  // namespace tg::plugin
