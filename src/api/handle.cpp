#include "api/handle.h"

#include <pthread.h>

#include <mutex>
#include <new>
#include <stdexcept>

#include "base/lock.h"
#include "base/recycle.h"
#include "base/visit.h"

namespace tg::api {
namespace {

// Tells a handle from most other things that a mistaken cast could pass.
constexpr uint64_t handle_magic = 0x656c646e61486774;

struct Handle {
  uint64_t magic = handle_magic;
  std::atomic<int64_t> references = 1;
  ObjectPtr object;
  // The scope that owns one of the references, and its neighbours there.
  std::atomic<Scope*> scope = nullptr;
  Handle* older = nullptr;
  Handle* newer = nullptr;
  bool beside_object = false;
};

// The handle's own pointer to the object keeps both alive.
struct HandleAndObject {
  HandleAndObject(HandleKind kind, std::shared_ptr<void> value, std::atomic<int64_t>* counter)
      : object(kind, std::move(value), counter) {}
  Handle handle = {.object = nullptr, .beside_object = true};
  Object object;
};

}  // namespace

struct Scope {
  Scope* outer = nullptr;
  Handle* newest = nullptr;
};

namespace {

thread_local Scope* innermost = nullptr;
// Guards every scope's list, since another thread may release a handle that is in one.
std::mutex scopes_mutex;

Handle* lasting_error(Code code, const char* message) {
  return new Handle{.references = INT64_MAX / 2,
                    .object = std::make_shared<Object>(HandleKind::Error,
                                                       std::make_shared<Error>(code, message))};
}

// Made ahead, so that these can be reported with no memory and no lock.
Handle* const out_of_memory = lasting_error(Code::Memory, "out of memory");
Handle* const torn_process = lasting_error(Code::Unsupported, torn_message);

void unlink(Handle& handle, Scope& scope) {
  (handle.newer != nullptr ? handle.newer->older : scope.newest) = handle.older;
  if (handle.older != nullptr) handle.older->newer = handle.newer;
  handle.scope = nullptr;
}

bool is_open_here(const Scope* wanted) {
  const Scope* scope = innermost;
  while (scope != nullptr && scope != wanted) scope = scope->outer;
  return scope != nullptr;
}

void destroy(Handle* handle) {
  handle->magic = 0;
  const ObjectPtr object = std::move(handle->object);
  if (!handle->beside_object) delete handle;
}

void* enter_scope(Handle* handle) {
  if (Scope* scope = innermost) {
    const std::lock_guard lock(scopes_mutex);
    handle->scope = scope;
    handle->older = std::exchange(scope->newest, handle);
    if (handle->older != nullptr) handle->older->newer = handle;
  }
  return handle;
}

void* error_handle(Code code, const char* operation, const char* message) {
  return make_handle(std::make_shared<Object>(
      HandleKind::Error, std::make_shared<Error>(code, concat(operation, ": ", message))));
}

void end_open_scopes() {
  if (innermost == nullptr || is_torn()) return;
  const Visit visit;
  while (innermost != nullptr) end_scope();
}

void end_scopes_with_the_thread() {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, [](void*) { end_open_scopes(); }) == 0;
  if (has_key) pthread_setspecific(key, &key);
}

}  // namespace

std::string to_string(HandleKind kind) {
  constexpr const char* names[] = {
      "an error", "a blob",     "a context", "a device",      "a dict",       "a graph",
      "a group",  "a JIT",      "a layer",   "an ONNX model", "an optimizer", "a program",
      "rules",    "a schedule", "a target",  "a tensor",      "a token"};
  return names[static_cast<int>(kind)];
}

Object::Object(HandleKind of, std::shared_ptr<void> held, std::atomic<int64_t>* live)
    : kind(of), value(std::move(held)), counter(live) {
  if (counter != nullptr) ++*counter;
}

Object::~Object() {
  if (counter != nullptr) --*counter;
  if (kind == HandleKind::Dict) release_in_turn(std::move(value));
}

void* make_handle(ObjectPtr object) { return enter_scope(new Handle{.object = std::move(object)}); }

void* make_handle(HandleKind kind, std::shared_ptr<void> value, std::atomic<int64_t>* counter) {
  auto both = make_recycled<HandleAndObject>(kind, std::move(value), counter);
  auto& [handle, object] = *both;
  handle.object = ObjectPtr(std::move(both), &object);
  return enter_scope(&handle);
}

const ObjectPtr* peek(void* handle) noexcept {
  const auto* known = static_cast<Handle*>(handle);
  return known != nullptr && known->magic == handle_magic ? &known->object : nullptr;
}

void retain(void* handle) noexcept {
  if (peek(handle) != nullptr) ++static_cast<Handle*>(handle)->references;
}

void release(void* pointer) noexcept {
  if (peek(pointer) == nullptr || is_torn()) return;
  const Visit visit;
  auto* handle = static_cast<Handle*>(pointer);
  bool last = false;
  if (handle->scope == nullptr) {
    last = --handle->references == 0;
  } else {
    const std::lock_guard lock(scopes_mutex);
    last = --handle->references == 0;
    // What another thread or a callback releases is a reference of its own, unless it is the last.
    Scope* scope = handle->scope;
    if (scope != nullptr && (last || is_open_here(scope))) unlink(*handle, *scope);
  }
  if (last) destroy(handle);
}

void* handle_for_exception(const char* operation) noexcept {
  if (is_torn()) return torn_process;
  try {
    const Visit visit;
    try {
      throw;
    } catch (const PassedError& passed) {
      return make_handle(passed.error);
    } catch (const Error& error) {
      return error_handle(error.code(), operation, error.what());
    } catch (const std::bad_alloc&) {
      return error_handle(Code::Memory, operation, "out of memory");
    } catch (const std::length_error&) {
      return error_handle(Code::Memory, operation, "out of memory");
    } catch (const std::exception& error) {
      return error_handle(Code::Internal, operation, error.what());
    } catch (...) {
      return error_handle(Code::Internal, operation, "a callback threw an exception");
    }
  } catch (...) {
    return out_of_memory;
  }
}

void begin_scope() {
  if (innermost == nullptr) end_scopes_with_the_thread();
  innermost = new Scope{innermost};
}

void end_scope() {
  if (innermost == nullptr) fail(Code::Argument, "this thread has no open scope");
  const std::unique_ptr<Scope> scope(std::exchange(innermost, innermost->outer));
  while (true) {
    Handle* handle = nullptr;
    {
      const std::lock_guard lock(scopes_mutex);
      handle = scope->newest;
      if (handle == nullptr) return;
      unlink(*handle, *scope);
      if (--handle->references > 0) continue;
    }
    destroy(handle);
  }
}

CallbackScope::CallbackScope() : outer_(std::exchange(innermost, nullptr)) {}

CallbackScope::~CallbackScope() {
  end_open_scopes();
  innermost = outer_;
}

}  // namespace tg::api
