// Graphs and rewrite rules.
#include "api/boundary.h"
#include "base/options.h"

using namespace tg;
using namespace tg::api;

tg_graph* tg_graph_new(tg_dict* inputs, tg_dict* outputs) {
  return make<tg_graph>("graph_new", [&] {
    const NamedTensors from = tensors_in(*get(inputs));
    return std::make_shared<Graph>(make_graph(from, tensors_in(*get(outputs))));
  });
}

tg_dict* tg_graph_apply(tg_graph* graph, tg_dict* inputs) {
  return make<tg_dict>("graph_apply", [&] {
    const std::shared_ptr<Graph> known = get(graph);
    const Tensors arguments =
        in_order_of(known->input_names, tensors_in(*get(inputs)), Code::Argument);
    return dict_of({known->output_names, apply_graph(*known, arguments)});
  });
}

tg_jit* tg_graph_compile(tg_graph* graph, const char* options) {
  return make<tg_jit>("graph_compile", [&] { return std::make_shared<Jit>(get(graph), options); });
}

tg_graph* tg_graph_rewrite(tg_graph* graph, tg_rules* rules) {
  return make<tg_graph>("graph_rewrite", [&] {
    const std::shared_ptr<Graph> known = get(graph);
    return std::make_shared<Graph>(rewrite_graph(*known, get(rules)->copy()));
  });
}

tg_rules* tg_rules_new() {
  return make<tg_rules>("rules_new", [] { return std::make_shared<RuleList>(); });
}

tg_rules* tg_rules_builtin() {
  return make<tg_rules>("rules_builtin", [] {
    auto list = std::make_shared<RuleList>();
    list->rules = builtin_rules();
    return list;
  });
}

tg_error* tg_rules_add(tg_rules* rules, const char* pattern, const char* replacement,
                       const char* options) {
  return attempt("rules_add", [&] {
    const std::shared_ptr<RuleList> list = get(rules);
    const Options parsed(options, {"when", "file", "line"});
    const auto condition =
        static_cast<RuleCondition>(parsed.choice("when", {"any", "float", "int", "bool"}));
    Rule rule = make_rule(not_null(pattern, "pattern"), not_null(replacement, "replacement"),
                          condition, parsed.text("file", ""),
                          static_cast<int>(parsed.integer("line", 0, 0, INT32_MAX)));
    const std::lock_guard lock(list->mutex);
    list->rules.push_back(std::move(rule));
  });
}
