// tg view: a file's graph and kernels as a page, or as JSON or DOT.
#include <filesystem>
#include <iostream>

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/subject.h"

namespace tg::cli {
namespace {

namespace fs = std::filesystem;

struct Destination {
  std::string format;               // "html", "json" or "dot"
  std::optional<std::string> path;  // nothing for the standard output
};

Destination destination_of(const Arguments& arguments, const std::string& source) {
  const bool json = arguments.has("--json");
  if (json && arguments.has("--dot")) fail(Exit::Usage, "choose one of --json and --dot");
  const std::string asked = json ? "json" : arguments.has("--dot") ? "dot" : "";
  const std::optional<std::string> output = arguments.value("--output");
  if (!asked.empty() && !output) return {asked, std::nullopt};

  const std::string path = output.value_or(fs::path(source).stem().string() + ".html");
  const std::map<std::string, std::string> formats = {
      {".html", "html"}, {".htm", "html"}, {".json", "json"}, {".dot", "dot"}, {".gv", "dot"}};
  const auto format = formats.find(fs::path(path).extension());
  if (format == formats.end() || (!asked.empty() && asked != format->second)) {
    fail(Exit::Usage, "the output \"", path, "\" must end in .",
         asked.empty() ? "html, .json or .dot" : asked);
  }
  if (std::error_code missing; fs::equivalent(path, source, missing)) {
    fail(Exit::Usage, "the output would replace \"", source, "\"");
  }
  return {format->second, path};
}

// The interpreter's context loads everything without compiling it.
void* load_uncompiled(const Choice& choice, const Arguments& arguments) {
  return load_subject(default_device(context_for(arguments, "interpret=on")), choice, arguments);
}

void export_graph(const Choice& choice, const Arguments& arguments, const Destination& to) {
  if (choice.kind == "tensors") {
    fail(Exit::Mismatch, "\"", choice.path, "\" holds only data, and so has no graph");
  }
  if (arguments.operands().size() > 1) fail(Exit::Usage, "only a page takes inputs");
  const std::string text =
      text_of(tg_export_graph(load_uncompiled(choice, arguments), ("format=" + to.format).c_str()));
  if (to.path) return replace_file(*to.path, {text, to.format == "json" ? "\n" : ""});
  if (to.format == "json") return print_json(text);
  std::cout << text;
}

void add_device(Page& page, tg_context* context, tg_device* device) {
  const std::string name = tg_device_name(device);
  std::vector<std::string> parts = {name,
                                    text_field(describe(tg_device_target(device)).get(), "cpu")};
  if (const int64_t threads = tg_counter(context, "threads"); name.starts_with("CPU")) {
    parts.push_back(concat(threads, threads == 1 ? " thread" : " threads"));
  }
  page.facts.emplace_back("Device", join(parts));
}

// A failure is the command's only if the user's own inputs may be its cause.
void measure(Page& page, tg_context* context, void* subject, const Programs& programs,
             const Choice& choice, const Arguments& arguments) {
  const auto operands = std::span(arguments.operands()).subspan(1);
  try {
    const Trial trial = trial_of(default_device(context), subject, choice, arguments, operands);
    add_times(page, programs, context, trial.call);
    page.facts.emplace_back("Timed with", join(trial.inputs));
  } catch (const Failure& failure) {
    if (!operands.empty() && failure.status != Exit::Unsupported) throw;
    page.notes.push_back(concat("No times: ", failure.what()));
  }
}

void add_graph(Page& page, const Choice& choice, const Arguments& arguments) {
  tg_context* context = context_for(arguments);
  tg_device* device = default_device(context);
  void* subject = nullptr;
  try {
    subject = load_subject(device, choice, arguments);
  } catch (const Failure& failure) {
    if (failure.status != Exit::Unsupported) throw;
    page.graph = text_of(tg_export_graph(load_uncompiled(choice, arguments), nullptr));
    return page.notes.push_back(concat("No code or times: ", failure.what()));
  }
  page.graph = text_of(tg_export_graph(subject, nullptr));
  add_device(page, context, device);
  const Programs programs = programs_of(subject);
  if (programs.empty()) return page.notes.push_back("No code or times: it runs no kernel.");
  if (arguments.has("--no-run")) {
    page.facts.emplace_back("Times", "left out, by --no-run");
  } else {
    measure(page, context, subject, programs, choice, arguments);
  }
  add_code(page, programs);
}

// The file's operators can be drawn even if the graph needs a value that only the user knows.
void add_onnx_model(Page& page, const Choice& choice, const Arguments& arguments) {
  {
    const Scope scope;
    tg_onnx* model = open_onnx(default_device(context_for(arguments)), choice.path, arguments);
    page.onnx = text_of(tg_describe(model, nullptr));
  }
  try {
    add_graph(page, choice, arguments);
  } catch (const Failure& failure) {
    const bool guided = arguments.has(dim_option.name) || arguments.has(fix_option.name) ||
                        arguments.operands().size() > 1;
    if (guided || (failure.status != Exit::Mismatch && failure.status != Exit::Unsupported)) throw;
    page.notes.push_back(
        concat("Only the file's operators; --fix or --dim may give the rest: ", failure.what()));
  }
}

Page page_of(const Choice& choice, const Arguments& arguments) {
  const std::map<std::string, std::string> titles = {{"jit", "JIT"}, {"lazy", "lazy tensor"}};
  Page page;
  page.file = printable(concat(fs::path(choice.path).filename().string(), choice.entry ? ": " : "",
                               choice.entry.value_or("")));
  page.kind = titles.contains(choice.kind) ? titles.at(choice.kind) : choice.kind;
  if (choice.is_onnx) {
    page.kind = "ONNX model";
    add_onnx_model(page, choice, arguments);
  } else if (choice.kind != "tensors") {
    add_graph(page, choice, arguments);
  } else if (arguments.operands().size() > 1) {
    fail(Exit::Usage, "\"", choice.path, "\" takes no inputs");
  }
  page.contents = inspect_file(choice.path);
  page.object = choice.index;
  page.facts.emplace_back("Made by", concat("libtg ", tg_version()));
  return page;
}

void view(const Arguments& arguments) {
  if (arguments.operands().empty()) fail(Exit::Usage, "expected a FILE");
  const std::string& path = arguments.operands()[0];
  const Destination destination = destination_of(arguments, path);
  const Choice choice = choose_subject(path, arguments);
  if (destination.format != "html") return export_graph(choice, arguments, destination);
  const Page page = page_of(choice, arguments);
  replace_file(destination.path.value(), {html_of(page)});
  for (const std::string& note : page.notes) std::cerr << "tg view: " << printable(note) << '\n';
  std::cout << printable(destination.path.value()) << '\n';
}

}  // namespace

Command view_command() {
  return {
      "view",
      "draw a graph with its kernels, code and times, as a web page",
      " FILE [INPUT...]",
      "Writes one HTML page, which needs no network, for a JIT, graph, ONNX model, lazy tensor,\n"
      "schedule or program, and prints its name. A file of plain tensors gives a table of them.\n"
      "The kernels are run for about a second, to time them. INPUTs are as for 'tg bench'.\n",
      {{"--output", "FILE", "ends in .html, .json or .dot; by default FILE's name, here, as .html",
        "-o"},
       {"--json", "", "print the graph as JSON instead"},
       {"--dot", "", "print the graph in Graphviz's DOT instead"},
       {"--no-run", "", "run no kernel, and leave out the times"},
       trust_option,
       weights_option,
       dim_option,
       fix_option,
       value_option,
       entry_option,
       device_option,
       threads_option,
       context_option},
      view};
}

}  // namespace tg::cli
