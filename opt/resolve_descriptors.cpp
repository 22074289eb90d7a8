// Resolves images and samplers that are chosen by a branch or a select, or kept in a local, as HLSL
// has them before it is legalized. Each use then names a variable, or an element of one.
//
//   %t = if %p { exit %day }           %t = if %p { exit (0, 0) }
//        else { exit %night }    ->         else { exit (1, 0) }
//   %c = tex %t                        %c = switch %t.x { 0: tex %day  1: tex %night }
//
// Wherever a pointer to a descriptor is data, it becomes two numbers: which variable, and which
// element. Values that exchange such pointers are joined into groups, so that a use has a case only
// for the variables that can reach it. With one variable, only the index remains.
#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>
#include <weft/resources.h>
#include <weft/value_graph.h>

namespace weft {

namespace {

constexpr Type descriptor_numbers = types::u32.vector(2);

bool names_descriptor(Type type) { return type.storage() == Storage::descriptor; }

// Whether `v` is a pointer to a descriptor that does not come from a variable by derefs.
bool is_chosen(const Shader &shader, Value v) {
  return names_descriptor(shader.type(v)) && !shader.is(v, Trait::deref) &&
         shader.op(v) != Op::variable;
}

// Whether the instruction only hands on the operand at `index`, where others would use it.
bool treats_as_data(const Shader &shader, Value v, uint32_t index) {
  const Op op = shader.op(v);
  return is_move(op) || shader.is(v, Trait::structure) || (op == Op::store && index == 1);
}

class DescriptorResolver {
public:
  explicit DescriptorResolver(Shader &shader)
      : shader_(shader), b_(shader), rows_(shader.context()), parents_(shader),
        sources_(shader.context()), chosen_(shader), users_(shader.context()) {}

  bool run() {
    number_types();
    if (!find_sources())
      return false;
    for (const Value v : shader_.walk())
      replace_pointers_by_numbers(v);
    while (!users_.empty())
      resolve_use(users_.pop_back());
    retype();
    return true;
  }

private:
  // A variable whose descriptors flow into a group.
  struct Source {
    Value group;
    Value variable;
    bool operator==(const Source &) const = default;
  };

  // ---- Types ----

  // The type with numbers in place of each pointer to a descriptor.
  Type numbered(Type type) {
    if (names_descriptor(type))
      return descriptor_numbers;
    if (type.is_pointer())
      return shader_.pointer_to(numbered(shader_.pointee(type)), type.storage());
    return type.is_in_table() && type.payload() < rows_.size() ? rows_[type.payload()] : type;
  }

  // A type's parts come before it in the table.
  void number_types() {
    for (const size_t count = shader_.type_table().size(); rows_.size() < count;) {
      const TypeInfo info = shader_.type_table()[rows_.size()];
      Type type = Type::make(info.kind, rows_.size());
      if (info.kind == Kind::array) {
        type = shader_.array_of(numbered(info.element), info.length, info.stride);
      } else if (info.kind == Kind::struct_) {
        Vec<Member> members(shader_.context());
        members.append(shader_.members(type));
        bool differs = false;
        for (Member &member : members) {
          const Type old = std::exchange(member.type, numbered(member.type));
          differs |= member.type != old;
        }
        type = differs ? shader_.add_struct(members, info.block, info.name) : type;
      }
      rows_.push_back(type);
    }
  }

  // Whether the value is a chosen descriptor, or holds one, or points at a local that does.
  bool carries_descriptors(Value v) {
    const Type type = shader_.type(v);
    return names_descriptor(type) ? is_chosen(shader_, v) : numbered(type) != type;
  }

  // ---- Which variables reach which values ----

  Value group_of(Value v) {
    while (const Value parent = parents_[v]) {
      if (const Value grandparent = parents_[parent])
        parents_[v] = grandparent;
      v = parent;
    }
    return v;
  }

  Value chain_root(Value pointer) const {
    while (shader_.op(pointer) == Op::deref_element || shader_.op(pointer) == Op::deref_image)
      pointer = shader_.operand(pointer, 0);
    return pointer;
  }

  // False if `from` is a pointer that two numbers cannot stand for, such as one into a heap.
  bool add_flow(Value from, Value to) {
    const bool is_pointer = names_descriptor(shader_.type(from));
    const Value root = is_pointer ? chain_root(from) : from;
    if (is_constant_or_undef(shader_.op(root)) || (!is_pointer && !carries_descriptors(root)))
      return true;
    if (is_pointer && !is_chosen(shader_, root)) {
      sources_.push_back({to, root});
      return shader_.op(root) == Op::variable && is_resource(shader_, shader_.variable(root));
    }
    if (group_of(root) != group_of(to))
      parents_[group_of(root)] = group_of(to);
    return true;
  }

  // Only a local can be given numbers in place of the pointers that it holds.
  bool can_be_retyped(Type pointer) {
    return is_local(pointer) || numbered(shader_.pointee(pointer)) == shader_.pointee(pointer);
  }

