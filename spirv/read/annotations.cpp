// Carries NonUniform, Coherent and Volatile from where a module puts them to the accesses.
//
//   function @peek(%p) {  // %p is Coherent        function @peek(%p) {
//     %x = load %p                            ->     %x = load %p access=coherent
//
// Inlining, promotion and folding remove the parameters, locals and selects that carry such
// decorations, so the reader moves them first. It builds a graph of where each pointer may flow.
// NonUniform goes backward along it to the indices that choose the descriptor, and then all three
// go forward to the accesses. These decorations only forbid optimizations, so it is safe to give a
// function the union of what its callers pass. NonWritable, NonReadable and Restrict permit
// optimizations, and on a parameter they say nothing of the caller's accesses, so they are dropped.
#include "spirv/read/annotations.h"

#include <weft/op_properties.h>
#include <weft/pointers.h>
#include <weft/texture.h>
#include <weft/value_graph.h>

namespace weft::spirv {

namespace {

// Whether `deref` chooses a descriptor by an index that is not a constant.
bool picks_descriptor_dynamically(const Shader &shader, Value deref) {
  const Op op = shader.op(deref);
  if (op == Op::deref_buffer) { // its operand points at the descriptor, in a heap
    const Value place = shader.operand(deref, 0);
    return !shader.is(place, Trait::deref) || shader.operands(place).size() != 2 ||
           !shader.is_constant(shader.operand(place, 1));
  }
  if ((op != Op::deref_element && op != Op::deref_step) ||
      shader.is_constant(shader.operand(deref, 1)))
    return false;
  const Type pointer = shader.type(deref);
  return pointer.storage() == Storage::descriptor || points_at_buffers(shader, pointer);
}

class AnnotationPropagator {
public:
  explicit AnnotationPropagator(Shader &shader)
      : shader_(shader), contents_(shader.context()), forward_(shader), backward_(shader),
        facts_(shader), work_list_(shader.context()) {}

  void run(std::span<const PointerAnnotation> annotations) {
    summarize_types();
    build_graph();
    mark_indices(annotations);
    add_declared_facts();
    for (const PointerAnnotation &annotation : annotations)
      add(annotation.pointer, {annotation.non_uniform, annotation.access & ordering_access});
    forward_.propagate(work_list_, [&](Value from, Value to) { return merge(to, facts_[from]); });
    for (const Value v : shader_.walk())
      annotate(v);
  }

private:
  struct Facts {
    bool non_uniform;
    Set<Access> access;
  };

  // What a type contains, at any depth.
  struct Contents {
    bool pointer;
    Set<Access> member_access; // coherent and volatile
  };

  Contents contents(Type type) const {
    if (type.is_in_table())
      return contents_[type.payload()];
    return {type.is_pointer() || type == types::address || type.is(Kind::acceleration_structure),
            {}};
  }

  // A type's parts come before it in the table.
  void summarize_types() {
    for (const TypeInfo &info : shader_.type_table()) {
      Contents all = contents(info.element);
      if (info.kind == Kind::struct_) {
        for (const Member &member : shader_.members(Type::make(Kind::struct_, contents_.size()))) {
          all.pointer |= contents(member.type).pointer;
          all.member_access |= contents(member.type).member_access |
                               (access_of(member.decorations.qualifiers) & ordering_access);
        }
      }
      contents_.push_back(all);
    }
  }

  // Such a pointer has the facts of the pointers that the local holds, and none of its own.
  bool leads_to_pointers(Value pointer) const {
    const Type type = shader_.type(pointer);
    return is_local(type) && contents(shader_.pointee(type)).pointer;
  }

  void add_edge(Value from, Value to) {
    if (shader_.is(from, Trait::global) && shader_.op(from) != Op::variable)
      return;
    forward_.add_edge(from, to);
    backward_.add_edge(to, from);
  }

  // What is stored through one pointer to a local may be loaded through any other.
  void add_flow(Value from, Value to) {
    if (!contents(shader_.type(from)).pointer || !contents(shader_.type(to)).pointer ||
        (leads_to_pointers(from) && is_local(shader_.type(to)) && !leads_to_pointers(to)))
      return;
    add_edge(from, to);
    if (leads_to_pointers(from) && leads_to_pointers(to))
      add_edge(to, from);
  }

