#include "copy_shader.h"

#include <stdlib.h>

typedef struct TypePair {
  WeftTypeId original, copy;
} TypePair;

typedef struct Copier {
  const WeftShader *from;
  WeftBuilder *builder;
  WeftValue *values;    /* the copy of each value, or 0 */
  TypePair *structures; /* each is a type of its own, so it is copied only once */
  uint32_t structure_count;
} Copier;

static void *checked(void *block) {
  if (block == NULL)
    abort();
  return block;
}

static WeftTypeId copy_type(Copier *c, WeftTypeId type) {
  WeftTypeInfo info = weft_type_info(c->from, type);
  if (info.kind != WEFT_KIND_STRUCT) {
    if (info.element != 0)
      info.element = copy_type(c, info.element);
    return weft_build_type(c->builder, &info, NULL);
  }
  for (uint32_t i = 0; i < c->structure_count; ++i) {
    if (c->structures[i].original == type)
      return c->structures[i].copy;
  }
  WeftMember *members = checked(calloc(info.length + 1, sizeof *members));
  for (uint32_t i = 0; i < info.length; ++i) {
    members[i] = weft_member(c->from, type, i);
    members[i].type = copy_type(c, members[i].type);
  }
  const WeftTypeId copy = weft_build_type(c->builder, &info, members);
  free(members);
  c->structures = checked(realloc(c->structures, (c->structure_count + 1) * sizeof(TypePair)));
  c->structures[c->structure_count++] = (TypePair){type, copy};
  return copy;
}

/* Instructions are copied in order, so only a constant is still missing when it is an operand. */
static WeftValue copy_value(Copier *c, WeftValue v) {
  if (v == 0 || c->values[v] != 0)
    return c->values[v];
  const WeftInstruction it = weft_instruction(c->from, v);
  WeftValue *operands = checked(calloc(it.operand_count + 1, sizeof *operands));
  for (uint32_t i = 0; i < it.operand_count; ++i)
    operands[i] = copy_value(c, weft_operand(c->from, v, i));
  c->values[v] =
      it.op == WEFT_OP_STRING
          ? weft_build_string(c->builder, weft_string(c->from, v))
          : weft_build_instruction(c->builder, it.op, copy_type(c, weft_type_of(c->from, v)),
                                   it.operand_count, operands, weft_attributes(c->from, v));
  free(operands);
  weft_set_name(c->builder, c->values[v], weft_name(c->from, v));
  return c->values[v];
}

static void copy_all(void *user, WeftShader *empty, WeftBuilder *builder) {
  (void)empty;
  Copier *c = user;
  c->builder = builder;
  WeftMode mode;
  uint32_t number;
  for (uint32_t i = 0; weft_mode_at(c->from, i, &mode, &number); ++i)
    weft_set_mode(builder, mode, number);

  for (uint32_t i = 0; weft_variable_at(c->from, i) != 0; ++i) {
    const WeftValue v = weft_variable_at(c->from, i);
    WeftVariable variable = weft_variable(c->from, v);
    variable.type = copy_type(c, variable.type);
    variable.initializer = copy_value(c, variable.initializer);
    c->values[v] = weft_build_variable(builder, &variable);
  }

  for (WeftValue v = weft_next(c->from, 0); v != 0 && !weft_builder_has_failed(builder);
       v = weft_next(c->from, v)) {
    const char *file;
    const uint32_t line = weft_source_line(c->from, v, &file);
    weft_set_source_line(builder, file, line);
    copy_value(c, v);
  }
}

WeftResult copy_shader(WeftContext *context, const WeftShader *original, WeftShader **copy) {
  Copier copier = {.from = original,
                   .values = checked(calloc(weft_value_bound(original), sizeof(WeftValue)))};
  const WeftPass pass = {.name = "copy", .run = copy_all, .user = &copier};
  const WeftResult result = weft_shader_build(context, weft_shader_stage(original),
                                              weft_entry_name(original), &pass, copy);
  free(copier.values);
  free(copier.structures);
  return result;
}
