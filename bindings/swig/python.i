// What tg.h looks like from Python: handles are objects that own them, (pointer, count) pairs are
// sequences or buffers, results behind pointers are returned, and errors are raised.

%{
#include "native/arguments.h"
#include "native/extras.h"
#include "native/gil.h"

using namespace tg::python;
%}

%init %{
  if (!add_handle_type(m) || !add_extras(m)) return nullptr;
%}

// Handle objects do the work of these.
%ignore tg_retain;
%ignore tg_release;
%ignore tg_check;
%ignore tg_error_new;
%ignore tg_error_code;
%ignore tg_error_message;
%ignore tg_scope_begin;
%ignore tg_scope_end;

// These take callbacks or lend memory. native/extras.h has what the package needs of them.
%ignore tg_blob_data;
%ignore tg_context_set_log;
%ignore tg_wrap;
%ignore tg_from_dlpack;
%ignore tg_to_dlpack;
%ignore tg_jit_new;
%ignore tg_jit_new_dict;
%ignore tg_save_stream;
%ignore tg_load_borrowed;
%ignore tg_load_stream;

// ---- Handles and errors ----

%typemap(in) void *HANDLE (Held held) {
  if (!held.take($input)) SWIG_fail;
  $1 = static_cast<$1_ltype>(held.get());
}
%typemap(out) void *HANDLE { if (($result = object_for($1)) == nullptr) SWIG_fail; }
%apply void *HANDLE {
  void *handle, void *model, void *tg_dict_get, void *tg_load, void *tg_load_bytes, tg_blob *,
  tg_context *, tg_device *, tg_dict *, tg_graph *, tg_jit *, tg_layer *, tg_onnx *,
  tg_optimizer *, tg_program *, tg_rules *, tg_schedule *, tg_target *, tg_tensor *, tg_token *
};
%typemap(out) tg_tensor * { if (($result = tensor_for($1)) == nullptr) SWIG_fail; }
%typemap(out) tg_error * {
  if (!succeeded($1)) SWIG_fail;
  $result = Py_NewRef(Py_None);
}

// ---- Numbers and text, which may be NumPy's too ----

%typemap(in) int, int64_t, uint64_t, size_t, double, bool {
  if (!convert($input, $1)) SWIG_fail;
}
%typemap(in) const char * (Text text) {
  if (!text.take($input)) SWIG_fail;
  $1 = const_cast<char *>(text.get());
}
%typemap(freearg) const char * "";

// ---- Lists and buffers ----
// `_global_count` is the length that an array of results gets.

%typemap(in) size_t count (size_t _global_count = 0) {
  if (!convert($input, $1)) SWIG_fail;
  _global_count = $1;
}

%define LIST(ITEM, HOLDER)
%typemap(in) (ITEM const *ITEMS, size_t COUNT) (HOLDER list, size_t _global_count = 0) {
  if (!list.take($input)) SWIG_fail;
  $1 = list.data();
  $2 = _global_count = list.size();
}
%enddef

LIST(int64_t, Numbers<int64_t>)
LIST(double, Numbers<double>)
LIST(tg_tensor *, Handles<tg_tensor>)
LIST(tg_optimizer *, Handles<tg_optimizer>)

%typemap(in) (const void *data, size_t nbytes) (Bytes bytes) {
  if (!bytes.take($input, PyBUF_C_CONTIGUOUS)) SWIG_fail;
  $1 = bytes.data();
  $2 = bytes.size();
}
%typemap(in) (void *out, size_t nbytes) (Bytes bytes) {
  if (!bytes.take($input, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)) SWIG_fail;
  $1 = bytes.data();
  $2 = bytes.size();
}

// ---- Results behind pointers: several make a tuple, and an array makes a list ----

%define RESULT(PATTERN, CONVERT)
%typemap(in, numinputs=0) PATTERN ($*1_ltype made = 0) "$1 = &made;";
%typemap(argout) PATTERN { if (($result = joined($result, CONVERT(*$1))) == nullptr) SWIG_fail; }
%enddef

RESULT(tg_tensor **, tensor_for)
RESULT(double *value, PyFloat_FromDouble)
RESULT(void **pointer, PyLong_FromVoidPtr)

%typemap(in, numinputs=0) tg_tensor **ARRAY (Results array) "";
%typemap(check) tg_tensor **ARRAY { if (($1 = array$argnum.reserve(_global_count)) == nullptr) SWIG_fail; }
%typemap(argout) tg_tensor **ARRAY { if (($result = joined($result, array$argnum.list())) == nullptr) SWIG_fail; }

// Which parameters are lists, and which are arrays of results. SWIG passes over const when it
// matches, so this also takes the results' typemaps away from lists of handles.
%include "python_lists.i"

%typemap(in) (tg_tensor **outputs, size_t n_outputs) (Results array) {
  if (!convert($input, $2) || ($1 = array.reserve($2)) == nullptr) SWIG_fail;
}
%typemap(argout) (tg_tensor **outputs, size_t n_outputs) {
  if (($result = joined($result, array$argnum.list())) == nullptr) SWIG_fail;
}

// ---- What may compile, run kernels, use files or wait for those lets other threads run ----

%define BLOCKING(NAME)
%exception NAME { const WithoutGil released; $action }
%enddef

BLOCKING(tg_assign)
BLOCKING(tg_backward)
BLOCKING(tg_backward_all)
BLOCKING(tg_backward_with)
BLOCKING(tg_buffer_of)
BLOCKING(tg_context_trim)
BLOCKING(tg_data_pointer)
BLOCKING(tg_gradient)
BLOCKING(tg_gradient_with)
BLOCKING(tg_graph_compile)
BLOCKING(tg_index_assign)
BLOCKING(tg_inspect)
BLOCKING(tg_inspect_bytes)
BLOCKING(tg_item)
BLOCKING(tg_jit_call)
BLOCKING(tg_jit_call_cancellable)
BLOCKING(tg_jit_call_dict)
BLOCKING(tg_jit_reset)
BLOCKING(tg_jit_set_dynamic)
BLOCKING(tg_load)
BLOCKING(tg_load_bytes)
BLOCKING(tg_load_state_dict)
BLOCKING(tg_masked_select)
BLOCKING(tg_nonzero)
BLOCKING(tg_onnx_graph)
BLOCKING(tg_onnx_open)
BLOCKING(tg_onnx_open_bytes)
BLOCKING(tg_optimizer_schedule_step)
BLOCKING(tg_optimizer_step)
BLOCKING(tg_program_code)
BLOCKING(tg_program_run)
BLOCKING(tg_read)
BLOCKING(tg_realize)
BLOCKING(tg_realize_cancellable)
BLOCKING(tg_save)
BLOCKING(tg_save_bytes)
BLOCKING(tg_save_safetensors)
BLOCKING(tg_schedule_new)
BLOCKING(tg_schedule_run)
BLOCKING(tg_target_code)
