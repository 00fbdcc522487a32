// The record of each kind of object: how it is written, read, and listed without its data.
#pragma once

#include "format/json.h"
#include "format/reader.h"
#include "format/writer.h"
#include "jit/jit.h"

namespace tg::format {

void write_tensor(Writer& out, const TensorPtr& tensor);
TensorPtr read_tensor(Reader& in);
void inspect_tensor(Reader& in, const Json& entry);

void write_blob(Writer& out, const std::shared_ptr<std::string>& blob);
std::shared_ptr<std::string> read_blob(Reader& in);
void inspect_blob(Reader& in, const Json& entry);

void write_graph(Writer& out, const std::shared_ptr<const Graph>& graph);
std::shared_ptr<Graph> read_graph(Reader& in);
void inspect_graph(Reader& in, const Json& entry);

void write_rules(Writer& out, const std::shared_ptr<std::vector<Rule>>& rules);
std::shared_ptr<std::vector<Rule>> read_rules(Reader& in);
void inspect_rules(Reader& in, const Json& entry);

void write_settings(Writer& out, const ContextPtr& context);
ContextPtr read_settings(Reader& in);
void inspect_settings(Reader& in, const Json& entry);

void write_target(Writer& out, const std::shared_ptr<Target>& target);
std::shared_ptr<Target> read_target(Reader& in);
void inspect_target(Reader& in, const Json& entry);

void write_jit(Writer& out, const std::shared_ptr<Jit>& jit);
std::shared_ptr<Jit> read_jit(Reader& in);
void inspect_jit(Reader& in, const Json& entry);

void write_schedule(Writer& out, const std::shared_ptr<Plan>& plan);
std::shared_ptr<Plan> read_schedule(Reader& in);
void inspect_schedule(Reader& in, const Json& entry);

void write_program(Writer& out, const std::shared_ptr<ProgramView>& program);
std::shared_ptr<ProgramView> read_program(Reader& in);
void inspect_program(Reader& in, const Json& entry);

}  // namespace tg::format
