// Stands in for NVRTC: it compiles CUDA C for the host, and gives the shared object as text that
// the mock driver loads. If TG_REAL_NVRTC names the real library, that must accept the source too.
#include <nvrtc.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

struct _nvrtcProgram {
  std::string source;
  std::string log;
  std::string architecture;
  std::string image;
};

namespace {

constexpr int capabilities[] = {75, 80, 86, 89, 90};

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string for_host(const std::string& source) {
  std::istringstream lines(source);
  std::string text = "#include <cuda_on_host.h>\n#include <host_kernel.h>\n";
  std::string kernel = "tg_kernel";
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#define tg_kernel ")) kernel = line.substr(line.rfind(' ') + 1);
    if (line == "#undef tg_kernel") line += "\nEXPORT_KERNEL(" + kernel + ")";
    text += line + "\n";
  }
  return text;
}

// A command that ends in "&&", or nothing.
std::string real_compilation(const _nvrtcProgram& program, const std::string& base) {
  if (std::getenv("TG_REAL_NVRTC") == nullptr) return "";
  std::ofstream(base + ".cu") << program.source;
  return "LD_LIBRARY_PATH=\"${TG_REAL_NVRTC%/*}\" '" REAL_NVRTC "' " + base + ".cu " +
         program.architecture + " 2>" + base + ".log && ";
}

bool compile_for_host(_nvrtcProgram& program) {
  char folder[] = "/tmp/tg-nvrtc-XXXXXX";
  if (mkdtemp(folder) == nullptr) return false;
  const std::string base = std::string(folder) + "/kernels";
  std::ofstream(base + ".cpp") << for_host(program.source);
  const std::string command = "'" HOST_COMPILER
                              "' -std=c++17 -w -pipe -ffp-contract=off -shared "
                              "-fPIC -fno-gnu-unique -fno-exceptions -nostdlib -I '" HEADERS "' " +
                              base + ".cpp -o " + base + ".so -lm -lc -lgcc 2>" + base + ".log";
  const bool compiled = std::system((real_compilation(program, base) + command).c_str()) == 0;
  program.log = contents_of(base + ".log");
  program.image = program.architecture + " ";
  for (const unsigned char byte : contents_of(base + ".so")) {
    program.image += {static_cast<char>('a' + byte / 16), static_cast<char>('a' + byte % 16)};
  }
  for (const char* ending : {".cu", ".cpp", ".so", ".log"}) std::remove((base + ending).c_str());
  rmdir(folder);
  return compiled;
}

nvrtcResult give_size(const std::string& text, size_t* size) {
  *size = text.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult give(const std::string& text, char* place) {
  std::copy_n(text.c_str(), text.size() + 1, place);
  return NVRTC_SUCCESS;
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
  return result == NVRTC_ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR_OTHER";
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 12;
  *minor = 0;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = std::size(capabilities);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* list) {
  std::ranges::copy(capabilities, list);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int,
                               const char* const*, const char* const*) {
  *program = new _nvrtcProgram{source, "", "", ""};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  // What some releases of NVRTC do to their host.
  std::setlocale(LC_ALL, "C");
  std::signal(SIGSEGV, [](int) { std::abort(); });
  for (int i = 0; i < count; ++i) {
    for (const int capability : capabilities) {
      for (const std::string kind : {"sm_", "compute_"}) {
        const std::string name = kind + std::to_string(capability);
        if (options[i] == "--gpu-architecture=" + name) program->architecture = name;
      }
    }
  }
  if (program->architecture.empty()) return NVRTC_ERROR_INVALID_OPTION;
  return compile_for_host(*program) ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram p, size_t* size) { return give_size(p->log, size); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram p, char* place) { return give(p->log, place); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram p, size_t* size) { return give_size(p->image, size); }
nvrtcResult nvrtcGetPTX(nvrtcProgram p, char* place) { return give(p->image, place); }

// A virtual architecture has no machine code.
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram p, size_t* size) {
  return p->architecture.starts_with("sm_") ? give_size(p->image, size) : NVRTC_ERROR_INVALID_INPUT;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram p, char* place) { return give(p->image, place); }
