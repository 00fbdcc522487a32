// Crossing the C boundary: checked arguments on the way in, handles and errors on the way out.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "api/objects.h"
#include "base/visit.h"

namespace tg::api {

// Refuses NULL and what is no handle, and passes a held error on. `wanted` is for the message.
const ObjectPtr& object_of(void* handle, const std::string& wanted = "a handle");
const std::shared_ptr<void>& value_of_kind(void* handle, HandleKind kind);

template <class C>
Shared<C> get(C* handle) {
  return std::static_pointer_cast<typename Behind<C>::Type>(value_of_kind(handle, Behind<C>::kind));
}

// For an argument that may be NULL.
template <class C>
Shared<C> get_optional(C* handle) {
  return handle != nullptr ? get(handle) : nullptr;
}

template <class T>
std::span<T> array_of(T* items, size_t count, const char* what) {
  // Far more than any real call has, and few enough to refuse a garbage count quickly.
  constexpr size_t most_items = size_t{1} << 24;
  if (items == nullptr && count > 0) fail(Code::Argument, "the ", what, " array is NULL");
  if (count > most_items)
    fail(Code::Argument, "the ", what, " array's length, ", count, ", is past 2^24");
  return {items, count};
}

template <class T>
T* not_null(T* pointer, const char* what) {
  if (pointer == nullptr) fail(Code::Argument, "the ", what, " is NULL");
  return pointer;
}

Tensors tensors_of(tg_tensor* const* handles, size_t count);
// Of no more than two numbers for each axis.
Ints integers_of(const int64_t* numbers, size_t count, const char* what);
Shape sizes_of(const int64_t* numbers, size_t count, const char* what = "shape");
Shape sizes_of(tg_tensor* const* handles, size_t count, const char* what = "shape");
// No list for NULL, which means all axes.
std::optional<Ints> axes_of(const int64_t* axes, size_t count);
DType dtype_of(tg_dtype dtype);

// Takes over what a user's callback returned, and throws it if it is an error. Anything else but
// NULL is an error with `code`.
void pass_on(tg_error* returned, Code code);

// A user's pointer, released exactly once and with no lock held.
class UserData {
 public:
  UserData(void* user, void (*release)(void*)) noexcept : user_(user), release_(release) {}
  UserData(UserData&& other) noexcept
      : user_(other.user_), release_(std::exchange(other.release_, nullptr)) {}
  UserData(const UserData&) = delete;
  UserData& operator=(const UserData&) = delete;
  UserData& operator=(UserData&&) = delete;
  ~UserData();

  void* get() const { return user_; }

 private:
  void* user_;
  void (*release_)(void*);
};

template <class C>
C* handle_for(Shared<C> value) {
  std::atomic<int64_t>* counter = counter_of<C>(value);
  return static_cast<C*>(make_handle(Behind<C>::kind, std::move(value), counter));
}

// Fills `handles` with the tensors that `produce` passes to its argument, or on failure with NULL.
// Until then they are untouched, so they may also be its inputs.
template <class Produce>
void hand_out_when_ready(std::span<tg_tensor*> handles, const Produce& produce) {
  size_t made = 0;
  try {
    produce([&](std::span<TensorPtr> tensors) {
      for (; made < handles.size(); ++made) {
        handles[made] = handle_for<tg_tensor>(std::move(tensors[made]));
      }
    });
  } catch (...) {
    for (tg_tensor* handle : handles.first(made)) release(handle);
    std::ranges::fill(handles, nullptr);
    throw;
  }
}

// The same with the tensors that `produce` returns.
template <class Produce>
void hand_out(std::span<tg_tensor*> handles, const Produce& produce) {
  hand_out_when_ready(handles, [&](const auto& deliver) {
    auto tensors = produce();
    deliver(tensors);
  });
}

// The body of a function that makes a handle. If there is no handle to give, it has had no effect.
template <class C, class Body>
C* make(const char* operation, const Body& body) noexcept {
  try {
    const Visit visit;
    const Undo undo;
    return handle_for<C>(body());
  } catch (...) {
    return static_cast<C*>(handle_for_exception(operation));
  }
}

// The body of a function that returns an error, or NULL.
template <class Body>
tg_error* attempt(const char* operation, const Body& body) noexcept {
  try {
    const Visit visit;
    body();
    return nullptr;
  } catch (...) {
    return static_cast<tg_error*>(handle_for_exception(operation));
  }
}

// The body of a function that returns a plain answer, or `otherwise`.
template <class T, class Body>
T ask(T otherwise, const Body& body) noexcept {
  try {
    const Visit visit;
    return body();
  } catch (...) {
    return otherwise;
  }
}

// An operand of an operation: a tensor, or a number, which becomes a weak scalar so that a new
// value compiles nothing.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(tg_tensor* tensor) : handle(tensor) {}
  Operand(double value) : number(value) {}
  // NOLINTEND(google-explicit-constructor)

  tg_tensor* handle = nullptr;
  std::optional<double> number;
  bool optional = false;
};

// A tensor that may be NULL, and is then a null Node.
inline Operand maybe(tg_tensor* tensor) {
  Operand operand = tensor;
  operand.optional = true;
  return operand;
}

Tensors operands_of(std::initializer_list<Operand> operands);

// Makes a function of a list of N nodes from one of N nodes.
template <size_t N, class Build>
auto spread(const Build& build) {
  return [&build](std::span<const Node> nodes) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return build(nodes[I]...);
    }(std::make_index_sequence<N>());
  };
}

// `build` gets a node for each operand, and gives the result's.
template <class Build, class... Operands>
tg_tensor* operation(const char* name, const Build& build, Operands... operands) noexcept {
  return make<tg_tensor>(name, [&] {
    return tg::apply(operands_of({operands...}), spread<sizeof...(Operands)>(build));
  });
}

// As hand_out, for results that each have a pointer of their own.
void hand_out_each(std::initializer_list<tg_tensor**> results,
                   const std::function<Tensors()>& produce);

// The same with several results: `build` gives Nodes, one for each.
template <class Build, class... Operands>
tg_error* operation(const char* name, std::initializer_list<tg_tensor**> results,
                    const Build& build, Operands... operands) noexcept {
  return attempt(name, [&] {
    hand_out_each(results, [&] {
      return apply_many(operands_of({operands...}), spread<sizeof...(Operands)>(build));
    });
  });
}

}  // namespace tg::api
