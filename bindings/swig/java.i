// Java's low level: one class of static functions, which is private to the package. A pointer is a
// long, a list is an array, and text is an array of UTF-8 that ends in a zero.
%{
#include <stdlib.h>
#include <string.h>

#include "callbacks.h"

_Static_assert(sizeof(void *) == sizeof(jlong), "a long[] stands for an array of handles");
%}

%pragma(java) moduleclassmodifiers="final class"
%pragma(java) jniclassclassmodifiers="final class"
%pragma(java) jniclasscode=%{
  static {
    Loader.load();
  }
%}

// The generator writes real enums. Here their values are ints.
%include "enumsimple.swg"
%rename("$ignore", %$isenum) "";

%define %str(TEXT) #TEXT %enddef

// Gives a C type a Java type that needs no proxy class.
%define %plain(CTYPE, JNI, JAVA)
%typemap(jni) CTYPE %str(JNI)
%typemap(jtype) CTYPE %str(JAVA)
%typemap(jstype) CTYPE %str(JAVA)
%typemap(javain) CTYPE "$javainput"
%typemap(javaout) CTYPE { return $jnicall; }
%enddef

// Passes a Java array, or null, for a pointer. MODE is JNI_ABORT unless the function fills it.
%define %array(CTYPE, ELEMENT, NAME, MODE)
%plain(CTYPE, j##ELEMENT##Array, ELEMENT[])
%typemap(in) CTYPE {
  $1 = $input ? ($1_ltype)(*jenv)->Get##NAME##ArrayElements(jenv, $input, NULL) : NULL;
  if ($input && !$1) return $null;
}
%typemap(freearg) CTYPE {
  if ($1) (*jenv)->Release##NAME##ArrayElements(jenv, $input, (j##ELEMENT *)$1, MODE);
}
%enddef

%plain(SWIGTYPE *, jlong, long)
%plain(uint64_t, jlong, long)
%typemap(in) uint64_t "$1 = ($1_ltype)$input;"
%typemap(out) uint64_t "$result = (jlong)$1;"

%array(const int64_t *, long, Long, JNI_ABORT)
%array(const double *, double, Double, JNI_ABORT)
%array(SWIGTYPE *const *, long, Long, JNI_ABORT)
%array(int64_t *, long, Long, 0)
%array(uint64_t *, long, Long, 0)
%array(size_t *, long, Long, 0)
%array(double *, double, Double, 0)
%array(bool *, boolean, Boolean, 0)
%array(SWIGTYPE **, long, Long, 0)

// Not String, which JNI would pass in its own variant of UTF-8.
%array(const char *, byte, Byte, JNI_ABORT)
%typemap(out) const char * {
  if ($1) {
    jsize size = (jsize)strlen($1);
    $result = (*jenv)->NewByteArray(jenv, size);
    if ($result) (*jenv)->SetByteArrayRegion(jenv, $result, 0, size, (const jbyte *)$1);
  }
}

%typemap(in, numinputs=0) JNIEnv *env "$1 = jenv;"

void *malloc(size_t nbytes);
void free(void *memory);

%inline %{
static const char *text_at(const void *address) { return address; }

// 0 unless the buffer is direct.
static void *buffer_address(JNIEnv *env, jobject buffer) {
  return (*env)->GetDirectBufferAddress(env, buffer);
}

// A critical section holds up the garbage collector, so these two do nothing in it but copy.
static void copy_from_array(JNIEnv *env, jobject array, void *to, size_t nbytes) {
  void *from = nbytes > 0 ? (*env)->GetPrimitiveArrayCritical(env, array, NULL) : NULL;
  if (!from) return;
  memcpy(to, from, nbytes);
  (*env)->ReleasePrimitiveArrayCritical(env, array, from, JNI_ABORT);
}

static void copy_to_array(JNIEnv *env, const void *from, jobject array, size_t nbytes) {
  void *to = nbytes > 0 ? (*env)->GetPrimitiveArrayCritical(env, array, NULL) : NULL;
  if (!to) return;
  memcpy(to, from, nbytes);
  (*env)->ReleasePrimitiveArrayCritical(env, array, to, 0);
}

static void *jit_callback(void) { return java_jit; }
static void *log_callback(void) { return java_log; }
static void *read_callback(void) { return java_read; }
static void *write_callback(void) { return java_write; }
static void *release_callback(void) { return java_release; }
%}