  bool find_sources() {
    bool is_possible = std::ranges::all_of(shader_.variables(), [&](const Variable &variable) {
      return can_be_retyped(shader_.type(variable.value));
    });
    for (const Value v : shader_.walk()) {
      const Operands operands = shader_.operands(v);
      for_each_transfer(shader_, {}, v,
                        [&](Value from, Value to) { is_possible &= add_flow(from, to); });
      if (shader_.op(v) == Op::store)
        is_possible &= add_flow(operands[1], operands[0]);
      if (!carries_descriptors(v))
        continue;
      is_possible &= is_move(shader_.op(v)) || selects_part(shader_.op(v)) ||
                     shader_.op(v) == Op::load || shader_.op(v) == Op::param;
      for (const Value operand : operands)
        is_possible &= add_flow(operand, v);
    }
    for (Source &source : sources_)
      source.group = group_of(source.group);
    const auto key = [](const Source &it) { return std::pair(it.group.id, it.variable.id); };
    std::ranges::sort(sources_, {}, key);
    sources_.truncate(sources_.size() - std::ranges::unique(sources_).size());
    return is_possible;
  }

  // ---- Pointers become numbers ----

  // The numbers of a chosen descriptor. It keeps a pointer's type until retype().
  Value number_of(Value chosen, uint32_t component) {
    if (is_constant_or_undef(shader_.op(chosen)))
      return b_.u32(0);
    return b_.emit(Op::extract, types::u32, {chosen}, attr::index(component));
  }

  // The first descriptor that `pointer` points at, counted from the start of its variable.
  Value element_of(Value pointer) {
    const Value root = chain_root(pointer);
    Value element = is_chosen(shader_, root) ? number_of(root, 1) : b_.u32(0);
    for (; pointer != root; pointer = shader_.operand(pointer, 0)) {
      if (shader_.op(pointer) != Op::deref_element)
        continue;
      const uint32_t stride = descriptor_count(shader_, shader_.pointee(shader_.type(pointer)));
      const Value index = b_.convert(shader_.operand(pointer, 1), types::u32);
      element = b_.alu(Op::iadd, {element, b_.alu(Op::imul, {index, b_.u32(stride)})});
    }
    return element;
  }

  Value numbers_for(Value data) {
    const Type type = shader_.type(data);
    if (is_constant_or_undef(shader_.op(data)) && numbered(type) != type)
      return shader_.zero(numbered(type));
    if (!names_descriptor(type) || is_chosen(shader_, data))
      return data;
    const Value root = chain_root(data);
    const Value which =
        is_chosen(shader_, root) ? number_of(root, 0) : b_.u32(shader_.variable_index(root));
    return b_.vector({which, element_of(data)});
  }

  void replace_pointers_by_numbers(Value v) {
    chosen_[v] = carries_descriptors(v);
    b_.before(position_before(shader_, v));
    bool uses_choice = false;
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value operand = shader_.operand(v, i);
      if (treats_as_data(shader_, v, i))
        shader_.set_operand(v, i, numbers_for(operand));
      else
        uses_choice |= is_chosen(shader_, chain_root(operand));
    }
    if (uses_choice && !shader_.is(v, Trait::deref))
      users_.push_back(v);
  }

  // Derefs of a chosen descriptor have no users any more.
  void retype() {
    for (const Variable &variable : shader_.variables()) {
      if (!is_local(shader_.type(variable.value)) || !carries_descriptors(variable.value))
        continue;
      shader_.set_type(variable.value, numbered(shader_.type(variable.value)));
      shader_.variable(variable.value).initializer = {};
    }
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      if (chosen_[v])
        shader_.set_type(v, numbered(shader_.type(v)));
      else if (shader_.is(v, Trait::deref) && is_chosen(shader_, chain_root(v)))
        shader_.remove(v);
    }
  }

  // ---- Uses ----

  // A pointer of the type `wanted` into `variable`.
  Value point_into(Value variable, Type wanted, Value element, bool non_uniform) {
    Value pointer = variable;
    for (Type type; shader_.type(pointer) != wanted &&
                    (type = shader_.pointee(shader_.type(pointer))).is(Kind::array);) {
      const Value stride = b_.u32(descriptor_count(shader_, shader_.info(type).element));
      pointer =
          b_.element(pointer, b_.alu(Op::udiv, {element, stride}), attr::non_uniform(non_uniform));
      element = b_.alu(Op::umod, {element, stride});
    }
    return shader_.type(pointer) == wanted ? pointer : b_.emit(Op::deref_image, wanted, {pointer});
  }

  bool may_point_into(Value variable, Type pointer) const {
    const Type held = shader_.without_arrays(shader_.pointee(shader_.type(variable)));
    const Type wanted = shader_.without_arrays(shader_.pointee(pointer));
    return held == wanted ||
           (held.is(Kind::sampled_image) && held.with_kind(Kind::image) == wanted);
  }

