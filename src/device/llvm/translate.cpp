#include "device/llvm/translate.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Verifier.h>

#include <map>
#include <vector>

#include "base/error.h"
#include "device/llvm/arithmetic.h"
#include "device/llvm/memory.h"

namespace tg::plugin {
namespace {

using llvm::BasicBlock;
using llvm::Value;

enum Parameter : uint8_t { Args, Begin, End, Scratch };
constexpr uint64_t scratch_alignment = 64;

llvm::Function* declare_kernel(llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  auto* signature = llvm::FunctionType::get(
      types.getInt32Ty(),
      {types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty(), types.getPtrTy()}, false);
  auto* function =
      llvm::Function::Create(signature, llvm::Function::ExternalLinkage, "kernel", module);
  function->setDSOLocal(true);
  function->setDoesNotThrow();
  // An image has no C library to call, and no table of addresses.
  function->addFnAttr("no-builtins");
  function->addFnAttr("no-jump-tables", "true");
  // A large frame must touch the guard page rather than jump over it.
  function->addFnAttr("probe-stack", "inline-asm");
  // Without these, LLVM splits AVX-512 vectors in two.
  function->addFnAttr("min-legal-vector-width", "512");
  function->addFnAttr("prefer-vector-width", "512");

  // Buffers may overlap each other, but neither the slots nor the scratch memory.
  function->addParamAttr(Args, llvm::Attribute::NoAlias);
  function->addParamAttr(Args, llvm::Attribute::ReadOnly);
  function->addParamAttr(Scratch, llvm::Attribute::NoAlias);
  function->addParamAttr(Scratch, llvm::Attribute::getWithAlignment(
                                      module.getContext(), llvm::Align(scratch_alignment)));
  function->getArg(Args)->setName("args");
  function->getArg(Begin)->setName("begin");
  function->getArg(End)->setName("end");
  function->getArg(Scratch)->setName("scratch");
  return function;
}

class Translator {
 public:
  Translator(llvm::Function& function, std::span<const ValueType> types,
             const llvm::TargetMachine& machine)
      : function_(function),
        context_(function.getContext()),
        types_(types),
        machine_(machine),
        entry_(new_block("entry")),
        builder_(new_block("start")),
        arithmetic_(builder_, machine) {}

  void run(std::span<const Instruction> kernel) {
    BasicBlock* start = builder_.GetInsertBlock();
    faulted_ = new_variable(builder_.getFalse());
    for (const Instruction& instruction : kernel) {
      values_.push_back(visit(instruction, types_[values_.size()]));
    }
    builder_.CreateRet(builder_.CreateZExt(read(faulted_), builder_.getInt32Ty()));
    entry_.CreateBr(start);
  }

 private:
  // An open Loop, If or Else.
  struct Block {
    BasicBlock* after = nullptr;
    llvm::BranchInst* branch = nullptr;  // into it
    llvm::PHINode* counter = nullptr;    // this and the rest are a Loop's
    Value* end = nullptr;
    int64_t unroll = 0;
  };

  BasicBlock* new_block(const char* name) { return BasicBlock::Create(context_, name, &function_); }

  Value* operand(int32_t index) const { return index == no_value ? nullptr : values_[index]; }

  Value* slot(int64_t index, llvm::Type* type) {
    Value*& value = slots_[{index, type->getTypeID()}];
    if (value == nullptr) {
      Value* args = function_.getArg(Args);
      value = entry_.CreateLoad(type, entry_.CreateConstGEP1_64(entry_.getInt64Ty(), args, index),
                                "slot" + llvm::Twine(index));
    }
    return value;
  }

  Access access(const Instruction& in, ValueType type) {
    Value* buffer =
        in.imm == scratch_buffer ? function_.getArg(Scratch) : slot(in.imm, builder_.getPtrTy());
    return {type, buffer, operand(in.a), operand(in.b), operand(in.c)};
  }

  // Variables are stack slots only until the first pass puts them in registers.
  Value* new_variable(Value* initial) {
    Value* variable = entry_.CreateAlloca(initial->getType());
    builder_.CreateStore(initial, variable);
    return variable;
  }

  Value* read(Value* variable) {
    return builder_.CreateLoad(llvm::cast<llvm::AllocaInst>(variable)->getAllocatedType(),
                               variable);
  }

  Block& open_block(Value* condition, const char* name) {
    BasicBlock* body = new_block(name);
    BasicBlock* after = new_block("end");
    blocks_.push_back({after, builder_.CreateCondBr(condition, body, after)});
    builder_.SetInsertPoint(body);
    return blocks_.back();
  }

  // A guard and a test at the bottom: the form that LLVM would otherwise need a pass to reach.
  Value* open_loop(Value* begin, Value* end, int64_t unroll) {
    Block& loop = open_block(builder_.CreateICmpSLT(begin, end), "loop");
    loop.counter = builder_.CreatePHI(builder_.getInt64Ty(), 2, "i");
    loop.counter->addIncoming(begin, loop.branch->getParent());
    loop.end = end;
    loop.unroll = unroll;
    return loop.counter;
  }

  void open_else() {
    BasicBlock* other = new_block("else");
    builder_.CreateBr(blocks_.back().after);
    blocks_.back().branch->setSuccessor(1, other);
    builder_.SetInsertPoint(other);
  }

