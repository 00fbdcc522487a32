#include "cli/subject.h"

#include "cli/inputs.h"

namespace tg::cli {
namespace {

bool is_lazy(const cJSON* object) { return cJSON_GetNumberValue(field(object, "lazy")) == 1; }

bool has_kernels(const std::string& kind) {
  return kind == "jit" || kind == "graph" || kind == "schedule" || kind == "program";
}

// The tensor itself, or a dict's tensors.
tg_schedule* schedule_of(const Loaded& loaded) {
  std::vector<tg_tensor*> tensors;
  if (loaded.kind == "tensor") {
    tensors.push_back(static_cast<tg_tensor*>(loaded.handle));
  } else {
    auto* dict = static_cast<tg_dict*>(loaded.handle);
    for (const std::string& name : names_in(dict)) {
      void* entry = tg_dict_get(dict, name.c_str());
      if (kind_of(entry) == "tensor") tensors.push_back(static_cast<tg_tensor*>(entry));
    }
  }
  return checked(tg_schedule_new(tensors.data(), tensors.size()));
}

Call program_call(tg_device* device, tg_program* program, std::vector<tg_tensor*> inputs,
                  size_t output_count) {
  return [=, inputs = std::move(inputs)] {
    const Scope scope;
    std::vector<tg_tensor*> outputs(output_count);
    check(tg_program_run(program, inputs.data(), inputs.size(), outputs.data(), outputs.size()));
    check(tg_synchronize(device));
  };
}

}  // namespace

Choice choose_subject(const std::string& path, const Arguments& arguments) {
  Choice choice = {path, arguments.value(entry_option.name), "", is_onnx(path, arguments),
                   parse_json(inspect_file(path).c_str())};
  const std::vector<const cJSON*> objects = children(field(choice.contents.get(), "objects"));
  if (!choice.entry) choice.entry = only_entry(path, has_kernels);
  choice.index = object_index(choice.contents.get(), path, choice.entry);
  choice.kind = text_field(choice.object(), "kind");
  if (has_kernels(choice.kind)) return choice;
  if (choice.kind != "tensor" && choice.kind != "dict") {
    fail(Exit::Mismatch, "\"", path, "\" gives an object of the kind ", choice.kind,
         ", which has no graph: 'tg inspect' lists it");
  }
  bool lazy = is_lazy(choice.object());
  for (const cJSON* entry : children(field(choice.object(), "entries"))) {
    lazy |= is_lazy(objects.at(field(entry, "object")->valueint));
  }
  choice.kind = lazy ? "lazy" : "tensors";
  return choice;
}

void* load_subject(tg_device* device, const Choice& choice, const Arguments& arguments) {
  if (choice.kind == "jit" || choice.kind == "graph") {
    return load_jit(device, choice.path, arguments);
  }
  if (arguments.has(weights_option.name)) fail(Exit::Usage, "--weights is for a graph");
  const Loaded loaded = load_file(device, choice.path, choice.entry, load_options(arguments));
  return choice.kind == "lazy" ? schedule_of(loaded) : loaded.handle;
}

Programs programs_of(void* subject) {
  if (kind_of(subject) == "program") return {static_cast<tg_program*>(subject)};
  tg_schedule* schedule = kind_of(subject) == "jit" ? tg_jit_plan(static_cast<tg_jit*>(subject))
                                                    : static_cast<tg_schedule*>(subject);
  Programs programs(tg_schedule_kernel_count(checked(schedule)));
  for (size_t i = 0; i < programs.size(); ++i) {
    programs[i] = checked(tg_schedule_kernel(schedule, i));
  }
  return programs;
}

Trial trial_of(tg_device* device, void* subject, const Choice& choice, const Arguments& arguments,
               std::span<const std::string> operands) {
  if (kind_of(subject) == "jit") {
    const Json description = describe(subject);
    const std::vector<tg_tensor*> inputs = make_up_inputs(device, description.get(), operands);
    return {call_of(device, static_cast<tg_jit*>(subject), inputs),
            input_lines(description.get(), inputs)};
  }
  if (kind_of(subject) == "program") {
    const std::vector<tg_tensor*> inputs = make_up_inputs(device, choice.object(), operands);
    return {program_call(device, static_cast<tg_program*>(subject), inputs,
                         children(field(choice.object(), "outputs")).size()),
            input_lines(choice.object(), inputs)};
  }
  if (!operands.empty()) fail(Exit::Usage, "\"", choice.path, "\" takes no inputs");
  // A schedule runs only once, so each call loads its own.
  return {
      [device, &choice, &arguments] {
        const Scope scope;
        check(tg_schedule_run(static_cast<tg_schedule*>(load_subject(device, choice, arguments))));
      },
      {}};
}

}  // namespace tg::cli
