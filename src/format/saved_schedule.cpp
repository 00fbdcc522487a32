// The records of schedules and programs. Each holds its graph, and no kernel but by name.
#include "format/describe.h"
#include "format/kinds.h"
#include "format/machine_code.h"

namespace tg::format {
namespace {

Plan::Work read_work(Reader& in) {
  Plan::Work work;
  for (Values* values : {&work.targets, &work.outputs, &work.stored}) {
    values->resize(in.count(most_nodes, "values of a schedule"));
    for (ValuePtr& value : *values) value = in.value();
  }
  require(!work.targets.empty(), "a schedule has no tensor");
  return work;
}

struct ProgramRecord {
  std::string name;
  std::shared_ptr<Routine> routine;
};

ProgramRecord read_program_record(Reader& in) {
  std::string name = in.name();
  Ints scalars = in.integers();
  Function function = read_function(in);
  StoredCode code = read_machine_code(in, function, scalars.size());
  return {std::move(name),
          Routine::checked(in.context(), std::move(function), std::move(scalars), std::move(code))};
}

}  // namespace

void write_schedule(Writer& out, const std::shared_ptr<Plan>& plan) {
  out.enter(plan->context());
  const Plan::Work work = plan->work();
  write_kernel_names(out, plan->executable());
  for (const Values* values : {&work.targets, &work.outputs, &work.stored}) {
    out.number(values->size());
    for (const ValuePtr& value : *values) out.value(value);
  }
}

std::shared_ptr<Plan> read_schedule(Reader& in) {
  read_kernel_names(in);
  return Plan::of(in.context(), read_work(in));
}

void inspect_schedule(Reader& in, const Json& entry) {
  describe_kernel_names(entry, read_kernel_names(in));
  const Json outputs = entry.add_array("outputs");
  for (const ValuePtr& value : read_work(in).outputs) {
    describe_type(outputs.add_object(), value->type);
  }
}

void write_program(Writer& out, const std::shared_ptr<ProgramView>& program) {
  const Routine& routine = program->whole();
  out.text(program->name);
  out.integers(routine.scalars());
  write_function(out, routine.function());
  write_machine_code(out, *routine.context(), *routine.executable(), routine.stored_code());
}

std::shared_ptr<ProgramView> read_program(Reader& in) {
  auto [name, routine] = read_program_record(in);
  routine->load();
  const Plan plan(in.context(), routine->executable(), routine->scalars());
  return std::make_shared<ProgramView>(
      ProgramView{in.context(), plan.schedule().steps.empty() ? KernelVariant() : plan.kernel(0),
                  std::move(name), std::move(routine)});
}

void inspect_program(Reader& in, const Json& entry) {
  const auto [name, routine] = read_program_record(in);
  const Json inputs = entry.add_array("inputs");
  for (const Type& type : routine->input_types()) describe_type(inputs.add_object(), type);
  const Json outputs = entry.add_array("outputs");
  for (const Type& type : routine->output_types()) describe_type(outputs.add_object(), type);
  describe_kernel_names(entry, {name});
  describe_machine_code(entry, routine->stored_code());
}

}  // namespace tg::format
