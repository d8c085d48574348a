// Makes the call that a list of Ffi.argument describes. No OCaml code runs between its first step and its last, except
// in callbacks, so no exception can leave a handle pinned or memory taken.
#include <caml/alloc.h>
#include <caml/bigarray.h>
#include <caml/callback.h>
#include <caml/memory.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stubs.h"

// The constructors of ffi.ml.
enum result { AS_INT32, AS_INT64, AS_FLOAT, AS_SCALAR, AS_TEXT, AS_LENT_TEXT, AS_HANDLE };
enum tag {
  CODE,
  DEVICE,
  INT32,
  INT,
  INT64,
  FLOAT,
  SCALAR,
  TEXT,
  COPY,
  BUFFER,
  HANDLE,
  ITEMS,
  PAIR,
  ROOM,
  LIST,
  DIRECT
};
enum duration { SHORT, BY_SIZE, LONG };

// An operator whose work is the square of its size takes some tens of milliseconds over this much.
#define MOST_SHORT_WORK 4096.0
// A larger number is no size, but the open end of a slice.
#define LARGEST_SIZE 0x1p61

#define FOR_EACH(cell, list) for (value cell = (list); cell != Val_emptylist; cell = Field(cell, 1))

struct room {
  enum result result;
  int kind;
  // For a list, the array's address and its length, and a count of 1.
  char* start;
  int* length;
  int count;
};

struct call {
  value name;
  // The product of the sizes so far, or 0 if they do not matter.
  double work;
  // Each block from malloc begins with the address of the one before.
  void** blocks;
  size_t used;
  atenbind_slot space[256];
  ab_error_kind refused;
  char refusal[512];
};

static void refuse(struct call* call, ab_error_kind kind, const char* argument, const char* cause) {
  if (call->refused) return;
  call->refused = kind;
  const char* const format = *argument ? "%s: argument '%s' %s" : "%s: %s%s";
  snprintf(call->refusal, sizeof call->refusal, format, String_val(call->name), argument, cause);
}

// Memory that lasts for the call, or NULL once the call has been refused for the lack of it.
static void* take(struct call* call, size_t size) {
  const size_t slots = (size + sizeof(atenbind_slot) - 1) / sizeof(atenbind_slot);
  if (slots <= sizeof call->space / sizeof(atenbind_slot) - call->used) {
    call->used += slots;
    return call->space + call->used - slots;
  }
  void** block = malloc(sizeof(void*) + size);
  if (!block) {
    refuse(call, AB_ERROR_OUT_OF_MEMORY, "", "cannot allocate memory for the arguments");
    return NULL;
  }
  *block = call->blocks;
  call->blocks = block;
  return block + 1;
}

static void give_back(struct call* call) {
  for (void **block = call->blocks, **before; block; block = before) {
    before = *block;
    free(block);
  }
}

static size_t length_of(value list) {
  size_t length = 0;
  FOR_EACH(cell, list)++ length;
  return length;
}

// While a handle is pinned, freeing it only takes note, and the last call to unpin it frees it.
static void set_pinned(value argument, bool is_pinned) {
  if (Is_long(argument)) return;
  if (Tag_val(argument) == HANDLE) {
    const value block = Field(argument, 1);
    if (is_pinned) {
      add_to_state(Held_val(block), USER);
    } else if (add_to_state(Held_val(block), -USER) == USER + FREED) {
      atenbind_finalise(block);
    }
  } else if (Tag_val(argument) == PAIR) {
    set_pinned(Field(argument, 0), is_pinned);
  } else if (Tag_val(argument) == ITEMS) {
    FOR_EACH(cell, Field(argument, 0)) set_pinned(Field(cell, 0), is_pinned);
  }
}

static void weigh(struct call* call, double number) {
  const double size = number < 0 ? -number : number;
  if (size > 1 && size < LARGEST_SIZE) call->work *= size;
}

// Any call may have to wait for an accelerator.
static void weigh_device(struct call* call, ab_device device) {
  if (device != AB_CPU) weigh(call, 2 * MOST_SHORT_WORK);
}

static void weigh_tensor(struct call* call, ab_tensor tensor) {
  if (!tensor || call->work == 0 || call->work > MOST_SHORT_WORK) return;
  int64_t numel = 0;
  ab_device device = AB_NONE;
  ab_error* error = ab_tensor_numel(&numel, tensor);
  if (!error) error = ab_tensor_device(&device, tensor);
  if (error) ab_error_free(error);
  weigh(call, numel);
  weigh_device(call, device);
}

