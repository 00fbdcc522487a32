#include "callbacks.h"

#include <jni.h>

static JavaVM *jvm;
static jclass callbacks;
static jmethodID invoke_method, release_method;

/* Looks the class up now, because on a foreign thread FindClass sees only the system's loader. */
JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved) {
  (void)reserved;
  JNIEnv *env;
  if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK) return JNI_ERR;
  jclass found = (*env)->FindClass(env, "org/libtg/Callbacks");
  if (!found) return JNI_ERR;
  invoke_method = (*env)->GetStaticMethodID(env, found, "invoke", "(JJJ)J");
  if (!invoke_method) return JNI_ERR;
  release_method = (*env)->GetStaticMethodID(env, found, "release", "(J)J");
  if (!release_method) return JNI_ERR;
  callbacks = (*env)->NewGlobalRef(env, found);
  jvm = vm;
  return callbacks ? JNI_VERSION_1_8 : JNI_ERR;
}

/* Calls a method of Callbacks from any thread, and leaves no exception pending. */
static tg_error *call_java(jmethodID method, void *user, jlong first, jlong second) {
  JNIEnv *env;
  bool foreign = (*jvm)->GetEnv(jvm, (void **)&env, JNI_VERSION_1_8) != JNI_OK;
  if (foreign && (*jvm)->AttachCurrentThreadAsDaemon(jvm, (void **)&env, NULL) != JNI_OK) {
    return tg_error_new(TG_ERR_UNSUPPORTED, "this thread can't enter the JVM");
  }
  jlong result = (*env)->CallStaticLongMethod(env, callbacks, method, (jlong)user, first, second);
  tg_error *error = (tg_error *)result; /* NOLINT(performance-no-int-to-ptr) */
  /* Java catches everything, unless it lacks the stack or the heap to do so. */
  if ((*env)->ExceptionCheck(env)) {
    (*env)->ExceptionClear(env);
    error = tg_error_new(TG_ERR_MEMORY, "the JVM ran out of stack or heap in a callback");
  }
  if (foreign) (*jvm)->DetachCurrentThread(jvm);
  return error;
}

tg_error *java_jit(void *user, tg_dict *inputs, tg_dict *outputs) {
  return call_java(invoke_method, user, (jlong)inputs, (jlong)outputs);
}

void java_log(void *user, const char *text) {
  tg_release(call_java(invoke_method, user, (jlong)text, 0));
}

tg_error *java_read(void *user, void *out, size_t nbytes) {
  return call_java(invoke_method, user, (jlong)out, (jlong)nbytes);
}

tg_error *java_write(void *user, const void *data, size_t nbytes) {
  return call_java(invoke_method, user, (jlong)data, (jlong)nbytes);
}

void java_release(void *user) { tg_release(call_java(release_method, user, 0, 0)); }
