/* Reading a shader. docs/reference/ir.md describes the form.
 *
 * Each value and type must be 0 or this shader's. Text belongs to the shader, is never null, and is
 * valid until the shader is next edited. */
#ifndef WEFT_C_SHADER_H
#define WEFT_C_SHADER_H

#include <weft/c/context.h>

WEFT_BEGIN_C

/* ---- The whole shader ---- */

VkShaderStageFlagBits weft_shader_stage(const WeftShader *shader);
const char *weft_entry_name(const WeftShader *shader);
/* The execution modes and the other facts of WeftMode. False where the shader has none. `number`
 * may be null. */
bool weft_mode(const WeftShader *shader, WeftMode mode, uint32_t *number);
/* All of them, by `index` from 0. False past the last. */
bool weft_mode_at(const WeftShader *shader, uint32_t index, WeftMode *mode, uint32_t *number);
/* Each value is below this, so that it can index an array. Building raises it. */
uint32_t weft_value_bound(const WeftShader *shader);

/* The copy has the same values and types. */
WeftResult weft_shader_clone(const WeftShader *shader, WeftShader **copy);
/* Names, source lines and the numbering of values play no part. */
WeftResult weft_shader_equal(const WeftShader *a, const WeftShader *b, bool *equal);
/* The IR's text, for debugging. It belongs to the shader, like saved bytes, and replaces them. */
WeftResult weft_shader_print(WeftShader *shader, const char **text);

/* ---- Types ---- */

/* A whole type. Two types of one shader are the same if their ids are; 0 is void. */
typedef uint32_t WeftTypeId;

/* The part of a type that instruction selection needs. */
typedef struct WeftType {
  WeftKind kind;
  uint32_t width, components; /* of a scalar or a vector, or of one that a pointer points at */
  WeftStorage storage;        /* of a pointer */
} WeftType;

/* All of a type. The members that do not apply to its kind are zero, and `name` is then empty. */
typedef struct WeftTypeInfo {
  WeftKind kind;
  uint32_t width, components; /* of a scalar or a vector; a boolean is 1 bit wide */
  /* A matrix's column, an array's or a cooperative matrix's element, an image's texel, or what a
   * pointer points at. A tensor's element, inside arrays of its shape if it has one. */
  WeftTypeId element;
  /* A matrix's columns, an array's elements (0 for a runtime array), a structure's members, a
   * cooperative matrix's rows, or a tensor's rank. */
  uint32_t length;
  uint32_t stride;     /* bytes between an array's elements; 0 without a layout */
  WeftStorage storage; /* of a pointer */
  const char *name;    /* of a structure */
  bool block;          /* a structure that is a buffer or an interface block */
  struct {
    WeftDim dim;
    bool arrayed, multisampled, storage;
    uint32_t depth; /* SPIR-V's Depth operand, which decides nothing */
    WeftFormat format;
  } image;
  struct {
    uint32_t columns;
    WeftScope scope;
    WeftMatrixUse use;
  } cooperative_matrix;
} WeftTypeInfo;

/* Of a variable or a member. */
typedef struct WeftDecorations {
  uint32_t qualifiers;  /* bits 1 << WeftQualifier */
  uint32_t present;     /* bits 1 << WeftDecoration */
  uint32_t numbers[32]; /* by WeftDecoration, such as WEFT_DECORATION_OFFSET */
} WeftDecorations;

typedef struct WeftMember {
  WeftTypeId type;
  const char *name;
  WeftDecorations decorations;
} WeftMember;

WeftTypeId weft_type_of(const WeftShader *shader, WeftValue value);
WeftTypeInfo weft_type_info(const WeftShader *shader, WeftTypeId type);
/* Its `type` is 0 if there is no such member. */
WeftMember weft_member(const WeftShader *shader, WeftTypeId structure, uint32_t index);
/* A scalar or a vector, which has the same id in every shader. The building calls refuse the id of
 * one that cannot exist. */
WeftTypeId weft_plain_type(WeftKind kind, uint32_t width, uint32_t components);

/* ---- Variables. The value of a variable is a pointer to it. ---- */

typedef struct WeftVariable {
  WeftTypeId type; /* of what it holds */
  WeftStorage storage;
  const char *name;
  WeftValue initializer; /* a constant, or 0 */
  WeftDecorations decorations;
} WeftVariable;

/* All of them, by `index` from 0, and then 0. */
WeftValue weft_variable_at(const WeftShader *shader, uint32_t index);
/* Its `storage` is WEFT_STORAGE_NONE if the value is no variable. */
WeftVariable weft_variable(const WeftShader *shader, WeftValue variable);
/* False where the variable has none. `number` may be null. */
bool weft_decoration(const WeftShader *shader, WeftValue variable, WeftDecoration decoration,
                     uint32_t *number);

/* ---- Instructions and constants ---- */

typedef struct WeftInstruction {
  WeftOp op;
  uint32_t traits; /* bits 1 << WeftTrait */
  WeftType type;
  uint32_t operand_count;
  uint32_t first_argument; /* of a jump, a loop or a case: later operands go to params */
} WeftInstruction;

/* The instruction after `value`: from 0, the first, and after the last, 0. A pass may go on from an
 * instruction that it has just removed or replaced. */
WeftValue weft_next(const WeftShader *shader, WeftValue value);
WeftValue weft_previous(const WeftShader *shader, WeftValue value);
WeftInstruction weft_instruction(const WeftShader *shader, WeftValue value);
/* 0 where there is none. The operands of a `composite` constant are its parts. */
WeftValue weft_operand(const WeftShader *shader, WeftValue value, uint32_t index);
WeftValue weft_texture_source(const WeftShader *shader, WeftValue value, WeftSource source);
/* 0 if the op has no such attribute. */
uint64_t weft_attribute(const WeftShader *shader, WeftValue value, WeftAttribute attribute);
/* All of them at once, as the building calls take them. */
uint64_t weft_attributes(const WeftShader *shader, WeftValue value);
/* Of a jump, the label or loop that it goes to; of a construct or a label, the next label; of an
 * `end`, its construct. */
WeftValue weft_destination(const WeftShader *shader, WeftValue value);

/* False unless it is a scalar or vector constant, and has such a component that is defined. */
bool weft_constant(const WeftShader *shader, WeftValue value, uint32_t component, uint64_t *bits);
/* Whether it is `undef`, or a constant in which this component, element or member is. */
bool weft_is_undefined(const WeftShader *shader, WeftValue value, uint32_t component);
/* The text of a `string`. */
const char *weft_string(const WeftShader *shader, WeftValue value);

/* Debug information. A line of 0 is unknown, and `file` may be null. */
const char *weft_name(const WeftShader *shader, WeftValue value);
uint32_t weft_source_line(const WeftShader *shader, WeftValue value, const char **file);

/* These two are not ended by a NUL. The first is such as "fadd". The second names the value of an
 * attribute that is a choice, such as "cube" for WEFT_ATTRIBUTE_DIM, and is otherwise empty. */
const char *weft_op_name(const WeftContext *context, WeftOp op, int *length);
const char *weft_choice_name(WeftAttribute attribute, uint64_t value, int *length);

WEFT_END_C

#endif
