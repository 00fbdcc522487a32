// NVIDIA's compiler of CUDA C, which is loaded on the first compile and needs no GPU.
#pragma once

#include <cstddef>
#include <string>

#include "device/gpu/library.h"

namespace tg::cuda {

class Nvrtc {
 public:
  // The newest release that is installed, and whose code a driver of this version can load.
  // Versions are 1000 times the major number plus 10 times the minor one.
  explicit Nvrtc(int driver_version);

  // Machine code for a capability such as 90, or PTX if `ptx` is set or the card is newer than
  // this NVRTC. Any thread may call it.
  std::string compile(const std::string& source, int capability, bool ptx) const;

  using ProgramId = struct ProgramObject*;
  static constexpr int out_of_memory = 1;

  struct Api {
    Library library;

    Entry<const char*(int)> get_error_text = {library, "nvrtcGetErrorString"};
    Entry<int(int*, int*)> get_version = {library, "nvrtcVersion"};
    Entry<int(int*)> count_capabilities = {library, "nvrtcGetNumSupportedArchs"};
    Entry<int(int*)> get_capabilities = {library, "nvrtcGetSupportedArchs"};
    Entry<int(ProgramId*, const char*, const char*, int, const char* const*, const char* const*)>
        create = {library, "nvrtcCreateProgram"};
    Entry<int(ProgramId*)> destroy = {library, "nvrtcDestroyProgram"};
    Entry<int(ProgramId, int, const char* const*)> compile = {library, "nvrtcCompileProgram"};
    Entry<int(ProgramId, size_t*)> get_log_size = {library, "nvrtcGetProgramLogSize"};
    Entry<int(ProgramId, char*)> get_log = {library, "nvrtcGetProgramLog"};
    Entry<int(ProgramId, size_t*)> get_ptx_size = {library, "nvrtcGetPTXSize"};
    Entry<int(ProgramId, char*)> get_ptx = {library, "nvrtcGetPTX"};
    Entry<int(ProgramId, size_t*)> get_cubin_size = {library, "nvrtcGetCUBINSize"};
    Entry<int(ProgramId, char*)> get_cubin = {library, "nvrtcGetCUBIN"};
  };
  const Api& api() const { return api_; }

 private:
  void check(int status, const char* function) const;
  int nearest_capability(int capability) const;
  std::string fetch(ProgramId program, const Entry<int(ProgramId, size_t*)>& get_size,
                    const Entry<int(ProgramId, char*)>& get) const;

  Api api_;
};

}  // namespace tg::cuda
