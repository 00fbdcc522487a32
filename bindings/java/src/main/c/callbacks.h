/* The functions that libtg calls back. `user` is a number from org.libtg.Callbacks. */
#ifndef TG_JAVA_CALLBACKS_H
#define TG_JAVA_CALLBACKS_H

#include <tg.h>

tg_error *java_jit(void *user, tg_dict *inputs, tg_dict *outputs);
void java_log(void *user, const char *text);
tg_error *java_read(void *user, void *out, size_t nbytes);
tg_error *java_write(void *user, const void *data, size_t nbytes);
void java_release(void *user);

#endif
