#include "format/draft.h"

Draft draft;

int64_t signed_number(int64_t value) {
  const uint64_t doubled = (uint64_t)value << 1;
  return (int64_t)(value < 0 ? ~doubled : doubled);
}

void append(Bytes* to, const void* data, size_t size) {
  if (size == 0) return;
  if (to->size + size > to->room) {
    to->room = 2 * (to->size + size);
    uint8_t* larger = scratch(to->room, 1);
    if (to->size > 0) memcpy(larger, to->data, to->size);
    to->data = larger;
  }
  memcpy(to->data + to->size, data, size);
  to->size += size;
}

void put(Bytes* to, const int64_t* numbers, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t rest = (uint64_t)numbers[i];
    for (; rest >= 128; rest >>= 7) append(to, &(uint8_t){(uint8_t)(rest | 128)}, 1);
    append(to, &(uint8_t){(uint8_t)rest}, 1);
  }
}

int64_t add_record(Table* table, const int64_t* numbers, size_t count) {
  put(&table->records, numbers, count);
  return table->count++;
}

int64_t add_object(int64_t kind, Bytes record) {
  const int64_t object = ADD(objects, kind, (int64_t)record.size);
  append(&draft.objects.records, record.data, record.size);
  return object;
}

int64_t begin_file(void) {
  draft = (Draft){0};
  ADD(blocks, 16, 0, 0, 0, 0, 0);
  ADD(devices, 3, 'C', 'P', 'U');
  ADD(values, form_data, TG_FLOAT32, 0, 1, FIXED(4), 0, 0);
  ADD(tensors, 0, 0, 0);
  return NODE(op_param, TG_FLOAT32, 1, FIXED(4), 0, 1, 0, 0);
}

static void add_section(Bytes* file, const char* tag, Table table) {
  Bytes count = {0};
  PUT(&count, table.count);
  append(file, tag, 4);
  append(file, &(uint64_t){count.size + table.records.size}, 8);
  append(file, &(uint32_t){0}, 4);
  append(file, count.data, count.size);
  append(file, table.records.data, table.records.size);
}

Bytes drafted_file(void) {
  Table objects = draft.objects;
  if (objects.count == 0) add_record(&objects, INTS(kind_tensor, 1, draft.tensors.count - 1));
  Bytes file = {0};
  append(&file, "\x89libtg\r\n", 8);
  append(&file, (uint32_t[]){1, (uint32_t)(7 + draft.unknown_sections), 0}, 12);
  add_section(&file, "BLKS", draft.blocks);
  add_section(&file, "CUTS", draft.cuts);
  add_section(&file, "DEVS", draft.devices);
  add_section(&file, "NODE", draft.nodes);
  add_section(&file, "OBJS", objects);
  add_section(&file, "TENS", draft.tensors);
  add_section(&file, "VALS", draft.values);
  for (int i = 0; i < draft.unknown_sections; i++) {
    add_section(&file, text("xx%c%c", 'a' + i / 26, 'a' + i % 26), (Table){0});
  }
  while (file.size % 64 != 0) PUT(&file, 0);
  append(&file, (float[]){1, 2, 3, 4}, 16);
  return file;
}

void* load_drafted(Bytes file) { return tg_load_bytes(cpu, file.data, file.size, "checksums=off"); }