  void build_graph() {
    Value function;
    for (const Value v : shader_.walk()) {
      const Op op = shader_.op(v);
      const Operands operands = shader_.operands(v);
      function = op == Op::function ? v : function;
      for_each_transfer(shader_, function, v, [&](Value from, Value to) { add_flow(from, to); });
      if (op == Op::store && leads_to_pointers(operands[0])) {
        add_flow(operands[1], operands[0]);
      } else if (op == Op::load) {
        if (leads_to_pointers(operands[0]) || shader_.type(v).is(Kind::acceleration_structure))
          add_flow(operands[0], v);
      } else if (shader_.is(v, Trait::deref) || is_move(op) || op == Op::address_of) {
        for (const Value operand : operands)
          add_flow(operand, v);
      }
    }
  }

  void mark_indices(std::span<const PointerAnnotation> annotations) {
    ValueMap<bool> reached(shader_);
    for (const PointerAnnotation &annotation : annotations) {
      if (annotation.non_uniform && !std::exchange(reached[annotation.pointer], true))
        work_list_.push_back(annotation.pointer);
    }
    backward_.propagate(work_list_, [&](Value, Value source) {
      if (picks_descriptor_dynamically(shader_, source))
        shader_.set(source, attr::non_uniform, true);
      return !std::exchange(reached[source], true);
    });
  }

  bool merge(Value pointer, Facts more) {
    Facts &facts = facts_[pointer];
    const bool grows =
        (more.non_uniform && !facts.non_uniform) || !more.access.without(facts.access).empty();
    facts = {facts.non_uniform || more.non_uniform, facts.access | more.access};
    return grows;
  }

  void add(Value pointer, Facts more) {
    if (merge(pointer, more))
      work_list_.push_back(pointer);
  }

  void add_declared_facts() {
    for (const Variable &variable : shader_.variables())
      add(variable.value, {false, own_access(shader_, variable.value) & ordering_access});
    for (const Value v : shader_.walk()) {
      if (shader_.is(v, Trait::deref))
        add(v, {shader_.op(v) != Op::deref_member && shader_.get(v, attr::non_uniform),
                own_access(shader_, v) & ordering_access});
    }
  }

  void annotate(Value v) {
    const Op op = shader_.op(v);
    if (shader_.is(v, Trait::texture)) {
      add_attrs(v, attr::non_uniform(facts_[shader_.operand(v, 0)].non_uniform));
      if (const Value sampler = find_source(shader_, v, Source::sampler_deref))
        add_attrs(v, attr::sampler_non_uniform(facts_[sampler].non_uniform));
    } else if (shader_.is(v, Trait::image)) {
      const Facts facts = facts_[shader_.operand(v, 0)];
      add_attrs(v, attr::non_uniform(facts.non_uniform) | attr::access(facts.access));
    } else if (accesses_through_pointer(op) || op == Op::array_length) {
      annotate_memory_access(v, shader_.operand(v, 0));
    }
  }

  void annotate_memory_access(Value v, Value pointer) {
    const Type type = shader_.type(pointer);
    if (leads_to_pointers(pointer) || type.storage() == Storage::descriptor)
      return;
    Facts facts = facts_[pointer];
    if (is_buffer(type.storage()))
      add_attrs(v, attr::non_uniform(facts.non_uniform));
    facts.access |= contents(shader_.pointee(type)).member_access;
    if (shader_.op(v) != Op::array_length)
      add_attrs(v, attr::access(is_local(type) ? facts.access & Access::volatile_ : facts.access));
  }

  void add_attrs(Value v, Attrs more) { shader_.set_attrs(v, shader_.attrs(v) | more); }

  Shader &shader_;
  Vec<Contents> contents_; // by row of the type table
  ValueGraph forward_;
  ValueGraph backward_;
  ValueMap<Facts> facts_;
  Vec<Value> work_list_;
};

} // namespace

// Any index on the way to a descriptor may be the one that differs between invocations. This marks
// those in the chain of derefs. propagate() finds those behind a parameter, a select or a local.
void PointerAnnotations::mark_non_uniform(Value deref) {
  for (; shader_.is(deref, Trait::deref); deref = shader_.operand(deref, 0)) {
    // The depth of types bounds a run of members and elements, but not one of steps and casts.
    if (!selects_part(shader_.op(deref)) && std::exchange(marked_[deref.id], true))
      return;
    if (picks_descriptor_dynamically(shader_, deref))
      shader_.set(deref, attr::non_uniform, true);
  }
  if (!shader_.is(deref, Trait::global))
    annotations_.push_back({.pointer = deref, .non_uniform = true});
}

void PointerAnnotations::propagate() { AnnotationPropagator(shader_).run(annotations_); }

} // namespace weft::spirv
