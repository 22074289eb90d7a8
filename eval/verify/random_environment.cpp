// Generates the random launch size, inputs and memory of one test. Integers are small, so that
// loops end and indices stay in bounds.
#include "eval/verify/random_environment.h"

#include "eval/interpreter/program.h"

#include <weft/hash_table.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::eval {

namespace {

// The lengths of runtime arrays. A shader that asks for the length may loop over the array, so it
// gets the short one, or in every other test one with an element for each invocation as well.
// Memory is generated as it is read, so a long array costs nothing, and holds any likely index.
constexpr uint64_t long_array = 1U << 28;
constexpr uint64_t short_array = 24;

double quad_start(double position) { return std::clamp(2 * std::floor(position / 2), 0.0, 64.0); }

bool asks_length(Op op) {
  return op == Op::array_length || op == Op::buffer_size || op == Op::load_descriptor;
}

bool tests_a_value(Op op) { return op == Op::case_ || is_comparison(op); }

// Returns nothing if the block does not end in a runtime array.
std::optional<RuntimeArray> runtime_array_of(const Shader &shader, Type block) {
  if (!block.is(Kind::struct_) || shader.members(block).empty())
    return std::nullopt;
  const Member &last = shader.members(block).back();
  if (!last.type.is(Kind::array) || shader.info(last.type).length != 0)
    return std::nullopt;
  return RuntimeArray{last.decorations.get(Decoration::offset), shader.info(last.type).stride};
}

uint32_t one_of_views(uint32_t mask, Rng rng) {
  if (mask == 0)
    return 0;
  for (uint64_t skipped = rng.below(std::popcount(mask)); skipped != 0; --skipped)
    mask &= mask - 1;
  return std::countr_zero(mask);
}

} // namespace

InputHints::InputHints(const Shader &shader, const Shader &other)
    : stage(shader.stage()), workgroup_lanes(eval::workgroup_lanes(shader)),
      subgroup_size((shader.has(Mode::subgroup_size) ? shader : other).mode(Mode::subgroup_size)),
      view_mask((shader.has(Mode::view_mask) ? shader : other).mode(Mode::view_mask)) {
  if (shader.has(Mode::triangles) || shader.has(Mode::quads) || shader.has(Mode::isolines))
    has_triangle_domain = shader.has(Mode::triangles);
  for (const Value v : other.walk())
    other_asks_lengths |= asks_length(other.op(v));
  for (const Value v : shader.walk()) {
    asks_lengths |= asks_length(shader.op(v));
    for (const Value operand : shader.operands(v)) {
      if (!tests_a_value(shader.op(v)) || shader.op(operand) != Op::constant)
        continue;
      const Scalar constant{shader.type(operand), shader.attrs(operand).bits};
      if (constant.type.is_integer())
        integer_constants.push_back(sign_extend(constant.bits, constant.type.width()));
      else if (std::isfinite(constant.number()))
        float_constants.push_back(constant.number());
    }
  }
  for (const Variable &variable : shader.variables()) {
    const Type block = elements_of(shader, shader.pointee(shader.type(variable.value))).type;
    if (const std::optional<RuntimeArray> array = runtime_array_of(shader, block))
      runtime_arrays.emplace(binding_of(variable), *array);
  }
}

bool follows_origin(const IoSlot &slot) {
  using enum BuiltIn;
  constexpr BuiltIn moving[] = {workgroup_id, num_workgroups, global_invocation_id,
                                launch_id,    launch_size,    vertex_index,
                                vertex_id,    frag_coord};
  return std::ranges::count(moving, slot.builtin) != 0 &&
         slot.component < (slot.builtin == frag_coord ? 2 : 3);
}

