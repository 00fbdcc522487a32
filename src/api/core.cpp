// Handles, errors, scopes, blobs and tokens.
#include "api/boundary.h"

using namespace tg;
using namespace tg::api;

namespace {

const Error* error_in(void* handle) {
  const ObjectPtr* object = peek(handle);
  if (object == nullptr || (*object)->kind != HandleKind::Error) return nullptr;
  return static_cast<const Error*>((*object)->value.get());
}

}  // namespace

#define TG_QUOTE(text) #text
#define TG_DOTTED(major, minor, patch) TG_QUOTE(major) "." TG_QUOTE(minor) "." TG_QUOTE(patch)

const char* tg_version() { return TG_DOTTED(TG_VERSION_MAJOR, TG_VERSION_MINOR, TG_VERSION_PATCH); }

void* tg_retain(void* handle) {
  retain(handle);
  return handle;
}

void tg_release(void* handle) { release(handle); }

tg_error* tg_check(void* handle) {
  return attempt("check", [&] { object_of(handle); });
}

const char* tg_kind_of(void* handle) {
  constexpr const char* names[] = {"error", "blob",     "context", "device", "dict",      "graph",
                                   "group", "jit",      "layer",   "onnx",   "optimizer", "program",
                                   "rules", "schedule", "target",  "tensor", "token"};
  static_assert(std::size(names) == static_cast<size_t>(HandleKind::Token) + 1);
  const ObjectPtr* object = peek(handle);
  return object != nullptr ? names[static_cast<int>((*object)->kind)] : nullptr;
}

tg_error* tg_error_new(tg_code code, const char* message) {
  return attempt("error_new", [&] {
    const auto number = static_cast<int64_t>(code);
    if (number < TG_ERR_ARGUMENT || number > TG_ERR_INTERNAL) {
      fail(Code::Argument, number, " is not an error's code");
    }
    auto error = std::make_shared<Error>(static_cast<Code>(code), not_null(message, "message"));
    throw PassedError(std::make_shared<Object>(HandleKind::Error, std::move(error)));
  });
}

tg_code tg_error_code(tg_error* error) {
  if (error == nullptr) return TG_OK;
  const Error* held = error_in(error);
  return held != nullptr ? static_cast<tg_code>(held->code()) : TG_ERR_ARGUMENT;
}

const char* tg_error_message(tg_error* error) {
  if (error == nullptr) return "";
  const Error* held = error_in(error);
  return held != nullptr ? held->what() : "error_message: expected an error";
}

tg_error* tg_scope_begin() { return attempt("scope_begin", begin_scope); }
tg_error* tg_scope_end() { return attempt("scope_end", end_scope); }

tg_blob* tg_blob_new(const void* data, size_t nbytes) {
  return make<tg_blob>("blob_new", [&] {
    if (nbytes > std::string().max_size()) {
      fail(Code::Memory, "cannot allocate ", nbytes, " bytes");
    }
    if (nbytes == 0) return std::make_shared<std::string>();
    return std::make_shared<std::string>(static_cast<const char*>(not_null(data, "data")), nbytes);
  });
}

const void* tg_blob_data(tg_blob* blob) {
  return ask<const void*>(nullptr, [&] { return get(blob)->c_str(); });
}

size_t tg_blob_size(tg_blob* blob) {
  return ask<size_t>(0, [&] { return get(blob)->size(); });
}

tg_token* tg_token_new() {
  return make<tg_token>("token_new", [] { return std::make_shared<Token>(); });
}

tg_error* tg_token_cancel(tg_token* token) {
  return attempt("token_cancel", [&] { get(token)->cancelled = true; });
}
