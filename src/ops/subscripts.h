// NumPy's indexing. Integers and slices make a view; arrays then pick elements of that view.
#pragma once

#include <span>
#include <vector>

#include "ir/sym.h"

namespace tg::ops {

// One of the terms that commas separate in an index.
struct Subscript {
  enum class Kind : uint8_t { Integer, Slice, NewAxis, Ellipsis, Integers, Mask };

  Kind kind;
  Sym start = 0;  // for an Integer, its value
  Sym stop = 0;
  int64_t step = 1;
  Shape shape = {};  // of Integers or a Mask, the two kinds of array
};

class Selection {
 public:
  // Refuses an index that does not fit x.
  Selection(const Node& x, std::span<const Subscript> index);

  // x with everything but the arrays applied, as a chain of movements.
  const Node& view() const { return view_; }
  // `value` without the leading axes of size 1 that the selected elements do not have.
  Node without_extra_axes(const Node& value) const;
  // For an index without arrays: `value` in the view's shape, and with a gradient of 0 for x.
  Node replaced(const Node& value) const;
  // Whether writing a value of this shape needs to know where the masks hold.
  bool needs_positions(const Shape& value) const;
  // If not, the view with `value` where the index's one mask holds.
  Node filled(const Node& mask, const Node& value) const;

  // In these two, `arrays` has a node for each array of the index, and at least one. For a mask it
  // is the positions at which the mask holds.
  Node read(std::span<const Node> arrays) const;
  // All of x, with `value` in the selected elements.
  Node written(std::span<const Node> arrays, const Node& value) const;

 private:
  // What one array chooses among.
  struct Pick {
    Sym size;
    int rank;  // of its positions
    bool is_mask;
  };

  Node rows() const;
  Node positions(std::span<const Node> arrays) const;
  Shape selected_shape(const Shape& positions) const;
  Node row_index(const Node& positions) const;
  Node fitted(const Node& value, const Shape& positions) const;

  Node x_;
  std::vector<Subscript> index_;
  Node view_;
  std::vector<Pick> picks_;
  // The view's axes, with all that are picked from moved together. They become the one axis
  // `place_` of the rows, and the arrays' axes take that place in the result.
  Ints order_;
  Shape rows_shape_;
  int place_ = 0;
};

}  // namespace tg::ops