RandomEnvironment::RandomEnvironment(InputHints &hints, const VerifyOptions &options,
                                     TestInputs test)
    : hints_(hints), options_(options), distribution_(distribution_of(test.number)),
      rng_(Rng(options.seed).with({test.number})), number_(test.number),
      chosen_(std::move(test.chosen)), is_sparse_(test.is_sparse) {
  subgroup_size = hints.subgroup_size.value_or(Rng(rng_).among({8U, 16U, 32U, 64U}));
  switch (hints.stage) {
  case Stage::fragment:
    size = {4, 4, 1};
    break;
  case Stage::compute:
  case Stage::task:
  case Stage::mesh:
  case Stage::tess_control:
    size = {hints.workgroup_lanes <= 32 ? 2U : 1U, hints.workgroup_lanes <= 8 ? 2U : 1U, 1};
    break;
  default:
    size = {hints.stage >= Stage::raygen ? 4U : 8U, hints.stage >= Stage::raygen ? 2U : 1U, 1};
  }
  rounds_ties_away = true;
  // The first test stays close to zero, where most shaders still have work to do. One with large
  // integers can go far.
  for (uint32_t axis = 0; axis < 3; ++axis) {
    Rng rng = rng_.with({key_of_origin(axis)});
    if (const auto chosen = chosen_.find(key_of_origin(axis)); chosen != chosen_.end())
      origin[axis] = static_cast<uint32_t>(chosen->second);
    else if (test.is_moved && number_ == 0)
      origin[axis] = (hints.stage == Stage::fragment ? 2 : 1) * (1 + (axis + options.seed) % 3);
    else if (test.is_moved)
      origin[axis] =
          rng.below(distribution_.any_bits ? origin_mask() : rng.among({4U, 64U, 2048U}));
    origin[axis] &= origin_mask();
    beyond[axis] = test.is_moved ? rng_.with({axis, 3}).below(3) : 0;
  }
}

InputKey RandomEnvironment::key_of_origin(uint32_t axis) { return Rng(2).with({axis}).bits(); }

uint64_t RandomEnvironment::generate(InputKey key, Type scalar, bool is_zero) const {
  if (const auto chosen = chosen_.find(key); chosen != chosen_.end())
    return chosen->second & width_mask(scalar.width());
  if (is_zero)
    return 0;
  Rng rng = rng_.with({key});
  if (scalar.is_bool())
    return rng.below(2);
  if (scalar == types::address) // far apart, and aligned for anything
    return uint64_t{1 + rng.below(1U << 12)} << 32;
  (scalar.is_float() ? hints_.reads_floats : hints_.reads_integers) = true;
  if (const std::optional<uint64_t> edge = draw_edge_value(options_.seed, number_, key, scalar))
    return *edge;
  const bool uses_constants = distribution_.uses_constants && rng.one_in(2);
  if (scalar.is_float()) {
    if (uses_constants && !hints_.float_constants.empty())
      return float_bits(scalar, hints_.float_constants[rng.below(hints_.float_constants.size())] *
                                    rng.among({1.0, 0.9, 1.1}));
    return float_bits(scalar, rng.between(distribution_.least_float, distribution_.most_float));
  }
  auto integer =
      static_cast<uint64_t>(distribution_.least_integer) +
      rng.below(static_cast<uint64_t>(distribution_.most_integer - distribution_.least_integer) +
                1);
  if (uses_constants && !hints_.integer_constants.empty())
    integer = static_cast<uint64_t>(
                  hints_.integer_constants[rng.below(hints_.integer_constants.size())]) +
              static_cast<uint64_t>(rng.among({0, 0, 1, -1}));
  else if (distribution_.any_bits && rng.one_in(2))
    integer = rng.bits();
  return integer & width_mask(scalar.width());
}

// The invocations of a quad, or of a workgroup, share their inputs.
InputKey RandomEnvironment::key_of(const LanePosition &position, const IoSlot &slot) const {
  const bool is_of_draw =
      slot.builtin == BuiltIn::device_index || slot.builtin == BuiltIn::patch_vertices;
  const uint64_t group =
      is_of_draw ? 0
      : hints_.stage == Stage::fragment
          ? static_cast<uint64_t>(quad_start(position.y) * 64 + quad_start(position.x))
          : position.invocation / hints_.workgroup_lanes;
  return Rng(0)
      .with({slot.builtin ? 1 + static_cast<uint64_t>(*slot.builtin) : 0,
             static_cast<uint64_t>(slot.payload), slot.location, slot.component, slot.vertex,
             group})
      .bits();
}

InputKey RandomEnvironment::key_of(const Region &region, uint64_t offset) {
  const Binding &binding = region.binding;
  return Rng(1)
      .with({static_cast<uint64_t>(region.storage), binding.set, binding.binding, binding.element,
             offset})
      .bits();
}

// A point of a grid, on which the three coordinates of a triangle add up to exactly 1.
double RandomEnvironment::tess_input(const LanePosition &position, const IoSlot &slot) const {
  constexpr uint32_t steps = 64;
  const bool has_triangles = hints_.has_triangle_domain.value_or(number_ % 2 == 0);
  if (slot.builtin == BuiltIn::tess_triangles)
    return has_triangles ? 1 : 0;
  Rng rng = rng_.with({key_of(position, {.builtin = slot.builtin})});
  const uint64_t u = rng.below(steps + 1);
  const uint64_t v = rng.below(steps + 1 - (has_triangles ? u : 0));
  const uint64_t w = has_triangles ? steps - u - v : 0;
  return static_cast<double>(slot.component == 0 ? u : slot.component == 1 ? v : w) / steps;
}

