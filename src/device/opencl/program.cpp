#include "device/opencl/program.h"

#include "base/error.h"

namespace tg::opencl {
namespace {

// The driver counts a queued kernel among its users, so releasing one never waits.
struct Kernel final : GpuKernel {
  Kernel(std::shared_ptr<GpuModule> owner, ProgramId program, const std::string& name)
      : module(std::move(owner)), id(create(api().create_kernel, program, name.c_str())) {}
  ~Kernel() override { release(&Api::release_kernel, id); }
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  std::shared_ptr<GpuModule> module;
  KernelId id;
};

class Program final : public GpuModule, public std::enable_shared_from_this<Program> {
 public:
  explicit Program(ProgramId id) : id_(id) {}
  ~Program() override { release(&Api::release_program, id_); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Status build(const DeviceInfo& device) {
    return api().build_program(id_, 1, &device.id, device.build_options.c_str(), nullptr, nullptr);
  }

  std::string log(const DeviceInfo& device) const {
    return ask_text(api().get_build_info, id_, device.id, program_build_log);
  }

  std::shared_ptr<GpuKernel> kernel(const std::string& name) override {
    return std::make_shared<Kernel>(shared_from_this(), id_, name);
  }

  std::string binary() override {
    const auto& ask = api().get_program_info;
    size_t size = 0;
    if (ask(id_, program_binary_sizes, sizeof size, &size, nullptr) != success) return "";
    std::string bytes(size, '\0');
    char* place = bytes.data();
    return ask(id_, program_binaries, sizeof place, &place, nullptr) == success ? bytes : "";
  }

 private:
  ProgramId id_;
};

}  // namespace

std::shared_ptr<GpuModule> build_source(const DeviceInfo& device, const std::string& source) {
  const char* text = source.c_str();
  auto program = std::make_shared<Program>(
      create(api().program_from_source, device.context, 1, &text, nullptr));
  const Status status = program->build(device);
  if (status == build_failure) {
    fail(Code::Internal, "internal error: ", device.target.cpu,
         " cannot compile a kernel: ", program->log(device));
  }
  check(status, api().build_program.name());
  return program;
}

std::shared_ptr<GpuModule> build_binary(const DeviceInfo& device, const std::string& binary) {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const ProgramId id =
      api().program_from_binary(device.context, 1, &device.id, &size, &bytes, nullptr, nullptr);
  if (id == nullptr) return nullptr;
  auto program = std::make_shared<Program>(id);
  return program->build(device) == success ? program : nullptr;
}

KernelId id_of(const GpuKernel& kernel) { return static_cast<const Kernel&>(kernel).id; }

}  // namespace tg::opencl
