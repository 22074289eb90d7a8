/* A whole back end in C. It compiles a shader for v3d, runs one pass of its own, selects
 * instructions, allocates registers and prints the listing. docs/guides/driver.md walks through it.
 *
 *   cc back_end.c $(pkg-config --cflags --libs weft) -o back_end
 *   ./back_end [--verify] [--registers COUNT] [--spec ID=NUMBER]... SHADER.spv
 *
 * The machine is made up. Each invocation has 32-bit registers and a stack for spills. A source is
 * a register or an immediate, and an instruction reads all its sources before it writes. True is
 * all ones, and a number of 8 or 16 bits is kept zero-extended. In the listing, `:` joins the words
 * of one operand:
 *
 *   r0:r1 = ld.buffer 0x2, r3 storage=uniform
 *   jz r0, L4
 */
#include <weft/weft.h>

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static WeftContext *context;

static _Noreturn void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("back_end: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(1);
}

static void check(WeftResult result) {
  if (result != WEFT_SUCCESS)
    fail("%s", weft_context_error(context));
}

static void *zeroed(size_t count, size_t size) {
  void *block = calloc(count + 1, size);
  if (block == NULL)
    fail("out of memory");
  return block;
}

/* Returns the array, with room for one item more than `count`. It doubles at each power of two. */
static void *with_room(void *items, uint32_t count, size_t size) {
  if ((count & (count - 1)) != 0)
    return items;
  void *grown = realloc(items, (2 * (size_t)count + 1) * size);
  if (grown == NULL)
    fail("out of memory");
  return grown;
}

/* ---- The driver's own pass ---- */

/* The machine can shift and add in one instruction, which suits the offsets of array elements.
 *
 *   iadd(shl(a, 4), b)    ->    shift_add(a, b) index0=4 */
static WeftOp shift_add;

static void fuse_shifts(void *user, WeftShader *shader, WeftBuilder *builder) {
  (void)user;
  check(weft_shader_analyze(shader, NULL));
  for (WeftValue sum = weft_next(shader, 0); sum != 0; sum = weft_next(shader, sum)) {
    if (weft_instruction(shader, sum).op != WEFT_OP_IADD)
      continue;
    for (uint32_t side = 0; side < 2; ++side) {
      const WeftValue shift = weft_operand(shader, sum, side);
      uint64_t amount;
      if (weft_instruction(shader, shift).op != WEFT_OP_SHL ||
          !weft_constant(shader, weft_operand(shader, shift, 1), 0, &amount) || amount >= 32 ||
          weft_user(shader, shift, 1, NULL) != 0) /* with a second user the shift would stay */
        continue;
      const WeftValue operands[] = {weft_operand(shader, shift, 0),
                                    weft_operand(shader, sum, 1 - side)};
      weft_position_before(builder, sum);
      weft_replace(builder, sum,
                   weft_build_instruction(builder, shift_add, weft_type_of(shader, sum), 2,
                                          operands,
                                          weft_attribute_bits(WEFT_ATTRIBUTE_INDEX0, amount)));
      break;
    }
  }
}

static const WeftPass fuse_shifts_pass = {.name = "fuse_shifts",
                                          .run = fuse_shifts,
                                          .clean_up = "remove_dead_code",
                                          .before = "check_ops"};

/* What the hardware does, for Weft's interpreter. */
static void run_shift_add(void *user, const WeftIntrinsicCall *call) {
  (void)user;
  call->results[0].bits = (call->operands[0].bits << call->index0) + call->operands[1].bits;
}

/* ---- The machine's code ---- */

typedef enum OperandKind { IMMEDIATE, REGISTER, LABEL } OperandKind;

typedef struct Operand {
  OperandKind kind;
  uint32_t number; /* a register is virtual until the listing is printed */
} Operand;

enum { MOST_RESULTS = 4, MOST_SOURCES = 20 };

/* One without a mnemonic is the place of the label in its first source. */
typedef struct Instruction {
  const char *mnemonic;
  uint32_t result_count, source_count;
  Operand results[MOST_RESULTS], sources[MOST_SOURCES];
  const char *roles[MOST_SOURCES]; /* of an operand's first word, its name or ""; else null */
  char fields[128];
} Instruction;

static Instruction *code;
static uint32_t code_size, register_count, label_count;

static Operand immediate(uint32_t bits) { return (Operand){IMMEDIATE, bits}; }
static Operand new_register(void) { return (Operand){REGISTER, register_count++}; }

/* The next three add to the latest instruction. */
static void add_result(Operand result) {
  Instruction *last = &code[code_size - 1];
  if (last->result_count == MOST_RESULTS)
    fail("%s has too many results", last->mnemonic);
  last->results[last->result_count++] = result;
}

static void add_source(const char *role, Operand source) {
  Instruction *last = &code[code_size - 1];
  if (last->source_count == MOST_SOURCES)
    fail("%s has too many sources", last->mnemonic);
  last->roles[last->source_count] = role;
  last->sources[last->source_count++] = source;
}

static void add_field(const char *format, ...) {
  char *fields = code[code_size - 1].fields;
  const size_t used = strlen(fields);
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(fields + used, sizeof code->fields - used, format, arguments);
  va_end(arguments);
  if (used + (size_t)length >= sizeof code->fields)
    fail("%s has too many fields", code[code_size - 1].mnemonic);
}