  bool is_non_uniform(Value use) const {
    const Op op = shader_.op(use);
    return (is_image_op(op) || is_texture_op(op)) &&
           (shader_.get(use, attr::non_uniform) ||
            (is_texture_op(op) && shader_.get(use, attr::sampler_non_uniform)));
  }

  // A copy of `use` for `variable`, and its results. Unless `is_meant`, it takes element 0.
  Vec<Value> copy_for(Value use, Value choice, Value variable, Value is_meant = {}) {
    Vec<Value> operands(shader_.context());
    bool has_other_choice = false;
    for (Value operand : shader_.operands(use)) {
      if (chain_root(operand) == choice) {
        const Value element = element_of(operand);
        operand = point_into(variable, shader_.type(operand),
                             is_meant ? b_.select(is_meant, element, b_.u32(0)) : element,
                             is_non_uniform(use));
      }
      has_other_choice |= is_chosen(shader_, chain_root(operand));
      operands.push_back(operand);
    }
    const Value copy = b_.emit(shader_.op(use), shader_.type(use), operands, shader_.attrs(use));
    if (has_other_choice)
      users_.push_back(copy);
    Vec<Value> results(shader_.context(), shader_.type(use) ? 1 : 0, copy);
    if (const Value code = shader_.residency_of(use))
      results.push_back(b_.emit(Op::residency, shader_.type(code), {copy}));
    return results;
  }

  // Derivatives need a whole quad, so where its lanes may choose differently, all cases run.
  void select_among(std::span<const Value> variables, Value use, Value choice,
                    Vec<Value> &results) {
    for (const Value variable : variables) {
      const Value is_meant =
          variables.size() == 1
              ? Value{}
              : b_.alu(Op::ieq, {number_of(choice, 0), b_.u32(shader_.variable_index(variable))});
      const Vec<Value> own = copy_for(use, choice, variable, is_meant);
      for (uint32_t i = 0; i < results.size(); ++i)
        results[i] = variable == variables[0] ? own[i] : b_.select(is_meant, own[i], results[i]);
    }
  }

  void switch_among(std::span<const Value> variables, Value use, Value choice,
                    Vec<Value> &results) {
    const Value construct = b_.begin_switch(number_of(choice, 0));
    Value label = construct;
    for (const Value variable : variables) {
      label = b_.begin_case(label, {b_.u32(shader_.variable_index(variable))},
                            variable == variables.back());
      b_.exit(construct, copy_for(use, choice, variable));
    }
    b_.end(construct);
    for (Value &result : results)
      result = b_.param(shader_.type(result));
  }

  // Resolves the first chosen descriptor of `use`. If no variable reaches it, it is undefined.
  void resolve_use(Value use) {
    Value choice;
    for (const Value operand : shader_.operands(use)) {
      if (!choice && is_chosen(shader_, chain_root(operand)))
        choice = chain_root(operand);
    }
    const auto group = std::ranges::equal_range(sources_, group_of(choice).id, {},
                                                [](const Source &it) { return it.group.id; });
    shader_.charge_budget(group.size());
    Vec<Value> variables(shader_.context());
    for (const Source &source : group) {
      if (may_point_into(source.variable, shader_.type(choice)))
        variables.push_back(source.variable);
    }

    const Value code = shader_.residency_of(use);
    Vec<Value> results(shader_.context());
    for (const Value result : {use, code}) {
      if (result && shader_.type(result))
        results.push_back(shader_.undef(shader_.type(result)));
    }
    b_.before(use);
    if (variables.size() <= 1 || (shader_.is(use, Trait::convergent) && is_non_uniform(use)))
      select_among(variables, use, choice, results);
    else
      switch_among(variables, use, choice, results);
    if (code)
      shader_.replace(code, results[1]);
    shader_.replace(use, results.empty() ? Value{} : results[0]);
  }

  Shader &shader_;
  Builder b_;
  Vec<Type> rows_;          // numbered(), by row of the type table
  ValueMap<Value> parents_; // a forest, with one tree for each group
  Vec<Source> sources_;
  ValueMap<bool> chosen_; // its type is to change
  Vec<Value> users_;      // of chosen descriptors, and not yet resolved
};

bool has_chosen_descriptor(const Shader &shader) {
  if (!shader.may_have(Trait::texture) && !shader.may_have(Trait::image))
    return false;
  for (const Value v : shader.walk()) {
    if (is_chosen(shader, v))
      return true;
    const Op op = shader.op(v);
    if (is_texture_op(op) || is_image_op(op)) { // an undefined one stands in no function
      for (const Value operand : shader.operands(v)) {
        if (is_chosen(shader, operand))
          return true;
      }
    }
  }
  return false;
}

} // namespace

Result<bool> pass::resolve_descriptors(Shader &shader, const PipelineOptions &) {
  if (!has_chosen_descriptor(shader) || !DescriptorResolver(shader).run())
    return false;
  check_nesting(shader);
  return true;
}

} // namespace weft
