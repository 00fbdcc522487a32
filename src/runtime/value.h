// One version of a tensor's contents. What it means never changes, though realizing it changes how
// it is held. Unlike a node it has an identity, which gradients need: two equal values are two
// different things to differentiate against. The context's graph_mutex guards every field.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/allocator.h"
#include "ir/sym.h"
#include "runtime/lineage.h"

namespace tg {

class Tensor;
struct Value;
using ValuePtr = std::shared_ptr<Value>;
using Values = std::vector<ValuePtr>;

struct Type {
  DType dtype = DType::Void;
  Shape shape = {};
  int device = 0;
  // For a weak scalar, which is held in 64 bits: the dtype that users see.
  DType weak = DType::Void;

  DType visible_dtype() const { return weak == DType::Void ? dtype : weak; }
  // The index'th argument of an operation, as it is held and as the operation sees it.
  Node held_as(int64_t index) const { return param(index, dtype, shape, device); }
  Node seen_as(int64_t index) const;
  friend bool operator==(const Type&, const Type&) = default;
};

// As "float32 (2, 3) on CPU".
std::string to_string(const Type& type);

enum class Origin : uint8_t {
  Plain,
  Input,     // a placeholder with no values, to build a graph on
  Argument,  // the same for a capture's argument
  State,     // a capture's stand-in for a tensor outside it, whose value is the only input
};

struct Value {
  explicit Value(Type of);
  ~Value();
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;

  Type type;
  uint64_t serial = next_serial();
  Origin origin = Origin::Plain;

  // How to compute it: a graph whose Params are the inputs. A realized value keeps these only as
  // history: if it was computed from a marked tensor, or was stored without being asked for.
  Node body;
  Values inputs;

  BufferPtr buffer;
  Ints strides;                  // empty for row-major
  std::optional<Scalar> scalar;  // a number that goes to kernels as an argument
  std::optional<Sym> size;       // what it is as a size, for integers that can be one

  bool traced = false;             // it depends on a placeholder, or on a capture's variable
  bool view = false;               // its body only moves elements
  bool random = false;             // it is a random draw
  bool collective = false;         // its body has a Collective, so it is computed exactly once
  bool keep = false;               // store it whenever it is computed, if anything still holds it
  bool assigned = false;           // it is the result of an assignment
  bool computed = false;           // it has been computed once, on the way to something else
  bool boundary = false;           // it was realized during a capture
  bool busy = false;               // a replay is overwriting its buffer
  std::weak_ptr<Value> previous;   // for an assignment, the value whose memory it may take
  int unrealized_assignments = 0;  // this one, and those before it
  std::atomic<int> waiting_users = 0;  // the unrealized values that have it as an input

  std::weak_ptr<Tensor> holder;  // the tensor whose value it is or was; of several, a marked one
  bool has_history = false;  // it is realized, and a gradient can flow from it to a marked tensor
  std::weak_ptr<Value> mark_behind;  // the value of such a tensor, if one has been looked for
  uint64_t first_fed = 0;            // the serial when it first went into a lineage, or 0
  bool fed_unmarked = false;         // it has gone into one as no marked tensor's value
  uint64_t changed_at = 0;  // the serial when a user last said that they wrote to its memory
  LineagePtr lineage;       // what it was computed from, if realizing cut its history

  bool is_lazy() const { return !buffer && !scalar; }
  // Whether a gradient can reach its inputs.
  bool passes_gradient() const;
  // Records where its elements now are. Its inputs stay until cut.
  void settle(BufferPtr memory, Ints layout = {});
  void cut();
  // Cuts, and remembers the lineage of what it drops.
  void forget_history();
};

ValuePtr data_value(Type type, BufferPtr buffer);
ValuePtr placeholder_value(Type type, Origin origin);
// `weak` as in Type.
ValuePtr scalar_value(Scalar number, int device, DType weak = DType::Void);
ValuePtr weak_float(double number, int device);
ValuePtr weak_integer(const Sym& size, int device);

using Builder = std::function<Node(std::span<const Node>)>;
// The lazy result of an operation. A null input is a null Node to `build`.
ValuePtr compute_value(const Values& inputs, int device, const Builder& build);
// The same from a finished body, in which input i is inputs[i]->type.held_as(i).
ValuePtr derived_value(Node body, Values inputs, int device);
// An equal value with an identity of its own.
ValuePtr copy_of(const ValuePtr& value);

// Every value under the roots once, inputs first. `enter` says whether to visit a value's inputs.
// The pointers are into `roots` and the values' inputs, so they add no references.
std::vector<const ValuePtr*> values_in_order(std::span<const ValuePtr> roots,
                                             const std::function<bool(const Value&)>& enter);

// The bytes of a value whose variables are all bound.
int64_t bytes_of(const Type& type);

}  // namespace tg
