// Measures a shader's types, and assigns storage to its values and variables.
#include "eval/interpreter/program.h"

#include "ir/binary/inventory.h"
#include "support/fail.h"

#include <weft/op_properties.h>

namespace weft::eval {

namespace {

// Sizes saturate at this, so that their products fit 64 bits.
constexpr uint64_t too_many = UINT32_MAX;

Space space_of(const Shader &shader, const Variable &variable) {
  const Type pointer = shader.type(variable.value);
  switch (pointer.storage()) {
  case Storage::workgroup: {
    const Type type = shader.pointee(pointer);
    return !type || (type.is(Kind::struct_) && shader.info(type).block) ? Space::shared_bytes
                                                                        : Space::workgroup;
  }
  case Storage::uniform:
  case Storage::storage:
  case Storage::push_constant:
  case Storage::shader_record:
    return Space::region;
  case Storage::input:
  case Storage::output:
  case Storage::task_payload:
  case Storage::incoming_ray_payload:
  case Storage::incoming_callable_data:
  case Storage::hit_attribute:
    return Space::io;
  case Storage::descriptor:
  case Storage::tile_image:
    return variable.decorations.builtin() ? Space::heap : Space::descriptor;
  default:
    return Space::lane;
  }
}

} // namespace

Pointer Pointer::from(std::span<const BoundedValue> values) {
  return {.root = static_cast<uint32_t>(values[1].bits),
          .element = static_cast<uint32_t>(values[1].bits >> 32),
          .offset = values[0].bits,
          .matrix_stride = static_cast<uint32_t>(values[2].bits),
          .row_major = (values[2].bits >> 32 & 1) != 0,
          .outside = (values[2].bits >> 33 & 1) != 0,
          .non_uniform = (values[2].bits >> 34 & 1) != 0,
          .error = unbounded_unless_exact(values[0].error)};
}

void Pointer::to(std::span<BoundedValue> values) const {
  values[0] = {offset, error};
  values[1] = exact(root | uint64_t{element} << 32);
  values[2] = exact(matrix_stride | uint64_t{row_major} << 32 | uint64_t{outside} << 33 |
                    uint64_t{non_uniform} << 34);
}

void Pointer::step_into(const Shader &shader, Type whole, uint64_t index) {
  BufferPosition part = position();
  eval::step_into(shader, part, whole, index);
  offset = part.offset;
  matrix_stride = part.matrix_stride;
  row_major = part.row_major;
}

Elements elements_of(const Shader &shader, Type type) {
  Elements elements{type};
  for (; elements.type.is(Kind::array); elements.type = shader.info(elements.type).element)
    elements.count = std::min(elements.count * shader.info(elements.type).length, too_many);
  return elements;
}

void step_into(const Shader &shader, BufferPosition &position, Type whole, uint64_t index) {
  if (whole.is(Kind::struct_)) {
    const Decorations &member = shader.members(whole)[index].decorations;
    position.offset += member.get(Decoration::offset);
    position.matrix_stride = member.get(Decoration::matrix_stride);
    position.row_major = member.has(Qualifier::row_major) && position.matrix_stride != 0;
  } else if (whole.is(Kind::array)) {
    position.offset += index * shader.info(whole).stride;
  } else {
    const bool strides = whole.is(Kind::matrix) != position.row_major;
    const Type scalar = whole.is(Kind::matrix) ? whole.column().component() : whole.component();
    position.offset += index * (strides ? position.matrix_stride : byte_size(scalar));
  }
}

void list_leaves(const Shader &shader, Type type, const BufferPosition &start,
                 std::vector<Leaf> &leaves) {
  if (type.is_plain()) {
    const uint64_t stride = start.row_major ? start.matrix_stride : byte_size(type);
    for (uint32_t i = 0; i < type.components(); ++i)
      leaves.push_back({type.component(), start.offset + i * stride});
    return;
  }
  struct Visit {
    Type type;
    BufferPosition at;
    uint32_t next = 0;
  };
  std::vector<Visit> visits = {{type, start}};
  for (uint64_t work = 0; !visits.empty(); ++work) {
    if (work > 8 * Program::most_scalars)
      fail(ErrorKind::limit, {"a value has too many parts to run"});
    Visit &visit = visits.back();
    if (visit.next < shader.child_count(visit.type)) {
      Visit child{shader.child_type(visit.type, visit.next), visit.at};
      step_into(shader, child.at, visit.type, visit.next++);
      visits.push_back(child);
      continue;
    }
    if (visit.type.is_scalar())
      leaves.push_back({visit.type, visit.at.offset});
    else if (!visit.type.is_aggregate() && !visit.type.is_vector())
      unsupported("the interpreter cannot lay out a ", name_of(visit.type.kind()));
    visits.pop_back();
  }
}

bool writes_shared_memory(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::store || op == Op::atomic)
    return Set<Storage>(Storage::storage, Storage::physical, Storage::workgroup)
        .has(shader.type(shader.operand(v, 0)).storage());
  if (is_addressed(op))
    return shader.is(v, Trait::writes) && shader.get(v, attr::storage) != Storage::function;
  return shader.is(v, Trait::writes) && shader.is(v, Trait::image);
}

