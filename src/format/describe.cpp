#include "format/describe.h"

#include "format/json.h"
#include "ir/variable.h"

namespace tg {
namespace {

template <class Subject, class Fill>
std::string text_of(Subject& subject, const Fill& fill) {
  const JsonDocument document;
  fill(document.root(), subject);
  return document.text();
}

Plan::Label label_of(const Plan& plan, const Memory& memory, const ArenaLayout& layout) {
  const auto index = static_cast<size_t>(memory.index);
  const auto labelled = [&](const std::map<int, Plan::Label>& labels, std::string_view otherwise) {
    const auto found = labels.find(memory.index);
    return found != labels.end() ? found->second : Plan::Label{otherwise, index};
  };
  switch (memory.role) {
    case Role::Input: return labelled(plan.input_labels, "input");
    case Role::Output: return labelled(plan.output_labels, "output");
    case Role::Hoisted: return {"state", plan.first_hoisted_index + index};
    default: return {"arena", layout.arena_of(memory.device)};
  }
}

}  // namespace

std::string describe(const Plan& plan) {
  const ArenaLayout layout = lay_out_arenas(plan.schedule(), plan.scalars());
  const JsonDocument document;
  const Json kernels = document.root().add_array("kernels");
  for (size_t index = 0; index < plan.schedule().steps.size(); ++index) {
    const Step& step = plan.schedule().steps[index];
    const Json kernel = kernels.add_object();
    kernel.add_text("name", plan.kernel_name(index));
    kernel.add_text("device", device_name(step.buffers[0].device));
    const Json reads = kernel.add_array("reads");
    const Json writes = kernel.add_array("writes");
    for (size_t i = 0; i < step.buffers.size(); ++i) {
      const Memory& memory = step.buffers[i];
      const Plan::Label label = label_of(plan, memory, layout);
      const Json entry = (i < step.written ? writes : reads).add_object();
      entry.add_text("memory", label.memory);
      entry.add_integer("index", static_cast<int64_t>(label.index));
      entry.add_integer("offset",
                        memory.role == Role::Temporary ? layout.offsets[memory.index] : 0);
      entry.add_integer("bytes", evaluate(memory.bytes, plan.scalars()));
      entry.add_text("device", device_name(memory.device));
    }
  }
  const Json arenas = document.root().add_array("arenas");
  for (const auto& [device, bytes] : layout.bytes_by_device) {
    const Json entry = arenas.add_object();
    entry.add_text("device", device_name(device));
    entry.add_integer("bytes", bytes);
  }
  return document.text();
}

std::string describe(std::span<const Rule> rules) { return text_of(rules, describe_rules); }
std::string describe(Context& context) { return text_of(context, describe_settings); }
std::string describe(const Target& target) { return text_of(target, describe_target); }

void describe_shape(const Json& into, const Shape& sizes) {
  const Json shape = into.add_array("shape");
  for (const Sym& size : sizes) {
    size.is_constant() ? shape.add_integer(nullptr, size.constant())
                       : shape.add_text(nullptr, to_string(size));
  }
}

void describe_type(const Json& into, const Type& type) {
  into.add_text("dtype", to_string(type.visible_dtype()));
  describe_shape(into, type.shape);
  into.add_text("device", device_name(type.device));
}

void describe_settings(const Json& into, Context& context) {
  const Json list = into.add_array("settings");
  for (const auto& [name, value] : context.current_options()) {
    const Json entry = list.add_object();
    entry.add_text("name", name);
    entry.add_text("value", value);
  }
}

void describe_target(const Json& into, const Target& target) {
  into.add_text("triple", target.triple);
  into.add_text("cpu", target.cpu);
  if (const std::optional<Gpu>& gpu = target.gpu) {
    if (gpu->dialect == Dialect::Cuda) into.add_integer("architecture", gpu->architecture);
    into.add_integer("units", gpu->units);
    into.add_integer("most_threads", gpu->most_threads);
    into.add_integer("shared_bytes", gpu->shared_bytes);
    into.add_text("features", gpu->has_float64 ? "float64" : "");
    return;
  }
  into.add_text("features", target.features);
  into.add_integer("vector_bytes", target.vector_bytes);
  into.add_integer("vector_registers", target.vector_registers);
  into.add_integer("l1_bytes", target.l1_bytes);
  into.add_integer("l2_bytes", target.l2_bytes);
}

void describe_rules(const Json& into, std::span<const Rule> rules) {
  const Json list = into.add_array("rules");
  for (const Rule& rule : rules) {
    const Json entry = list.add_object();
    entry.add_text("pattern", rule.pattern_text);
    entry.add_text("replacement", rule.replacement_text);
    entry.add_text("when", to_string(rule.condition));
    entry.add_text("file", rule.file);
    entry.add_integer("line", rule.line);
  }
}

}  // namespace tg