static void* handle_of(struct call* call, value argument) {
  struct held* held = Held_val(Field(argument, 1));
  if (held->state & FREED) {
    refuse(call, AB_ERROR_VALUE, String_val(Field(argument, 0)), "was freed");
    return NULL;
  }
  if (held->kind == TENSOR_KIND) weigh_tensor(call, held->handle);
  return held->handle;
}

static void* copy_of(struct call* call, value text) {
  const size_t size = caml_string_length(text) + 1;
  void* copy = take(call, size);
  return copy ? memcpy(copy, String_val(text), size) : NULL;
}

static size_t argument_size(value argument) {
  if (Is_long(argument)) return sizeof(void*);
  const enum tag tag = Tag_val(argument);
  return tag <= INT32 ? sizeof(int32_t) : tag == SCALAR ? sizeof(ab_scalar) : sizeof(int64_t);
}

static void put(struct call* call, value argument, void* to);

static void* array_of(struct call* call, value items) {
  if (items == Val_emptylist) return call->space;
  const size_t size = argument_size(Field(items, 0));
  char *const start = take(call, size * length_of(items)), *to = start;
  if (!start) return NULL;
  FOR_EACH(cell, items) {
    put(call, Field(cell, 0), to);
    to += size;
  }
  return start;
}

static void put(struct call* call, value argument, void* to) {
  if (Is_long(argument)) {
    memset(to, 0, sizeof(atenbind_slot));
    return;
  }
  const value first = Field(argument, 0);
  switch (Tag_val(argument)) {
    case CODE:
      *(int32_t*)to = Long_val(first);
      break;
    case DEVICE:
      weigh_device(call, *(int32_t*)to = Long_val(first));
      break;
    case INT32: {
      const intnat number = Long_val(Field(argument, 1));
      if (number != (int32_t)number) refuse(call, AB_ERROR_VALUE, String_val(first), "does not fit 32 bits");
      *(int32_t*)to = number;
      break;
    }
    case INT:
      weigh(call, *(int64_t*)to = Long_val(first));
      break;
    case INT64:
      weigh(call, *(int64_t*)to = Int64_val(first));
      break;
    case FLOAT:
      weigh(call, *(double*)to = Double_val(first));
      break;
    case SCALAR:
      *(ab_scalar*)to = (ab_scalar){Int_val(first), Int64_val(Field(argument, 1)), Double_val(Field(argument, 2)),
                                    Double_val(Field(argument, 3))};
      break;
    case TEXT:
      if (!caml_string_is_c_safe(Field(argument, 1))) refuse(call, AB_ERROR_VALUE, String_val(first), "holds a NUL");
      *(void**)to = copy_of(call, Field(argument, 1));
      break;
    case COPY:
      *(void**)to = copy_of(call, first);
      break;
    case BUFFER:
      *(void**)to = Caml_ba_data_val(first);
      break;
    case HANDLE:
      *(void**)to = handle_of(call, argument);
      break;
    case ITEMS:
      *(void**)to = array_of(call, first);
      break;
  }
}

static size_t result_size(enum result result) {
  return result == AS_INT32 ? sizeof(int32_t) : result == AS_SCALAR ? sizeof(ab_scalar) : sizeof(int64_t);
}

static struct room room_for(value result, int count) {
  if (Is_long(result)) return (struct room){.result = Int_val(result), .count = count};
  return (struct room){.result = AS_HANDLE, .kind = Int_val(Field(result, 0)), .count = count};
}

// Fills the slots from 1 on, and returns the number of rooms.
static int lay_out(struct call* call, value arguments, atenbind_slot* slots, struct room* rooms) {
  atenbind_slot* slot = slots + 1;
  struct room* room = rooms;
  FOR_EACH(cell, arguments) {
    const value argument = Field(cell, 0);
    switch (Is_long(argument) ? CODE : Tag_val(argument)) {
      case PAIR:
        put(call, Field(argument, 0), slot++);
        put(call, Field(argument, 1), slot++);
        break;
      case ROOM:
        *room = room_for(Field(argument, 0), Int_val(Field(argument, 1)));
        slot++->pointer = room->start = take(call, room->count * result_size(room->result));
        ++room;
        break;
      case LIST:
        *room = room_for(Field(argument, 0), 1);
        slot++->pointer = room->start = take(call, sizeof(void*));
        slot++->pointer = room++->length = take(call, sizeof(int));
        break;
      case DIRECT:
        *room = room_for(Field(argument, 0), 1);
        room++->start = (char*)slots;
        break;
      default:
        put(call, argument, slot++);
    }
  }
  return room - rooms;
}