static void emit(const char *mnemonic) {
  code = with_room(code, code_size, sizeof *code);
  code[code_size++] = (Instruction){.mnemonic = mnemonic};
}

static void emit_move(Operand to, Operand from) {
  emit("mov");
  add_result(to);
  add_source("", from);
}

static Operand emit_binary(const char *mnemonic, Operand a, Operand b) {
  const Operand result = new_register();
  emit(mnemonic);
  add_result(result);
  add_source("", a);
  add_source("", b);
  return result;
}

/* ---- Instruction selection ---- */

static WeftShader *shader;

/* The words of each value lie side by side in `words`. A constant is immediates, and `construct`,
 * `extract` and most bitcasts only give other names to words, so none of them costs anything. */
static Operand *words;
static uint32_t word_total;
static uint32_t *first_word; /* by value, plus one; 0 until it is needed */
static uint32_t *labels;     /* likewise */

static WeftValue operand(WeftValue v, uint32_t index) { return weft_operand(shader, v, index); }
static WeftType type_of(WeftValue v) { return weft_instruction(shader, v).type; }

static uint32_t word_count(WeftValue v) {
  return type_of(v).components * (type_of(v).width == 64 ? 2 : 1);
}

/* It is valid until the words of another value are first asked for. */
static Operand *word(WeftValue v, uint32_t index) {
  if (first_word[v] == 0) {
    first_word[v] = word_total + 1;
    const WeftType type = type_of(v);
    const bool is_global = (weft_instruction(shader, v).traits >> WEFT_TRAIT_GLOBAL & 1) != 0;
    for (uint32_t i = 0; i < word_count(v); ++i) {
      uint64_t bits; /* zero where it is undefined */
      weft_constant(shader, v, type.width == 64 ? i / 2 : i, &bits);
      bits = type.kind == WEFT_KIND_BOOL ? -bits : type.width == 64 ? bits >> i % 2 * 32 : bits;
      words = with_room(words, word_total, sizeof *words);
      words[word_total++] = is_global ? immediate((uint32_t)bits) : new_register();
    }
  }
  return &words[first_word[v] - 1 + index];
}

static void name_word(WeftValue v, uint32_t index, Operand value) { *word(v, index) = value; }

static Operand label_of(WeftValue v) {
  if (labels[v] == 0)
    labels[v] = ++label_count;
  return (Operand){LABEL, labels[v]};
}

static void add_results(WeftValue v) {
  for (uint32_t i = 0; i < word_count(v); ++i)
    add_result(*word(v, i));
}

static void add_operand(const char *role, WeftValue v) {
  for (uint32_t i = 0; i < word_count(v); ++i)
    add_source(i == 0 ? role : NULL, *word(v, i));
}

/* The machine's instruction has the same operands and results as Weft's. */
static void select_as(WeftValue v, const char *mnemonic) {
  emit(mnemonic);
  add_results(v);
  for (uint32_t i = 0; operand(v, i) != 0; ++i)
    add_operand("", operand(v, i));
}

static void select_with_immediate(WeftValue v, const char *mnemonic, uint32_t bits) {
  select_as(v, mnemonic);
  add_source("", immediate(bits));
}

/* An attribute becomes a field. A number is left out where it is zero. */
static void add_attribute(WeftValue v, const char *name, WeftAttribute attribute) {
  const uint64_t value = weft_attribute(shader, v, attribute);
  int length;
  const char *choice = weft_choice_name(attribute, value, &length);
  if (length != 0 && (length != 4 || strncmp(choice, "none", 4) != 0))
    add_field(" %s=%.*s", name, length, choice);
  else if (length == 0 && value != 0)
    add_field(" %s=%" PRIu64, name, value);
}

static uint32_t low_bits(uint32_t width) { return UINT32_MAX >> (32 - width); }

/* Takes narrow components out of words, or packs them into words. */
static void select_bitcast(WeftValue v) {
  const WeftValue source = operand(v, 0);
  const uint32_t from = type_of(source).width < 32 ? type_of(source).width : 32;
  const uint32_t to = type_of(v).width < 32 ? type_of(v).width : 32;
  for (uint32_t i = 0; i < word_count(v); ++i) {
    Operand result = *word(source, i * to / from);
    if (to < from)
      result = emit_binary("and", emit_binary("shr", result, immediate(i * to % from)),
                           immediate(low_bits(to)));
    for (uint32_t shift = from; shift < to; shift += from) {
      const Operand part = *word(source, (i * to + shift) / from);
      result = emit_binary("or", result, emit_binary("shl", part, immediate(shift)));
    }
    name_word(v, i, result);
  }
}

static void select_integer_conversion(WeftValue v, bool is_signed) {
  const uint32_t from = type_of(operand(v, 0)).width, to = type_of(v).width;
  Operand result = *word(operand(v, 0), 0);
  if (is_signed && from < to)
    result =
        emit_binary("sar", emit_binary("shl", result, immediate(32 - from)), immediate(32 - from));
  if (to < 32)
    result = emit_binary("and", result, immediate(low_bits(to)));
  name_word(v, 0, result);
}

