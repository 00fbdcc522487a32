/* libtg: train, compile and ship a model from one small library. This header is the reference.
 *
 * Ownership. Every handle that a function returns is yours, to be freed with tg_release or by a
 * scope. Arguments are only borrowed. Handles keep alive what they need, so they can be released
 * in any order and from any thread.
 *
 * Errors. A function that makes a handle never returns NULL: on failure the handle holds the
 * error, and any function given that handle passes the error on. So build a whole model and check
 * once, with tg_check or at tg_read. Other calls that can fail return a tg_error, NULL for success.
 * NULL, where it is not said to be allowed, or a handle of the wrong kind is TG_ERR_ARGUMENT.
 *
 * Options are strings of the form "key=value key=value", NULL for the defaults. A switch takes
 * 1, on, 0 or off; a list is separated by commas; a byte count may end in K, M or G. An unknown
 * key or a bad value is TG_ERR_ARGUMENT, with a message that lists the valid ones.
 *
 * Shapes have at most 16 axes and 2^48 elements. Negative axes count from the end. */
#ifndef TG_H
#define TG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tg_blob tg_blob;           /* bytes or text */
typedef struct tg_context tg_context;     /* settings, devices, caches and a random stream */
typedef struct tg_device tg_device;       /* where tensors live and kernels run */
typedef struct tg_dict tg_dict;           /* names to handles */
typedef struct tg_error tg_error;         /* a code and a message */
typedef struct tg_graph tg_graph;         /* a pure function of named tensors */
typedef struct tg_jit tg_jit;             /* a function that is captured once and replayed */
typedef struct tg_optimizer tg_optimizer; /* parameters, and the state of their updates */
typedef struct tg_program tg_program;     /* one kernel */
typedef struct tg_rules tg_rules;         /* a list of rewrite rules */
typedef struct tg_schedule tg_schedule;   /* kernels in order, and the memory that they use */
typedef struct tg_target tg_target;       /* the processor that code is generated for */
typedef struct tg_tensor tg_tensor;       /* a lazily computed array */
typedef struct tg_token tg_token;         /* a way to cancel a call */

/* TG_FLOAT16 and TG_BFLOAT16 are not implemented: using one is TG_ERR_UNSUPPORTED. */
typedef enum tg_dtype {
  TG_NO_DTYPE = 0, /* what tg_dtype_of gives for an error handle */
  TG_BOOL = 1,
  TG_INT8 = 2,
  TG_INT16 = 3,
  TG_INT32 = 4,
  TG_INT64 = 5,
  TG_UINT8 = 6,
  TG_UINT16 = 7,
  TG_UINT32 = 8,
  TG_UINT64 = 9,
  TG_FLOAT16 = 10,
  TG_BFLOAT16 = 11,
  TG_FLOAT32 = 12,
  TG_FLOAT64 = 13
} tg_dtype;

typedef enum tg_code {
  TG_OK = 0,              /* what tg_error_code gives for NULL */
  TG_ERR_ARGUMENT = 1,    /* NULL, a wrong kind of handle, a bad option, a value out of range */
  TG_ERR_SHAPE = 2,       /* shapes, axes or byte counts that do not fit */
  TG_ERR_DTYPE = 3,       /* a dtype that is unknown, or that the operation does not take */
  TG_ERR_DEVICE = 4,      /* an unknown device, or operands on different ones */
  TG_ERR_MEMORY = 5,      /* out of memory, or over the context's limit */
  TG_ERR_IO = 6,          /* a file that can't be read or written */
  TG_ERR_FORMAT = 7,      /* damaged data */
  TG_ERR_JIT = 8,         /* a call that a replay could not repeat faithfully */
  TG_ERR_UNSUPPORTED = 9, /* not available in this build or with these settings */
  TG_ERR_CANCELLED = 10,  /* stopped through a token */
  TG_ERR_INTERNAL = 11    /* a fault in libtg */
} tg_code;

/* ---- Handles and errors ---- */

/* The library's version, as "major.minor.patch". */
const char *tg_version(void);
/* Adds a reference, which needs its own tg_release and outlives any scope. Returns `handle`. */
void *tg_retain(void *handle);
/* Drops a reference. If the handle's scope is one of the caller's own, or the reference is the
 * last, that takes the handle out of its scope. NULL is allowed. */
void tg_release(void *handle);
/* The error that a handle holds, or NULL if it is good. */
tg_error *tg_check(void *handle);
/* A handle's type without its "tg_", such as "tensor" or "jit": for what tg_load and tg_dict_get
 * give. "error" for one that holds an error, and NULL for NULL. The text lives for ever. */
const char *tg_kind_of(void *handle);
/* An error for a callback to return. The message is copied. */
tg_error *tg_error_new(tg_code code, const char *message);
/* The error's code; TG_OK for NULL. */
tg_code tg_error_code(tg_error *error);
/* The error's message, which lives as long as the error; "" for NULL. */
const char *tg_error_message(tg_error *error);

/* Opens a scope on this thread. Handles made in it, errors too, are released when it ends, except
 * those retained. Scopes nest. A callback starts with no scope; any that it leaves open ends after
 * its outputs and its error have been handed over. */
