#include "device/cuda/nvrtc.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/error.h"

namespace tg::cuda {
namespace {

constexpr int oldest_release = 12;

std::vector<std::string> candidate_files(int driver_version) {
  std::vector<std::string> folders = {""};
  if (const char* home = secure_getenv("CUDA_HOME"); home != nullptr && *home == '/') {
    folders.push_back(concat(home, "/lib64/"));
    folders.push_back(concat(home, "/lib/"));
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  std::vector<std::string> files;
  for (int release = driver_version / 1000; release >= oldest_release; --release) {
    for (const std::string& folder : folders) {
      files.push_back(concat(folder, "libnvrtc.so.", release));
    }
  }
  return files;
}

}  // namespace

Nvrtc::Nvrtc(int driver_version)
    : api_{Library("NVRTC, which compiles CUDA's kernels, from the loader's path or CUDA_HOME",
                   candidate_files(driver_version))} {
  // NVRTC opens this by its bare name, and not every build of it looks in its own folder.
  int major = 0;
  int minor = 0;
  check(api_.get_version(&major, &minor), api_.get_version.name());
  api_.library.load_neighbour(concat("libnvrtc-builtins.so.", major, ".", minor));
}

void Nvrtc::check(int status, const char* function) const {
  if (status == 0) return;
  fail(status == out_of_memory ? Code::Memory : Code::Device, function, " failed with ",
       api_.get_error_text(status));
}

int Nvrtc::nearest_capability(int capability) const {
  int count = 0;
  check(api_.count_capabilities(&count), api_.count_capabilities.name());
  std::vector<int> known(count);
  check(api_.get_capabilities(known.data()), api_.get_capabilities.name());
  int nearest = 0;
  for (const int each : known) nearest = each <= capability ? std::max(nearest, each) : nearest;
  if (nearest == 0) {
    fail(Code::Device, "this NVRTC is too new for a card of compute capability ", capability / 10,
         ".", capability % 10);
  }
  return nearest;
}

std::string Nvrtc::fetch(ProgramId program, const Entry<int(ProgramId, size_t*)>& get_size,
                         const Entry<int(ProgramId, char*)>& get) const {
  size_t size = 0;
  check(get_size(program, &size), get_size.name());
  std::string bytes(size, '\0');
  check(get(program, bytes.data()), get.name());
  return bytes;
}

std::string Nvrtc::compile(const std::string& source, int capability, bool ptx) const {
  const int nearest = nearest_capability(capability);
  ptx |= nearest != capability;
  const std::string architecture = concat("--gpu-architecture=", ptx ? "compute_" : "sm_", nearest);
  // Only the fused multiply-adds that the source names, so that equal expressions have equal bits.
  const char* const options[] = {architecture.c_str(), "--fmad=false", "--disable-warnings"};

  ProgramId program = nullptr;
  check(api_.create(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr),
        api_.create.name());
  const std::unique_ptr<ProgramId, decltype(api_.destroy)> owner(&program, api_.destroy);
  const int status = api_.compile(program, std::size(options), options);
  if (status == out_of_memory) check(status, api_.compile.name());
  if (status != 0) {
    fail(Code::Internal,
         "internal error: NVRTC cannot compile a kernel: ", api_.get_error_text(status), ": ",
         fetch(program, api_.get_log_size, api_.get_log).c_str());
  }
  return ptx ? fetch(program, api_.get_ptx_size, api_.get_ptx)
             : fetch(program, api_.get_cubin_size, api_.get_cubin);
}

}  // namespace tg::cuda