static const char *comparison_of(WeftValue v) {
  static const struct {
    WeftOp op;
    const char *mnemonic;
  } all[] = {{WEFT_OP_IEQ, "eq"},  {WEFT_OP_INE, "ne"},   {WEFT_OP_SLT, "lt"},
             {WEFT_OP_SLE, "le"},  {WEFT_OP_ULT, "ltu"},  {WEFT_OP_ULE, "leu"},
             {WEFT_OP_FEQ, "feq"}, {WEFT_OP_FNEU, "fne"}, {WEFT_OP_FLT, "flt"},
             {WEFT_OP_FLE, "fle"}};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) {
    if (all[i].op == weft_attribute(shader, v, WEFT_ATTRIBUTE_OPERATION))
      return all[i].mnemonic;
  }
  fail("the machine has no such comparison");
}

static void add_image_fields(WeftValue v) {
  add_attribute(v, "dim", WEFT_ATTRIBUTE_DIM);
  add_attribute(v, "arrayed", WEFT_ATTRIBUTE_ARRAYED);
  add_attribute(v, "texel", WEFT_ATTRIBUTE_TEXEL);
  add_attribute(v, "packing", WEFT_ATTRIBUTE_PACKING);
  add_attribute(v, "retyped", WEFT_ATTRIBUTE_RETYPED);
}

/* The `*_binding` sources only say where a slot came from, so the machine does not need them. */
static void select_texture(WeftValue v, const char *mnemonic) {
  static const struct {
    WeftSource source;
    const char *role;
  } all[] = {{WEFT_SOURCE_TEXTURE_INDEX, "texture"},
             {WEFT_SOURCE_SAMPLER_INDEX, "sampler"},
             {WEFT_SOURCE_COORD, "coord"},
             {WEFT_SOURCE_COMPARATOR, "compare"},
             {WEFT_SOURCE_OFFSET, "offset"},
             {WEFT_SOURCE_BIAS, "bias"},
             {WEFT_SOURCE_LOD, "lod"},
             {WEFT_SOURCE_PLANE, "plane"},
             {WEFT_SOURCE_TEXTURE_BINDING, NULL},
             {WEFT_SOURCE_SAMPLER_BINDING, NULL}};
  emit(mnemonic);
  add_results(v);
  uint32_t known = 0;
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) {
    const WeftValue source = weft_texture_source(shader, v, all[i].source);
    known += source != 0;
    if (source != 0 && all[i].role != NULL)
      add_operand(all[i].role, source);
  }
  if (known != weft_instruction(shader, v).operand_count)
    fail("%s has a source that the machine does not take", mnemonic);
  add_image_fields(v);
  add_attribute(v, "component", WEFT_ATTRIBUTE_COMPONENT);
}

static void select_image(WeftValue v, const char *mnemonic) {
  select_as(v, mnemonic);
  add_image_fields(v);
  add_attribute(v, "format", WEFT_ATTRIBUTE_FORMAT);
  add_attribute(v, "raw", WEFT_ATTRIBUTE_RAW);
  if (weft_instruction(shader, v).op == WEFT_OP_IMAGE_ATOMIC)
    add_attribute(v, "op", WEFT_ATTRIBUTE_ATOMIC);
}

/* The machine has no caches and keeps its accesses in order, so scopes and semantics say nothing
 * new to it. */
static void select_memory(WeftValue v, const char *mnemonic) {
  const WeftInstruction it = weft_instruction(shader, v);
  const WeftType data =
      it.type.kind != WEFT_KIND_VOID ? it.type : type_of(operand(v, it.operand_count - 1));
  select_as(v, mnemonic);
  add_attribute(v, "storage", WEFT_ATTRIBUTE_STORAGE);
  if (data.width < 32)
    add_field(" bits=%" PRIu32, data.width);
  if ((it.traits >> WEFT_TRAIT_ATOMIC & 1) != 0)
    add_attribute(v, "op", WEFT_ATTRIBUTE_ATOMIC);
}

static void select_io(WeftValue v, const char *mnemonic, bool is_builtin) {
  select_as(v, mnemonic);
  if (is_builtin)
    add_attribute(v, "builtin", WEFT_ATTRIBUTE_BUILTIN);
  else
    add_field(" location=%" PRIu64, weft_attribute(shader, v, WEFT_ATTRIBUTE_LOCATION));
  add_attribute(v, "component", WEFT_ATTRIBUTE_FIRST_COMPONENT);
  add_attribute(v, "second_source", WEFT_ATTRIBUTE_SECOND_SOURCE);
  add_attribute(v, "from_zero", WEFT_ATTRIBUTE_FROM_ZERO);
  add_attribute(v, "with_cull", WEFT_ATTRIBUTE_WITH_CULL);
}

/* Copies the arguments of `v` into the params that follow `target`. All the copies must seem to
 * happen at once, since an argument may be one of those params. So one that is goes through a
 * temporary. The params' registers were made one after another, which makes that easy to see. */
