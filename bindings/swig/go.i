// Go's part of tg.i. Nothing is converted or copied here: a handle is a uintptr, and anything else
// that C takes by address is a pointer to Go's own memory.

// Constants would each cost a call at start-up, so bindings/generate writes them instead.
%rename("$ignore", %$isenumitem) "";

%typemap(gotype) int64_t, size_t, enum SWIGTYPE "int"
%typemap(gotype) int64_t *, size_t * "*int"
%typemap(gotype) uint64_t * "*uint64"
%typemap(gotype) double * "*float64"
%typemap(gotype) bool * "*bool"

%typemap(gotype) SWIGTYPE * "uintptr"
// SWIG would give an array of handles the type of one handle.
%typemap(gotype) SWIGTYPE **, SWIGTYPE *const * "*uintptr"

// Text is not a Go string, which could not be NULL.
%typemap(gotype) const char *, const void *, void *data, void *out "*byte"
%typemap(in) const char * "$1 = ($1_ltype)$input;"
%typemap(freearg) const char * ""
%typemap(out) const char * "$result = $1;"
%typemap(goout) const char * ""