// Each quad is a primitive of its own, and a float input changes linearly and slowly across it. An
// edge value, or one that was chosen, would not survive that, and so is the same in the whole quad.
std::optional<Scalar> RandomEnvironment::default_input(const LanePosition &position,
                                                       const IoSlot &slot, Type scalar) {
  if (slot.builtin == BuiltIn::tess_coord || slot.builtin == BuiltIn::tess_triangles)
    return Scalar::of(scalar, tess_input(position, slot));
  const InputKey key = key_of(position, slot);
  if (slot.builtin == BuiltIn::view_index && hints_.view_mask)
    return Scalar::of(scalar, one_of_views(*hints_.view_mask, rng_.with({key})));
  const Scalar corner{scalar, generate(key, scalar)};
  if (hints_.stage != Stage::fragment || !scalar.is_float() || distribution_.edge != Edge::none ||
      chosen_.contains(key))
    return corner;
  const double left = quad_start(position.x);
  const double top = quad_start(position.y);
  const double steepest =
      rng_.with({static_cast<uint64_t>(top * 64 + left)}).among({0.004, 0.03, 0.1, 0.25});
  Rng slopes = rng_.with({key, 1});
  const double along_x = slopes.between(-steepest / 4, steepest) * (position.x - left - 0.5);
  const double along_y = slopes.between(-steepest / 4, steepest) * (position.y - top - 0.5);
  return Scalar::of(scalar, corner.number() + along_x + along_y);
}

// The standard locations of four samples.
std::array<double, 2> RandomEnvironment::sample_offset(uint64_t sample) const {
  constexpr std::array<double, 2> offsets[] = {
      {-0.125, -0.375}, {0.375, -0.125}, {-0.375, 0.125}, {0.125, 0.375}};
  return offsets[sample % std::size(offsets)];
}

uint64_t RandomEnvironment::generate_size(const Region &region) const {
  if (region.storage == Storage::physical)
    return UINT64_MAX;
  if (region.storage == Storage::storage) {
    hints_.reads_buffers = true;
    if (const auto size =
            options_.buffer_size ? options_.buffer_size(region.binding) : std::nullopt)
      return *size;
    if (distribution_.edge == Edge::short_buffers) {
      Rng rng = rng_.with({key_of(region, 0), 2});
      if (!rng.one_in(4))
        return 4 * rng.below(rng.among({4U, 16U, 64U}));
    }
  }
  const uint64_t invocations = hints_.workgroup_lanes * size[0] * size[1];
  const uint64_t length =
      !hints_.asks_lengths ? long_array : short_array + (number_ % 2 == 0 ? 0 : invocations);
  uint64_t bytes = 0;
  for (auto [array, end] =
           hints_.runtime_arrays.equal_range({region.binding.set, region.binding.binding});
       array != end; ++array)
    bytes = std::max(bytes, array->second.offset + length * array->second.stride);
  if (region.storage == Storage::storage && bytes != 0)
    return std::min<uint64_t>(bytes, INT32_MAX);
  return hints_.asks_lengths ? 1U << 16 : 1U << 30;
}

std::optional<uint64_t> RandomEnvironment::byte_count(const Region &region) {
  const auto found = memory_.find(region);
  return found != memory_.end() ? found->second.size : generate_size(region);
}

// A scalar's bytes are kept, so that another type's view of them agrees.
std::optional<uint64_t> RandomEnvironment::read(const Region &region, uint64_t offset,
                                                Type scalar) {
  auto found = memory_.find(region);
  if (found == memory_.end())
    found = memory_.emplace(region, Memory{generate_size(region)}).first;
  auto &[size, bytes] = found->second;
  if (offset > size - byte_size(scalar) || byte_size(scalar) > size)
    return std::nullopt;
  const Type stored = scalar.is_bool() ? types::u32 : scalar;
  if (const BoundedValue known = bytes.read(offset, stored); known.defined())
    return known.bits;
  const BoundedValue value = bytes.read(
      offset, stored,
      exact(generate(key_of(region, offset), scalar, is_sparse_ && scalar.is_integer())));
  bytes.write(offset, stored, value);
  return value.bits;
}

} // namespace weft::eval
