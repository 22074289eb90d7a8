// Draws a trial's launch, inputs and memory. Integers are small, so that loops end and indices stay
// in bounds.
#include "eval/verify/seeded_world.h"

#include "eval/interpreter/program.h"

#include <weft/hash_table.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::eval {

namespace {

constexpr Style styles[] = {
    {1, 3, 0.05, 1, false}, {0, 3, -1, 1},
    {0, 1, 0.05, 1},        {0, 7, -0.5, 2, true, true},
    {1, 1, 0.5, 1, false},  {-2, 15, -4, 4, true, false, true},
    {0, 0, 0, 0.25, false}, {2, 8, 0.5, 16, false, true},
};

// Of a runtime array. A shader that asks may well loop over it.
constexpr uint64_t long_array = 1U << 20;
constexpr uint64_t short_array = 24;

bool is_test(Op op) { return op == Op::case_ || is_comparison(op); }

// Up to the end of `count` elements of the block's runtime array, or 0 without one.
uint64_t unsized_bytes(const Shader &shader, Type block, uint64_t count) {
  if (!block.is(Kind::struct_) || shader.members(block).empty())
    return 0;
  const Member &last = shader.members(block).back();
  if (!last.type.is(Kind::array) || shader.info(last.type).length != 0)
    return 0;
  return last.decorations.get(Decoration::offset) + count * shader.info(last.type).stride;
}

} // namespace

Survey::Survey(const Shader &shader)
    : stage(shader.stage()), workgroup_lanes(eval::workgroup_lanes(shader)) {
  for (const Value v : shader.walk()) {
    asks_lengths |= shader.op(v) == Op::array_length || shader.op(v) == Op::buffer_size;
    for (const Value operand : shader.operands(v)) {
      if (!is_test(shader.op(v)) || shader.op(operand) != Op::constant)
        continue;
      const Scalar constant{shader.type(operand), shader.attrs(operand).bits};
      if (constant.type.is_integer())
        wholes.push_back(sign_extend(constant.bits, constant.type.width()));
      else if (std::isfinite(constant.number()))
        reals.push_back(constant.number());
    }
  }
  for (const Variable &variable : shader.variables()) {
    const Type block = elements_of(shader, shader.pointee(shader.type(variable.value))).type;
    uint64_t &bytes = buffer_bytes[binding_of(variable)];
    bytes = std::max(bytes, unsized_bytes(shader, block, asks_lengths ? short_array : long_array));
  }
}

Dice Dice::with(std::initializer_list<uint64_t> keys) const {
  Dice dice = *this;
  for (const uint64_t key : keys)
    dice.state_ = hash_combine(dice.bits(), key);
  return dice;
}

uint64_t Dice::bits() {
  state_ += 0x9e3779b97f4a7c15;
  return hash_combine(hash_combine(state_, state_ >> 29), 1);
}

double Dice::between(double least, double most) {
  return least + (most - least) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

SeededWorld::SeededWorld(Survey &survey, const VerifyOptions &options, uint32_t trial)
    : survey_(survey), options_(options), style_(styles[trial % std::size(styles)]),
      dice_(Dice(options.seed).with({trial})) {
  subgroup_size = Dice(dice_).among({8U, 16U, 32U, 64U});
  switch (survey.stage) {
  case Stage::fragment:
    size = {4, 4, 1};
    break;
  case Stage::compute:
  case Stage::task:
  case Stage::mesh:
  case Stage::tess_control:
    size = {survey.workgroup_lanes <= 32 ? 2U : 1U, survey.workgroup_lanes <= 8 ? 2U : 1U, 1};
    break;
  default:
    size = {survey.stage >= Stage::raygen ? 4U : 8U, survey.stage >= Stage::raygen ? 2U : 1U, 1};
  }
}

uint64_t SeededWorld::draw(Dice dice, Type scalar) const {
  if (scalar.is_bool())
    return dice.below(2);
  if (scalar == types::address) // far apart, and aligned for anything
    return uint64_t{1 + dice.below(1U << 12)} << 32;
  const bool borrows = style_.borrows && dice.one_in(2);
  if (scalar.is_float()) {
    if (borrows && !survey_.reals.empty())
      return float_bits(scalar, survey_.reals[dice.below(survey_.reals.size())] *
                                    dice.among({1.0, 0.9, 1.1}));
    return float_bits(scalar, dice.between(style_.least_real, style_.most_real));
  }
  auto whole = static_cast<uint64_t>(style_.least_whole) +
               dice.below(static_cast<uint64_t>(style_.most_whole - style_.least_whole) + 1);
  if (borrows && !survey_.wholes.empty())
    whole = static_cast<uint64_t>(survey_.wholes[dice.below(survey_.wholes.size())]) +
            static_cast<uint64_t>(dice.among({0, 0, 1, -1}));
  else if (style_.any_bits && dice.one_in(2))
    whole = dice.bits();
  return whole & width_mask(scalar.width());
}

// Each quad is a primitive of its own, over which a float input has a gentle slope.
std::optional<Scalar> SeededWorld::spare_input(const Place &place, const IoSlot &port,
                                               Type scalar) {
  const Dice of_port =
      dice_.with({port.builtin ? 1 + static_cast<uint64_t>(*port.builtin) : 0,
                  static_cast<uint64_t>(port.payload), port.location, port.component, port.vertex});
  if (survey_.stage != Stage::fragment)
    return Scalar{scalar, draw(of_port.with({place.invocation / survey_.workgroup_lanes}), scalar)};
  const double left = std::clamp(2 * std::floor(place.x / 2), 0.0, 64.0);
  const double top = std::clamp(2 * std::floor(place.y / 2), 0.0, 64.0);
  const auto quad = static_cast<uint64_t>(top * 64 + left);
  const Scalar corner{scalar, draw(of_port.with({quad}), scalar)};
  if (!scalar.is_float())
    return corner;
  const double steepest = dice_.with({quad}).among({0.004, 0.03, 0.1, 0.25});
  Dice slopes = of_port.with({quad, 1});
  const double along_x = slopes.between(-steepest / 4, steepest) * (place.x - left - 0.5);
  const double along_y = slopes.between(-steepest / 4, steepest) * (place.y - top - 0.5);
  return Scalar::of(scalar, corner.number() + along_x + along_y);
}

std::optional<uint64_t> SeededWorld::byte_count(const Region &region) {
  if (region.storage == Storage::physical)
    return UINT64_MAX;
  const auto found = survey_.buffer_bytes.find({region.binding.set, region.binding.binding});
  if (region.storage == Storage::storage && found != survey_.buffer_bytes.end() &&
      found->second != 0)
    return std::min<uint64_t>(found->second, INT32_MAX);
  return survey_.asks_lengths ? 1U << 16 : 1U << 30;
}

// A scalar's bytes are kept, so that another type's view of them agrees.
std::optional<uint64_t> SeededWorld::read(const Region &region, uint64_t offset, Type scalar) {
  if (offset > *byte_count(region) - byte_size(scalar) || byte_size(scalar) > *byte_count(region))
    return std::nullopt;
  Bytes &bytes = memory_[region];
  const Type stored = scalar.is_bool() ? types::u32 : scalar;
  if (const Cell known = bytes.read(offset, stored); known.defined())
    return known.bits;
  const Binding &binding = region.binding;
  const Dice dice = dice_.with({static_cast<uint64_t>(region.storage), binding.set, binding.binding,
                                binding.element, offset});
  const Cell cell = bytes.read(offset, stored, exact(draw(dice, scalar)));
  bytes.write(offset, stored, cell);
  return cell.bits;
}

} // namespace weft::eval