  llvm::MDNode* unroll_request(int64_t times) {
    llvm::Metadata* count = llvm::ConstantAsMetadata::get(builder_.getInt32(times));
    llvm::Metadata* name = llvm::MDString::get(context_, "llvm.loop.unroll.count");
    // A loop's metadata begins with a reference to itself.
    auto* node =
        llvm::MDNode::getDistinct(context_, {nullptr, llvm::MDNode::get(context_, {name, count})});
    node->replaceOperandWith(0, node);
    return node;
  }

  void close_block() {
    const Block block = blocks_.back();
    blocks_.pop_back();
    if (block.counter == nullptr) {
      builder_.CreateBr(block.after);
    } else {
      Value* next = builder_.CreateNSWAdd(block.counter, builder_.getInt64(1));
      block.counter->addIncoming(next, builder_.GetInsertBlock());
      llvm::BranchInst* latch = builder_.CreateCondBr(builder_.CreateICmpNE(next, block.end),
                                                      block.counter->getParent(), block.after);
      if (block.unroll > 1) {
        latch->setMetadata(llvm::LLVMContext::MD_loop, unroll_request(block.unroll));
      }
    }
    block.after->moveAfter(builder_.GetInsertBlock());
    builder_.SetInsertPoint(block.after);
  }

  Value* compute(const Instruction& in) {
    const DType from = types_[in.a].dtype;
    if (in.op == Op::Cast || in.op == Op::Bitcast) {
      return arithmetic_.convert(in.op, from, in.dtype, operand(in.a));
    }
    return arithmetic_.compute(in.op, from, operand(in.a),
                               arity(in.op) > 1 ? operand(in.b) : nullptr,
                               arity(in.op) > 2 ? operand(in.c) : nullptr);
  }

  Value* shuffle(const Instruction& in) {
    const auto size = static_cast<int>(std::abs(in.imm));
    llvm::SmallVector<int> picks;
    for (int lane = 0; lane < in.lanes; ++lane) {
      picks.push_back((lane & ~size) + ((lane & size) != 0 ? in.lanes : 0) +
                      (in.imm < 0 ? size : 0));
    }
    return builder_.CreateShuffleVector(operand(in.a), operand(in.b), picks);
  }

  void fault_if(Value* condition) {
    Value* any = arithmetic_.combine(Op::Max, DType::Bool, condition);
    builder_.CreateStore(builder_.CreateOr(read(faulted_), any), faulted_);
  }

  // Null for an instruction without a value.
  Value* visit(const Instruction& in, ValueType type) {
    switch (in.kind) {
      case Kind::Constant: return arithmetic_.constant(type, in.imm);
      case Kind::Argument: return slot(in.imm, llvm_type(context_, type));
      case Kind::TaskBegin: return function_.getArg(Begin);
      case Kind::TaskEnd: return function_.getArg(End);
      case Kind::Lanes: return arithmetic_.lane_numbers(type);
      case Kind::Splat:
        return type.lanes == 1 ? operand(in.a)
                               : builder_.CreateVectorSplat(type.lanes, operand(in.a));
      case Kind::Compute: return compute(in);
      case Kind::Combine: return arithmetic_.combine(in.op, type.dtype, operand(in.a));
      case Kind::Shuffle: return shuffle(in);
      case Kind::Load: return emit_load(builder_, access(in, type));
      case Kind::Variable: return new_variable(operand(in.a));
      case Kind::Read: return read(operand(in.a));
      case Kind::Loop: return open_loop(operand(in.a), operand(in.b), in.imm);
      case Kind::Store:
        emit_store(builder_, access(in, types_[in.d]), operand(in.d), machine_);
        break;
      case Kind::Prefetch: emit_prefetch(builder_, access(in, {in.dtype, in.lanes})); break;
      case Kind::Write: builder_.CreateStore(operand(in.b), operand(in.a)); break;
      case Kind::If: open_block(operand(in.a), "then"); break;
      case Kind::Else: open_else(); break;
      case Kind::End: close_block(); break;
      case Kind::Fault: fault_if(operand(in.a)); break;
      default: break;  // check() refuses the rest
    }
    return nullptr;
  }

  llvm::Function& function_;
  llvm::LLVMContext& context_;
  std::span<const ValueType> types_;
  const llvm::TargetMachine& machine_;
  llvm::IRBuilder<> entry_;  // for what happens once, before everything else
  llvm::IRBuilder<> builder_;
  Arithmetic arithmetic_;
  std::vector<Value*> values_;
  std::vector<Block> blocks_;
  std::map<std::pair<int64_t, llvm::Type::TypeID>, Value*> slots_;
  Value* faulted_ = nullptr;
};

}  // namespace

std::unique_ptr<llvm::Module> translate(std::span<const Instruction> kernel,
                                        std::span<const ValueType> types,
                                        llvm::LLVMContext& context,
                                        const llvm::TargetMachine& machine) {
  auto module = std::make_unique<llvm::Module>("tg", context);
  module->setTargetTriple(machine.getTargetTriple().str());
  module->setDataLayout(machine.createDataLayout());
  Translator(*declare_kernel(*module), types, machine).run(kernel);

  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(*module, &stream)) fail(Code::Internal, "invalid LLVM IR: ", problems);
  return module;
}

}  // namespace tg::plugin
