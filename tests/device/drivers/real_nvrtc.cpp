// Usage: real_nvrtc FILE sm_N|compute_N
// Compiles CUDA C as libtg does, with the NVRTC on the loader's path. The mock NVRTC starts it,
// since two libraries of one name can't share a process.
#include <cuda.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "device/compiler_threads.h"
#include "device/cuda/nvrtc.h"

int main(int count, char** arguments) try {
  if (count != 3) return 2;
  std::ostringstream source;
  source << std::ifstream(arguments[1]).rdbuf();
  const std::string architecture = arguments[2];
  const int capability = std::stoi(architecture.substr(architecture.find('_') + 1));
  const bool ptx = architecture.starts_with("compute_");
  std::string code;
  tg::run_on_compiler_threads(1, 1, [&](size_t) {
    code = tg::cuda::Nvrtc(CUDA_VERSION).compile(source.str(), capability, ptx);
  });
  return (ptx ? code.find(".entry") != std::string::npos : code.starts_with("\177ELF")) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
