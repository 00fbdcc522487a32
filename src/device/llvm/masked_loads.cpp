#include "device/llvm/masked_loads.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/MCSubtargetInfo.h>

namespace tg::plugin {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

constexpr unsigned register_bits = 256;

// The operands of a masked load.
enum : uint8_t { Pointer, Alignment, Mask, Otherwise };

// AVX masks no narrower elements.
bool is_at_risk(const llvm::IntrinsicInst& call) {
  return call.getIntrinsicID() == Intrinsic::masked_load &&
         !llvm::isa<llvm::Constant>(call.getArgOperand(Mask)) &&
         call.getType()->getScalarSizeInBits() >= 32 &&
         call.getType()->getPrimitiveSizeInBits() >= register_bits;
}

Value* load_by_registers(llvm::IntrinsicInst& load) {
  llvm::IRBuilder<> builder(&load);
  auto* type = llvm::cast<llvm::FixedVectorType>(load.getType());
  const unsigned bits = type->getScalarSizeInBits();
  const unsigned lanes = register_bits / bits;
  Value* mask = builder.CreateSExt(load.getArgOperand(Mask), llvm::VectorType::getInteger(type));
  llvm::SmallVector<Value*> parts;
  for (unsigned first = 0; first < type->getNumElements(); first += lanes) {
    parts.push_back(builder.CreateIntrinsic(
        bits == 32 ? Intrinsic::x86_avx_maskload_ps_256 : Intrinsic::x86_avx_maskload_pd_256, {},
        {builder.CreateConstGEP1_64(type->getElementType(), load.getArgOperand(Pointer), first),
         builder.CreateShuffleVector(mask, llvm::createSequentialMask(first, lanes, 0))}));
  }
  Value* loaded = builder.CreateBitCast(
      parts.size() == 1 ? parts[0] : llvm::concatenateVectors(builder, parts), type);
  // The passes may have merged a choice between two values into the load.
  Value* otherwise = load.getArgOperand(Otherwise);
  return llvm::isa<llvm::ConstantAggregateZero>(otherwise)
             ? loaded
             : builder.CreateSelect(load.getArgOperand(Mask), loaded, otherwise);
}

}  // namespace

void pin_masked_loads(llvm::Function& function, const llvm::TargetMachine& machine) {
  const llvm::MCSubtargetInfo& processor = *machine.getMCSubtargetInfo();
  if (!machine.getTargetTriple().isX86() || !processor.checkFeatures("+avx") ||
      processor.checkFeatures("+avx512f")) {
    return;
  }
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* load = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (load == nullptr || !is_at_risk(*load)) continue;
    load->replaceAllUsesWith(load_by_registers(*load));
    load->eraseFromParent();
  }
}

}  // namespace tg::plugin