bool has_workgroups(Stage stage) {
  return Set<Stage>(Stage::compute, Stage::task, Stage::mesh, Stage::tess_control).has(stage);
}

std::array<uint32_t, 3> workgroup_size(const Shader &shader) {
  const auto size = [&](Mode mode) { return shader.mode(mode).value_or(1); };
  if (shader.stage() == Stage::tess_control)
    return {size(Mode::output_vertices), 1, 1};
  if (!has_workgroups(shader.stage()))
    return {1, 1, 1};
  return {size(Mode::workgroup_size_x), size(Mode::workgroup_size_y), size(Mode::workgroup_size_z)};
}

uint64_t workgroup_lanes(const Shader &shader) {
  uint64_t lanes = 1;
  for (const uint32_t size : workgroup_size(shader))
    lanes = std::min(lanes * size, too_many);
  return std::max<uint64_t>(lanes, 1);
}

Binding binding_of(const Variable &variable) {
  const Decorations &decorations = variable.decorations;
  if (decorations.builtin())
    return {decorations.builtin() == BuiltIn::sampler_heap ? Binding::sampler_heap
                                                           : Binding::resource_heap};
  return {decorations.get(Decoration::set), decorations.get(Decoration::binding)};
}

Program::Program(const Shader &source, uint32_t subgroup_size)
    : shader(source), ranges(source.value_bound()), waiting_index(source.value_bound()),
      region_end(source.value_bound()), subgroup_size_(std::max(subgroup_size, 1U)) {
  measure_types();
  add_constants();
  roots = {{},
           {Space::region, Storage::physical},
           {Space::region, Storage::storage, {}, {Binding::resource_heap}}};
  for (const Variable &variable : shader.variables())
    add_variable(variable);
  add_instructions();
}

uint64_t Program::scalar_count(Type type) const {
  if (type.is_plain())
    return type.components();
  if (type.is_pointer())
    return Pointer::scalar_count;
  if (type.is(Kind::matrix))
    return uint64_t{type.columns()} * type.column().components();
  if (type.is_in_table())
    return row_scalars_[type.payload()];
  return type.is(Kind::ray_query) ? ray_query_scalars : type ? 1 : 0;
}

uint64_t Program::scalar_offset(Type whole, uint64_t index) const {
  return whole.is(Kind::struct_) ? member_offsets_[shader.info(whole).first_member + index]
                                 : index * scalar_count(shader.child_type(whole, 0));
}

// In the type table, the parts of a type come before the type itself.
void Program::measure_types() {
  for (const TypeInfo &info : shader.type_table()) {
    uint64_t scalars = 0;
    if (info.kind == Kind::array) {
      scalars = info.length * scalar_count(info.element);
    } else if (info.kind == Kind::cooperative_matrix) {
      scalars = (uint64_t{info.length} * info.stride + subgroup_size_ - 1) / subgroup_size_;
    } else if (info.kind == Kind::struct_) {
      size_t row = info.first_member;
      member_offsets_.resize(std::max(member_offsets_.size(), row + info.length));
      const auto type = Type::make(Kind::struct_, static_cast<uint32_t>(row_scalars_.size()));
      for (const Member &member : shader.members(type)) {
        member_offsets_[row++] = scalars;
        scalars += scalar_count(member.type);
      }
    }
    row_scalars_.push_back(std::min(scalars, too_many));
  }
}