static void pass_arguments(WeftValue v, WeftValue target) {
  const WeftInstruction it = weft_instruction(shader, v);
  uint32_t lowest = UINT32_MAX, count = 0;
  for (WeftValue param = weft_next(shader, target);
       weft_instruction(shader, param).op == WEFT_OP_PARAM; param = weft_next(shader, param)) {
    const uint32_t first = word(param, 0)->number;
    lowest = count == 0 ? first : lowest;
    count += word_count(param);
  }
  Operand *sources = zeroed(count, sizeof *sources);
  for (uint32_t i = it.first_argument, at = 0; i < it.operand_count; ++i) {
    for (uint32_t k = 0; k < word_count(operand(v, i)); ++k, ++at) {
      const Operand source = sources[at] = *word(operand(v, i), k);
      if (source.kind == REGISTER && source.number - lowest < at) /* it is overwritten earlier */
        emit_move(sources[at] = new_register(), source);
    }
  }
  for (uint32_t i = 0; i < count; ++i)
    emit_move((Operand){REGISTER, lowest + i}, sources[i]);
  free(sources);
}

static void select_jump(WeftValue v) {
  pass_arguments(v, weft_destination(shader, v));
  emit("jump");
  add_source("", label_of(weft_destination(shader, v)));
}

static void select_label(WeftValue v) {
  emit(NULL);
  add_source("", label_of(v));
}

static _Noreturn void refuse_op(WeftOp op) {
  int length;
  const char *name = weft_op_name(context, op, &length);
  fail("the machine has no instruction for %.*s", length, name);
}

