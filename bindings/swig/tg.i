// The one SWIG interface over tg.h. What a language needs beyond this is in a file of its own.
%module native

%{
#include <tg.h>
%}

// Not <stdint.i>, with which SWIG 4.1 gets the widths wrong for Go and Java.
%apply long long { int64_t };
%apply unsigned long long { uint64_t };

// A binding asks the library that it has loaded, through tg_version.
%rename("$ignore", regextarget=1) "^TG_VERSION_";

#if defined(SWIGPYTHON)
%include "python.i"
#elif defined(SWIGGO)
%include "go.i"
#elif defined(SWIGJAVA)
%include "java.i"
#endif

%include "tg.h"
