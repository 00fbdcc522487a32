#include "device/llvm/link.h"

#include <llvm/ExecutionEngine/JITLink/JITLink.h>

#include "base/error.h"

namespace tg::plugin {
namespace {

namespace jitlink = llvm::jitlink;
using llvm::orc::ExecutorAddr;

// Where the image is linked to run. Every reference in it is relative, to an address or on AArch64
// to a page, so any other page would do as well.
constexpr ExecutorAddr nominal_address(0x10000);
// A caller built with Clang's function sanitizer reads the bytes in front of the function, so
// those must be mapped. A whole cache line keeps the code aligned.
constexpr size_t leading_bytes = 64;

// Lays the segments out one after another in a string, rather than in executable memory.
class FlatMemory final : public jitlink::JITLinkMemoryManager {
 public:
  explicit FlatMemory(std::string& bytes) : bytes_(bytes) {}

  void allocate(const jitlink::JITLinkDylib*, jitlink::LinkGraph& graph,
                OnAllocatedFunction done) override {
    jitlink::BasicLayout layout(graph);
    size_t size = leading_bytes;
    for (auto& [group, segment] : layout.segments()) {
      size = llvm::alignTo(size, segment.Alignment);
      segment.Addr = nominal_address + size;
      size += segment.ContentSize + segment.ZeroFillSize;
    }
    bytes_.assign(size, '\0');
    for (auto& [group, segment] : layout.segments()) {
      segment.WorkingMem = bytes_.data() + (segment.Addr - nominal_address);
    }
    if (llvm::Error error = layout.apply()) return done(std::move(error));
    done(std::make_unique<Allocation>());
  }

  void deallocate(std::vector<FinalizedAlloc> allocations, OnDeallocatedFunction done) override {
    for (FinalizedAlloc& allocation : allocations) allocation.release();
    done(llvm::Error::success());
  }

 private:
  struct Allocation final : InFlightAlloc {
    void finalize(OnFinalizedFunction done) override { done(FinalizedAlloc(nominal_address)); }
    void abandon(OnAbandonedFunction done) override { done(llvm::Error::success()); }
  };

  std::string& bytes_;
};

// Every step answers at once, so linking is over when jitlink::link returns.
class Linker final : public jitlink::JITLinkContext {
 public:
  Linker(FlatMemory& memory, size_t& entry, std::string& problem)
      : JITLinkContext(nullptr), memory_(memory), entry_(entry), problem_(problem) {}

  jitlink::JITLinkMemoryManager& getMemoryManager() override { return memory_; }

  void lookup(const LookupMap&,
              std::unique_ptr<jitlink::JITLinkAsyncLookupContinuation> next) override {
    next->run(llvm::createStringError("the kernel needs a symbol from outside"));
  }

  // The kernel is the only global symbol.
  llvm::Error notifyResolved(jitlink::LinkGraph& graph) override {
    for (const jitlink::Symbol* symbol : graph.defined_symbols()) {
      if (symbol->getScope() == jitlink::Scope::Local) continue;
      entry_ = symbol->getAddress() - nominal_address;
      return llvm::Error::success();
    }
    return llvm::createStringError("the object file holds no kernel");
  }

  void notifyFinalized(jitlink::JITLinkMemoryManager::FinalizedAlloc allocation) override {
    allocation.release();
  }

  void notifyFailed(llvm::Error error) override { problem_ = llvm::toString(std::move(error)); }

 private:
  FlatMemory& memory_;
  size_t& entry_;
  std::string& problem_;
};

void check_self_contained(jitlink::LinkGraph& graph) {
  if (const auto outside = graph.external_symbols(); !outside.empty()) {
    fail(Code::Internal, "the kernel would need the external symbol ",
         (*outside.begin())->getName().str());
  }
  for (const jitlink::Block* block : graph.blocks()) {
    const int rights = llvm::to_underlying(block->getSection().getMemProt());
    if ((rights & llvm::to_underlying(llvm::orc::MemProt::Write)) != 0 && block->getSize() != 0) {
      fail(Code::Internal, "the kernel would need writable data");
    }
    for (const jitlink::Edge& edge : block->edges()) {
      const std::string_view kind = graph.getEdgeKindName(edge.getKind());
      if (kind.starts_with("Pointer") || kind.starts_with("MoveWide") ||
          kind.starts_with("Request")) {
        fail(Code::Internal, "the kernel would need an absolute address, as ", kind);
      }
    }
  }
}

}  // namespace

Product link(const std::string& object) {
  auto graph = jitlink::createLinkGraphFromObject(llvm::MemoryBufferRef(object, "kernel"));
  if (!graph) fail(Code::Internal, "unreadable object file: ", llvm::toString(graph.takeError()));
  check_self_contained(**graph);

  Product image;
  FlatMemory memory(image.bytes);
  std::string problem;
  jitlink::link(std::move(*graph), std::make_unique<Linker>(memory, image.entry, problem));
  if (!problem.empty()) fail(Code::Internal, "linking failed: ", problem);
  return image;
}

}  // namespace tg::plugin
