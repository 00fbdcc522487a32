#include "format/machine_code.h"

#include <algorithm>
#include <unordered_set>

#include "device/cpu/host.h"
#include "runtime/execution/function_checks.h"

namespace tg::format {
namespace {

// Of the plan's record and of the kernels' calling convention. A later release that needs another
// gives it a new number, and goes on running this one.
constexpr uint64_t code_form = 1;
constexpr size_t most_processors = 64;
constexpr uint64_t most_scratch_bytes = uint64_t{1} << 32;
constexpr uint64_t most_skipped_bytes = uint64_t{1} << 56;
// By their codes in a file.
constexpr Role roles[] = {Role::Input, Role::Output, Role::Temporary, Role::Hoisted};

Names wanted_processors(const Options& options, const StoredCode& stored) {
  if (!options.flag("native", false)) {
    if (options.has("cpus")) fail(Code::Argument, "option cpus needs native=on");
    return {};
  }
  if (!options.has("cpus")) return stored.trusted.empty() ? Names{host_level()} : stored.cpus;
  Names cpus;
  for (std::string& cpu : options.texts("cpus")) {
    if (cpu == "host") cpu = host_level();
    if (std::ranges::count(cpus, cpu) == 0) cpus.push_back(std::move(cpu));
  }
  return cpus;
}

void write_step(Writer& out, const Step& step, size_t kernel) {
  out.number(kernel);
  out.number(step.buffers.size());
  for (const Memory& memory : step.buffers) {
    out.number(std::ranges::find(roles, memory.role) - std::begin(roles));
    out.number(memory.index);
    out.device(memory.device);
    out.size(memory.bytes);
    out.number(memory.skipped_bytes);
  }
  out.number(step.written);
  out.flag(step.copies);
  out.number(step.scalars.size());
  for (const int64_t scalar : step.scalars) out.number(scalar);
}

void write_code(Writer& out, const NativeCode& code) {
  out.number(code.kernels.size());
  for (const NativeKernel& kernel : code.kernels) {
    out.text(kernel.name);
    out.size(kernel.tasks);
    out.number(kernel.scratch_bytes);
    out.number(kernel.work_per_task);
    out.text({reinterpret_cast<const char*>(kernel.image.bytes.data()), kernel.image.bytes.size()});
    out.number(kernel.image.entry);
  }
  const Schedule& schedule = code.schedule;
  out.number(schedule.slots.size());
  out.number(schedule.hoisted.size());
  auto kernel = code.kernel_of_step.begin();
  for (const std::vector<Step>* steps : {&schedule.prologue, &schedule.steps}) {
    out.number(steps->size());
    for (const Step& step : *steps) write_step(out, step, *kernel++);
  }
  for (const OutputPlan& output : schedule.outputs) out.flag(output.in_place);
}

// What the code does is taken on trust, but not that the plan's numbers refer to something.
class CodeReader {
 public:
  CodeReader(Reader& in, const Function& function, size_t scalars)
      : in_(in), function_(function), scalars_(scalars) {
    for (const Node& input : params_of(function)) inputs_.insert(input.arg(0));
  }

  NativeCode read(std::string cpu) {
    code_.cpu = std::move(cpu);
    for (size_t left = in_.count(); left > 0; --left) code_.kernels.push_back(read_kernel());
    Schedule& schedule = code_.schedule;
    schedule.slots.resize(in_.count());
    schedule.hoisted.resize(in_.count());
    for (std::vector<Step>* steps : {&schedule.prologue, &schedule.steps}) {
      for (size_t left = in_.count(); left > 0; --left) {
        code_.kernel_of_step.push_back(in_.index(code_.kernels.size()));
        steps->push_back(read_step(steps == &schedule.prologue));
      }
    }
    require(schedule.hoisted.empty() || !schedule.prologue.empty(), "nothing writes a kept buffer");
    for (const Output& output : function_.outputs) {
      schedule.outputs.push_back({row_major_strides(output.node.shape()), in_.flag()});
    }
    in_.finish();
    return std::move(code_);
  }

 private:
  NativeKernel read_kernel() {
    NativeKernel kernel;
    kernel.name = in_.name();
    kernel.tasks = in_.size();
    kernel.scratch_bytes = static_cast<int64_t>(in_.number(most_scratch_bytes));
    require(kernel.scratch_bytes % buffer_alignment == 0, "a kernel's scratch is not aligned");
    kernel.work_per_task = static_cast<int64_t>(in_.number(INT64_MAX));
    const std::string_view image = in_.text();
    kernel.image = {{image.begin(), image.end()}, in_.index(image.size())};
    return kernel;
  }

