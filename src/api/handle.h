// What every tg_ pointer points to, and the scopes that release them.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/undo.h"

namespace tg::api {

enum class HandleKind : uint8_t {
  Error,
  Blob,
  Context,
  Device,
  Dict,
  Graph,
  Group,
  Jit,
  Layer,
  Onnx,
  Optimizer,
  Program,
  Rules,
  Schedule,
  Target,
  Tensor,
  Token,
};

std::string to_string(HandleKind kind);

// What a handle refers to. A dictionary holds these too.
struct Object {
  HandleKind kind = HandleKind::Error;
  std::shared_ptr<void> value;              // for a failed handle, the Error
  std::atomic<int64_t>* counter = nullptr;  // of such objects, which `value` keeps alive

  Object(HandleKind of, std::shared_ptr<void> held, std::atomic<int64_t>* live = nullptr);
  ~Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
};

using ObjectPtr = std::shared_ptr<const Object>;

// Thrown to pass a handle's error on unchanged.
struct PassedError : Error {
  explicit PassedError(ObjectPtr held)
      : Error(*static_cast<const Error*>(held->value.get())), error(std::move(held)) {}
  ObjectPtr error;
};

// A new handle, in this thread's innermost scope if there is one.
void* make_handle(ObjectPtr object);
// The same for a new Object, with one allocation for both.
void* make_handle(HandleKind kind, std::shared_ptr<void> value, std::atomic<int64_t>* counter);
// What the handle refers to, an error too. Null for NULL, and for what is no handle.
const ObjectPtr* peek(void* handle) noexcept;
void retain(void* handle) noexcept;
void release(void* pointer) noexcept;

// The handle for the exception that is being handled, with `operation` in front of a new message.
void* handle_for_exception(const char* operation) noexcept;

void begin_scope();
void end_scope();

// While it lives, a user's callback starts with no scope. It ends those that the callback left
// open.
class CallbackScope {
 public:
  CallbackScope();
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

 private:
  struct Scope* outer_;
  Undo::Pause pause_;  // each call that the callback makes stands or fails by itself
};

}  // namespace tg::api
