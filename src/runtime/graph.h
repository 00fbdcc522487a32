// A pure function from named inputs to named outputs.
#pragma once

#include <span>
#include <string>

#include "ir/rules.h"
#include "ir/traverse.h"
#include "runtime/named_tensors.h"

namespace tg {

// What is known of an argument without its elements.
struct ArgumentType {
  Type type;
  std::optional<Sym> size;  // for a variable
  friend bool operator==(const ArgumentType&, const ArgumentType&) = default;
};

struct Graph {
  ContextPtr context;
  Names input_names;
  std::vector<ArgumentType> inputs;
  // The variables of the inputs. They are bound, but the values that they carry mean nothing here.
  Nodes variables;
  // The tensors inside. In the outputs, their Params are numbered after the inputs'.
  Values constants;
  // An imported model's weights, whose Params come after the constants'. Unlike those they are read
  // each time that the graph is applied.
  NamedTensors state;
  Names output_names;
  Nodes outputs;
  std::vector<int> output_devices;
};

Graph make_graph(const NamedTensors& inputs, const NamedTensors& outputs);

// What each of the graph's variables is for these arguments. Refuses arguments that do not fit.
NodeMap<Node> match_variables(const Graph& graph, const Tensors& arguments);

Tensors apply_graph(const Graph& graph, const Tensors& arguments);
Graph rewrite_graph(Graph graph, std::span<const Rule> rules);

}  // namespace tg