  Memory read_memory(bool in_prologue) {
    Memory memory;
    memory.role = roles[in_.index(std::size(roles))];
    memory.index = static_cast<int>(in_.number(INT32_MAX));
    memory.device = in_.device();
    memory.bytes = in_.size();
    memory.skipped_bytes = static_cast<int64_t>(in_.number(most_skipped_bytes));
    Schedule& schedule = code_.schedule;
    const auto index = static_cast<size_t>(memory.index);
    const auto require_buffer = [](bool there) { require(there, "a step uses an unknown buffer"); };
    switch (memory.role) {
      case Role::Input: require_buffer(inputs_.contains(memory.index)); break;
      case Role::Output: require_buffer(!in_prologue && index < function_.outputs.size()); break;
      case Role::Temporary:
        require_buffer(index < schedule.slots.size());
        schedule.slots[index].device = memory.device;
        schedule.slots[index].bytes = max(schedule.slots[index].bytes, memory.bytes);
        break;
      case Role::Hoisted:
        require_buffer(index < schedule.hoisted.size());
        schedule.hoisted[index] = memory;
    }
    return memory;
  }

  Step read_step(bool in_prologue) {
    Step step;
    for (size_t left = in_.count(); left > 0; --left) {
      step.buffers.push_back(read_memory(in_prologue));
    }
    step.written = in_.number(step.buffers.size());
    step.copies = in_.flag();
    require(step.written > 0 && (!step.copies || step.buffers.size() > 1), "a step lacks a buffer");
    for (size_t left = in_.count(); left > 0; --left) {
      step.scalars.push_back(static_cast<int64_t>(in_.index(scalars_)));
    }
    return step;
  }

  Reader& in_;
  const Function& function_;
  size_t scalars_;
  std::unordered_set<int64_t> inputs_;
  NativeCode code_;
};

}  // namespace

void write_machine_code(Writer& out, Context& context, const Executable& executable,
                        const StoredCode& stored) {
  const Names cpus = wanted_processors(out.options(), stored);
  out.number(cpus.size());
  for (const std::string& cpu : cpus) {
    Writer part = out.part();
    const auto found = std::ranges::find(stored.trusted, cpu, &NativeCode::cpu);
    write_code(part,
               found != stored.trusted.end() ? *found : compile_native(context, executable, cpu));
    out.number(code_form);
    out.text(cpu);
    out.text(part.bytes());
  }
}

StoredCode read_machine_code(Reader& in, const Function& function, size_t scalars) {
  const bool trusted = in.options().flag("trust", false);
  StoredCode stored;
  for (size_t left = in.count(most_processors, "processors"); left > 0; --left) {
    const uint64_t form = in.number();
    std::string cpu = in.name();
    Reader part = in.part(in.text());
    // A later release's code can be done without, since the graph is there.
    if (form != code_form) continue;
    require(std::ranges::count(stored.cpus, cpu) == 0, "it has code for one processor twice");
    stored.cpus.push_back(cpu);
    if (trusted) stored.trusted.push_back(CodeReader(part, function, scalars).read(std::move(cpu)));
  }
  return stored;
}

void describe_machine_code(const Json& entry, const StoredCode& stored) {
  const Json list = entry.add_array("cpus");
  for (const std::string& cpu : stored.cpus) list.add_text(nullptr, cpu);
}

void write_kernel_names(Writer& out, const Executable& executable) {
  const size_t count = executable.schedule().steps.size();
  out.number(count);
  for (size_t i = 0; i < count; ++i) out.text(executable.kernel_name(i));
}

Names read_kernel_names(Reader& in) {
  Names names;
  for (size_t left = in.count(most_nodes, "kernels"); left > 0; --left) names.push_back(in.name());
  return names;
}

void describe_kernel_names(const Json& entry, const Names& names) {
  const Json list = entry.add_array("kernels");
  for (const std::string& name : names) list.add_object().add_text("name", name);
}

void write_function(Writer& out, const Function& function) {
  out.number(function.outputs.size());
  for (const Output& output : function.outputs) {
    out.node(output.node);
    out.device(output.device);
  }
}

Function read_function(Reader& in) {
  Function function;
  Nodes roots;
  for (size_t left = in.count(most_nodes, "outputs"); left > 0; --left) {
    const Node& node = roots.emplace_back(in.node());
    const int device = in.device();
    require(node.device() == no_device || node.device() == device, "an output is on two devices");
    function.outputs.push_back({node, device});
  }
  in.count_graph(roots);
  return function;
}

}  // namespace tg::format
