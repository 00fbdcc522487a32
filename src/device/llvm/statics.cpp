// A static object's destructor is registered with __cxa_atexit, and can't be withdrawn. So LLVM's
// pointer to that function is replaced before any of its constructors runs, which is possible
// because the plugin is linked with -z initfirst.
#include "device/llvm/statics.h"

#include <cxxabi.h>
#include <link.h>
#include <llvm/Support/ErrorHandling.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <span>
#include <string_view>

namespace tg::plugin {
namespace {

thread_local bool keeps_statics = false;
std::atomic<bool> has_kept_any = false;

int register_destructor(void (*destructor)(void*), void* object, void* library) {
  if (!keeps_statics) return abi::__cxa_atexit(destructor, object, library);
  has_kept_any = true;
  return 0;
}

template <class T>
T* at(uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// A shared library as the loader has mapped it.
class Mapped {
 public:
  explicit Mapped(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  bool holds(uintptr_t address, uint32_t segment_type) const {
    for (const Elf64_Phdr& segment : segments_) {
      const uintptr_t offset = address - base_ - segment.p_vaddr;
      if (segment.p_type == segment_type && offset < segment.p_memsz) return true;
    }
    return false;
  }

  // Makes the library call `replacement` where it imports `name`.
  void redirect(std::string_view name, uintptr_t replacement) const {
    const auto* symbols = at<const Elf64_Sym>(entry(DT_SYMTAB));
    const auto* names = at<const char>(entry(DT_STRTAB));
    const auto calls = relocations(DT_JMPREL, DT_PLTRELSZ);
    // Those that come first name no symbol. The rest has the calls of code built with -fno-plt.
    const auto pointers = relocations(DT_RELA, DT_RELASZ).subspan(entry(DT_RELACOUNT));
    for (const auto& table : {calls, pointers}) {
      for (const Elf64_Rela& relocation : table) {
        if (names + symbols[ELF64_R_SYM(relocation.r_info)].st_name != name) continue;
        overwrite(base_ + relocation.r_offset, replacement);
      }
    }
  }

 private:
  // Of the dynamic section, or 0. The loader has already made its addresses absolute.
  uintptr_t entry(int64_t tag) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (auto* item = at<Elf64_Dyn>(base_ + segment.p_vaddr); item->d_tag != DT_NULL; ++item) {
        if (item->d_tag == tag) return item->d_un.d_val;
      }
    }
    return 0;
  }

  std::span<const Elf64_Rela> relocations(int64_t start_tag, int64_t size_tag) const {
    return {at<const Elf64_Rela>(entry(start_tag)), entry(size_tag) / sizeof(Elf64_Rela)};
  }

  void overwrite(uintptr_t place, uintptr_t value) const {
    const uintptr_t page_bytes = getpagesize();
    const uintptr_t page = place / page_bytes * page_bytes;
    // The loader protects only the pages that end within this segment.
    const bool is_protected = holds(page + page_bytes - 1, PT_GNU_RELRO);
    if (is_protected && mprotect(at<void>(page), page_bytes, PROT_READ | PROT_WRITE) != 0) return;
    *at<uintptr_t>(place) = value;
    if (is_protected) mprotect(at<void>(page), page_bytes, PROT_READ);
  }

  uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

// The thread that loads the plugin is one of libtg's own.
[[gnu::constructor(101)]] void intercept_registrations() {
  keep_statics_of_this_thread();
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void*) {
        const Mapped library(*info);
        const auto in_llvm = reinterpret_cast<uintptr_t>(&llvm::install_fatal_error_handler);
        if (!library.holds(in_llvm, PT_LOAD)) return 0;
        library.redirect("__cxa_atexit", reinterpret_cast<uintptr_t>(&register_destructor));
        return 1;
      },
      nullptr);
}

}  // namespace

bool owns_llvm() {
  // Asked before the first compilation, so all that is kept by then was built as LLVM loaded.
  static const bool owns = has_kept_any;
  return owns;
}

void keep_statics_of_this_thread() { keeps_statics = true; }

}  // namespace tg::plugin
