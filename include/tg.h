/* libtg: train, compile and ship a model from one small library. This header is the reference.
 *
 * Ownership. Every handle that a function returns is yours, to be freed with tg_release or by a
 * scope. Arguments are only borrowed. Handles keep alive what they need, so they can be released
 * in any order and from any thread. A JIT's function and a stream's callbacks run on the thread
 * that called.
 *
 * Errors. A function that makes a handle never returns NULL: on failure the handle holds the
 * error, and any function given that handle passes the error on. So build a whole model and check
 * once, with tg_check or at tg_read. Other calls that can fail return a tg_error, NULL for success.
 * NULL, where it is not said to be allowed, or a handle of the wrong kind is TG_ERR_ARGUMENT.
 * A function with several results stores them through pointers, and on failure they are all NULL.
 *
 * Options are strings of the form "key=value key=value", NULL for the defaults. A comment gives
 * each a line, with its default or with the kind of its value: N is an integer, X a number, BYTES a
 * count that may end in K, M or G, DTYPE a name such as float16, and TEXT any text, in which %XX
 * stands for the byte of that hexadecimal code: %20 for a blank, %2C for a comma and %25 for "%".
 * "a|b" is a choice whose first is the default, and ",..." a list separated by commas. A switch
 * also takes 1 and 0. An unknown key or a bad value is TG_ERR_ARGUMENT, with a message that lists
 * the valid ones.
 *
 * Shapes have at most 16 axes and 2^48 elements. Negative axes count from the end.
 *
 * Compatibility. A program written against this header works with every later release. Those may
 * add functions, options, counters, kinds of handle, dtypes, error codes and keys in JSON text, so
 * allow for ones that you don't know. docs/compatibility.md has the details. */
#ifndef TG_H
#define TG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The release that this header belongs to. tg_version tells that of the library in use. */
#define TG_VERSION_MAJOR 1
#define TG_VERSION_MINOR 0
#define TG_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tg_blob tg_blob;           /* bytes or text */
typedef struct tg_context tg_context;     /* settings, devices, caches and a random stream */
typedef struct tg_device tg_device;       /* where tensors live and kernels run */
typedef struct tg_dict tg_dict;           /* names to handles */
typedef struct tg_error tg_error;         /* a code and a message */
typedef struct tg_graph tg_graph;         /* a pure function of named tensors */
typedef struct tg_group tg_group;         /* the processes that train together */
typedef struct tg_jit tg_jit;             /* a function that is captured once and replayed */
typedef struct tg_layer tg_layer;         /* an operation with its weights */
typedef struct tg_onnx tg_onnx;           /* an ONNX model with its weights */
typedef struct tg_optimizer tg_optimizer; /* parameters, and the state of their updates */
typedef struct tg_program tg_program;     /* one kernel */
typedef struct tg_rules tg_rules;         /* a list of rewrite rules */
typedef struct tg_schedule tg_schedule;   /* kernels in order, and the memory that they use */
typedef struct tg_target tg_target;       /* the processor that code is generated for */
typedef struct tg_tensor tg_tensor;       /* a lazily computed array */
typedef struct tg_token tg_token;         /* a way to cancel a call */

struct DLManagedTensorVersioned; /* of DLPack 1 */

/* Operations on TG_FLOAT16 and TG_BFLOAT16 compute in float32, and round their result. */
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
  TG_ERR_DEVICE = 4,      /* a device that is unknown or fails, or operands on different ones */
  TG_ERR_MEMORY = 5,      /* out of memory, or over the context's limit */
  TG_ERR_IO = 6,          /* a file that can't be read or written, or a rank that is lost */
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
/* An error for a callback to return. It may also stand in for a handle of any kind, which then
 * holds it. The message is copied. */
tg_error *tg_error_new(tg_code code, const char *message);
/* The error's code; TG_OK for NULL. */
tg_code tg_error_code(tg_error *error);
/* The error's message, which lives as long as the error; "" for NULL. */
const char *tg_error_message(tg_error *error);

/* Opens a scope on this thread. Handles made in it, errors too, are released when it ends, except
 * those retained. Scopes nest, and those still open end with their thread. A callback starts with
 * no scope; any that it leaves open ends after its outputs and its error have been handed over. */
tg_error *tg_scope_begin(void);
/* Ends this thread's innermost scope. Refuses if there is none. */
tg_error *tg_scope_end(void);

/* A blob with a copy of the bytes. */
tg_blob *tg_blob_new(const void *data, size_t nbytes);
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

/* A context. An environment variable in brackets gives the default. Options:
 *   threads=N           1 to 1024 (TG_THREADS; else the CPUs that the process may use, which
 *                       under mpirun are its share of the machine's)
 *   device=TEXT         the default device (TG_DEVICE; else CPU)
 *   debug=N             log 1: each kernel with its time and speed, 2: schedules, 3: graphs,
 *                       4: loop trees, 5: LLVM IR and assembly (TG_DEBUG; else 0)
 *   training=off|on     whether dropout drops, and batch norm uses the batch's statistics
 *   jit=on|off          off: JITs call their function every time
 *   compiler=on|off     off: never compile or load LLVM; what would need it is TG_ERR_UNSUPPORTED
 *   cache=TEXT          on, off or a folder with a slash in it: keep compiled kernels on disk,
 *                       where a context with no compiler finds them too (TG_CACHE; else on, which
 *                       is $XDG_CACHE_HOME/libtg or ~/.cache/libtg)
 *   cache_limit=BYTES   the size of that cache, 256M; the kernels used longest ago go first
 *   memory_limit=BYTES  the most memory that tensors and scratch may hold, on the host and on each
 *                       GPU; no limit by default
 *   allocator_cache=BYTES  freed memory kept for reuse, 1G, likewise
 *   kernel_cache=4096   the compiled kernels kept
 *   schedule_cache=512  the schedules kept
 *   interpret=off|on    compute with the slow reference interpreter instead of kernels
 *   simplify=on|off     apply the algebraic rules
 *   fuse=on|off         compute several operations in one kernel
 *   vectorize=on|off    use vector instructions
 *   winograd=on|off     compute large 3x3 convolutions with fewer multiplications, which may turn
 *                       an infinity into NaN */
tg_context *tg_context_new(const char *options);
/* Changes settings of a live context; those that are not named stay as they are. Options:
 *   debug=N             as for tg_context_new, like the rest
 *   training=off|on     a JIT whose capture depended on it refuses a call in the other mode
 *   jit=on|off          whether JITs capture and replay
 *   memory_limit=BYTES  the most memory that tensors and scratch may hold
 *   allocator_cache=BYTES  freed memory kept for reuse */
tg_error *tg_context_set(tg_context *context, const char *options);
/* Whether the context is in training mode. In a JIT's function, asking makes the capture depend on
 * the mode, unless the mode is set at once afterwards. */
bool tg_is_training(tg_context *context);
/* Sends the context's debug text to `log`, a line or a block at a time, instead of to stderr. `log`
 * may be NULL, which restores stderr. It is called in the midst of the work, so it must not use the
 * context's tensors. `release`, if not NULL, is called once, when `user` is no longer needed. */
tg_error *tg_context_set_log(tg_context *context, void (*log)(void *user, const char *text),
                             void *user, void (*release)(void *user));
/* Gives the allocator's free cache back to the system. */
tg_error *tg_context_trim(tg_context *context);
/* Restarts the context's random stream, which begins with seed 0. */
tg_error *tg_seed(tg_context *context, uint64_t seed);
/* A copy of the place in that stream, for a checkpoint: two int64s, the seed and the number of
 * draws so far. Refuses inside a JIT's function. */
tg_tensor *tg_random_state(tg_context *context);
/* Goes to a place that tg_random_state gave, in any context. Refuses inside a JIT's function. */
tg_error *tg_set_random_state(tg_context *context, tg_tensor *state);
/* A counter, or -1 for an unknown name:
 *   kernels_run, kernels_compiled, beam_searches
 *   disk_cache_hits    kernels that came from the disk instead of the compiler
 *   live_tensors       tensor handles, and the gradients that their tensors hold
 *   live_buffers, live_bytes, peak_bytes   memory in use, without the allocator's free cache.
 *                      Wrapped memory and mapped files count as buffers, but not as bytes
 *   cached_bytes       that free cache
 *   allocations        requests that went to the system because the cache had nothing that fit
 *   cached_kernels, cached_schedules
 *   threads            the threads that kernels may use */
int64_t tg_counter(tg_context *context, const char *name);

/* The device "CPU", "CL" (OpenCL) or "CUDA", each also with a number, from "CPU:0", which is "CPU",
 * to "CPU:63". `name` may be NULL, for the context's default. If this machine lacks the device or
 * its driver, the error says so. A GPU's memory is its own: tg_wrap, tg_data_pointer and DLPack
 * refuse it. */
tg_device *tg_device_get(tg_context *context, const char *name);
/* The devices of this machine, by name. It loads the drivers that are installed. "CPU:1" to
 * "CPU:63" are the same processor again, and are left out. */
tg_dict *tg_devices(tg_context *context);
/* The device's name, which lives as long as the handle; NULL for an error handle. */
const char *tg_device_name(tg_device *device);
/* Waits for the kernels that the context has queued on a GPU. Reading waits by itself, so only a
 * clock needs this. */
