// Edits a shader's instructions for a pass in C.
#include "vulkan/api/builder.h"

#include <weft/texture.h>

using namespace weft;
using namespace weft::vulkan;

namespace {

// What follows `v` and all that goes with it: a construct's regions and results, or a residency.
Value stop_after(const Shader &shader, Value v) {
  if (shader.is(v, Trait::label))
    malformed("a label is removed or moved only with its construct");
  if (!shader.is(v, Trait::opens))
    return shader.next(shader.residency_of(v) ? shader.next(v) : v);
  const Value end = shader.end_of(v);
  Value at = v;
  while (at && at != end)
    at = shader.next(at);
  if (!at)
    malformed("a construct is removed or moved only once it has its `end`");
  return shader.after_params(end);
}

// Gives `v` all three at once, since each must fit the others.
void rewrite(WeftBuilder &builder, Value v, Op op, std::span<const WeftValue> ids, Attrs attrs) {
  Shader &shader = builder.shader;
  const Vec<Value> operands = builder.operands(op, ids.data(), static_cast<uint32_t>(ids.size()));
  if (op == shader.op(v) && attrs == shader.attrs(v) &&
      std::ranges::equal(operands, shader.resolve_operands(v)))
    return;
  builder.has_changed = true;
  shader.set_op(v, op);
  shader.set_attrs(v, attrs);
  shader.set_operands(v, operands);
  builder.check(v);
}

Vec<WeftValue> operand_ids(const Shader &shader, Value v) {
  Vec<WeftValue> ids(shader.context());
  for (const Value operand : shader.operands(v))
    ids.push_back(operand.id);
  return ids;
}

} // namespace

void weft_position_before(WeftBuilder *builder, WeftValue instruction) {
  builder->edit([&](Shader &) {
    builder->b.before(instruction != 0 ? builder->instruction(instruction) : Value{});
  });
}

void weft_position_after(WeftBuilder *builder, WeftValue instruction) {
  builder->edit([&](Shader &) { builder->b.after(builder->instruction(instruction)); });
}

void weft_replace(WeftBuilder *builder, WeftValue instruction, WeftValue replacement) {
  builder->edit([&](Shader &shader) {
    const Value old = builder->instruction(instruction);
    const Value made = builder->value(replacement);
    if (shader.is(old, Trait::structure) && shader.op(old) != Op::param)
      malformed("control flow cannot be replaced; build the new, and remove the old");
    if (shader.type(old) != shader.type(made))
      malformed("the replacement of ", shader.info(shader.op(old)).name, " has another type");
    if (old != made)
      builder->remove(old, shader.next(old), made);
  });
}

WeftValue weft_build_copy(WeftBuilder *builder, WeftValue instruction) {
  return builder->edit([&](Shader &shader) {
    const Value v = builder->instruction(instruction);
    if (shader.is(v, Trait::structure))
      malformed("control flow cannot be copied in one call");
    builder->has_changed = true;
    return builder->b.copy(v).id;
  });
}

void weft_remove(WeftBuilder *builder, WeftValue value) {
  builder->edit([&](Shader &shader) {
    if (shader.op(builder->value(value)) == Op::variable && shader.op({value}) == Op::variable) {
      builder->has_changed = true;
      return shader.remove_variables([&](const Variable &it) { return it.value.id == value; });
    }
    const Value v = builder->instruction(value);
    builder->remove(v, stop_after(shader, v));
  });
}

void weft_move(WeftBuilder *builder, WeftValue instruction) {
  builder->edit([&](Shader &shader) {
    const Value first = builder->instruction(instruction);
    const Value stop = stop_after(shader, first);
    const Value position = builder->b.position();
    if (position == first || position == stop)
      return builder->set_position(stop);
    for (const Value v : shader.walk(first, stop)) {
      if (v == position)
        malformed("a construct cannot be moved into itself");
    }
    builder->has_changed = true;
    shader.move_before(position, first, shader.previous(stop));
  });
}

void weft_set_operand(WeftBuilder *builder, WeftValue instruction, uint32_t index,
                      WeftValue operand) {
  builder->edit([&](Shader &shader) {
    const Value v = builder->instruction(instruction);
    Vec<WeftValue> ids = operand_ids(shader, v);
    if (index >= ids.size())
      malformed(shader.info(shader.op(v)).name, " has no operand ", index);
    ids[index] = operand;
    rewrite(*builder, v, shader.op(v), ids, shader.attrs(v));
  });
}

void weft_set_operands(WeftBuilder *builder, WeftValue instruction, uint32_t operand_count,
                       const WeftValue *operands) {
  builder->edit([&](Shader &shader) {
    const Value v = builder->instruction(instruction);
    rewrite(*builder, v, shader.op(v), array_of(operands, operand_count, "operands"),
            shader.attrs(v));
  });
}

void weft_set_attribute(WeftBuilder *builder, WeftValue instruction, WeftAttribute attribute,
                        uint64_t value) {
  builder->edit([&](Shader &shader) {
    const Value v = builder->instruction(instruction);
    const OpInfo &info = shader.info(shader.op(v));
    if (std::ranges::count(info.attributes(), attribute) == 0)
      malformed(info.name, " has no attribute ", static_cast<uint32_t>(attribute));
    const AttributeInfo &known = all_attributes()[attribute];
    Attrs attrs = shader.attrs(v);
    attrs.set(known.field, value);
    if (attrs.get(known.field) != value)
      malformed(value, " is too large for the attribute ", known.name);
    rewrite(*builder, v, shader.op(v), operand_ids(shader, v), attrs);
  });
}

void weft_set_texture_sources(WeftBuilder *builder, WeftValue instruction, WeftOp op,
                              uint32_t source_count, const WeftSource *kinds,
                              const WeftValue *sources) {
  builder->edit([&](Shader &shader) {
    const Value v = builder->instruction(instruction);
    if (!shader.is(v, Trait::texture) || !shader.info(op_of(op)).traits.has(Trait::texture))
      malformed("only a texture instruction has sources");
    Texture texture(shader, v);
    require_array(kinds, source_count, "kinds");
    for (const WeftValue source : array_of(sources, source_count, "sources"))
      texture.set(checked_enum<Source>(*kinds++, "the texture source"), {source});
    Set<Source> present;
    Vec<WeftValue> ids(shader.context());
    for (uint32_t i = 0; i < count_of<Source>; ++i) {
      if (const Value source = texture.find(static_cast<Source>(i))) {
        present |= static_cast<Source>(i);
        ids.push_back(source.id);
      }
    }
    texture.attrs.set(attr::sources, present);
    rewrite(*builder, v, op_of(op), ids, texture.attrs);
  });
}

void weft_set_mode(WeftBuilder *builder, WeftMode mode, uint32_t number) {
  builder->edit([&](Shader &shader) {
    const Mode known = checked_enum<Mode>(mode, "the mode");
    builder->has_changed |= shader.mode(known) != number;
    shader.set_mode(known, number);
  });
}

void weft_remove_mode(WeftBuilder *builder, WeftMode mode) {
  builder->edit([&](Shader &shader) {
    const Mode known = checked_enum<Mode>(mode, "the mode");
    builder->has_changed |= shader.has(known);
    shader.clear_mode(known);
  });
}