tg_error *tg_scope_begin(void);
/* Ends this thread's innermost scope. Refuses if there is none. */
tg_error *tg_scope_end(void);

/* A blob's bytes, which live as long as the blob and are followed by a zero byte, so that text can
 * be used as a C string. NULL for an error handle. */
const void *tg_blob_data(tg_blob *blob);
/* The number of bytes, without that zero; 0 for an error handle. */
size_t tg_blob_size(tg_blob *blob);

/* A token that is not yet cancelled. */
tg_token *tg_token_new(void);
/* Makes the calls that were given this token stop between kernels, with TG_ERR_CANCELLED and no
 * tensor changed. A call that has begun to overwrite state runs to its end. */
tg_error *tg_token_cancel(tg_token *token);

/* ---- Contexts and devices ---- */

/* A context. Options, with the environment variables that give their defaults:
 *   threads=N          1 to 1024 (TG_THREADS; else the CPUs that the process may use)
 *   device=NAME        the default device (TG_DEVICE; else CPU)
 *   debug=N            log 1: each kernel with its time and speed, 2: schedules, 3: graphs,
 *                      4: loop trees, 5: LLVM IR and assembly (TG_DEBUG; else 0)
 *   jit=off            JITs call their function every time
 *   compiler=off       never load LLVM: what would need it is TG_ERR_UNSUPPORTED
 *   cache=on|off|DIR   keep compiled kernels on disk, where compiler=off finds them too. DIR has a
 *                      slash in it (TG_CACHE; else on: $XDG_CACHE_HOME/libtg or ~/.cache/libtg)
 *   cache_limit=BYTES  the size of that cache; the kernels used longest ago go first (256M)
 *   memory_limit=BYTES the most memory that tensors and scratch may hold (no limit)
 *   allocator_cache=BYTES  freed memory kept for reuse (1G)
 *   kernel_cache=N, schedule_cache=N  compiled kernels (4096) and schedules (512) kept
 *   interpret=on       compute with the slow reference interpreter instead of kernels
 *   simplify=off, fuse=off, vectorize=off  turn one optimisation off */
tg_context *tg_context_new(const char *options);
/* Changes the options debug, jit, memory_limit and allocator_cache of a live context. */
tg_error *tg_context_set(tg_context *context, const char *options);
/* Sends the context's debug text to `log`, a line or a block at a time, instead of to stderr; NULL
 * restores stderr. It is called in the midst of the work, so it must not use the context's tensors.
 * `release`, if not NULL, is called once, when `user` is no longer needed. */
tg_error *tg_context_set_log(tg_context *context, void (*log)(void *user, const char *text),
                             void *user, void (*release)(void *user));
/* Gives the allocator's free cache back to the system. */
tg_error *tg_context_trim(tg_context *context);
/* Restarts the context's random stream, which begins with seed 0. */
tg_error *tg_seed(tg_context *context, uint64_t seed);
/* A counter, or -1 for an unknown name:
 *   kernels_run, kernels_compiled, beam_searches
 *   disk_cache_hits    kernels that came from the disk instead of the compiler
 *   live_tensors       tensor handles, and the gradients that their tensors hold
 *   live_buffers, live_bytes, peak_bytes   memory in use, without the allocator's free cache
 *   cached_bytes       that free cache
 *   allocations        requests that went to the system because the cache had nothing that fit
 *   cached_kernels, cached_schedules
 *   threads            the threads that kernels may use */
int64_t tg_counter(tg_context *context, const char *name);

/* The device "CPU" (also "CPU:0"), or "CPU:1" to "CPU:63"; NULL for the context's default. */
tg_device *tg_device_get(tg_context *context, const char *name);
/* The devices of this machine, by name. "CPU:1" to "CPU:63" are the same processor again, and are
 * left out. */
tg_dict *tg_devices(tg_context *context);
/* The device's name, which lives as long as the handle; NULL for an error handle. */
const char *tg_device_name(tg_device *device);

/* ---- Making tensors ---- */

/* A copy of row-major data. `nbytes` must be exact. */
tg_tensor *tg_from_data(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                        const void *data, size_t nbytes);
/* A tensor over your memory, with no copy. `data` points to the first element and is aligned for
 * the dtype. Strides count elements and may be negative; NULL means row-major. `release`, if not
 * NULL, is called exactly once, on failure too, with no lock held, when the library is done with
 * the memory. Assignments write into it, unless the options say readonly=1, which refuses them.
 * Write to it yourself only once the results that read it are realized, then call
 * tg_mark_changed. */
tg_tensor *tg_wrap(tg_device *device, tg_dtype dtype, const int64_t *shape, const int64_t *strides,
                   size_t ndim, void *data, void (*release)(void *user), void *user,
                   const char *options);
