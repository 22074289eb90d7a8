// A shader's instructions, variables, modes and debug information.
#include "support/fail.h"

#include <weft/shader.h>

#include <algorithm>

namespace weft {

namespace {

uint32_t width_if_plain(Type type) { return type.is_plain() ? type.width() : 0; }

} // namespace

Shader::Shader(Context &context, Stage stage, uint32_t expected_instructions)
    : instructions_(context), operands_(context), types_(context), members_(context),
      variables_(context), modes_(context), text_(context), names_(context), lines_(context),
      constant_index_(context), type_index_(context), alike_(context), op_counts_(context),
      stage_(stage) {
  instructions_.reserve(size_t{expected_instructions} + 64);
  operands_.reserve(size_t{expected_instructions} * 2 + 128);
  instructions_.push_back({});
}

Shader Shader::clone() const {
  Shader copy(context(), stage_, value_bound());
  copy.instructions_.clear();
  const auto copy_arrays = [&](auto... arrays) { ((copy.*arrays).append(this->*arrays), ...); };
  copy_arrays(&Shader::instructions_, &Shader::operands_, &Shader::types_, &Shader::members_,
              &Shader::variables_, &Shader::modes_, &Shader::text_, &Shader::names_,
              &Shader::lines_);
  copy.modes_present_ = modes_present_;
  copy.has_float_modes_ = has_float_modes_;
  copy.traits_seen_ = traits_seen_;
  copy.aggregates_seen_ = aggregates_seen_;
  copy.entry_name_ = entry_name_;
  return copy;
}

void Shader::charge_long_search(size_t steps) const {
  steps_ += steps;
  if (steps_ > context().limits.steps)
    over_limit(context().limits.steps, "steps of searching and folding", "steps");
}

void Shader::attach_location(Error &error, Value instruction) const {
  error.instruction = info(op(instruction)).name;
  if (const SourceLine at = line(instruction); at.line != 0)
    error.source = join({text(at.file), ":", at.line});
}

void Shader::record_mode(Mode mode, bool is_present) {
  using enum Mode;
  modes_present_[static_cast<size_t>(mode)] = is_present;
  has_float_modes_ = std::ranges::any_of(
      std::array{denorm_preserve, denorm_flush_to_zero, signed_zero_inf_nan_preserve, rounding_rte,
                 rounding_rtz, fast_math_16, fast_math_32, fast_math_64},
      [&](Mode it) { return has(it); });
}

void Shader::set_mode(Mode mode, uint32_t value) {
  for (ModeValue &entry : modes_) {
    if (entry.mode == mode) {
      entry.value = value;
      return;
    }
  }
  modes_.push_back({mode, value});
  record_mode(mode, true);
  for (uint32_t i = modes_.size() - 1; i > 0 && modes_[i - 1].mode > mode; --i)
    std::swap(modes_[i - 1], modes_[i]);
}

void Shader::clear_mode(Mode mode) {
  modes_.truncate(modes_.size() - std::ranges::remove(modes_, mode, &ModeValue::mode).size());
  record_mode(mode, false);
}

bool Shader::contains(Op wanted) const {
  if (!may_have(wanted))
    return false;
  for (const Value v : walk()) {
    if (op(v) == wanted)
      return true;
  }
  return false;
}

void Shader::count_new_values() const {
  if (op_counts_.bound_ == 0) {
    op_counts_.counts_.clear();
    op_counts_.counts_.resize_zeroed(op_number_limit);
  }
  uint32_t widths = 0;
  for (const Instruction &instruction : instructions_.from(op_counts_.bound_)) {
    if (instruction.op != Op::none) {
      op_counts_.add(instruction.op);
      widths |= width_if_plain(instruction.type);
    }
  }
  op_counts_.widths_ |= widths;
  op_counts_.bound_ = value_bound();
}

bool Shader::may_have(OpFamily family) const {
  return op_counts().any([&](Op op) { return family_of(op) == family; });
}

bool Shader::has_derivatives() const {
  return stage_ == Stage::fragment || has(Mode::derivative_group_quads) ||
         has(Mode::derivative_group_linear);
}

Value Shader::add_variable(Type pointee, Storage storage, Name name) {
  if (storage == Storage::none || storage == Storage::physical)
    malformed("a variable cannot be in ", name_of(storage), " storage");
  variables_.reserve(variables_.empty() ? 15 : 0);
  const Value v = create(Op::variable, pointer_to(pointee, storage), {});
  edit(v).link = {variables_.size()};
  new (variables_.extend(1)) Variable{v, name};
  return v;
}

// Shortens the chain as it goes, which changes no answer.
Value Shader::resolve_chain(Value v) const {
  Value last = v;
  while (op(last) == Op::none && (*this)[last].link)
    last = (*this)[last].link;
  while (v != last)
    v = std::exchange(const_cast<Instruction &>((*this)[v]).link, last);
  return last;
}

const OpInfo &Shader::driver_info(Op op) const {
  const OpInfo *const info = context().find_intrinsic(op);
  return info != nullptr ? *info : op_info(Op::none);
}

void Shader::check_room(size_t operand_count) const {
  const Limits &limits = context().limits;
  if (value_bound() > limits.instructions)
    over_limit(limits.instructions, "instructions", "instructions");
  if (operands_.size() > limits.operands)
    over_limit(limits.operands, "operands", "operands");
  if (operand_count > UINT16_MAX)
    fail(ErrorKind::limit, {"more than ", UINT16_MAX, " operands in one instruction"});
}

Value Shader::construct_of(Value label) const {
  if (op(label) == Op::case_)
    return operand(label, 0);
  const Value end = op(label) == Op::end ? label : (*this)[label].link;
  return (*this)[end].link;
}

Value Shader::target_of(Value jump) const {
  const Value named = operand(jump, 0);
  return op(jump) == Op::exit ? end_of(named) : op(jump) == Op::repeat ? named : next_label(named);
}

void Shader::move_before(Value position, Value first, Value last) {
  edit(previous(first)).next = next(last);
  edit(next(last)).previous = previous(first);
  const Value before = previous(position);
  edit(before).next = first;
  edit(first).previous = before;
  edit(last).next = position;
  edit(position).previous = last;
}

void Shader::set_op(Value v, Op op) {
  if (v.id < op_counts_.bound_) {
    op_counts_.remove(this->op(v));
    op_counts_.add(op);
  }
  edit(v).op = op;
  traits_seen_ |= info(op).traits;
}

void Shader::set_type(Value v, Type type) {
  edit(v).type = type;
  op_counts_.widths_ |= width_if_plain(type);
}

void Shader::set_operands(Value v, std::span<const Value> operands) {
  if (operands.size() > (*this)[v].operand_count) {
    check_room(operands.size());
    edit(v).first_operand = operands_.size();
    operands_.extend(operands.size());
  }
  Value *slot = operands_.data() + (*this)[v].first_operand;
  for (const Value operand : operands)
    *slot++ = operand;
  edit(v).operand_count = static_cast<uint16_t>(operands.size());
}

// Whatever follows a NUL, such as the padding of a SPIR-V string, is copied too and never read.
Name Shader::add_text(std::string_view text) {
  if (text.empty() || text[0] == '\0')
    return {};
  // The text may be this shader's own, so the old block has to outlive the copy.
  Vec<char> old(context());
  if (!text_.has_room(text.size() + 2)) {
    old = std::move(text_);
    text_.reserve(size_t{old.size()} * 2 + text.size() + 512);
    text_.append(old);
    text_.resize(old.empty() ? 1 : old.size());
  }
  const Name name{text_.size()};
  char *const room = text_.extend(text.size() + 1);
  std::memcpy(room, text.data(), text.size());
  room[text.size()] = '\0';
  return name;
}

// So that a table by value does not grow for each new instruction.
constexpr uint32_t spare_entries = 64;

Name Shader::name(Value v) const {
  if (op(v) == Op::variable)
    return variable(v).name;
  return v.id < names_.size() ? names_[v.id] : Name{};
}

void Shader::set_name(Value v, Name name) {
  if (op(v) == Op::variable) {
    variable(v).name = name;
    return;
  }
  if (v.id >= names_.size())
    names_.resize_zeroed(size_t{value_bound()} + spare_entries);
  names_[v.id] = name;
}

void Shader::set_line(Value v, SourceLine line) {
  if (v.id >= lines_.size())
    lines_.resize_zeroed(size_t{value_bound()} + spare_entries);
  lines_[v.id] = line;
}

} // namespace weft
