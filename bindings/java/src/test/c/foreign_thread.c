/* The native half of ForeignThreadTest. */
#include <jni.h>
#include <pthread.h>
#include <tg.h>

static void *call_and_release(void *argument) {
  void **handles = argument;
  tg_dict *outputs = tg_jit_call_dict(handles[0], handles[1], NULL);
  tg_release(handles[0]);
  return outputs;
}

JNIEXPORT jlong Java_org_libtg_ForeignThreadTest_callAndRelease(JNIEnv *env, jclass owner,
                                                                jlong jit, jlong inputs) {
  (void)env;
  (void)owner;
  void *handles[] = {(void *)jit, (void *)inputs};
  void *outputs = NULL;
  pthread_t thread;
  if (pthread_create(&thread, NULL, call_and_release, handles) == 0) pthread_join(thread, &outputs);
  return (jlong)outputs;
}
