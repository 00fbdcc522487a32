// Files written by hand from docs/format.md, with no checksums, which may say anything.
#pragma once

#include "support/testing.h"

// Records are lists of numbers. S is a signed one, and FIXED and FORMULA are the two kinds of size.
#define S(value) signed_number(value)
#define FIXED(value) 0, S(value)
#define FORMULA(node) 1, node
#define PUT(to, ...) put(to, INTS(__VA_ARGS__))
// Begins a record in one of the draft's tables, and gives its place. PUT may go on with it.
#define ADD(table, ...) add_record(&draft.table, INTS(__VA_ARGS__))
#define NODE(...) ADD(nodes, __VA_ARGS__)
#define INTEGER(value) NODE(op_const, TG_INT64, 0, 0, 1, S(value))
#define VARIABLE(letter, min, max, value) \
  NODE(op_var, TG_INT64, 0, 0, 5, S(min), S(max), 0, S(1), S(value), 1, letter)

enum {
  op_param = 0,
  op_const = 1,
  op_var = 2,
  op_iota = 3,
  op_linear = 4,
  op_neg = 5,
  op_cast = 10,
  op_add = 13,
  op_mul = 15,
  op_floor_div = 17,
  op_mod = 18,
  op_max = 19,
  op_reshape = 33,
  op_slice = 36,
  op_pad = 37,
  op_strided = 38,
  op_window = 39,
  op_cat = 41,
  op_reduce = 42,
  op_composite = 50
};
enum { form_data = 0, form_lazy = 3 };
enum {
  kind_dict = 1,
  kind_tensor = 2,
  kind_graph = 4,
  kind_rules = 5,
  kind_context = 6,
  kind_target = 7,
  kind_jit = 8
};

// In scratch memory.
typedef struct Bytes {
  uint8_t* data;
  size_t size;
  size_t room;
} Bytes;

typedef struct Table {
  int64_t count;
  Bytes records;
} Table;

typedef struct Draft {
  Table blocks, cuts, devices, nodes, objects, tensors, values;
  int64_t unknown_sections;  // which a reader passes over
} Draft;

extern Draft draft;

int64_t signed_number(int64_t value);
void put(Bytes* to, const int64_t* numbers, size_t count);
void append(Bytes* to, const void* data, size_t size);
int64_t add_record(Table* table, const int64_t* numbers, size_t count);
int64_t add_object(int64_t kind, Bytes record);

// Starts a draft in which value 0 holds the floats 1, 2, 3, 4, and tensor 0 is over it. Gives the
// Param for that value.
int64_t begin_file(void);
// If the draft has no object, the root is its last tensor.
Bytes drafted_file(void);
void* load_drafted(Bytes file);