/* There is a case for each op that `weft targets v3d --ops` lists. */
static void select_instruction(WeftValue v) {
  const WeftInstruction it = weft_instruction(shader, v);
  /* clang-format off */
  switch (it.op) {
  case WEFT_OP_FUNCTION: break;
  case WEFT_OP_PARAM: break; /* the jumps have filled it */
  case WEFT_OP_IF:
    select_as(v, "jz");
    add_source("", label_of(weft_destination(shader, v)));
    break;
  case WEFT_OP_LOOP:
    pass_arguments(v, v);
    select_label(v);
    break;
  case WEFT_OP_ELSE:
  case WEFT_OP_CONTINUING:
  case WEFT_OP_END: select_label(v); break;
  case WEFT_OP_EXIT:
  case WEFT_OP_CONTINUE:
  case WEFT_OP_REPEAT: select_jump(v); break;
  case WEFT_OP_RETURN: select_as(v, "halt"); break;
  case WEFT_OP_UNREACHABLE: select_as(v, "trap"); break;

  case WEFT_OP_CONSTRUCT:
    for (uint32_t i = 0, each = word_count(operand(v, 0)); i < word_count(v); ++i)
      name_word(v, i, *word(operand(v, i / each), i % each));
    break;
  case WEFT_OP_EXTRACT: {
    const uint32_t first = (uint32_t)weft_attribute(shader, v, WEFT_ATTRIBUTE_INDEX) * word_count(v);
    for (uint32_t i = 0; i < word_count(v); ++i)
      name_word(v, i, *word(operand(v, 0), first + i));
    break;
  }
  case WEFT_OP_MASK_TO_BOOL:
  case WEFT_OP_BOOL_TO_MASK:
    for (uint32_t i = 0; i < word_count(v); ++i)
      name_word(v, i, *word(operand(v, 0), i));
    break;
  case WEFT_OP_BITCAST: select_bitcast(v); break;
  case WEFT_OP_COMPARE_MASK: select_as(v, comparison_of(v)); break;
  case WEFT_OP_SELECT_MASK: select_as(v, "sel"); break;

  case WEFT_OP_FADD: select_as(v, "fadd"); break;
  case WEFT_OP_FSUB: select_as(v, "fsub"); break;
  case WEFT_OP_FMUL: select_as(v, "fmul"); break;
  case WEFT_OP_FNEG: select_with_immediate(v, "xor", 0x80000000); break;
  case WEFT_OP_FABS: select_with_immediate(v, "and", 0x7fffffff); break;
  case WEFT_OP_NMIN: select_as(v, "fmin"); break;
  case WEFT_OP_NMAX: select_as(v, "fmax"); break;
  case WEFT_OP_FSAT: select_as(v, "fsat"); break;
  case WEFT_OP_FLOOR: select_as(v, "floor"); break;
  case WEFT_OP_CEIL: select_as(v, "ceil"); break;
  case WEFT_OP_FTRUNC: select_as(v, "trunc"); break;
  case WEFT_OP_FROUND_EVEN: select_as(v, "round"); break;
  case WEFT_OP_FRCP: select_as(v, "rcp"); break;
  case WEFT_OP_RSQRT: select_as(v, "rsq"); break;
  case WEFT_OP_EXP2: select_as(v, "exp2"); break;
  case WEFT_OP_LOG2: select_as(v, "log2"); break;
  case WEFT_OP_SIN: select_as(v, "sin"); break;
  case WEFT_OP_COS: select_as(v, "cos"); break;

  case WEFT_OP_IADD: select_as(v, "add"); break;
  case WEFT_OP_ISUB: select_as(v, "sub"); break;
  case WEFT_OP_IMUL: select_as(v, "mul"); break;
  case WEFT_OP_INEG: name_word(v, 0, emit_binary("sub", immediate(0), *word(operand(v, 0), 0))); break;
  case WEFT_OP_IAND: select_as(v, "and"); break;
  case WEFT_OP_IOR: select_as(v, "or"); break;
  case WEFT_OP_IXOR: select_as(v, "xor"); break;
  case WEFT_OP_INOT: select_with_immediate(v, "xor", UINT32_MAX); break;
  case WEFT_OP_SHL: select_as(v, "shl"); break;
  case WEFT_OP_SSHR: select_as(v, "sar"); break;
  case WEFT_OP_USHR: select_as(v, "shr"); break;
  case WEFT_OP_SMIN: select_as(v, "min"); break;
  case WEFT_OP_SMAX: select_as(v, "max"); break;
  case WEFT_OP_UMIN: select_as(v, "minu"); break;
  case WEFT_OP_UMAX: select_as(v, "maxu"); break;
  case WEFT_OP_FIND_UMSB: select_as(v, "msb"); break;

  case WEFT_OP_F2S: select_as(v, "ftoi"); break;
  case WEFT_OP_F2U: select_as(v, "ftou"); break;
  case WEFT_OP_S2F: select_as(v, "itof"); break;
  case WEFT_OP_U2F: select_as(v, "utof"); break;
  case WEFT_OP_S2S: select_integer_conversion(v, true); break;
  case WEFT_OP_U2U: select_integer_conversion(v, false); break;
  case WEFT_OP_F2F:
    select_as(v, it.type.width == type_of(operand(v, 0)).width ? "mov" : it.type.width == 16 ? "ftoh" : "htof");
    add_attribute(v, "rounding", WEFT_ATTRIBUTE_ROUNDING);
    break;
  case WEFT_OP_PACK_HALF2X16: select_as(v, "packh"); break;
  case WEFT_OP_UNPACK_HALF2X16: select_as(v, "unpackh"); break;

  case WEFT_OP_TEX:
  case WEFT_OP_TXB:
  case WEFT_OP_TXL: select_texture(v, "sample"); break;
  case WEFT_OP_TXF: select_texture(v, "fetch"); break;
  case WEFT_OP_TG4: select_texture(v, "gather"); break;
  case WEFT_OP_TXS: select_texture(v, "tex.size"); break;
  case WEFT_OP_LOD: select_texture(v, "tex.lod"); break;
  case WEFT_OP_TEXTURE_LEVELS: select_texture(v, "tex.levels"); break;
  case WEFT_OP_TEXTURE_SAMPLES: select_texture(v, "tex.samples"); break;
  case WEFT_OP_IMAGE_LOAD: select_image(v, "ld.image"); break;
  case WEFT_OP_IMAGE_STORE: select_image(v, "st.image"); break;
  case WEFT_OP_IMAGE_ATOMIC: select_image(v, "atom.image"); break;
  case WEFT_OP_IMAGE_SIZE: select_image(v, "size.image"); break;

  case WEFT_OP_LOAD_BUFFER: select_memory(v, "ld.buffer"); break;
  case WEFT_OP_STORE_BUFFER: select_memory(v, "st.buffer"); break;
  case WEFT_OP_ATOMIC_BUFFER: select_memory(v, "atom.buffer"); break;
  case WEFT_OP_BUFFER_SIZE: select_memory(v, "size.buffer"); break;
  case WEFT_OP_LOAD_AT: select_memory(v, "ld"); break;
  case WEFT_OP_STORE_AT: select_memory(v, "st"); break;
  case WEFT_OP_ATOMIC_AT: select_memory(v, "atom"); break;
  case WEFT_OP_LOAD_GLOBAL: select_memory(v, "ld.global"); break;
  case WEFT_OP_STORE_GLOBAL: select_memory(v, "st.global"); break;
  case WEFT_OP_ATOMIC_GLOBAL: select_memory(v, "atom.global"); break;
  case WEFT_OP_BARRIER:
    if (weft_attribute(shader, v, WEFT_ATTRIBUTE_EXECUTION) == WEFT_SCOPE_WORKGROUP)
      select_as(v, "barrier");
    break;

  case WEFT_OP_LOAD_INPUT: select_io(v, "in", false); break;
  case WEFT_OP_LOAD_SYSTEM_VALUE: select_io(v, "in", true); break;
  case WEFT_OP_INTERPOLATE_INPUT:
  case WEFT_OP_INTERPOLATE_SYSTEM_VALUE:
    select_io(v, "interpolate", it.op == WEFT_OP_INTERPOLATE_SYSTEM_VALUE);
    add_attribute(v, "at", WEFT_ATTRIBUTE_AT);
    break;
  case WEFT_OP_STORE_OUTPUT: select_io(v, "out", false); break;
  case WEFT_OP_STORE_BUILTIN_OUTPUT: select_io(v, "out", true); break;
  case WEFT_OP_EMIT_VERTEX:
  case WEFT_OP_END_PRIMITIVE:
    select_as(v, it.op == WEFT_OP_EMIT_VERTEX ? "emit" : "cut");
    add_attribute(v, "stream", WEFT_ATTRIBUTE_INDEX);
    break;

  case WEFT_OP_KILL:
  case WEFT_OP_TERMINATE: select_with_immediate(v, "kill", UINT32_MAX); break;
  case WEFT_OP_KILL_IF:
  case WEFT_OP_TERMINATE_IF: select_as(v, "kill"); break;
  case WEFT_OP_DEMOTE: select_with_immediate(v, "demote", UINT32_MAX); break;
  case WEFT_OP_DEMOTE_IF: select_as(v, "demote"); break;
  case WEFT_OP_IS_HELPER: select_as(v, "helper"); break;
  case WEFT_OP_DDX_FINE:
  case WEFT_OP_DDX_COARSE: select_as(v, "ddx"); break;
  case WEFT_OP_DDY_FINE:
  case WEFT_OP_DDY_COARSE: select_as(v, "ddy"); break;

  case WEFT_OP_ELECT: select_as(v, "elect"); break;
  case WEFT_OP_VOTE_ALL: select_as(v, "all"); break;
  case WEFT_OP_VOTE_ANY: select_as(v, "any"); break;
  case WEFT_OP_VOTE_EQUAL:
    select_as(v, type_of(operand(v, 0)).kind == WEFT_KIND_FLOAT ? "allfeq" : "alleq");
    break;
  case WEFT_OP_BALLOT: select_as(v, "ballot"); break;
  case WEFT_OP_BROADCAST_FIRST: select_as(v, "first"); break;
  case WEFT_OP_SUBGROUP_SHUFFLE: select_as(v, "shuffle"); break;

  default: /* a later Weft may have new ops */
    if (it.op != shift_add)
      refuse_op(it.op);
    select_with_immediate(v, "shladd", (uint32_t)weft_attribute(shader, v, WEFT_ATTRIBUTE_INDEX0));
  }
  /* clang-format on */
}

