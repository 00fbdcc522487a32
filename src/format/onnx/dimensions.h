// The sizes that a model's inputs leave open, as variables.
#pragma once

#include <map>

#include "base/options.h"
#include "format/onnx/model.h"
#include "ir/sym.h"
#include "ir/traverse.h"

namespace tg::onnx {

// Formulas to put in the place of variables.
using Refinement = NodeMap<Node>;

// Between two that raise the least sizes of variables, the one in the middle, if there is one.
std::optional<Refinement> halfway(const Refinement& failing, const Refinement& working);

class Dimensions {
 public:
  // `inputs` are those whose shapes the model must tell. Takes the option `dims`, and refuses a
  // name in it that none of the model's inputs has.
  Dimensions(const GraphProto& graph, std::span<const ValueInfo* const> inputs,
             const Options& options);

  Shape shape_of(const ValueInfo& input) const;

  // A model holds only for some sizes, and does not say which. These are guesses at what an
  // operator that has refused these operands needs, the mildest first. They spare what the user has
  // chosen. `lists` are the sizes that its operands hold.
  std::vector<Refinement> guesses(const Nodes& operands, const std::vector<Shape>& lists) const;
  Dimensions refined(const Refinement& refinement) const;

 private:
  bool is_open(const Node& variable) const;
  void guess_equal(const Sym& a, const Sym& b, Refinement& into) const;
  std::vector<Refinement> equalities(const std::vector<Shape>& shapes, bool with_numbers) const;
  std::vector<Refinement> guesses_from(const Shape& list, const Shape& shape) const;
  void guess_limits(const Shape& shape, Refinement& into) const;

  std::map<std::string, Sym> sizes_;
  Nodes chosen_;  // the variables of the option
};

}  // namespace tg::onnx
