// Turns each instruction into steps on scalars. A move only renames, and takes no step.
#include "tests/lower/alu/host_program.h"

#include <weft/op_properties.h>

#include <cmath>

namespace weft::test {

namespace {

constexpr uint32_t most_words = 24;
constexpr uint64_t garbage = 0xd1b54a32d192ed03;

} // namespace

HostProgram::HostProgram(const Shader &shader)
    : shader_(shader), numbers_(most_words, {types::u32, 0}), places_(shader.value_bound()) {
  outputs_.fill(add_number(types::u32, 0));
  for (const Value v : shader.walk())
    add_instruction(v);
}

uint32_t HostProgram::add_number(Type type, uint64_t bits) {
  numbers_.push_back({type.component(), bits});
  return static_cast<uint32_t>(numbers_.size() - 1);
}

const std::vector<uint32_t> &HostProgram::places_of(Value v) {
  std::vector<uint32_t> &places = places_[v.id];
  while (places.size() < shader_.type(v).components())
    places.push_back(add_number(
        shader_.type(v), shader_.constant_bits(v, static_cast<uint32_t>(places.size())).value()));
  return places;
}

void HostProgram::add_instruction(Value v) {
  const Op op = shader_.op(v);
  if (op == Op::function || op == Op::return_ || op == Op::end)
    return;
  std::vector<uint32_t> operands;
  for (const Value operand : shader_.operands(v)) {
    for (const uint32_t place : places_of(operand))
      operands.push_back(place);
  }
  const auto word_at = [&](uint32_t place) {
    return static_cast<uint32_t>(numbers_[place].bits / 4);
  };
  if (op == Op::construct) {
    places_[v.id] = operands;
  } else if (op == Op::extract) {
    places_[v.id] = {operands[shader_.get(v, attr::index)]};
  } else if (op == Op::load_at) {
    for (uint32_t i = 0; i < shader_.type(v).components(); ++i)
      places_[v.id].push_back(word_at(operands[0]) + i);
  } else if (op == Op::store_buffer) {
    for (size_t i = 2; i < operands.size(); ++i)
      outputs_.at(word_at(operands[1]) + i - 2) = operands[i];
  } else {
    add_steps(v, operands);
  }
}

void HostProgram::add_steps(Value v, const std::vector<uint32_t> &operands) {
  const Op op = shader_.op(v);
  const Type type = shader_.type(v).component();
  Step step = {{op, type}, op == Op::compare_mask, operands, 0};
  if (op == Op::compare_mask)
    step.op.op = shader_.get(v, attr::operation);
  if (op == Op::select_mask)
    step.op.op = Op::select;
  if (type.is(Kind::float_) && (shader_.mode(Mode::rounding_rtz).value_or(0) & type.width()) != 0)
    step.op.rounding = Rounding::rtz;
  if (op == Op::f2f && shader_.get(v, attr::rounding) != Rounding::none)
    step.op.rounding = shader_.get(v, attr::rounding);
  step.op.saturates = op == Op::f2f && shader_.get(v, attr::saturate);
  for (; step.op.component < shader_.type(v).components(); ++step.op.component) {
    step.result = add_number(type, 0);
    places_[v.id].push_back(step.result);
    steps_.push_back(step);
  }
}

HostProgram::Result HostProgram::run(std::span<const uint32_t> words, int error) {
  for (size_t i = 0; i < words.size(); ++i)
    numbers_[i].bits = words[i];
  bool is_defined = true;
  std::array<Number, 9> in = {};
  for (const Step &step : steps_) {
    for (size_t i = 0; i < step.operands.size(); ++i)
      in[i] = numbers_[step.operands[i]];
    const std::optional<uint64_t> bits =
        host_result(step.op, std::span(in).first(step.operands.size()));
    Number &result = numbers_[step.result];
    is_defined &= bits.has_value();
    result.bits =
        bits ? *bits : garbage & all_ones(result.type.is_bool() ? 1 : result.type.width());
    if (step.gives_mask)
      result.bits *= UINT32_MAX;
    if (error != 0 && (step.op.op == Op::frcp || step.op.op == Op::rsqrt) &&
        result.type == types::f32 && std::isnormal(real_of(result)))
      result.bits += error;
  }
  return {numbers_[outputs_[0]].bits | numbers_[outputs_[1]].bits << 32, is_defined};
}

} // namespace weft::test
