#include "device/llvm/pipeline.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Mem2Reg.h>

#include "base/error.h"
#include "device/llvm/masked_loads.h"

namespace tg::plugin {
namespace {

bool asks_for_unrolling(const llvm::Function& function) {
  return llvm::any_of(function, [](const llvm::BasicBlock& block) {
    return block.getTerminator()->hasMetadata(llvm::LLVMContext::MD_loop);
  });
}

void add_cleanup(llvm::FunctionPassManager& passes) {
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::InstCombinePass());
  passes.addPass(llvm::SimplifyCFGPass());
}

// The loop tree has already chosen the tiles and the vectors. What is left is to tidy up, and no
// pass here may change a loop unasked or turn one into a call.
llvm::FunctionPassManager passes_for(const llvm::Function& function) {
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::PromotePass());
  add_cleanup(passes);
  passes.addPass(llvm::createFunctionToLoopPassAdaptor(llvm::LICMPass(llvm::LICMOptions()),
                                                       /*UseMemorySSA=*/true));
  if (asks_for_unrolling(function)) {
    llvm::LoopUnrollOptions options(/*OptLevel=*/2, /*OnlyWhenForced=*/true);
    passes.addPass(llvm::LoopUnrollPass(options.setPeeling(false)));
    add_cleanup(passes);
  } else {
    passes.addPass(llvm::EarlyCSEPass());
    passes.addPass(llvm::SimplifyCFGPass());
  }
  return passes;
}

struct Optimizer {
  explicit Optimizer(llvm::TargetMachine& machine) : builder(&machine) {}

  void run(llvm::Module& module, const llvm::Function& kernel) {
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(call_graphs);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, call_graphs, modules);
    passes.addPass(llvm::createModuleToFunctionPassAdaptor(passes_for(kernel)));
    passes.run(module, modules);
  }

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  llvm::ModulePassManager passes;
};

}  // namespace

void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  // The kernel comes first; the other functions are declarations of intrinsics.
  llvm::Function& kernel = *module.begin();
  // Passes that an exception has interrupted are not safe to destroy.
  auto* optimizer = new Optimizer(machine);
  optimizer->run(module, kernel);
  delete optimizer;
  pin_masked_loads(kernel, machine);
}

std::string emit(llvm::Module& module, llvm::TargetMachine& machine, Output output) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  if (output == Output::Ir) {
    module.print(stream, nullptr);
    return std::string(bytes);
  }
  auto passes = std::make_unique<llvm::legacy::PassManager>();
  const auto form = output == Output::Assembly ? llvm::CodeGenFileType::AssemblyFile
                                               : llvm::CodeGenFileType::ObjectFile;
  if (machine.addPassesToEmitFile(*passes, stream, nullptr, form)) {
    fail(Code::Internal, "LLVM cannot emit code for this target");
  }
  // As in optimize, an exception abandons them.
  llvm::legacy::PassManager* running = passes.release();
  running->run(module);
  // This also flushes the last of a listing.
  delete running;
  return std::string(bytes);
}

}  // namespace tg::plugin