/* Says that you wrote to the memory under a wrapped tensor. A JIT's inputs need no such call. */
tg_error *tg_mark_changed(tg_tensor *x);
/* A tensor whose values are unspecified until assigned. */
tg_tensor *tg_empty(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Every element is `value`, converted as by tg_cast. */
tg_tensor *tg_full(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                   double value);
/* Ones on the diagonal, zeros elsewhere. */
tg_tensor *tg_eye(tg_device *device, tg_dtype dtype, int64_t rows, int64_t columns);
/* start, start + step, ... up to but without `stop`. Refuses a step of 0. */
tg_tensor *tg_arange(tg_device *device, tg_dtype dtype, int64_t start, int64_t stop, int64_t step);
/* A weakly typed number, like Python's in PyTorch: it takes the dtype of a float operand, and is
 * float32 otherwise. A new value compiles no new kernel, 0, 1 and 2 aside. */
tg_tensor *tg_scalar(tg_device *device, double value);
/* A weakly typed integer: it takes the dtype of any operand but a bool, and is otherwise int32, or
 * int64 if it needs that. */
tg_tensor *tg_scalar_int(tg_device *device, int64_t value);

/* Random floats, uniform in [0, 1). Each draw takes the next place in the context's stream when it
 * is made, whether or not it is ever computed. */
tg_tensor *tg_rand(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Random floats, uniform between `low` and `high`. */
tg_tensor *tg_uniform(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                      double low, double high);
/* Random floats from the standard normal distribution. */
tg_tensor *tg_randn(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Random integers in [low, high). Refuses an empty range, or one that the dtype can't hold. */
tg_tensor *tg_randint(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                      int64_t low, int64_t high);

/* ---- Asking, reading and writing ---- */

/* The number of axes; -1 for an error handle. */
int tg_ndim(tg_tensor *x);
/* One axis's size; -1 for an error handle or a bad axis. A size that a replay may change is -2,
 * which no shape accepts: use tg_dim_sym. */
int64_t tg_dim(tg_tensor *x, int axis);
/* The number of elements; -1 and -2 as for tg_dim. */
int64_t tg_numel(tg_tensor *x);
/* The element type. */
tg_dtype tg_dtype_of(tg_tensor *x);
/* The device that holds x. */
tg_device *tg_device_of(tg_tensor *x);
/* Whether x's values are in memory, so that reading it computes nothing new. */
bool tg_is_realized(tg_tensor *x);
/* Whether x's elements lie, or will lie, in row-major order without gaps. */
bool tg_is_contiguous(tg_tensor *x);
/* Realizes x and gives the address of its first element, valid until x is assigned or released.
 * Unless x is contiguous, the other elements lie at strides from it. */
tg_error *tg_data_pointer(tg_tensor *x, void **pointer);
/* Realizes x and copies the memory under it: for a view, all of its base's. */
tg_blob *tg_buffer_of(tg_tensor *x);

/* Computes the tensors together, sharing common work. */
tg_error *tg_realize(tg_tensor *const *tensors, size_t count);
/* The same, unless the token, which may be NULL, is cancelled first. */
tg_error *tg_realize_cancellable(tg_tensor *const *tensors, size_t count, tg_token *token);
/* Computes x and copies it out in row-major order. `nbytes` must be exact. */
tg_error *tg_read(tg_tensor *x, void *out, size_t nbytes);
/* Reads a tensor of one element, of any dtype, as a double. */
tg_error *tg_item(tg_tensor *x, double *value);
/* Gives `target` new values, in program order: tensors computed from it earlier keep the old ones,
 * while its views and its base see the new ones. `value` is broadcast to the target's shape, and
 * must have its dtype or be a weak scalar of no higher kind. Refuses a target in which elements
 * share memory, such as an expanded view. Assigning to a marked tensor cuts its history. */
tg_error *tg_assign(tg_tensor *target, tg_tensor *value);

/* ---- Elementwise operations ----
 * All operations are lazy. They broadcast and promote as PyTorch does, and report a wrong shape,
 * dtype or device at once. Integers wrap on overflow. */

/* a + b. */
tg_tensor *tg_add(tg_tensor *a, tg_tensor *b);
/* a - b. Refuses bools. */
tg_tensor *tg_sub(tg_tensor *a, tg_tensor *b);
/* a * b. */
tg_tensor *tg_mul(tg_tensor *a, tg_tensor *b);
/* a / b, true division: integers give float32. */
tg_tensor *tg_div(tg_tensor *a, tg_tensor *b);
/* a / b rounded down. An integer divided by 0 is 0; the least one divided by -1 is itself. */
tg_tensor *tg_floor_div(tg_tensor *a, tg_tensor *b);
/* The larger of each pair; NaN if either is. */
tg_tensor *tg_maximum(tg_tensor *a, tg_tensor *b);
/* The smaller of each pair; NaN if either is. */
tg_tensor *tg_minimum(tg_tensor *a, tg_tensor *b);
/* a == b, as bools. */
tg_tensor *tg_eq(tg_tensor *a, tg_tensor *b);
/* a != b, as bools. */
tg_tensor *tg_ne(tg_tensor *a, tg_tensor *b);
/* a < b, as bools. */
tg_tensor *tg_lt(tg_tensor *a, tg_tensor *b);
/* a <= b, as bools. */
tg_tensor *tg_le(tg_tensor *a, tg_tensor *b);
/* a > b, as bools. */
tg_tensor *tg_gt(tg_tensor *a, tg_tensor *b);
/* a >= b, as bools. */
tg_tensor *tg_ge(tg_tensor *a, tg_tensor *b);
/* a where the bool `condition` holds, else b. */
tg_tensor *tg_where(tg_tensor *condition, tg_tensor *a, tg_tensor *b);
/* -x. Refuses bools. */
tg_tensor *tg_neg(tg_tensor *x);
/* e to the power x; integers give float32, as in the next two. */
tg_tensor *tg_exp(tg_tensor *x);
/* The natural logarithm. */
tg_tensor *tg_log(tg_tensor *x);
/* The square root. */
tg_tensor *tg_sqrt(tg_tensor *x);
/* max(x, 0), whose gradient at 0 is 0. Refuses bools. */
tg_tensor *tg_relu(tg_tensor *x);
/* x in another dtype. Floats go to integers towards zero, saturating, with NaN as 0; integers wrap;
 * anything but zero is true. */
tg_tensor *tg_cast(tg_tensor *x, tg_dtype dtype);

/* ---- Reductions ----
 * NULL for `axes` means all of them; an empty list, none. Refuses an axis named twice. */

/* The sum. Bools and integers narrower than 32 bits are summed in 32 bits. */
tg_tensor *tg_sum(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The mean; integers give float32. */
tg_tensor *tg_mean(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The largest value, NaN if there is one. Ties share the gradient. Refuses an empty axis. */
tg_tensor *tg_max(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The smallest value, likewise. */
tg_tensor *tg_min(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The index of the first largest value, or first NaN, as int32 (int64 for a longer axis). Refuses
 * an empty axis. */
tg_tensor *tg_argmax(tg_tensor *x, int axis, bool keepdim);
/* exp(x), scaled to sum to 1 along the axis. Needs floats. */
tg_tensor *tg_softmax(tg_tensor *x, int axis);
/* The logarithm of softmax, computed without underflow. Needs floats. */
tg_tensor *tg_log_softmax(tg_tensor *x, int axis);

/* ---- Views and movement ----
 * A view shares its base's elements: assigning to either shows in both. */

/* The same elements in another shape; one size may be -1. A view where strides can express it, as
 * they can for any contiguous x, and otherwise a copy. */
tg_tensor *tg_reshape(tg_tensor *x, const int64_t *shape, size_t ndim);
/* Merges the axes from `first` to `last` into one, as tg_reshape would. */
tg_tensor *tg_flatten(tg_tensor *x, int first, int last);
/* A view whose axis i is x's axis order[i]. */
tg_tensor *tg_permute(tg_tensor *x, const int64_t *order, size_t ndim);
/* A view with two axes swapped. */
tg_tensor *tg_transpose(tg_tensor *x, int a, int b);
/* A view that repeats axes of size 1, and may add leading ones. -1 keeps a size. */
tg_tensor *tg_expand(tg_tensor *x, const int64_t *shape, size_t ndim);
/* The view x[start:stop:step] along one axis, as in Python: negative bounds count from the end and
 * bounds are clamped. With a negative step, INT64_MIN as `stop` runs through the first element.
 * Refuses a step of 0. */
tg_tensor *tg_slice(tg_tensor *x, int axis, int64_t start, int64_t stop, int64_t step);
/* Adds elements of `value` around the last count / 2 axes. As in PyTorch, `padding` holds (before,
 * after) pairs, the last axis first, and negative amounts cut. No options yet. */
tg_tensor *tg_pad(tg_tensor *x, const int64_t *padding, size_t count, double value,
                  const char *options);
/* Joins one or more tensors along an axis, promoting their dtypes. */
tg_tensor *tg_cat(tg_tensor *const *tensors, size_t count, int axis);
/* Picks along an axis: for axis 1, out[i][j] = x[i][index[i][j]]. `index` holds integers, has x's
 * rank, and is no larger on the other axes. An index outside [0, size) is TG_ERR_ARGUMENT when the
 * result is computed. */
tg_tensor *tg_gather(tg_tensor *x, int axis, tg_tensor *index);
/* A new tensor with x's values, stored row-major: a kernel boundary. */
tg_tensor *tg_contiguous(tg_tensor *x);
/* A new tensor with x's values, which no assignment to x, or replay that writes x, changes. */
tg_tensor *tg_clone(tg_tensor *x);
/* A new tensor with x's values on another device of the same context. */
tg_tensor *tg_to(tg_tensor *x, tg_device *device);

/* ---- Networks ---- */

/* The matrix product, with PyTorch's rules for vectors and batches. Refuses bools. */
tg_tensor *tg_matmul(tg_tensor *a, tg_tensor *b);
/* x @ weight + bias, for a weight of shape (in, out). `bias` may be NULL. */
tg_tensor *tg_linear(tg_tensor *x, tg_tensor *weight, tg_tensor *bias);
/* Convolves x (batch, in, spatial...) with a weight (out, in / groups, kernel...), over one to
 * three spatial axes. `bias` (out) may be NULL. Options: groups=1, and stride=1, dilation=1,
 * padding=0, each one number or one per axis. Padding may also be (before, after) pairs as in
 * tg_pad. */
tg_tensor *tg_conv2d(tg_tensor *x, tg_tensor *weight, tg_tensor *bias, const char *options);
/* The largest value in each window over the last `count` axes, one to three. The first largest
 * takes the gradient. Options: stride (the window's size), dilation=1 and padding=0 as in
 * tg_conv2d. Refuses padding of more than half a window. */
tg_tensor *tg_max_pool2d(tg_tensor *x, const int64_t *window, size_t count, const char *options);
/* The cross entropy of logits (classes), (batch, classes) or (batch, classes, ...) against integer
 * labels without the class axis, or against probabilities of the logits' shape. Options:
 * reduction=mean, sum or none; label_smoothing=0; ignore_index=-100. Any other label outside
 * [0, classes) is TG_ERR_ARGUMENT when the result is computed. */
tg_tensor *tg_cross_entropy(tg_tensor *logits, tg_tensor *target, const char *options);

/* ---- Gradients ----
 * A gradient is right or it is an error. */

/* Marks a float tensor, so that what is computed from it keeps its history across realize and
 * read, and so that tg_backward fills its gradient. */
tg_error *tg_set_requires_grad(tg_tensor *x, bool on);
/* Whether x is marked. */
bool tg_requires_grad(tg_tensor *x);
/* A new tensor with x's values, through which no gradient flows. */
tg_tensor *tg_detach(tg_tensor *x);
/* Fills grads[0..count) with the gradients of y, a float tensor of one element, with respect to
 * float tensors, marked or not. They can be differentiated again. Refuses a tensor that y was not
 * computed from, a path that a realize has cut, and a path through a JIT's call. On failure every
 * gradient is NULL. */
tg_error *tg_gradient(tg_tensor *y, tg_tensor *const *wrt, size_t count, tg_tensor **grads);
/* Adds the gradient of y to that of every marked tensor that y was computed from. Refuses if there
 * is none. */
tg_error *tg_backward(tg_tensor *y);
/* Whether x holds a gradient. */
bool tg_has_grad(tg_tensor *x);
/* A new tensor with the gradient that x holds now. Refuses if there is none. */
tg_tensor *tg_grad(tg_tensor *x);
/* Replaces x's gradient with one of the same shape, dtype and device; NULL clears it. */
tg_error *tg_set_grad(tg_tensor *x, tg_tensor *gradient);

/* ---- Optimizers ----
 * An optimizer marks its parameters, which are distinct float tensors on one device, and follows
 * PyTorch's formulas. */

/* Stochastic gradient descent. Options: momentum=0, nesterov=0, weight_decay=0. */
tg_optimizer *tg_sgd(tg_tensor *const *parameters, size_t count, double learning_rate,
                     const char *options);
/* Adam. Options: b1=0.9, b2=0.999, eps=1e-8, weight_decay=0. */
tg_optimizer *tg_adam(tg_tensor *const *parameters, size_t count, double learning_rate,
                      const char *options);
/* Clears every parameter's gradient. */
tg_error *tg_optimizer_zero_grad(tg_optimizer *optimizer);
/* Updates each parameter that holds a gradient, in place unless a live tensor still needs the old
 * values. Refuses if none holds one. If it fails, nothing has changed. */
tg_error *tg_optimizer_step(tg_optimizer *optimizer);
/* The learning rate, a float32 scalar. Assign to it to change the rate, also under a JIT. */
tg_tensor *tg_optimizer_learning_rate(tg_optimizer *optimizer);
/* The optimizer's own tensors, to save, to assign to, or for tg_jit_name_state: "learning_rate",
 * and for the parameter at position N "N.momentum_buffer" (SGD with momentum), or "N.exp_avg",
 * "N.exp_avg_sq" and "N.step" (Adam). */
tg_dict *tg_optimizer_state(tg_optimizer *optimizer);

/* ---- Variables: sizes that change without compiling ----
 * A size is an integer scalar tensor: tg_scalar_int, tg_variable or tg_dim_sym, or what tg_add,
 * tg_sub, tg_mul, tg_neg, tg_floor_div, tg_maximum and tg_minimum make of those. Two sizes match
 * only if they are equal for every value of their variables. Each _sym function is its twin with
 * such tensors for numbers. */

/* An integer in [min, max] that now has `value`. Variables with the same name, range and value are
 * the same variable. Refuses a value out of range. */
tg_tensor *tg_variable(tg_device *device, const char *name, int64_t min, int64_t max,
                       int64_t value);
/* The variables in x's shape, or in x itself if it is a size, by name. */
tg_dict *tg_variables(tg_tensor *x);
/* One axis's size. */
tg_tensor *tg_dim_sym(tg_tensor *x, int axis);
/* See tg_empty. */
tg_tensor *tg_empty_sym(tg_device *device, tg_dtype dtype, tg_tensor *const *shape, size_t ndim);
/* See tg_full. */
tg_tensor *tg_full_sym(tg_device *device, tg_dtype dtype, tg_tensor *const *shape, size_t ndim,
                       double value);
/* See tg_eye. */
tg_tensor *tg_eye_sym(tg_device *device, tg_dtype dtype, tg_tensor *rows, tg_tensor *columns);
/* See tg_arange. */
tg_tensor *tg_arange_sym(tg_device *device, tg_dtype dtype, tg_tensor *start, tg_tensor *stop,
                         int64_t step);
/* See tg_rand. */
tg_tensor *tg_rand_sym(tg_device *device, tg_dtype dtype, tg_tensor *const *shape, size_t ndim);
/* See tg_uniform. */
tg_tensor *tg_uniform_sym(tg_device *device, tg_dtype dtype, tg_tensor *const *shape, size_t ndim,
                          double low, double high);
/* See tg_randn. */
tg_tensor *tg_randn_sym(tg_device *device, tg_dtype dtype, tg_tensor *const *shape, size_t ndim);
/* See tg_randint. */
tg_tensor *tg_randint_sym(tg_device *device, tg_dtype dtype, tg_tensor *const *shape, size_t ndim,
                          int64_t low, int64_t high);
/* See tg_input. A graph takes any value in range for each variable, whatever its value now. */
tg_tensor *tg_input_sym(tg_device *device, tg_dtype dtype, tg_tensor *const *shape, size_t ndim);
/* See tg_reshape. */
tg_tensor *tg_reshape_sym(tg_tensor *x, tg_tensor *const *shape, size_t ndim);
/* See tg_expand. */
tg_tensor *tg_expand_sym(tg_tensor *x, tg_tensor *const *shape, size_t ndim);
/* See tg_slice. Refuses a bound whose range holds both negative and other values. */
tg_tensor *tg_slice_sym(tg_tensor *x, int axis, tg_tensor *start, tg_tensor *stop, int64_t step);
/* See tg_pad. */
tg_tensor *tg_pad_sym(tg_tensor *x, tg_tensor *const *padding, size_t count, double value,
                      const char *options);

/* ---- Dictionaries: names to handles, in insertion order ---- */

/* An empty dictionary. */
tg_dict *tg_dict_new(void);
/* Adds or replaces an entry, keeping a reference. Refuses an error handle with its error, and a
 * dictionary that would come to contain itself. */
tg_error *tg_dict_set(tg_dict *dict, const char *name, void *handle);
/* A new handle to the entry. Refuses an unknown name. */
void *tg_dict_get(tg_dict *dict, const char *name);
/* The number of entries; -1 for an error handle. */
int64_t tg_dict_size(tg_dict *dict);
/* The name of an entry, which lives as long as the dictionary; NULL if there is no such entry. */
const char *tg_dict_name(tg_dict *dict, size_t index);

/* ---- The JIT ----
 * The first call runs the function plainly, the second captures it, and later calls replay it
 * without calling it. A replay gives what the plain call would, with its assignments, gradients and
 * random draws, or an error. Outputs have no history. Many threads may call one JIT at once; one
 * that writes tensors runs a call at a time. */

/* A JIT over `function`, which borrows its inputs and hands over one reference for each output.
 * `release`, if not NULL, is called once, on failure too, when `user` is no longer needed. Options:
 *   warmup=1         plain calls before the capture
 *   recapture=N      keep up to N captures for different shapes, instead of refusing them
 *   reuse_outputs=1  each call writes into the output tensors of the call before
 *   strict=1         refuse an input that is repeated, constant or a view, and a JIT inside
 *   prune=1          run kernels that depend on no input, random draw or written tensor only when
 *                    what they read has changed
 *   beam=N           at capture, time variants of each kernel, keeping the N best in each round;
 *                    this may change the order of a sum */
tg_jit *tg_jit_new(tg_context *context,
                   tg_error *(*function)(void *user, tg_tensor *const *inputs, size_t n_inputs,
                                         tg_tensor **outputs, size_t n_outputs),
                   void *user, void (*release)(void *user), const char *options);
/* The same over a function that borrows a dictionary of tensors and fills another. */
tg_jit *tg_jit_new_dict(tg_context *context,
                        tg_error *(*function)(void *user, tg_dict *inputs, tg_dict *outputs),
                        void *user, void (*release)(void *user), const char *options);
/* Lets one axis of the input at position `input` take any size in [min, max] under one capture.
 * Axes given the same name must have the same size. Refuses once the JIT has captured. */
tg_error *tg_jit_set_dynamic(tg_jit *jit, size_t input, int axis, const char *name, int64_t min,
                             int64_t max);
/* Calls the JIT. Another count, shape, dtype or device of arguments than at capture is TG_ERR_JIT,
 * as is a function that computes nothing, leaves an output unset, or reads during capture a value
 * that a replay would change. Variables among the arguments, and in their shapes, may change within
 * their range. On failure every output is NULL. */
tg_error *tg_jit_call(tg_jit *jit, tg_tensor *const *inputs, size_t n_inputs, tg_tensor **outputs,
                      size_t n_outputs);
/* The same, unless the token, which may be NULL, is cancelled first. */
tg_error *tg_jit_call_cancellable(tg_jit *jit, tg_tensor *const *inputs, size_t n_inputs,
                                  tg_tensor **outputs, size_t n_outputs, tg_token *token);
/* Calls, by name, a JIT made by tg_jit_new_dict or tg_graph_compile. The first call's order gives
 * a function's inputs their positions. `token` may be NULL. */
tg_dict *tg_jit_call_dict(tg_jit *jit, tg_dict *inputs, tg_token *token);
/* Forgets every capture, so that the next call warms up again. */
tg_error *tg_jit_reset(tg_jit *jit);
/* The kernels that one replay runs; 0 before capture, -1 for an error handle. */
int64_t tg_jit_kernel_count(tg_jit *jit);
/* The plan of the capture used last, for inspection. Refuses before capture. */
tg_schedule *tg_jit_plan(tg_jit *jit);
/* Names tensors that the function uses beside its arguments, before or after capture. Those that it
 * does not use are passed over. Refuses a view, a name that another tensor has, and the name
 * "random_state". */
tg_error *tg_jit_name_state(tg_jit *jit, tg_dict *tensors);
/* The tensors that the captures read or write beside their arguments. They are the JIT's own, not
 * copies: they show what each call writes, and the next call sees what is assigned to them. Those
 * without a name are "state_N". A gradient that is there is listed as a copy, "NAME.grad";
 * tg_set_grad on NAME changes it. A loaded JIT that draws has "random_state", two int64s: the seed
 * and the number of draws so far. Refuses before capture. */
tg_dict *tg_jit_state(tg_jit *jit);
/* While paused, what this thread does is not captured: it runs now, once, and can't use the
 * capture's tensors. Does nothing outside a capture. */
tg_error *tg_pause_capture(tg_context *context, bool paused);

/* ---- Graphs: pure functions from named inputs to named outputs ---- */

/* A placeholder to build a graph on. It has no values, so realizing it is TG_ERR_ARGUMENT. */
tg_tensor *tg_input(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* The graph from `inputs`, which are placeholders or variables, to `outputs`. Other tensors that
 * the outputs use become part of it, with the values that they had when used. Refuses an output
 * that needs a placeholder not among the inputs. */
tg_graph *tg_graph_new(tg_dict *inputs, tg_dict *outputs);
/* The graph's outputs, lazily, for these tensors. Gradients flow through it, also to the tensors
 * inside it. Refuses a missing or unknown name, and another shape, dtype or device. */
tg_dict *tg_graph_apply(tg_graph *graph, tg_dict *inputs);
/* A JIT, compiled now, whose arguments and outputs are in the dictionaries' order. Options as for
 * tg_jit_new. */
tg_jit *tg_graph_compile(tg_graph *graph, const char *options);
/* A new graph, with the first rule that matches applied once at each node, sources first. */
tg_graph *tg_graph_rewrite(tg_graph *graph, tg_rules *rules);

/* ---- Rewrite rules ---- */

/* An empty list of rules. */
tg_rules *tg_rules_new(void);
/* A copy of the algebraic rules that the compiler applies. */
tg_rules *tg_rules_builtin(void);
/* Appends a rule, such as "mul(x, 2)" to "add(x, x)". Both are elementwise expressions over
 * numbers and names; a name matches any tensor, and `const(c)` any constant. Options: when=any,
 * float, int or bool, for the dtypes that it applies to; file=NAME and line=N, for its source.
 * Refuses bad syntax, an unknown operation, and a name that the pattern does not bind. */
tg_error *tg_rules_add(tg_rules *rules, const char *pattern, const char *replacement,
                       const char *options);

/* ---- Inspection ---- */

/* The kernels that tg_realize would run for these tensors. Runs and allocates nothing. */
tg_schedule *tg_schedule_new(tg_tensor *const *tensors, size_t count);
/* Runs the schedule, once, which realizes its tensors. Refuses a JIT's plan. */
tg_error *tg_schedule_run(tg_schedule *schedule);
/* The number of kernels; -1 for an error handle. */
int64_t tg_schedule_kernel_count(tg_schedule *schedule);
/* A new tensor with the values of one of those that the schedule was made for, by position. That is
 * how a loaded schedule gives its results. Refuses a JIT's plan. */
tg_tensor *tg_schedule_output(tg_schedule *schedule, size_t index);
/* One kernel, by its place in the order of running. */
tg_program *tg_schedule_kernel(tg_schedule *schedule, size_t index);
/* "r_" for a kernel that reduces or "E_" for an elementwise one, then its loops' sizes, as in
 * "r_8_64". It lives as long as the handle; NULL for an error handle. */
const char *tg_program_name(tg_program *program);
/* Runs a program on tensors like those that its schedule's tensors were computed from, in order of
 * first use, and fills `outputs` with new ones. Refuses a kernel that is not the whole of a
 * schedule from tg_schedule_new, and another count, shape, dtype or device. On failure every output
 * is NULL. */
tg_error *tg_program_run(tg_program *program, tg_tensor *const *inputs, size_t n_inputs,
                         tg_tensor **outputs, size_t n_outputs);
/* The kernel's code as text. Options: form=loops (the default), llvm or assembly. */
tg_blob *tg_program_code(tg_program *program, const char *options);
/* What the device's code is generated for: an instruction set, registers and caches. */
tg_target *tg_device_target(tg_device *device);
/* As tg_program_code, for this target. One that is not the program's own has only form=loops. */
tg_blob *tg_target_code(tg_target *target, tg_program *program, const char *options);
/* JSON text about a handle; computes nothing. No options yet.
 *   context: {"settings": [{"name", "value"}]}, its options as they are now, as text
 *   target: {"triple", "cpu", "features", "vector_bytes", "vector_registers", "l1_bytes",
 *     "l2_bytes"}
 *   tensor, graph: {"nodes": [{"op", "dtype", "shape", "sources"}], "outputs": [{"name", "node"}],
 *     "variables": [{"name", "min", "max", "value"}]}, and a graph's "inputs" like its outputs.
 *     Each distinct node stands once, after its sources, which are indices. Operations have
 *     lower-case names, such as "add" and "reduce". A size is a number or a formula's text.
 *   schedule: {"kernels": [{"name", "device", "reads": [...], "writes": [...]}],
 *     "arenas": [{"device", "bytes"}]}, where each read or write is {"memory", "index", "offset",
 *     "bytes", "device"}. "memory" is "input", "output", "state" (a tensor that outlives a replay)
 *     or "arena", and "index" tells those of one kind apart.
 *   JIT, once it has captured: {"inputs": [...], "outputs": [...], "state": [...], "variables":
 *     [{"name", "min", "max"}], "kernels": [{"name"}], "captures", "machine_code"}, for the capture
 *     used last. Each tensor is {"name", "dtype", "shape", "device"}, with "weak": 1 for a weak
 *     scalar, "size" for an input that is a variable, and "written" (0 or 1) for state.
 *     "machine_code" is the processor that its code was saved for, or "" if it was compiled here.
 *   rules: {"rules": [{"pattern", "replacement", "when", "file", "line"}]} */
tg_blob *tg_describe(void *handle, const char *options);

/* ---- Files ----
 * Tensors, blobs, graphs, JITs, schedules, programs, rules, contexts, targets and dicts of them can
 * be saved, and load as a handle of the same kind. What objects saved together share, they share
 * when loaded. A lazy tensor is saved as its graph, and a view with its base. A tensor keeps its
 * mark, but not its gradient or its history. A context is saved as its settings and its place in
 * the random stream, and loads as a new context. The same object always gives the same bytes, and
 * every later release loads them.
 *
 * Loading runs nothing from the file. One that is damaged, or of a newer version, is
 * TG_ERR_FORMAT. */

/* Saves to a file, which is replaced at once or not at all. A path that ends in ".safetensors" gets
 * that format, which takes a dict of tensors, computes them and has no options. Refuses tensors
 * that need a placeholder or belong to several contexts. Options:
 *   native=1         store the machine code of JITs and programs too
 *   cpus=LIST        the processors to store it for: host (the default), x86-64, x86-64-v2,
 *                    x86-64-v3, x86-64-v4, aarch64 */
tg_error *tg_save(void *handle, const char *path, const char *options);
/* The bytes of that file, in libtg's format. */
tg_blob *tg_save_bytes(void *handle, const char *options);
/* Gives those bytes to `write`, piece by piece, with tensor data straight from its own memory. If
 * `write_buffer` is not NULL, each buffer of out_of_band=BYTES (64K) or more goes to it whole
 * instead, numbered from 0. `data` is valid only during a call. A callback's error ends the save,
 * and is returned. */
tg_error *tg_save_stream(void *handle,
                         tg_error *(*write)(void *user, const void *data, size_t nbytes),
                         tg_error *(*write_buffer)(void *user, size_t index, const void *data,
                                                   size_t nbytes),
                         void *user, const char *options);

/* Loads a libtg file, or a safetensors file as a dict, whatever its name. What was saved on one
 * device lands on `device`; several devices keep their names, in its context. Tensors lie in a
 * mapping of the file until they are assigned to, so the file may be replaced or removed, but not
 * rewritten in place. Options:
 *   trust=1          use the file's machine code, which can do anything that a program can
 *   map=off          copy the data instead
 *   checksums=off    don't look for damage, so that mapped data is read only when it is used */
void *tg_load(tg_device *device, const char *path, const char *options);
/* The same from bytes, which are copied. */
void *tg_load_bytes(tg_device *device, const void *data, size_t nbytes, const char *options);
/* The same with no copy, if `data` is aligned to 8 bytes. Keep the bytes unchanged until `release`,
 * if not NULL, is called: exactly once, on failure too, with no lock held. They are never written,
 * since an assignment gives a tensor new memory. */
void *tg_load_borrowed(tg_device *device, const void *data, size_t nbytes,
                       void (*release)(void *user), void *user, const char *options);
/* Loads what tg_save_stream gave, with tensor data read straight into its own memory. Each callback
 * fills all of `out` or returns an error. Nothing past the end is asked for, so more may follow in
 * the stream. `read_buffer` may be NULL if no buffer went out of band. */
void *tg_load_stream(tg_device *device, tg_error *(*read)(void *user, void *out, size_t nbytes),
                     tg_error *(*read_buffer)(void *user, size_t index, void *out, size_t nbytes),
                     void *user, const char *options);

/* JSON text about a file, which is checked but for its data. Loads no data and runs nothing:
 *   {"format": "libtg" or "safetensors", "version", "bytes", "objects": [{"kind", ...}], "root"}
 * "root" is the index of what tg_load gives. A "dict" has "entries": [{"name", "object"}], and a
 * "tensor" has "dtype" and "shape". docs/files.md lists the rest. Options: checksums=off. */
tg_blob *tg_inspect(const char *path, const char *options);
/* The same for a file's bytes. */
tg_blob *tg_inspect_bytes(const void *data, size_t nbytes, const char *options);

#ifdef __cplusplus
}
#endif

#endif /* TG_H */