static void select_instructions(void) {
  first_word = zeroed(weft_value_bound(shader), sizeof *first_word);
  labels = zeroed(weft_value_bound(shader), sizeof *labels);
  for (WeftValue v = weft_next(shader, 0); v != 0; v = weft_next(shader, v))
    select_instruction(v);
  free(words);
  free(first_word);
  free(labels);
}

/* ---- Register allocation, by linear scan ---- */

/* Instruction i reads at time 2i + 1 and writes at time 2i + 2. */
typedef struct Interval {
  uint32_t start, end; /* 0 if it never appears */
  uint32_t place;      /* its register, or if it is spilled its slot of the stack */
  bool is_spilled;
} Interval;

static Interval *intervals; /* by virtual register */
static uint32_t stack_slots;

static void extend(Operand it, uint32_t time) {
  if (it.kind != REGISTER)
    return;
  if (intervals[it.number].start == 0)
    intervals[it.number].start = time;
  intervals[it.number].end = time;
}

static void find_intervals(void) {
  free(intervals);
  intervals = zeroed(register_count, sizeof *intervals);
  uint32_t *label_times = zeroed(label_count, sizeof *label_times);
  for (uint32_t i = 0; i < code_size; ++i) {
    const Instruction *it = &code[i];
    for (uint32_t k = 0; k < it->source_count; ++k)
      extend(it->sources[k], 2 * i + 1);
    for (uint32_t k = 0; k < it->result_count; ++k)
      extend(it->results[k], 2 * i + 2);
    if (it->sources[0].kind != LABEL)
      continue;
    uint32_t *top = &label_times[it->sources[0].number];
    if (it->mnemonic == NULL) {
      *top = 2 * i + 1;
      continue;
    }
    /* A jump back ends a loop. What was live at its top is needed on each trip. */
    for (uint32_t r = 0; *top != 0 && r < register_count; ++r) {
      if (intervals[r].start < *top && intervals[r].end > *top)
        intervals[r].end = 2 * i + 1;
    }
  }
  free(label_times);
}

/* Gives `wanted` a free register. If there is none, it spills the interval that ends last. Those
 * from `first_temporary` on only hold a spilled value for one instruction, and cannot be spilled.
 */
static void assign(uint32_t wanted, uint32_t *holders, uint32_t registers,
                   uint32_t first_temporary) {
  uint32_t victim = wanted < first_temporary ? wanted : UINT32_MAX;
  for (uint32_t r = 0; r < registers; ++r) {
    const uint32_t holder = holders[r];
    if (holder == UINT32_MAX || intervals[holder].end < intervals[wanted].start) {
      holders[intervals[wanted].place = r] = wanted;
      return;
    }
    if (holder < first_temporary &&
        (victim == UINT32_MAX || intervals[holder].end > intervals[victim].end))
      victim = holder;
  }
  if (victim == UINT32_MAX)
    fail("one instruction needs more than %" PRIu32 " registers", registers);
  if (victim != wanted)
    holders[intervals[wanted].place = intervals[victim].place] = wanted;
  intervals[victim].is_spilled = true;
  intervals[victim].place = stack_slots++;
}

