/* Building and editing IR, inside a pass or a descriptor callback.
 *
 * Each call checks the types of what it makes or changes. Scopes and structure are checked when the
 * callback returns. The first failure is kept: later calls do nothing and give 0, and the call that
 * ran the callback gives the error. So a pass need not check each call. Text may be null. */
#ifndef WEFT_C_BUILDER_H
#define WEFT_C_BUILDER_H

#include <weft/c/shader.h>

WEFT_BEGIN_C

const WeftShader *weft_builder_shader(const WeftBuilder *builder);
/* For a loop that would not end if its edits did nothing. */
bool weft_builder_has_failed(const WeftBuilder *builder);
/* Refuses the shader as WEFT_ERROR_UNSUPPORTED. The error names `instruction`, which may be 0. */
void weft_refuse(WeftBuilder *builder, WeftValue instruction, const char *message);

/* ---- Building ---- */

/* Any op but `variable` and `string`, with the operands and attributes that
 * docs/reference/ir-reference.md gives it. An instruction goes to the builder's position, and a
 * constant stands in no function.
 *
 * Control flow is built in the order in which it is walked. `else`, `case`, `continuing` and `end`
 * belong to the latest function or construct that this builder has opened and not yet ended:
 *
 *   branch = if(condition);  exit(branch, x);  else;  exit(branch, y);  end;  result = param */
WeftValue weft_build_instruction(WeftBuilder *builder, WeftOp op, WeftTypeId type,
                                 uint32_t operand_count, const WeftValue *operands,
                                 uint64_t attributes);
/* Likewise for arithmetic or an intrinsic that gives an unsigned integer, or a vector of them. */
WeftValue weft_build(WeftBuilder *builder, WeftOp op, uint32_t width, uint32_t components,
                     uint32_t operand_count, const WeftValue *operands, uint64_t attributes);
/* One attribute's bits, to be or-ed with the others. */
uint64_t weft_attribute_bits(WeftAttribute attribute, uint64_t value);

/* Constants: an unsigned scalar, and then a scalar or vector with one number in each component. */
WeftValue weft_build_constant(WeftBuilder *builder, uint32_t width, uint64_t bits);
WeftValue weft_build_bits(WeftBuilder *builder, WeftTypeId type, uint64_t bits);
WeftValue weft_build_float(WeftBuilder *builder, WeftTypeId type, double number);
WeftValue weft_build_string(WeftBuilder *builder, const char *text);

/* A structure takes `info->length` members, and is a new type each time. */
WeftTypeId weft_build_type(WeftBuilder *builder, const WeftTypeInfo *info,
                           const WeftMember *members);
WeftValue weft_build_variable(WeftBuilder *builder, const WeftVariable *variable);

/* If `value` is arithmetic on constants, this replaces it by its result and returns that.
 * Otherwise, and where the result is undefined, it returns `value`. */
WeftValue weft_fold(WeftBuilder *builder, WeftValue value);

/* Debug information. The line is that of the instructions that are built from now on. */
void weft_set_name(WeftBuilder *builder, WeftValue value, const char *name);
void weft_set_source_line(WeftBuilder *builder, const char *file, uint32_t line);

/* For `find_descriptor` to return: the descriptor lies in this slot. If the request's index is not
 * constant, give the slot of element 0, which the rest of the array must follow. */
WeftValue weft_build_slot(WeftBuilder *builder, uint32_t slot);

/* ---- Editing, which a descriptor callback may not do ---- */

/* A pass starts at the top of the entry point. These move the position, and take the source line of
 * `instruction`. Before 0 is the end of the shader. The position after an instruction is also after
 * its params or its residency code. */
void weft_position_before(WeftBuilder *builder, WeftValue instruction);
void weft_position_after(WeftBuilder *builder, WeftValue instruction);

/* Removes `instruction`. Whatever used it now uses `replacement`, which must have the same type and
 * must not depend on it. To keep the instruction and change its result, build on a copy. */
void weft_replace(WeftBuilder *builder, WeftValue instruction, WeftValue replacement);
/* Another instruction like this one, with the same operands. Not for control flow. */
WeftValue weft_build_copy(WeftBuilder *builder, WeftValue instruction);
/* The next two take a function or a construct whole, with its results, and a sparse instruction
 * with its residency code. Nothing may still use what is removed. That may also be a variable, and
 * the later variables then move down by one index. */
void weft_remove(WeftBuilder *builder, WeftValue value);
/* Moves it to the builder's position. A walk must take weft_next() of it beforehand. */
void weft_move(WeftBuilder *builder, WeftValue instruction);

void weft_set_operand(WeftBuilder *builder, WeftValue instruction, uint32_t index,
                      WeftValue operand);
/* Their number may change, as for a jump that gains an argument. */
void weft_set_operands(WeftBuilder *builder, WeftValue instruction, uint32_t operand_count,
                       const WeftValue *operands);
void weft_set_attribute(WeftBuilder *builder, WeftValue instruction, WeftAttribute attribute,
                        uint64_t value);
/* Gives a texture instruction another op and other sources in one step, since the two must fit.
 * `sources` has a value for each of `kinds`, which replaces or adds that source; 0 removes it. */
void weft_set_texture_sources(WeftBuilder *builder, WeftValue instruction, WeftOp op,
                              uint32_t source_count, const WeftSource *kinds,
                              const WeftValue *sources);
/* Its type and storage must stay as they are. */
void weft_set_variable(WeftBuilder *builder, WeftValue value, const WeftVariable *variable);
/* A mode that is only a flag has the number 1. */
void weft_set_mode(WeftBuilder *builder, WeftMode mode, uint32_t number);
void weft_remove_mode(WeftBuilder *builder, WeftMode mode);

WEFT_END_C

#endif