tg_error *tg_synchronize(tg_device *device);

/* ---- Making tensors ---- */

/* A copy of row-major data. `nbytes` must be exact. */
tg_tensor *tg_from_data(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                        const void *data, size_t nbytes);
/* A tensor over your memory, with no copy. `data` points to the first element and is aligned for
 * the dtype. Strides count elements and may be negative; NULL for `strides` means row-major.
 * `release`, if not NULL, is called exactly once, on failure too, with no lock held, when the
 * library is done with the memory. Assignments write into it. Write to it yourself only once the
 * results that read it are realized, then call tg_mark_changed. Options:
 *   readonly=off|on  refuse assignments */
tg_tensor *tg_wrap(tg_device *device, tg_dtype dtype, const int64_t *shape, const int64_t *strides,
                   size_t ndim, void *data, void (*release)(void *user), void *user,
                   const char *options);
/* Says that you wrote to the memory under a wrapped tensor. A JIT's inputs need no such call. */
tg_error *tg_mark_changed(tg_tensor *x);
/* As tg_wrap, over a DLPack tensor in the CPU's memory. Its deleter is called exactly once, on
 * failure too. */
tg_tensor *tg_from_dlpack(tg_device *device, struct DLManagedTensorVersioned *managed);
/* Realizes x and lends its memory, with no copy, until you call the deleter. From then on x is as a
 * wrapped tensor: assignments write into that memory. */