/* Returns whether every interval got a register. */
static bool scan(uint32_t registers, uint32_t first_temporary) {
  const uint32_t slots_before = stack_slots;
  uint32_t *holders = memset(zeroed(registers, sizeof *holders), 0xff, registers * sizeof *holders);
  bool *is_seen = zeroed(register_count, sizeof *is_seen);
  for (const Instruction *it = code; it < code + code_size; ++it) {
    for (uint32_t k = 0; k < it->source_count + it->result_count; ++k) {
      const Operand each =
          k < it->source_count ? it->sources[k] : it->results[k - it->source_count];
      if (each.kind != REGISTER || is_seen[each.number])
        continue;
      is_seen[each.number] = true;
      assign(each.number, holders, registers, first_temporary);
    }
  }
  free(holders);
  free(is_seen);
  return stack_slots == slots_before;
}

static bool is_spilled(Operand it) {
  return it.kind == REGISTER && intervals[it.number].is_spilled;
}

/* Each use of a spilled register now reads a temporary, and each definition writes one. */
static void insert_spill_code(void) {
  Instruction *old = code;
  const uint32_t old_size = code_size;
  code = NULL;
  code_size = 0;
  for (Instruction *it = old; it < old + old_size; ++it) {
    for (Operand *source = it->sources; source < it->sources + it->source_count; ++source) {
      if (!is_spilled(*source))
        continue;
      emit("fill");
      add_source("", immediate(intervals[source->number].place));
      add_result(*source = new_register());
    }
    emit(NULL);
    const uint32_t at = code_size - 1;
    code[at] = *it;
    for (uint32_t k = 0; k < it->result_count; ++k) {
      if (!is_spilled(it->results[k]))
        continue;
      emit("spill");
      add_source("", immediate(intervals[it->results[k].number].place));
      add_source("", code[at].results[k] = new_register());
    }
  }
  free(old);
}

static void allocate_registers(uint32_t registers) {
  const uint32_t first_temporary = register_count;
  for (find_intervals(); !scan(registers, first_temporary); find_intervals())
    insert_spill_code();
}

/* ---- The listing ---- */

static void print_operand(Operand it) {
  if (it.kind == REGISTER)
    printf("r%" PRIu32, intervals[it.number].place);
  else
    printf(it.kind == LABEL ? "L%" PRIu32 : "0x%" PRIx32, it.number);
}

/* A move within one register, or a jump over nothing but labels. */
static bool does_nothing(const Instruction *it) {
  const Operand source = it->sources[0];
  if (strcmp(it->mnemonic, "mov") == 0)
    return source.kind == REGISTER &&
           intervals[source.number].place == intervals[it->results[0].number].place;
  if (strcmp(it->mnemonic, "jump") != 0)
    return false;
  for (++it; it < code + code_size && it->mnemonic == NULL; ++it) {
    if (it->sources[0].number == source.number)
      return true;
  }
  return false;
}

static void print_instruction(const Instruction *it) {
  if (it->mnemonic == NULL) {
    printf("L%" PRIu32 ":\n", it->sources[0].number);
    return;
  }
  if (does_nothing(it))
    return;
  for (uint32_t i = 0; i < it->result_count; ++i) {
    fputs(i == 0 ? "  " : ":", stdout);
    print_operand(it->results[i]);
  }
  printf(it->result_count != 0 ? " = %s" : "  %s", it->mnemonic);
  for (uint32_t i = 0; i < it->source_count; ++i) {
    const char *role = it->roles[i];
    if (role == NULL)
      putchar(':');
    else
      printf(role[0] != '\0' ? "%s %s=" : "%s ", i == 0 ? "" : ",", role);
    print_operand(it->sources[i]);
  }
  printf("%s\n", it->fields);
}

/* What the driver must set up before the code runs. */
static void print_resources(void) {
  const WeftInfo *info;
  check(weft_shader_info(shader, &info));
  if (info->workgroup_size[0] != 0)
    printf(".workgroup %" PRIu32 " %" PRIu32 " %" PRIu32 "\n", info->workgroup_size[0],
           info->workgroup_size[1], info->workgroup_size[2]);
  printf(".memory shared=%" PRIu32 " scratch=%" PRIu32 " stack=%" PRIu32 "\n", info->shared_size,
         info->scratch_size, stack_slots);
  for (uint32_t i = 0; i < info->input_count; ++i)
    printf(".input location=%" PRIu32 " qualifiers=0x%" PRIx32 "\n", info->inputs[i].location,
           info->inputs[i].qualifiers);
  for (uint32_t i = 0; i < info->binding_count; ++i) {
    const WeftBinding *it = &info->bindings[i];
    printf(".binding set=%" PRIu32 " binding=%" PRIu32 " count=%" PRIu32, it->set, it->binding,
           it->count);
    const char *kind = it->type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER   ? "uniform"
                       : it->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ? "storage"
                                                                       : "image";
    uint32_t slot;
    if (weft_decoration(shader, it->variable, WEFT_DECORATION_SLOT, &slot))
      printf(" %s=%" PRIu32, kind, slot);
    /* A storage image that is read as a texture, as v3d reads an input attachment. */
    if (weft_decoration(shader, it->variable, WEFT_DECORATION_TEXTURE_SLOT, &slot))
      printf(" texture=%" PRIu32, slot);
    if (weft_decoration(shader, it->variable, WEFT_DECORATION_SAMPLER_SLOT, &slot))
      printf(" sampler=%" PRIu32, slot);
    putchar('\n');
  }
  for (uint32_t i = 0; i < info->constant_data_size / 4; ++i)
    printf(".constant 0x%" PRIx32 "\n", info->constant_data[i]);
}