static value scalar_of(const ab_scalar* scalar) {
  CAMLparam0();
  CAMLlocal1(fields);
  fields = caml_alloc_tuple(4);
  Store_field(fields, 0, Val_int(scalar->kind));
  Store_field(fields, 1, caml_copy_int64(scalar->integer));
  Store_field(fields, 2, caml_copy_double(scalar->real));
  Store_field(fields, 3, caml_copy_double(scalar->imag));
  CAMLreturn(fields);
}

static value element_of(const struct room* room, char* start, int index) {
  void* const from = start + index * result_size(room->result);
  switch (room->result) {
    case AS_INT32:
      return Val_long(*(int32_t*)from);
    case AS_INT64:
      return caml_copy_int64(*(int64_t*)from);
    case AS_FLOAT:
      return caml_copy_double(*(double*)from);
    case AS_SCALAR:
      return scalar_of(from);
    case AS_TEXT:
    case AS_LENT_TEXT: {
      const value text = caml_copy_string(*(char**)from);
      if (room->result == AS_TEXT) ab_list_free(*(char**)from);
      return text;
    }
    default:
      return atenbind_adopt(room->kind, *(void**)from);
  }
}

static value list_of(const struct room* room) {
  CAMLparam0();
  CAMLlocal3(list, element, cell);
  char* const start = *(char**)room->start;
  list = Val_emptylist;
  for (int index = *room->length; index-- > 0; list = cell) {
    element = element_of(room, start, index);
    cell = caml_alloc_small(2, Tag_cons);
    Field(cell, 0) = element;
    Field(cell, 1) = list;
  }
  ab_list_free(start);
  CAMLreturn(list);
}

static value result_of(const struct room* room, int index) {
  return room->length ? list_of(room) : element_of(room, room->start, index);
}

static value results_of(const struct room* rooms, int room_count) {
  int count = 0;
  for (int at = 0; at < room_count; ++at) count += rooms[at].count;
  if (count <= 1) return count ? result_of(rooms, 0) : Val_unit;
  CAMLparam0();
  CAMLlocal1(results);
  results = caml_alloc_tuple(count);
  for (int at = 0, field = 0; at < room_count; ++at) {
    for (int index = 0; index < rooms[at].count; ++index, ++field) {
      Store_field(results, field, result_of(rooms + at, index));
    }
  }
  CAMLreturn(results);
}

// `name` must be an OCaml value already, and `error`, if there is one, owns `message`.
static _Noreturn void fail(ab_error_kind kind, value name, const char* message, ab_error* error) {
  CAMLparam1(name);
  CAMLlocalN(fields, 4);
  fields[0] = Val_int(kind);
  fields[1] = name;
  fields[2] = caml_copy_string(message);
  fields[3] = caml_copy_int64(error ? ab_error_token(error) : 0);
  ab_error_free(error);
  caml_callbackN(*caml_named_value("atenbind.fail"), 4, fields);
  abort();
}

void atenbind_raise(ab_error* error) {
  fail(ab_error_get_kind(error), caml_copy_string(ab_error_operator(error)), ab_error_message(error), error);
}

value atenbind_run(value duration, value name, value key, value arguments) {
  CAMLparam2(name, arguments);
  // Not an initialiser, which would clear the arrays too.
  struct call call;
  call.name = name;
  call.work = Int_val(duration) == BY_SIZE;
  call.blocks = NULL;
  call.used = 0;
  call.refused = 0;
  ab_ocaml_runtime_lock = LOCK_HELD;

  size_t count = 0;
  FOR_EACH(cell, arguments) {
    set_pinned(Field(cell, 0), true);
    ++count;
  }
  atenbind_slot slots[1 + 2 * count];
  struct room rooms[1 + count];
  const int room_count = lay_out(&call, arguments, slots, rooms);
  slots[0].pointer = NULL;
  if (!call.refused) {
    const bool is_long = Int_val(duration) == LONG || call.work > MOST_SHORT_WORK;
    if (is_long) release_lock();
    atenbind_dispatch(Long_val(key), slots);
    if (is_long) acquire_lock();
  }
  FOR_EACH(cell, arguments) set_pinned(Field(cell, 0), false);

  const bool is_direct = room_count == 1 && rooms->start == (char*)slots;
  ab_error* const error = is_direct ? NULL : slots[0].pointer;
  const value results = call.refused || error ? Val_unit : results_of(rooms, room_count);
  give_back(&call);
  if (call.refused) fail(call.refused, name, call.refusal, NULL);
  if (error) atenbind_raise(error);
  CAMLreturn(results);
}