tg_error *tg_to_dlpack(tg_tensor *x, struct DLManagedTensorVersioned **managed);
/* A tensor whose values are unspecified until assigned. */
tg_tensor *tg_empty(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Every element is `value`, converted as by tg_cast. */
tg_tensor *tg_full(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                   double value);
/* Ones on the diagonal, zeros elsewhere. */
tg_tensor *tg_eye(tg_device *device, tg_dtype dtype, int64_t rows, int64_t columns);
/* start, start + step, ... up to but without `stop`. Refuses a step of 0. */
tg_tensor *tg_arange(tg_device *device, tg_dtype dtype, int64_t start, int64_t stop, int64_t step);
/* The same between any finite numbers, computed in float64. */
tg_tensor *tg_arange_float(tg_device *device, tg_dtype dtype, double start, double stop,
                           double step);
/* `steps` evenly spaced numbers from `start` to `stop`, with both. Refuses bools. */
tg_tensor *tg_linspace(tg_device *device, tg_dtype dtype, double start, double stop, int64_t steps);
/* Fills grids[0..count) with views of the vectors, each repeated along the others' axes. Options:
 *   indexing=ij|xy  xy swaps the first two axes */
tg_error *tg_meshgrid(tg_tensor *const *vectors, size_t count, const char *options,
                      tg_tensor **grids);
/* A weakly typed number, like Python's in PyTorch: it takes the dtype of a float operand, and is
 * float32 otherwise. A new value compiles no new kernel, 0, 1 and 2 aside. */
tg_tensor *tg_scalar(tg_device *device, double value);
/* A weakly typed integer: it takes the dtype of any operand but a bool, and is otherwise int32, or
 * int64 if it needs that. */
tg_tensor *tg_scalar_int(tg_device *device, int64_t value);

/* ---- Random tensors ---- */

/* Random floats, uniform in [0, 1). Each draw takes the next place in the context's stream when it
 * is made, whether or not it is ever computed. */
tg_tensor *tg_rand(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Random floats, uniform between `low` and `high`. Refuses ends that the dtype can't hold. */
tg_tensor *tg_uniform(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                      double low, double high);
/* Random floats from the standard normal distribution. */
tg_tensor *tg_randn(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Random integers in [low, high). Refuses an empty range, or one that the dtype can't hold. */
tg_tensor *tg_randint(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                      int64_t low, int64_t high);
/* Random floats from a normal distribution. Refuses a negative `deviation`. */
tg_tensor *tg_normal(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                     double mean, double deviation);
/* The integers below n, in random order. Refuses a dtype that can't hold them. */
tg_tensor *tg_randperm(tg_device *device, tg_dtype dtype, int64_t n);
/* Uniform within 1 / sqrt(the number of elements) of 0. */
tg_tensor *tg_scaled_uniform(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Uniform within sqrt(6 / (shape[0] + fan)) of 0, where fan is the product of the other sizes. */
tg_tensor *tg_glorot_uniform(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim);
/* Uniform with the variance 2 / ((1 + slope^2) fan), for a leaky ReLU of that slope. */
tg_tensor *tg_kaiming_uniform(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                              double slope);
/* Normal with that variance. */
tg_tensor *tg_kaiming_normal(tg_device *device, tg_dtype dtype, const int64_t *shape, size_t ndim,
                             double slope);
/* `samples` int32 indices into each row of a vector or matrix, as likely as the row's weights. A
 * weight that is negative or not finite, or a row with too few above 0, is TG_ERR_ARGUMENT when the
 * result is computed. */
tg_tensor *tg_multinomial(tg_tensor *weights, int64_t samples, bool replacement);
/* In training mode, zeroes each element with probability p and scales the rest by 1 / (1 - p).
 * Otherwise x's values. Refuses a p outside [0, 1]. */
tg_tensor *tg_dropout(tg_tensor *x, double p);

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
/* The bytes that one element takes; 0 for what is no dtype. */
size_t tg_dtype_size(tg_dtype dtype);
/* The device that holds x. */
tg_device *tg_device_of(tg_tensor *x);
/* Whether x's values are in memory, so that reading it computes nothing new. */
bool tg_is_realized(tg_tensor *x);
/* Whether x's elements lie, or will lie, in row-major order without gaps. */
bool tg_is_contiguous(tg_tensor *x);
/* Whether x is a view, so that assigning to it writes into another tensor. */
bool tg_is_view(tg_tensor *x);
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
/* a / b rounded towards zero, with the same special cases. */
tg_tensor *tg_trunc_div(tg_tensor *a, tg_tensor *b);
/* The remainder of tg_floor_div, which has b's sign. For integers it is 0 where b is 0. */
tg_tensor *tg_mod(tg_tensor *a, tg_tensor *b);
/* The remainder of tg_trunc_div, which has a's sign. For integers it is 0 where b is 0. */
tg_tensor *tg_fmod(tg_tensor *a, tg_tensor *b);
/* a to the power b. An integer to a negative power is 0, unless it is 1 or -1. */
tg_tensor *tg_pow(tg_tensor *a, tg_tensor *b);
/* a's magnitude with b's sign. */
tg_tensor *tg_copysign(tg_tensor *a, tg_tensor *b);
/* log(exp(a) + exp(b)), without overflow. */
tg_tensor *tg_logaddexp(tg_tensor *a, tg_tensor *b);
/* start + weight * (end - start), exact where the weight is 0 or 1. */
tg_tensor *tg_lerp(tg_tensor *start, tg_tensor *end, tg_tensor *weight);
/* x, raised to `low` and then lowered to `high`. `low` and `high` may be NULL, but not both. */
tg_tensor *tg_clamp(tg_tensor *x, tg_tensor *low, tg_tensor *high);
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
/* Whether a equals b, or is within atol + rtol * |b| of a finite b. Options:
 *   rtol=1e-5          the relative tolerance
 *   atol=1e-8          the absolute tolerance
 *   equal_nan=off|on   count two NaNs as close */
tg_tensor *tg_isclose(tg_tensor *a, tg_tensor *b, const char *options);
/* Whether every pair is close, as one bool. Options as for tg_isclose. */
tg_tensor *tg_allclose(tg_tensor *a, tg_tensor *b, const char *options);
/* Whether x is 0. */
tg_tensor *tg_logical_not(tg_tensor *x);
/* Each bit flipped. Needs integers or bools, like the next three. */
tg_tensor *tg_bitwise_not(tg_tensor *x);
/* a & b. */
tg_tensor *tg_bitwise_and(tg_tensor *a, tg_tensor *b);
/* a | b. */
tg_tensor *tg_bitwise_or(tg_tensor *a, tg_tensor *b);
/* a ^ b. */
tg_tensor *tg_bitwise_xor(tg_tensor *a, tg_tensor *b);
/* a << b, for integers. A shift that is negative, or past the width, moves every bit out. */
tg_tensor *tg_lshift(tg_tensor *a, tg_tensor *b);
/* a >> b, likewise. Signed integers keep their sign. */
tg_tensor *tg_rshift(tg_tensor *a, tg_tensor *b);
/* a where the bool `condition` holds, else b. */
tg_tensor *tg_where(tg_tensor *condition, tg_tensor *a, tg_tensor *b);
/* -x. Refuses bools. */
tg_tensor *tg_neg(tg_tensor *x);
/* x in another dtype. Floats go to integers towards zero, saturating, with NaN as 0; integers wrap;
 * anything but zero is true. */
tg_tensor *tg_cast(tg_tensor *x, tg_dtype dtype);
/* x's bytes read as another dtype. If its size differs, so does the last axis, which must divide
 * evenly. Refuses bools. */
tg_tensor *tg_bitcast(tg_tensor *x, tg_dtype dtype);

/* ---- Functions of one element ----
 * Those whose results are fractions give float32 for integers. docs/accuracy.md bounds their
 * errors. */

/* The magnitude. */
tg_tensor *tg_abs(tg_tensor *x);
/* -1, 0 or 1; 0 for NaN. */
tg_tensor *tg_sign(tg_tensor *x);
/* x * x. */
tg_tensor *tg_square(tg_tensor *x);
/* The square root. */
tg_tensor *tg_sqrt(tg_tensor *x);
/* 1 / sqrt(x). */
tg_tensor *tg_rsqrt(tg_tensor *x);
/* 1 / x. */
tg_tensor *tg_reciprocal(tg_tensor *x);
/* e to the power x. */
tg_tensor *tg_exp(tg_tensor *x);
/* 2 to the power x. */
tg_tensor *tg_exp2(tg_tensor *x);
/* exp(x) - 1, accurate near 0. */
tg_tensor *tg_expm1(tg_tensor *x);
/* The natural logarithm. */
tg_tensor *tg_log(tg_tensor *x);
/* The logarithm to base 2. */
tg_tensor *tg_log2(tg_tensor *x);
/* The logarithm to base 10. */
tg_tensor *tg_log10(tg_tensor *x);
/* log(1 + x), accurate near 0. */
tg_tensor *tg_log1p(tg_tensor *x);
/* The sine, for an angle of any size. */
tg_tensor *tg_sin(tg_tensor *x);
/* The cosine. */
tg_tensor *tg_cos(tg_tensor *x);
/* The tangent. */
tg_tensor *tg_tan(tg_tensor *x);
/* The inverse sine. */
tg_tensor *tg_asin(tg_tensor *x);
/* The inverse cosine. */
tg_tensor *tg_acos(tg_tensor *x);
/* The inverse tangent. */
tg_tensor *tg_atan(tg_tensor *x);
/* The hyperbolic sine. */
tg_tensor *tg_sinh(tg_tensor *x);
/* The hyperbolic cosine. */
tg_tensor *tg_cosh(tg_tensor *x);
/* The hyperbolic tangent. */
tg_tensor *tg_tanh(tg_tensor *x);
/* The inverse hyperbolic sine. */
tg_tensor *tg_asinh(tg_tensor *x);
/* The inverse hyperbolic cosine. */
tg_tensor *tg_acosh(tg_tensor *x);
/* The inverse hyperbolic tangent. */
tg_tensor *tg_atanh(tg_tensor *x);
/* The error function. */
tg_tensor *tg_erf(tg_tensor *x);
/* Rounded down. Integers stay as they are, as in the next three. */
tg_tensor *tg_floor(tg_tensor *x);
/* Rounded up. */
tg_tensor *tg_ceil(tg_tensor *x);
/* Rounded to the nearest whole number, a half to the even one. */
tg_tensor *tg_round(tg_tensor *x);
/* Rounded towards zero. */
tg_tensor *tg_trunc(tg_tensor *x);
/* Whether x is NaN. */
tg_tensor *tg_isnan(tg_tensor *x);
/* Whether x is infinite, of either sign. */
tg_tensor *tg_isinf(tg_tensor *x);
/* Whether x is positive infinity. */
tg_tensor *tg_isposinf(tg_tensor *x);
/* Whether x is negative infinity. */
tg_tensor *tg_isneginf(tg_tensor *x);
/* Whether x is neither NaN nor infinite. */
tg_tensor *tg_isfinite(tg_tensor *x);

/* ---- Activations ---- */

/* max(x, 0), whose gradient at 0 is 0. Refuses bools. */
tg_tensor *tg_relu(tg_tensor *x);
/* x clamped to [0, 6]. */
tg_tensor *tg_relu6(tg_tensor *x);
/* x where it is positive, else slope * x. */
tg_tensor *tg_leaky_relu(tg_tensor *x, double slope);
/* x where it is positive, else alpha * (exp(x) - 1). */
tg_tensor *tg_elu(tg_tensor *x, double alpha);
/* x where it is positive, else alpha * (exp(x / alpha) - 1). Refuses an alpha of 0. */
tg_tensor *tg_celu(tg_tensor *x, double alpha);
/* gamma * tg_elu(x, alpha). The usual values are 1.6732632423543772 and 1.0507009873554805. */
tg_tensor *tg_selu(tg_tensor *x, double alpha, double gamma);
/* x times the normal distribution's probability of a value below x. Options:
 *   approximate=none|tanh  the exact form, by erf, or the one by tanh */
tg_tensor *tg_gelu(tg_tensor *x, const char *options);
/* x * sigmoid(1.702 * x). */
tg_tensor *tg_quick_gelu(tg_tensor *x);
/* 1 / (1 + exp(-x)). */
tg_tensor *tg_sigmoid(tg_tensor *x);
/* log(sigmoid(x)), without underflow. */
tg_tensor *tg_logsigmoid(tg_tensor *x);
/* x * sigmoid(x), also called swish. */
tg_tensor *tg_silu(tg_tensor *x);
/* alpha * x + beta, clamped to [0, 1]. The usual values are 1/6 and 1/2. */
tg_tensor *tg_hardsigmoid(tg_tensor *x, double alpha, double beta);
/* x * relu6(x + 3) / 6. */
tg_tensor *tg_hardswish(tg_tensor *x);
/* x clamped to [low, high], with no gradient at either end. Refuses a `low` above `high`. */
tg_tensor *tg_hardtanh(tg_tensor *x, double low, double high);
/* log(1 + exp(beta * x)) / beta, without overflow. Refuses a beta of 0. */
tg_tensor *tg_softplus(tg_tensor *x, double beta);
/* x * tanh(softplus(x)). */
tg_tensor *tg_mish(tg_tensor *x);
/* x / (1 + |x|). */
tg_tensor *tg_softsign(tg_tensor *x);

/* ---- Reductions ----
 * NULL for `axes` means all of them; an empty list, none. Refuses an axis named twice. */

/* The sum. Bools and integers narrower than 32 bits are summed in 32 bits. */
tg_tensor *tg_sum(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The product, in the dtype that a sum would have. */
tg_tensor *tg_prod(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The mean; integers give float32. */
tg_tensor *tg_mean(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The squared distances from the mean, summed and divided by their number less `correction`: 1 for
 * a sample's variance, 0 for a population's. */
tg_tensor *tg_var(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim, double correction);
/* The square root of tg_var. */
tg_tensor *tg_std(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim, double correction);
/* Both tg_var and tg_mean. */
tg_error *tg_var_mean(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim,
                      double correction, tg_tensor **variance, tg_tensor **mean);
/* Both tg_std and tg_mean. */
tg_error *tg_std_mean(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim,
                      double correction, tg_tensor **deviation, tg_tensor **mean);
/* Whether any element is not 0. */
tg_tensor *tg_any(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* Whether every element is not 0. */
tg_tensor *tg_all(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* log(sum(exp(x))), without overflow. */
tg_tensor *tg_logsumexp(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The largest value, NaN if there is one. Ties share the gradient. Refuses an empty axis. */
tg_tensor *tg_max(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The smallest value, likewise. */
tg_tensor *tg_min(tg_tensor *x, const int64_t *axes, size_t count, bool keepdim);
/* The index of the first largest value, or first NaN, as int32 (int64 for a longer axis). Refuses
 * an empty axis. */
tg_tensor *tg_argmax(tg_tensor *x, int axis, bool keepdim);
/* The index of the first smallest value, likewise. */
tg_tensor *tg_argmin(tg_tensor *x, int axis, bool keepdim);
/* exp(x), scaled to sum to 1 along the axis. Needs floats. */
tg_tensor *tg_softmax(tg_tensor *x, int axis);
/* The logarithm of softmax, computed without underflow. Needs floats. */
tg_tensor *tg_log_softmax(tg_tensor *x, int axis);
/* The softmax of -x. */
tg_tensor *tg_softmin(tg_tensor *x, int axis);
/* x divided by its p-norm along the axis, or by `eps` if that is larger. p may be 0 or infinite. */
tg_tensor *tg_normalize(tg_tensor *x, double p, int axis, double eps);

/* ---- Scans and sorting ----
 * Indices are int32, or int64 for a longer axis. */

/* The running sum, in the dtype that a sum would have. */
tg_tensor *tg_cumsum(tg_tensor *x, int axis);
/* The running product, likewise. */
tg_tensor *tg_cumprod(tg_tensor *x, int axis);
/* The logarithm of the running sum of exp(x), without overflow. */
tg_tensor *tg_logcumsumexp(tg_tensor *x, int axis);
/* The running maximum, which stays NaN once it meets one, and the last index that has it. */
tg_error *tg_cummax(tg_tensor *x, int axis, tg_tensor **values, tg_tensor **indices);
/* The running minimum, likewise. */
tg_error *tg_cummin(tg_tensor *x, int axis, tg_tensor **values, tg_tensor **indices);
/* The values in order, and where each came from. Ties keep their order; NaN is the largest. */
tg_error *tg_sort(tg_tensor *x, int axis, bool descending, tg_tensor **values, tg_tensor **indices);
/* The indices that tg_sort gives. */
tg_tensor *tg_argsort(tg_tensor *x, int axis, bool descending);
/* The first k that tg_sort gives: the largest, or the smallest. Refuses more than there are. */
tg_error *tg_topk(tg_tensor *x, int64_t k, int axis, bool largest, tg_tensor **values,
                  tg_tensor **indices);

/* ---- Views and movement ----
 * A view shares its base's elements: assigning to either shows in both. */

/* The same elements in another shape; one size may be -1. A view where strides can express it, as
 * they can for any contiguous x, and otherwise a copy. */
tg_tensor *tg_reshape(tg_tensor *x, const int64_t *shape, size_t ndim);
/* Merges the axes from `first` to `last` into one, as tg_reshape would. */
tg_tensor *tg_flatten(tg_tensor *x, int first, int last);
/* Splits one axis into several, as tg_reshape would; one size may be -1. */
tg_tensor *tg_unflatten(tg_tensor *x, int axis, const int64_t *sizes, size_t count);
/* A view without those of the axes that have size 1. NULL for `axes` means all of them. */
tg_tensor *tg_squeeze(tg_tensor *x, const int64_t *axes, size_t count);
/* A view with a new axis of size 1, which is the result's `axis`. */
tg_tensor *tg_unsqueeze(tg_tensor *x, int axis);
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
/* A view with the axes reversed. */
tg_tensor *tg_flip(tg_tensor *x, const int64_t *axes, size_t count);
/* A view of the box that `bounds` gives: a (start, stop) pair for each axis, the first axis first.
 * Refuses bounds outside the axis or out of order. */
tg_tensor *tg_shrink(tg_tensor *x, const int64_t *bounds, size_t count);
/* A view of the start of each axis; -1 keeps a size. Refuses a larger shape. */
tg_tensor *tg_shrink_to(tg_tensor *x, const int64_t *shape, size_t ndim);
/* Fills parts[0..count) with views of these sizes, which must add up to the axis's. */
tg_error *tg_split(tg_tensor *x, int axis, const int64_t *sizes, size_t count, tg_tensor **parts);
/* Fills parts[0..count) with views of ceil(size / count) along the axis, the last perhaps shorter.
 * If fewer cover the axis, the rest are NULL, or empty where its size varies. */
tg_error *tg_chunk(tg_tensor *x, int axis, size_t count, tg_tensor **parts);
/* The windows of `size` elements at every `step` along an axis, with their elements on a new last
 * axis. Refuses a window larger than the axis. */
tg_tensor *tg_unfold(tg_tensor *x, int axis, int64_t size, int64_t step);
/* The elements [i][i + offset] of two axes, on a new last axis. */
tg_tensor *tg_diagonal(tg_tensor *x, int64_t offset, int axis1, int axis2);
/* Splits, reorders and merges axes as an einops formula says, such as "b (h d) -> h b d". `sizes`,
 * which may be NULL, gives those that can't be inferred, as in "h=8". */
tg_tensor *tg_rearrange(tg_tensor *x, const char *formula, const char *sizes);
/* Adds elements around the last count / 2 axes. As in PyTorch, `padding` holds (before, after)
 * pairs, the last axis first, and negative amounts cut. Options:
 *   mode=constant|reflect|replicate|circular  fill with `value`, or mirror x without its edge,
 *                                             repeat the edge, or wrap around, at most once */
tg_tensor *tg_pad(tg_tensor *x, const int64_t *padding, size_t count, double value,
                  const char *options);
/* Adds elements of `value` at the end of each axis; -1 keeps a size. Refuses a smaller shape. */
tg_tensor *tg_pad_to(tg_tensor *x, const int64_t *shape, size_t ndim, double value);
/* Joins one or more tensors along an axis, promoting their dtypes. */
tg_tensor *tg_cat(tg_tensor *const *tensors, size_t count, int axis);
/* Joins one or more tensors of one shape along a new axis. */
tg_tensor *tg_stack(tg_tensor *const *tensors, size_t count, int axis);
/* Moves the elements `shift` places up an axis; those that pass its end come in at its start. */
tg_tensor *tg_roll(tg_tensor *x, int64_t shift, int axis);
/* The whole of x, several times along each of the last `count` axes, which may add leading ones. */
tg_tensor *tg_repeat(tg_tensor *x, const int64_t *repeats, size_t count);
/* Each element, several times in a row along the axis. */
tg_tensor *tg_repeat_interleave(tg_tensor *x, int64_t repeats, int axis);
/* A square matrix with the vector x on its diagonal, or the diagonal of a matrix. */
tg_tensor *tg_diag(tg_tensor *x);
/* Zeroes the elements [i][j] of the last two axes where j - i is above `diagonal`. */
tg_tensor *tg_tril(tg_tensor *x, int64_t diagonal);
/* Zeroes those where j - i is below `diagonal`. */
tg_tensor *tg_triu(tg_tensor *x, int64_t diagonal);
/* A new tensor with x's values, stored row-major: a kernel boundary. */
tg_tensor *tg_contiguous(tg_tensor *x);
/* A new tensor with x's values, whose gradient is made contiguous. */
tg_tensor *tg_contiguous_backward(tg_tensor *x);
/* A new tensor with x's values, which no assignment to x, or replay that writes x, changes. */
tg_tensor *tg_clone(tg_tensor *x);
/* A new tensor with x's values on another device of the same context. */
tg_tensor *tg_to(tg_tensor *x, tg_device *device);

/* ---- Indexing ----
 * An index tensor's value that is out of range is TG_ERR_ARGUMENT when the result is computed. */

/* x[index], by NumPy's rules. `index` is written as in Python, such as "1, ::-2, None, ...", and
 * each "?" in it stands for the next of `tensors`: integers, which may count from the end, a mask
 * of bools, which is realized now, or a size. Without the first two kinds the result is a view. A
 * variable that picks one element must be in range for all its values. */
tg_tensor *tg_index(tg_tensor *x, const char *index, tg_tensor *const *tensors, size_t count);
/* x[index] = value, as tg_assign does it. Where an element is named twice, the last value stays. */
tg_error *tg_index_assign(tg_tensor *x, const char *index, tg_tensor *const *tensors, size_t count,
                          tg_tensor *value);
/* Picks along an axis: for axis 1, out[i][j] = x[i][index[i][j]]. `index` holds integers in
 * [0, size), has x's rank, and is no larger on the other axes. */
tg_tensor *tg_gather(tg_tensor *x, int axis, tg_tensor *index);
/* x with `values` put where tg_gather would read. The last of several stays, and only that gets a
 * gradient. `values` has x's dtype and is no smaller than `index`, or is a scalar. */
tg_tensor *tg_scatter(tg_tensor *x, int axis, tg_tensor *index, tg_tensor *values);
/* The same, but the values for one element are combined. Options:
 *   reduce=sum|prod|mean|amax|amin  how
 *   include_self=on|off             whether x's own element is among them */
tg_tensor *tg_scatter_reduce(tg_tensor *x, int axis, tg_tensor *index, tg_tensor *values,
                             const char *options);
/* `value`, in x's dtype, where the bool `mask` holds, else x. */
tg_tensor *tg_masked_fill(tg_tensor *x, tg_tensor *mask, tg_tensor *value);
/* The elements where the bool `mask` holds, as a vector. Without a size, the mask is realized now,
 * to count them. Options:
 *   size=N    the result's length: more are dropped
 *   fill=0.0  what stands in for fewer */
tg_tensor *tg_masked_select(tg_tensor *x, tg_tensor *mask, const char *options);
/* The indices of the elements that are not 0, a row for each. Options as for tg_masked_select. */
tg_tensor *tg_nonzero(tg_tensor *x, const char *options);
/* int32 rows on a new last axis, with 1 at each integer of x, which is in [0, classes), and 0
 * elsewhere. */
tg_tensor *tg_one_hot(tg_tensor *x, int64_t classes);
/* The row of `weight` (count, size) for each integer of `index`, which is in [0, count). */
tg_tensor *tg_embedding(tg_tensor *index, tg_tensor *weight);

/* ---- Linear algebra ---- */

/* The matrix product, with PyTorch's rules for vectors and batches. Refuses bools. */
tg_tensor *tg_matmul(tg_tensor *a, tg_tensor *b);
/* The same as tg_matmul, and so for two vectors their inner product. */
tg_tensor *tg_dot(tg_tensor *a, tg_tensor *b);
/* x @ weight + bias, for a weight of shape (in, out); a vector as the weight multiplies each
 * element instead. `bias` may be NULL. */
tg_tensor *tg_linear(tg_tensor *x, tg_tensor *weight, tg_tensor *bias);
/* Sums of products in Einstein's notation, as in NumPy: "bij,bjk->bik", "ii", "...i->...". */
tg_tensor *tg_einsum(const char *formula, tg_tensor *const *operands, size_t count);
/* Factors each matrix (m, n) into an orthogonal q and an upper triangular r. With `full`, q is
 * (m, m); otherwise it is (m, min(m, n)). Refuses a min(m, n) that varies, or is past 2048. */
tg_error *tg_qr(tg_tensor *x, bool full, tg_tensor **q, tg_tensor **r);
/* Factors each matrix into u diag(s) vh, where u and vh are orthogonal, and square with `full`, and
 * s descends. Refuses a shorter side that varies, or is past 512. One that does not converge is
 * TG_ERR_ARGUMENT when it is computed. */
tg_error *tg_svd(tg_tensor *x, bool full, tg_tensor **u, tg_tensor **s, tg_tensor **vh);
/* Moves each matrix towards an orthogonal one: divides it by its norm plus `eps`, then `steps`
 * times applies the odd polynomial c[0] X + c[1] (X X') X + c[2] (X X')^2 X + ... Refuses more than
 * 256 steps or 32 coefficients. */
tg_tensor *tg_newton_schulz(tg_tensor *x, int64_t steps, const double *coefficients, size_t count,
                            double eps);

/* ---- Networks ---- */

/* Convolves x (batch, in, spatial...) with a weight (out, in / groups, kernel...), over one to
 * three spatial axes. `bias` may be NULL. Options:
 *   groups=1        the channels are convolved in this many separate groups
 *   stride=1,...    one number, or one for each spatial axis
 *   dilation=1,...  likewise
 *   padding=0,...   likewise, or (before, after) pairs as in tg_pad; negative amounts cut */
tg_tensor *tg_conv2d(tg_tensor *x, tg_tensor *weight, tg_tensor *bias, const char *options);
/* The transpose of tg_conv2d, with a weight (in, out / groups, kernel...). `bias` may be NULL.
 * Options as for tg_conv2d, and:
 *   output_padding=0,...  added to the end of each spatial axis of the result */
tg_tensor *tg_conv_transpose2d(tg_tensor *x, tg_tensor *weight, tg_tensor *bias,
                               const char *options);
/* The largest value in each window over the last `count` axes, one to three. The first largest
 * takes the gradient. Refuses padding of more than half a window. Options:
 *   stride=N,...      one number, or one for each axis; the window's size by default
 *   dilation=1,...    likewise
 *   padding=0,...     likewise, or (before, after) pairs as in tg_pad
 *   ceil_mode=off|on  keep a last window that runs past the end */
tg_tensor *tg_max_pool2d(tg_tensor *x, const int64_t *window, size_t count, const char *options);
/* Where each value of tg_max_pool2d lies in the pooled axes, flattened. Options as for
 * tg_max_pool2d. */
tg_tensor *tg_max_pool2d_indices(tg_tensor *x, const int64_t *window, size_t count,
                                 const char *options);
/* Puts pooled values back at their indices, among zeros. Options:
 *   stride=N,...       as for the pooling, like the next two
 *   dilation=1,...     the distance between a window's elements
 *   padding=0,...      what the pooling added
 *   output_size=N,...  the pooled axes' sizes; by default the least that pool to x's */
tg_tensor *tg_max_unpool2d(tg_tensor *x, tg_tensor *indices, const int64_t *window, size_t count,
                           const char *options);
/* The mean of each window. Options as for tg_max_pool2d, and:
 *   count_include_pad=on|off  count the padding's zeros */
tg_tensor *tg_avg_pool2d(tg_tensor *x, const int64_t *window, size_t count, const char *options);
/* Resizes the last `count` axes. Integers keep their dtype, and are rounded. Options:
 *   mode=linear|nearest|nearest-exact  as in PyTorch
 *   align_corners=off|on               keep the first and last elements in place; linear only */
tg_tensor *tg_interpolate(tg_tensor *x, const int64_t *sizes, size_t count, const char *options);
/* (x - mean) / sqrt(variance + eps) over the axes, times `weight` plus `bias`, which broadcast.
 * `weight` and `bias` may be NULL. NULL for `axes` means all of them. */
tg_tensor *tg_layernorm(tg_tensor *x, const int64_t *axes, size_t count, tg_tensor *weight,
                        tg_tensor *bias, double eps);
/* x / sqrt(mean(x^2) + eps) over the last axis, times `weight`, which may be NULL. */
tg_tensor *tg_rmsnorm(tg_tensor *x, tg_tensor *weight, double eps);
/* Normalises each group of the channels of x (batch, channels, ...), as tg_layernorm does. With a
 * group for each channel it is instance norm. `weight` and `bias` may be NULL, and have a value for
 * each channel. */
tg_tensor *tg_groupnorm(tg_tensor *x, int64_t groups, tg_tensor *weight, tg_tensor *bias,
                        double eps);
/* (x - mean) * invstd * weight + bias, where those four lie along the axes. `weight` and `bias` may
 * be NULL. */
tg_tensor *tg_batchnorm(tg_tensor *x, tg_tensor *weight, tg_tensor *bias, tg_tensor *mean,
                        tg_tensor *invstd, const int64_t *axes, size_t count);
/* Batch norm of x (batch, channels, ...). In training mode it uses the batch's statistics, moves
 * `mean` and `variance` towards them, and adds 1 to `batches`. Otherwise it uses `mean` and
 * `variance`, or without them the batch's. `weight`, `bias`, `mean`, `variance` and `batches` may
 * be NULL. Options:
 *   eps=1e-5      added to the variance
 *   momentum=0.1  the batch's share in the new statistics */
tg_tensor *tg_batchnorm_running(tg_tensor *x, tg_tensor *weight, tg_tensor *bias, tg_tensor *mean,
                                tg_tensor *variance, tg_tensor *batches, const char *options);
/* softmax(query key' * scale + mask) value, over the last two axes. `mask` may be NULL; one of
 * bools says which keys a query sees, and a query that sees none gives zeros. Options:
 *   causal=off|on   query i sees the keys up to i; refuses a mask
 *   grouped=off|on  each head of key and value, on axis -3, serves several of query
 *   dropout=0.0     as tg_dropout, on the weights
 *   scale=X         1 / sqrt(the last axis's size) by default */
tg_tensor *tg_scaled_dot_product_attention(tg_tensor *query, tg_tensor *key, tg_tensor *value,
                                           tg_tensor *mask, const char *options);
/* One step of an LSTM, with PyTorch's weights and order of gates. `h`, `c`, `bias_ih` and `bias_hh`
 * may be NULL, for zeros. */
tg_error *tg_lstm_cell(tg_tensor *x, tg_tensor *h, tg_tensor *c, tg_tensor *weight_ih,
                       tg_tensor *weight_hh, tg_tensor *bias_ih, tg_tensor *bias_hh,
                       tg_tensor **next_h, tg_tensor **next_c);

/* ---- Losses ----
 * A label that is outside [0, classes), and not ignored, is TG_ERR_ARGUMENT when the result is
 * computed. */

/* The cross entropy of logits (classes), (batch, classes) or (batch, classes, ...) against integer
 * labels without the class axis, or against probabilities of the logits' shape. Options:
 *   reduction=mean|sum|none  how the losses are combined
 *   label_smoothing=0.0      the share of each target that is spread over all classes
 *   ignore_index=-100        a label that counts for nothing */
tg_tensor *tg_cross_entropy(tg_tensor *logits, tg_tensor *target, const char *options);
/* The same with a weight for each class. Options as for tg_cross_entropy. */
tg_tensor *tg_weighted_cross_entropy(tg_tensor *logits, tg_tensor *target, tg_tensor *weight,
                                     const char *options);
/* The same for labels, with the classes on the last axis. Options:
 *   reduction=mean|sum|none  how the losses are combined
 *   label_smoothing=0.0      the share of each target that is spread over all classes
 *   ignore_index=-1          a label that counts for nothing */
tg_tensor *tg_sparse_categorical_crossentropy(tg_tensor *logits, tg_tensor *labels,
                                              const char *options);
/* Minus the log-probability of each label, with shapes as in tg_cross_entropy. `weight` may be
 * NULL, and has a value for each class. Options:
 *   reduction=mean|sum|none  how the losses are combined
 *   ignore_index=N           a label that counts for nothing */
tg_tensor *tg_nll_loss(tg_tensor *x, tg_tensor *labels, tg_tensor *weight, const char *options);
/* The cross entropy of probabilities of one class; each logarithm is at least -100. `weight` may be
 * NULL, and scales each loss. Options:
 *   reduction=mean|sum|none  how the losses are combined */
tg_tensor *tg_binary_crossentropy(tg_tensor *x, tg_tensor *target, tg_tensor *weight,
                                  const char *options);
/* The same from logits, where `pos_weight` scales the positive part. `weight` and `pos_weight` may
 * be NULL. Options as for tg_binary_crossentropy. */
tg_tensor *tg_binary_crossentropy_logits(tg_tensor *logits, tg_tensor *target, tg_tensor *weight,
                                         tg_tensor *pos_weight, const char *options);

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
/* As tg_gradient, for a y of any shape whose own gradient is `dy`. Fills grads[0..count). */
tg_error *tg_gradient_with(tg_tensor *y, tg_tensor *dy, tg_tensor *const *wrt, size_t count,
                           tg_tensor **grads);
/* As tg_backward, for a y of any shape whose own gradient is `dy`. */
tg_error *tg_backward_with(tg_tensor *y, tg_tensor *dy);
/* As tg_backward_with, where `dy` may be NULL, but the unmarked float tensors that are still held
 * get gradients too, unless tg_set_requires_grad turned them off. So that those hold no memory, one
 * that tg_grad has not asked for is dropped at an optimizer's step, or 16 calls later; tg_grad then
 * refuses until it is cleared. Inside a JIT's call it gives them only if nothing is marked. */
tg_error *tg_backward_all(tg_tensor *y, tg_tensor *dy);
/* Whether x holds a gradient. */
bool tg_has_grad(tg_tensor *x);
/* A new tensor with the gradient that x holds now. Refuses if there is none. */
tg_tensor *tg_grad(tg_tensor *x);
/* Replaces x's gradient with one of the same shape, dtype and device. `gradient` may be NULL,
 * which clears it. */
tg_error *tg_set_grad(tg_tensor *x, tg_tensor *gradient);

/* ---- Layers ----
 * A layer holds the tensors of one operation, under PyTorch's names and in its shapes. Its
 * parameters are marked, and drawn from the context's random stream. */

/* "weight" (out, in) and "bias", for tg_linear. Options:
 *   bias=on|off  whether there is one
 *   dtype=DTYPE  of the parameters, float32 by default */
tg_layer *tg_linear_layer(tg_device *device, int64_t inputs, int64_t outputs, const char *options);
/* "weight" and "bias" for tg_conv2d, with a kernel of one to three axes. Options as for tg_conv2d,
 * and:
 *   same=off|on  pad so that the sizes stay; refuses a stride
 *   bias=on|off  whether there is one
 *   dtype=DTYPE  of the parameters, float32 by default */
tg_layer *tg_conv_layer(tg_device *device, int64_t inputs, int64_t outputs, const int64_t *kernel,
                        size_t count, const char *options);
/* The same for tg_conv_transpose2d. Options as for tg_conv_transpose2d, and:
 *   bias=on|off  whether there is one
 *   dtype=DTYPE  of the parameters, float32 by default */
tg_layer *tg_conv_transpose_layer(tg_device *device, int64_t inputs, int64_t outputs,
                                  const int64_t *kernel, size_t count, const char *options);
/* "weight" and "bias" of this shape, for tg_layernorm over the last axes. Options:
 *   eps=1e-5       added to the variance
 *   affine=on|off  whether it has parameters
 *   dtype=DTYPE    of the parameters, float32 by default */
tg_layer *tg_layernorm_layer(tg_device *device, const int64_t *shape, size_t ndim,
                             const char *options);
/* Layer norm over the channels of (batch, channels, ...). Options as for tg_layernorm_layer. */
tg_layer *tg_layernorm2d_layer(tg_device *device, int64_t channels, const char *options);
/* "weight" and "bias" for tg_groupnorm. Options as for tg_layernorm_layer. */
tg_layer *tg_groupnorm_layer(tg_device *device, int64_t groups, int64_t channels,
                             const char *options);
/* The same with a group for each channel. Options as for tg_layernorm_layer. */
tg_layer *tg_instancenorm_layer(tg_device *device, int64_t channels, const char *options);
/* "weight", "bias", "running_mean", "running_var" and "num_batches_tracked", for
 * tg_batchnorm_running. Options as for tg_layernorm_layer, and:
 *   momentum=0.1                the batch's share in the new statistics
 *   track_running_stats=on|off  off: always use the batch's */
tg_layer *tg_batchnorm_layer(tg_device *device, int64_t channels, const char *options);
/* "weight" for tg_rmsnorm. Options:
 *   eps=1e-6       added to the mean square
 *   affine=on|off  whether it has a weight
 *   dtype=DTYPE    of the weight, float32 by default */
tg_layer *tg_rmsnorm_layer(tg_device *device, int64_t size, const char *options);
/* "weight" for tg_embedding. Options:
 *   dtype=DTYPE  of the weight, float32 by default */
tg_layer *tg_embedding_layer(tg_device *device, int64_t rows, int64_t size, const char *options);
/* "weight_ih", "weight_hh", "bias_ih" and "bias_hh", for tg_lstm_cell. Options as for
 * tg_linear_layer. */
tg_layer *tg_lstm_cell_layer(tg_device *device, int64_t inputs, int64_t hidden,
                             const char *options);
/* Applies the layer. Refuses an LSTM cell. */
tg_tensor *tg_layer_call(tg_layer *layer, tg_tensor *x);
/* One step of an LSTM cell. `h` and `c` may be NULL, for zeros. Refuses any other layer. */
tg_error *tg_layer_step(tg_layer *layer, tg_tensor *x, tg_tensor *h, tg_tensor *c,
                        tg_tensor **next_h, tg_tensor **next_c);

/* ---- Models ----
 * A model is a layer, an optimizer, an ONNX model, a graph, or a dict of those, of tensors and of
 * further models. Only a graph that came from ONNX has tensors with names. */

/* The model's own tensors, not copies, under dotted names such as "encoder.weight". Refuses two of
 * one name, and more than 2^20. */
tg_dict *tg_state_dict(void *model);
/* The marked ones among them, each once. */
tg_dict *tg_parameters(void *model);
/* Assigns each of the model's tensors the entry of its name in `state`, converted to its dtype and
 * device. Other entries are passed over. Refuses another shape. If it fails, nothing has changed.
 * Options:
 *   strict=on|off  refuse a tensor that `state` lacks */
tg_error *tg_load_state_dict(void *model, tg_dict *state, const char *options);

/* ---- Optimizers ----
 * An optimizer marks its parameters, which are distinct float tensors on one device, and follows
 * PyTorch's formulas where it has them. It keeps the state of a half type in float32. */

/* Stochastic gradient descent. Options:
 *   momentum=0.0      the share of the last direction that is kept
 *   nesterov=off|on   look ahead by the momentum
 *   weight_decay=0.0  this times the parameter is added to its gradient
 *   classic=off|on    apply the learning rate before the momentum, not after */
tg_optimizer *tg_sgd(tg_tensor *const *parameters, size_t count, double learning_rate,
                     const char *options);
/* Adam. Options:
 *   b1=0.9            the decay of the gradient's mean
 *   b2=0.999          the decay of its mean square
 *   eps=1e-8          added to the root of that
 *   weight_decay=0.0  this times the parameter is added to its gradient */
tg_optimizer *tg_adam(tg_tensor *const *parameters, size_t count, double learning_rate,
                      const char *options);
/* Adam with weight decay apart from the gradient. Options:
 *   b1=0.9             the decay of the gradient's mean
 *   b2=0.999           the decay of its mean square
 *   eps=1e-8           added to the root of that
 *   weight_decay=0.01  each step takes this times the learning rate off the parameter */
tg_optimizer *tg_adamw(tg_tensor *const *parameters, size_t count, double learning_rate,
                       const char *options);
/* LAMB: AdamW with each parameter's step scaled to the parameter's norm. Options:
 *   b1=0.9            the decay of the gradient's mean
 *   b2=0.999          the decay of its mean square
 *   eps=1e-6          added to the root of that
 *   weight_decay=0.0  this times the parameter is added to the step */
tg_optimizer *tg_lamb(tg_tensor *const *parameters, size_t count, double learning_rate,
                      const char *options);
/* LARS: SGD with each gradient scaled by c * |w| / (|g| + weight_decay * |w|). Options:
 *   momentum=0.9             the share of the last direction that is kept
 *   nesterov=off|on          look ahead by the momentum
 *   weight_decay=1e-4        this times the parameter is added to its gradient
 *   classic=on|off           apply the learning rate before the momentum, not after
 *   trust_coefficient=0.001  that c; 0 leaves the gradient unscaled */
tg_optimizer *tg_lars(tg_tensor *const *parameters, size_t count, double learning_rate,
                      const char *options);
/* Muon: momentum, with each direction made orthogonal by tg_newton_schulz, as a matrix whose rows
 * are its first axis. Options:
 *   momentum=0.95          the share of the last direction that is kept
 *   nesterov=on|off        look ahead by the momentum
 *   weight_decay=0.1       each step takes this times the learning rate off the parameter
 *   ns_steps=5             the iterations
 *   ns_coefficients=X,...  their polynomial; 3.4445,-4.775,2.0315 by default
 *   adjust_lr=none|original|match_rms_adamw  scale the rate by the matrix's shape, as in PyTorch */
tg_optimizer *tg_muon(tg_tensor *const *parameters, size_t count, double learning_rate,
                      const char *options);
/* Several optimizers that act as one. Refuses a parameter that two of them have. */
tg_optimizer *tg_optimizer_group(tg_optimizer *const *optimizers, size_t count);
/* Scales the parameters' gradients so that their joint 2-norm is at most `max_norm`, and gives the
 * norm that they had. Refuses if none holds a gradient. */
tg_tensor *tg_clip_grad_norm(tg_tensor *const *parameters, size_t count, double max_norm);
/* Clamps each element of the parameters' gradients to [-limit, limit]. */
tg_error *tg_clip_grad_value(tg_tensor *const *parameters, size_t count, double limit);
/* Clears every parameter's gradient. */
tg_error *tg_optimizer_zero_grad(tg_optimizer *optimizer);
/* Updates each parameter that holds a gradient, in place unless a live tensor still needs the old
 * values. Refuses if none holds one. If it fails, nothing has changed. */
tg_error *tg_optimizer_step(tg_optimizer *optimizer);
/* The same, but lazily: it gives the tensors that it assigned, to realize together with others, as
 * "N.parameter" and under the names of tg_optimizer_state. */
tg_dict *tg_optimizer_schedule_step(tg_optimizer *optimizer);
/* The learning rate, a float32 scalar. Assign to it to change the rate, also under a JIT. Refuses
 * a group. */
tg_tensor *tg_optimizer_learning_rate(tg_optimizer *optimizer);
/* The optimizer's own tensors, to save, to assign to, or for tg_jit_name_state: "learning_rate",
 * and for the parameter at position N "N.momentum_buffer" (with momentum), or "N.exp_avg",
 * "N.exp_avg_sq" and "N.step" (Adam, AdamW, LAMB). A group puts each one's position in front. */
tg_dict *tg_optimizer_state(tg_optimizer *optimizer);

/* ---- Groups of processes ----
 * Every rank of a group must make the same collectives in the same order. A collective is not lazy:
 * it happens when it is called, and under a JIT at that place in every call, used or not. Ranks
 * that disagree on an operation, a dtype or a shape all get an error, and the group stays usable.
 * A gradient through a collective is that of the sum of all the ranks' results, and is a collective
 * itself. A graph can't hold one. */

/* Puts the context in a group with the other processes that mpirun started, which must all call
 * this, or gives the group that it is in. Without mpirun that is a group of one. It initialises MPI
 * unless the host has. TG_ERR_UNSUPPORTED if it needs libtg-mpi.so and can't load it. Options:
 *   timeout=X       the seconds to wait for another rank, after which the group ends with
 *                   TG_ERR_IO; no limit by default
 *   communicator=N  a communicator of the host's, as MPI_Comm_c2f gives it, instead of
 *                   MPI_COMM_WORLD; libtg uses a duplicate of either */
tg_group *tg_group_join(tg_context *context, const char *options);
/* Ends the group: its collectives are TG_ERR_IO from now on, on the other ranks too. If libtg
 * initialised MPI and is in no other group, it waits for the other ranks to leave, and finalises
 * MPI. A process that ends through C's exit need not call it. */
tg_error *tg_group_leave(tg_group *group);
/* This process's number in the group, from 0; -1 for an error handle. */
int tg_group_rank(tg_group *group);
/* The number of processes in the group; -1 for an error handle. */
int tg_group_size(tg_group *group);
/* The bytes that this rank has sent to the others; -1 for an error handle. */
int64_t tg_group_bytes_sent(tg_group *group);
/* The ranks' tensors, reduced element by element, with the same bits on every rank. The dtype
 * stays, but the mean of integers or bools is float32. Options:
 *   reduction=sum|mean|max|min  for bools, the sum is "or" */
tg_tensor *tg_group_all_reduce(tg_group *group, tg_tensor *x, const char *options);
/* The ranks' tensors, stacked in order along a new first axis. */
tg_tensor *tg_group_all_gather(tg_group *group, tg_tensor *x);
/* The tensor of rank `root`. The others give one of the same dtype and shape. */
tg_tensor *tg_group_broadcast(tg_group *group, tg_tensor *x, int root);
/* Assigns each tensor of the model the values that it has on rank `root`. If it fails, nothing has
 * changed. */
tg_error *tg_group_broadcast_state(tg_group *group, void *model, int root);
/* Replaces each gradient that the parameters hold by its mean over the ranks. Call it between
 * tg_backward and the optimizer's step. Refuses if none holds one, or if not the same ones do on
 * every rank. Options:
 *   bucket=BYTES  gradients travel packed in buffers of up to this size, 16M */
tg_error *tg_group_average_gradients(tg_group *group, tg_tensor *const *parameters, size_t count,
                                     const char *options);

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
/* See tg_shrink. */
tg_tensor *tg_shrink_sym(tg_tensor *x, tg_tensor *const *bounds, size_t count);
/* See tg_tril. */
tg_tensor *tg_tril_sym(tg_tensor *x, tg_tensor *diagonal);
/* See tg_triu. */
tg_tensor *tg_triu_sym(tg_tensor *x, tg_tensor *diagonal);
/* See tg_pad. Options as for tg_pad. */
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
/* Fills tensors[0..count) with the entries, in order. Refuses another count, and any other kind. */
tg_error *tg_dict_tensors(tg_dict *dict, size_t count, tg_tensor **tensors);

/* ---- The JIT ----
 * The first call runs the function plainly, the second captures it, and later calls replay it
 * without calling it. A replay gives what the plain call would, with its assignments, gradients and
 * random draws, or an error. Outputs have no history. Many threads may call one JIT at once; one
 * that writes tensors runs a call at a time. Inside another JIT's function, a JIT's work is a part
 * of that function, and gradients flow through it. */

/* A JIT over `function`, which borrows its inputs and hands over one reference for each output.
 * `release`, if not NULL, is called once, on failure too, when `user` is no longer needed. Options:
 *   warmup=1              plain calls before the capture
 *   recapture=N           keep up to N captures for different shapes, instead of refusing them
 *   reuse_outputs=off|on  each call writes into the output tensors of the call before
 *   strict=off|on         refuse an input that is repeated, constant or a view, and a JIT inside
 *   prune=off|on          run kernels that depend on no input, random draw or written tensor only
 *                         when what they read has changed
 *   beam=N                at capture, time variants of each kernel, keeping the N best in each
 *                         round; this may change the order of a sum. The disk cache keeps the
 *                         choices
 *   beam_seconds=X        the time for that search, 60; with 0 only kept choices are used
 *   beam_log=off|on       send its progress to the context's log */
tg_jit *tg_jit_new(tg_context *context,
                   tg_error *(*function)(void *user, tg_tensor *const *inputs, size_t n_inputs,
                                         tg_tensor **outputs, size_t n_outputs),
                   void *user, void (*release)(void *user), const char *options);
/* The same over a function that borrows a dictionary of tensors and fills another. Options as for
 * tg_jit_new. */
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
/* Calls, by name, a JIT from tg_jit_new_dict, tg_graph_compile or a file. The first call's order
 * gives a function's inputs their positions. `token` may be NULL. */
tg_dict *tg_jit_call_dict(tg_jit *jit, tg_dict *inputs, tg_token *token);
/* Forgets every capture, so that the next call warms up again. A graph's JIT captures anew now. */
tg_error *tg_jit_reset(tg_jit *jit);
/* The kernels that one replay runs; 0 before capture, -1 for an error handle. */
int64_t tg_jit_kernel_count(tg_jit *jit);
/* The plan of the capture used last, for inspection. Refuses before capture. */
tg_schedule *tg_jit_plan(tg_jit *jit);
/* The inputs of the capture used last, by name and in order, as placeholders that tell their dtypes
 * and shapes. Each variable stands at its greatest value. A function of arrays has the names
 * "input_0", "input_1" and so on. Refuses before capture. */
tg_dict *tg_jit_inputs(tg_jit *jit);
/* The outputs, as tg_jit_inputs gives the inputs. For arrays they are "output_0" and so on. */
tg_dict *tg_jit_outputs(tg_jit *jit);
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

/* ---- Quantisation: weights in fewer bytes ----
 * A product converts a weight as it reads it, if that is tg_cast of stored values, or tg_dequantize
 * of them with scales that are the same along the summed axes. */

/* x as int8 values in [-127, 127], rounded to the nearest, and float32 scales: one for each
 * position along `axis`, with size 1 on the other axes. A scale is its channel's largest magnitude
 * over 127; it is 1 for a channel of zeros, and NaN for one with NaN or infinity. Needs floats. */
tg_error *tg_quantize(tg_tensor *x, int axis, tg_tensor **values, tg_tensor **scales);
/* Integer values times their scales, in the scales' float dtype. Refuses scales that are neither a
 * scalar nor of the values' rank, or that do not broadcast to them. */
tg_tensor *tg_dequantize(tg_tensor *values, tg_tensor *scales);
/* A new graph that stores the weights of its matrix products, convolutions and embeddings in a
 * narrower dtype, and computes in the same dtypes as before. A weight stays as it is if it would
 * become no smaller, or would hold NaN or infinity. All are fixed at their present values, and so
 * have no names in tg_state_dict. Options:
 *   weights=int8|float16|bfloat16  the dtype; int8 has a scale for each output or embedding
 *   min_elements=4096              smaller weights stay as they are */
tg_graph *tg_graph_quantize(tg_graph *graph, const char *options);

/* ---- Rewrite rules ---- */

/* An empty list of rules. */
tg_rules *tg_rules_new(void);
/* A copy of the algebraic rules that the compiler applies. */
tg_rules *tg_rules_builtin(void);
/* Appends a rule, such as "mul(x, 2)" to "add(x, x)". Both are elementwise expressions over
 * numbers and names; a name matches any tensor, and `const(c)` any constant. Refuses bad syntax,
 * an unknown operation, and a name that the pattern does not bind. Options:
 *   when=any|float|int|bool  the dtypes that it applies to
 *   file=TEXT                where it was written
 *   line=N                   and on which line */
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
/* The kernel's code as text. Options:
 *   form=loops|llvm|assembly|source|expression  the stage to show; expression comes before loops. A
 *                                    GPU has source in place of llvm, and OpenCL has no assembly */
tg_blob *tg_program_code(tg_program *program, const char *options);
/* What the device's code is generated for: an instruction set, registers and caches. */
tg_target *tg_device_target(tg_device *device);
/* As tg_program_code, for this target. One that is not the program's own has only form=loops.
 * Options as for tg_program_code. */
tg_blob *tg_target_code(tg_target *target, tg_program *program, const char *options);
/* JSON text about a handle; computes nothing. No options yet.
 *   context: {"settings": [{"name", "value"}]}, its options as they are now, as text
 *   target: {"triple", "cpu", "features", "vector_bytes", "vector_registers", "l1_bytes",
 *     "l2_bytes"}
 *   tensor, graph: as tg_export_graph gives them
 *   schedule: {"kernels": [{"name", "device", "reads": [...], "writes": [...]}],
 *     "arenas": [{"device", "bytes"}]}, where each read or write is {"memory", "index", "offset",
 *     "bytes", "device"}. "memory" is "input", "output", "state" (a tensor that outlives a replay)
 *     or "arena", and "index" tells those of one kind apart.
 *   JIT, once it has captured: {"inputs": [...], "outputs": [...], "state": [...], "variables":
 *     [{"name", "min", "max"}], "kernels": [{"name"}], "captures", "machine_code"}, for the capture
 *     used last. Each tensor is {"name", "dtype", "shape", "device"}, with "weak": 1 for a weak
 *     scalar, "size" for an input that is a variable, and "written" (0 or 1) for state.
 *     "machine_code" is the processor that its code was saved for, or "" if it was compiled here.
 *   ONNX model: {"inputs": [...], "outputs": [...], "nodes": [{"op", "inputs", "outputs"}]}. Each
 *     input and output has its "name", and the "dtype" and "shape" that the model declares. An
 *     input has "decides_shape": 1 if it must be fixed at load, and "has_default": 1 if it need not
 *     be given.
 *   rules: {"rules": [{"pattern", "replacement", "when", "file", "line"}]} */
tg_blob *tg_describe(void *handle, const char *options);
/* The graph of a tensor, a graph, a JIT that has captured, a schedule or a program, as text.
 * Computes nothing. The JSON, which docs/view.md gives in full, is
 *   {"nodes": [{"op", "dtype", "shape", "sources"}], "inputs", "state", "outputs", "updates",
 *     "variables": [{"name", "min", "max", "value"}], "kernels": [{"name", "nodes", "sources"}]}
 * Each distinct node stands once, after its sources, which are indices. Operations have lower-case
 * names, such as "add" and "reduce". A size is a number or a formula's text. The four lists after
 * the nodes hold {"name", "node"}. A tensor and a graph have no "kernels". Refuses a program that
 * is not the whole of its schedule. Options:
 *   format=json|dot  dot is the language of Graphviz */
tg_blob *tg_export_graph(void *handle, const char *options);

/* ---- Profiles ---- */

/* Starts to record each kernel that the context runs, plainly or in a replay, on any thread. On a
 * GPU each kernel is then waited for. Refuses if the context is recording already. Options:
 *   max_kernels=100000  the most that are recorded; later ones are only counted */
tg_error *tg_profile_begin(tg_context *context, const char *options);
/* Stops recording, and gives the kernels as a Chrome trace, which is JSON text:
 *   {"traceEvents": [{"name", "cat", "ph", "ts", "dur", "pid", "tid", "args": {"device",
 *     "operations", "bytes", "index"}}], "otherData": {"dropped"}}
 * Times are in microseconds. "index" is the kernel's place in its schedule, or -1 for one that a
 * JIT runs only when weights have changed. Refuses if the context is not recording. */
tg_blob *tg_profile_end(tg_context *context);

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
 *   native=off|on  store the machine code of JITs and programs too
 *   cpus=TEXT,...  the processors to store it for: host (the default), x86-64, x86-64-v2,
 *                  x86-64-v3, x86-64-v4, aarch64 */
tg_error *tg_save(void *handle, const char *path, const char *options);
/* Saves a dict of tensors as safetensors, whatever the path, with a dict of blobs of text as its
 * metadata. `metadata` may be NULL. */
tg_error *tg_save_safetensors(tg_dict *tensors, tg_dict *metadata, const char *path);
/* The bytes that tg_save would write, in libtg's format. Options as for tg_save. */
tg_blob *tg_save_bytes(void *handle, const char *options);
/* Gives those bytes to `write`, piece by piece, with tensor data straight from its own memory. If
 * `write_buffer` is not NULL, each large buffer goes to it whole instead, numbered from 0. `data`
 * is valid only during a call. A callback's error ends the save, and is returned. Options as for
 * tg_save, and:
 *   out_of_band=BYTES  the size from which a buffer is large, 64K */
tg_error *tg_save_stream(void *handle,
                         tg_error *(*write)(void *user, const void *data, size_t nbytes),
                         tg_error *(*write_buffer)(void *user, size_t index, const void *data,
                                                   size_t nbytes),
                         void *user, const char *options);

/* Loads a libtg file, a safetensors file as a dict, or an ONNX model as a graph, whatever its name.
 * What was saved on one device lands on `device`; several devices keep their names, in its context.
 * Tensors lie in a mapping of the file until they are assigned to, so the file may be replaced or
 * removed, but not rewritten in place. Options:
 *   trust=off|on      use the file's machine code, which can do anything that a program can
 *   map=on|off        off: copy the data instead
 *   checksums=on|off  off: don't look for damage, so that mapped data is read only when used
 *   dims=TEXT,...     for an ONNX model, as in tg_onnx_graph
 *   outputs=TEXT,...  for an ONNX model, as in tg_onnx_open */
void *tg_load(tg_device *device, const char *path, const char *options);
/* The same from bytes, which are copied. Options as for tg_load. */
void *tg_load_bytes(tg_device *device, const void *data, size_t nbytes, const char *options);
/* The same with no copy, if `data` is aligned to 8 bytes. Keep the bytes unchanged until `release`,
 * if not NULL, is called: exactly once, on failure too, with no lock held. They are never written,
 * since an assignment gives a tensor new memory. Options as for tg_load. */
void *tg_load_borrowed(tg_device *device, const void *data, size_t nbytes,
                       void (*release)(void *user), void *user, const char *options);
/* Loads what tg_save_stream gave, with tensor data read straight into its own memory. Each callback
 * fills all of `out` or returns an error. Nothing past the end is asked for, so more may follow in
 * the stream. `read_buffer` may be NULL if no buffer went out of band. Options as for tg_load. */
void *tg_load_stream(tg_device *device, tg_error *(*read)(void *user, void *out, size_t nbytes),
                     tg_error *(*read_buffer)(void *user, size_t index, void *out, size_t nbytes),
                     void *user, const char *options);

/* JSON text about a file, which is checked but for its data. Loads no data and runs nothing:
 *   {"format", "version", "bytes", "objects": [{"kind", ...}], "root"}
 * "format" is "libtg", "safetensors" or "onnx".
 * "root" is the index of what tg_load gives. A "dict" has "entries": [{"name", "object"}], and a
 * "tensor" has "dtype" and "shape". docs/files.md lists the rest. Options:
 *   checksums=on|off  off: don't look for damage */
tg_blob *tg_inspect(const char *path, const char *options);
/* The same for a file's bytes. Options as for tg_inspect. */
tg_blob *tg_inspect_bytes(const void *data, size_t nbytes, const char *options);

/* ---- ONNX ----
 * tg_load gives a model's graph in one step. Open a model instead to fix inputs, or to make graphs
 * for several shapes that share its weights. tg_state_dict lists those by their ONNX names, with
 * the ones to train marked. A graph, and a JIT compiled from it, sees what is assigned to them. */

/* Opens an ONNX model, and loads its weights. External data must lie in the model's own folder. One
 * TG_ERR_UNSUPPORTED lists all the operators that libtg lacks. Options:
 *   outputs=TEXT,...  the values to give instead of the model's outputs, inner ones too; whatever
 *                     they don't need is dropped, inputs included
 *   map=on|off        off: copy the weights, so that the file may be rewritten in place */
tg_onnx *tg_onnx_open(tg_device *device, const char *path, const char *options);
/* The same from bytes, which are copied. Refuses external data. Options as for tg_onnx_open. */
tg_onnx *tg_onnx_open_bytes(tg_device *device, const void *data, size_t nbytes,
                            const char *options);
/* The model as a graph. Compiles and runs nothing. `inputs`, which may be NULL, has tensors for
 * some of its inputs: a placeholder gives an input's shape, and any other tensor fixes its value,
 * so that the graph no longer takes it. An input with a default is left out too, unless it has a
 * placeholder. Open dimensions become variables, narrowed to what the model allows. Refuses an
 * input that decides a shape and is not fixed. Options:
 *   dims=TEXT,...  fixes or bounds dimensions, as in batch:1,length:1..512 */
tg_graph *tg_onnx_graph(tg_onnx *model, tg_dict *inputs, const char *options);

#ifdef __cplusplus
}
#endif

#endif /* TG_H */