/* ---- The command line ---- */

enum { MOST_CONSTANTS = 64 };

typedef struct Arguments {
  const char *path;
  bool verify;
  uint32_t registers;
  VkSpecializationMapEntry entries[MOST_CONSTANTS];
  uint32_t values[MOST_CONSTANTS];
  uint32_t constant_count;
} Arguments;

/* Returns what follows the number, or null unless it is there and ends at `stop`. */
static const char *read_number(const char *text, char stop, uint32_t *number) {
  char *end;
  const long long value = strtoll(text, &end, 0);
  *number = (uint32_t)value;
  return end != text && *end == stop && value >= INT32_MIN && value <= UINT32_MAX ? end + 1 : NULL;
}

static bool read_arguments(char **next, Arguments *given) {
  for (; *next != NULL; ++next) {
    const uint32_t i = given->constant_count;
    if (strcmp(*next, "--verify") == 0) {
      given->verify = true;
    } else if (strcmp(*next, "--registers") == 0 && next[1] != NULL) {
      if (!read_number(*++next, '\0', &given->registers) || given->registers - 1 >= 256)
        return false;
    } else if (strcmp(*next, "--spec") == 0 && next[1] != NULL && i < MOST_CONSTANTS) {
      given->entries[i] = (VkSpecializationMapEntry){.offset = 4 * i, .size = 4};
      const char *value = read_number(*++next, '=', &given->entries[i].constantID);
      if (value == NULL || !read_number(value, '\0', &given->values[given->constant_count++]))
        return false;
    } else if (given->path == NULL && (*next)[0] != '-') {
      given->path = *next;
    } else {
      return false;
    }
  }
  return given->path != NULL;
}

static uint32_t *read_module(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  uint32_t *module = NULL;
  for (*size = 0; file != NULL && !feof(file) && !ferror(file);) {
    module = with_room(module, (uint32_t)(*size / 4), 4);
    *size += fread(module + *size / 4, 1, 4, file);
  }
  if (file == NULL || ferror(file))
    fail("cannot read %s: %s", path, strerror(errno));
  fclose(file);
  return module;
}

/* Compiles without the pass, and then runs the shader before and after it. */
static void verify_own_pass(const VkPipelineShaderStageCreateInfo *stage, WeftOptions options) {
  options.own_pass_count = 0;
  WeftShader *plain;
  check(weft_compile(context, stage, NULL, &options, &plain));
  const WeftVerifyOptions verify = {.size = sizeof verify, .run_intrinsic = run_shift_add};
  WeftVerdict verdict;
  check(weft_verify_pass(plain, &fuse_shifts_pass, &options, &verify, &verdict));
  weft_shader_destroy(plain);
  if (verdict.status == WEFT_STATUS_MISMATCH)
    fail("%s", verdict.message);
  fprintf(stderr, "fuse_shifts: %s\n", verdict.message);
}

int main(int argc, char **argv) {
  Arguments given = {.registers = 32};
  if (argc < 2 || !read_arguments(argv + 1, &given)) {
    fputs("usage: back_end [--verify] [--registers COUNT] [--spec ID=NUMBER]... SHADER.spv\n",
          stderr);
    return 2;
  }
  if (weft_context_create(NULL, &context) != WEFT_SUCCESS)
    fail("out of memory");
  check(weft_context_define_intrinsic(context, 0, "shift_add", "i32 (i32, i32)", 0, &shift_add));
  WeftTarget *target;
  check(weft_target_create(context, "v3d", &target));

  /* A driver gets these structures from the application. This takes the first entry point. */
  VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  uint32_t *spirv = read_module(given.path, &module.codeSize);
  module.pCode = spirv;
  const VkSpecializationInfo specialization = {given.constant_count, given.entries,
                                               sizeof given.values, given.values};
  VkPipelineShaderStageCreateInfo stage = {.sType =
                                               VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                           .pNext = &module,
                                           .pSpecializationInfo = &specialization};
  check(weft_module_entry_point(context, &module, 0, &stage.stage, &stage.pName));
  if (stage.pName == NULL)
    fail("the module has no entry point");

  const WeftOptions options = {.size = sizeof options,
                               .target = target,
                               .backend = true,
                               .own_pass_count = 1,
                               .own_passes = &fuse_shifts_pass};
  if (given.verify)
    verify_own_pass(&stage, options);
  WeftPipeline *pipeline;
  check(weft_pipeline_compile(context, 1, &stage, NULL, &options, &pipeline));
  shader = weft_pipeline_shader(pipeline, 0);

  select_instructions();
  allocate_registers(given.registers);
  print_resources();
  for (uint32_t i = 0; i < code_size; ++i)
    print_instruction(&code[i]);

  free(code);
  free(intervals);
  free(spirv);
  weft_pipeline_destroy(pipeline);
  weft_target_destroy(target);
  weft_context_destroy(context);
  return fflush(stdout) == 0 ? 0 : 1;
}
