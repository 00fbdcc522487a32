// What one element of a tensor node is, in terms of elements of its sources.
#pragma once

#include <span>
#include <vector>

#include "ir/node.h"

namespace tg {

// An element that is needed where `mask` holds. Elsewhere its index may be out of range.
struct Element {
  Shape index;
  Node mask;
  friend bool operator==(const Element&, const Element&) = default;
};

struct Operand {
  size_t source = 0;
  Element element;
  // If set, the operand counts only where this holds.
  Node condition = {};
};

struct Formula {
  std::vector<Operand> operands;
  Nodes axes = {};  // that the operands are reduced over
  // For a Gather: what stands in the first operand's index for the second one's value.
  Node placeholder = {};
};

// For any node but Param, Update and Scatter. `serial` differs from call to call.
Formula formula_of(const Node& node, const Element& element, int serial);

// The element's scalar expression, given those of the formula's operands.
Node apply_formula(const Node& node, const Element& element, const Formula& formula, Nodes values);

// An index from data, held inside [0, size), and the test that reports it if it was outside.
Sym clamped_index(const Node& value, const Sym& size);
Node check_index(const Node& result, const Node& value, const Sym& size, const Node& mask);

// offset + sum(index * stride), with the sizes that are `node`'s sources from `first` on.
Sym strided_position(const Node& node, size_t first, const Shape& index);

// An axis for each size but 1, numbered from `first_id`, and the index that they make.
struct Domain {
  Nodes axes;
  Shape index;
};
Domain domain_of(const Shape& shape, int first_id);

}  // namespace tg