uint32_t Program::checked(uint64_t scalars) const {
  if (scalars > most_scalars)
    fail(ErrorKind::limit, {"running it takes more than ", most_scalars, " scalars at once"});
  return static_cast<uint32_t>(scalars);
}

std::span<BoundedValue> Program::add_global(Value v) {
  const Range range{checked(globals.size()), checked(scalar_count(shader.type(v))), true};
  ranges[v.id] = range;
  globals.resize(size_t{range.first} + range.count);
  return {globals.data() + range.first, range.count};
}

void Program::add_constants() {
  const Inventory inventory(shader);
  for (const Value v : inventory.constants()) {
    const std::span<BoundedValue> values = add_global(v);
    if (shader.op(v) == Op::composite) {
      BoundedValue *next = values.data();
      for (const Value part : shader.operands(v))
        next = std::ranges::copy(global(part), next).out;
    } else if (shader.op(v) != Op::undef) {
      std::ranges::fill(values, exact(shader.op(v) == Op::constant ? shader.attrs(v).bits : 0));
    }
  }
}

void Program::add_variable(const Variable &variable) {
  const Type pointer = shader.type(variable.value);
  if (pointer.storage() == Storage::node_payload ||
      variable.decorations.present().has_any({Decoration::bank, Decoration::bank_offset}))
    unsupported("the interpreter has no node payloads, and no banks of push constants");
  Pointer{.root = static_cast<uint32_t>(roots.size())}.to(add_global(variable.value));
  Root root{.space = space_of(shader, variable),
            .storage = pointer.storage(),
            .variable = variable.value,
            .binding = binding_of(variable)};
  if (root.space == Space::lane || root.space == Space::workgroup) {
    std::vector<BoundedValue> &values =
        root.space == Space::lane ? lane_variables : workgroup_variables;
    root.first_scalar = values.size();
    root.scalar_count = scalar_count(shader.pointee(pointer));
    values.resize(checked(root.first_scalar + root.scalar_count));
    if (variable.initializer)
      std::ranges::copy(global(variable.initializer), values.data() + root.first_scalar);
  } else if (root.space == Space::io) {
    root.io = *io_scalars(shader, variable);
    root.scalar_count = root.io.size();
    io_scalar_count_ = checked(io_scalar_count_ + root.scalar_count);
  }
  roots.push_back(std::move(root));
}

void Program::add_instructions() {
  lane_scalars = checked(lane_variables.size());
  std::vector<Value> openers; // of the regions around the instruction
  // For each root, the one function that names it.
  constexpr Value several{UINT32_MAX};
  std::vector<Value> owners(roots.size());
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (op != Op::function) {
      ranges[v.id] = {lane_scalars, checked(scalar_count(shader.type(v)))};
      lane_scalars = checked(uint64_t{lane_scalars} + ranges[v.id].count);
    }
    has_shared_writes |= writes_shared_memory(shader, v);
    if (shader.is(v, Trait::label) || op == Op::loop)
      waiting_index[v.id] = waiting_count++;
    if (shader.is(v, Trait::label))
      openers.pop_back();
    if (!openers.empty())
      region_end[v.id] = shader.next_label(openers.back());
    if (shader.is(v, Trait::opens) || (shader.is(v, Trait::label) && op != Op::end))
      openers.push_back(v);
    for (const Value operand : shader.operands(v)) {
      if (shader.op(operand) == Op::variable) {
        Value &owner = owners[first_variable_root + shader.variable_index(operand)];
        owner = !owner || owner == openers.front() ? openers.front() : several;
      }
    }
  }
  for (uint32_t i = 0; i < roots.size(); ++i) {
    if (roots[i].storage == Storage::function && !shader.variable(roots[i].variable).initializer)
      locals[owners[i].id].push_back(i);
  }
}

} // namespace weft::eval
