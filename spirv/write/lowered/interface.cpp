// Takes lowered accesses to the interface apart, and decorates the variables that serve them.
#include "spirv/write/lowered/interface.h"

#include <weft/locations.h>

namespace weft::spirv::write {

InterfaceAccess::InterfaceAccess(const Shader &shader, Value access)
    : op(shader.op(access)), attrs(shader.attrs(access)),
      storage(op_info(op).memory == OpMemory::input ? Storage::input : Storage::output) {
  Operands operands = shader.operands(access);
  if (shader.is(access, Trait::store)) {
    stored = operands[0];
    operands = operands.from(1);
  }
  type = shader.type(stored ? stored : access);
  offset = operands[0];
  if (operands.size() > 1)
    (interpolates() ? where : vertex) = operands[1];
}

Value InterfaceAccess::through(Builder &b, Value pointer, Value value) const {
  const Type pointee = b.shader().pointee(b.shader().type(pointer));
  Attrs flags = attr::relaxed(attrs.get(attr::relaxed));
  if (interpolates()) {
    constexpr Op by_place[] = {Op::interpolate_at_centroid, Op::interpolate_at_sample,
                               Op::interpolate_at_offset, Op::interpolate_at_vertex};
    const Value operands[] = {pointer, where};
    return b.bitcast(b.emit(by_place[static_cast<size_t>(attrs.get(attr::at))], pointee,
                            std::span(operands, where ? 2 : 1), flags),
                     type.component());
  }
  if (attrs.get(attr::qualifiers).has(Qualifier::volatile_))
    flags |= attr::access(Access::volatile_);
  if (!stored)
    return b.bitcast(b.load(pointer, flags), type.component());
  b.store(pointer, b.bitcast(value, pointee), flags);
  return {};
}

uint32_t vertex_array_length(const Shader &shader, Storage storage, Set<Qualifier> qualifiers) {
  constexpr uint32_t most_patch_vertices = 32;
  switch (shader.stage()) {
  case Stage::fragment:
    return 3;
  case Stage::mesh:
    return std::max(shader
                        .mode(qualifiers.has(Qualifier::per_primitive) ? Mode::output_primitives
                                                                       : Mode::output_vertices)
                        .value_or(1),
                    1U);
  case Stage::geometry:
    return shader.has(Mode::input_triangles_adjacency) ? 6
           : shader.has(Mode::input_lines_adjacency)   ? 4
           : shader.has(Mode::triangles)               ? 3
           : shader.has(Mode::input_lines)             ? 2
                                                       : 1;
  default: // the size of the output patch may be stated in the evaluation shader alone
    return storage == Storage::output
               ? std::max(shader.mode(Mode::output_vertices).value_or(most_patch_vertices), 1U)
               : most_patch_vertices;
  }
}

void add_qualifiers(Shader &shader, Value variable, Set<Qualifier> qualifiers) {
  Set<Qualifier> allowed =
      interpolation_qualifiers | Set<Qualifier>(Qualifier::invariant, Qualifier::override_coverage,
                                                Qualifier::viewport_relative, Qualifier::per_view);
  if (!shader.has(Mode::vulkan_memory_model)) // which has it on each access instead
    allowed |= Qualifier::volatile_;
  shader.variable(variable).decorations.qualifiers |= qualifiers & allowed;
}

void add_feedback(Shader &shader, Value variable, const FeedbackInfo &feedback) {
  Decorations &decorations = shader.variable(variable).decorations;
  if (feedback.stream != 0)
    decorations.set(Decoration::stream, feedback.stream);
  if (!feedback.captured)
    return;
  decorations.set(Decoration::xfb_buffer, feedback.buffer);
  decorations.set(Decoration::xfb_stride, feedback.stride);
  decorations.set(Decoration::offset, feedback.offset);
}

} // namespace weft::spirv::write
