// Turns booleans into 32-bit masks of 0 or all ones.
//
// One forward walk changes the type of each boolean that ALU instructions and params compute, and
// their ops to the ones on masks. An `if`, an intrinsic or a call keeps its booleans, so a
// conversion is inserted where one of those meets a mask.
//
//   c = flt a, b         c = compare_mask a, b operation=flt
//   d = bnot c     ->    d = inot c
//   if d                 e = mask_to_bool d;  if e
#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>

namespace weft {

namespace {

Type mask_type(Type boolean) { return types::u32.vector(boolean.components()); }

class MaskLowerer {
public:
  MaskLowerer(Shader &shader, bool has_inot)
      : shader_(shader), has_inot_(has_inot), b_(shader), masks_(shader) {}

  bool run() {
    bool in_signature = false; // among a function's params
    for (const Value v : shader_.walk()) {
      const Op op = shader_.op(v);
      in_signature = op == Op::function || (in_signature && op == Op::param);
      b_.before(position_before(shader_, v));
      try {
        if ((op == Op::param && !in_signature) || receiver_of(shader_, v) || is_on_plain_values(v))
          compute_on_masks(v);
        else
          restore_boolean_operands(v);
      } catch (Error &error) {
        shader_.attach_location(error, v);
        throw;
      }
    }
    return changed_;
  }

private:
  bool is_on_plain_values(Value v) const {
    return shader_.is(v, Trait::alu) && shader_.type(v).is_plain() &&
           shader_.type(shader_.operand(v, 0)).is_plain();
  }

  // The mask of a boolean that stays one, made when it is first needed.
  Value mask_of(Value v) {
    if (masks_[v])
      return masks_[v];
    const Type type = mask_type(shader_.type(v));
    if (shader_.op(v) == Op::undef)
      return shader_.undef(type);
    if (!shader_.is_constant(v)) {
      Builder after(shader_);
      after.after(v);
      return masks_[v] = after.emit(Op::bool_to_mask, type, {v});
    }
    Vec<Value> parts(shader_.context());
    for (uint32_t i = 0; i < type.components(); ++i)
      parts.push_back(b_.u32(shader_.constant_bits(v, i) == 1 ? UINT32_MAX : 0));
    return masks_[v] = type.is_scalar() ? parts[0] : shader_.composite(type, parts);
  }

  void compute_on_masks(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      if (const Value operand = shader_.operand(v, i); shader_.type(operand).is_bool()) {
        shader_.set_operand(v, i, mask_of(operand));
        changed_ = true;
      }
    }
    if (shader_.type(v).is_bool()) {
      shader_.set_type(v, mask_type(shader_.type(v)));
      masks_[v] = v;
      changed_ = true;
    }
    change_op(v);
  }

  void change_op(Value v) {
    switch (const Op op = shader_.op(v); op) {
    case Op::band:
      return shader_.set_op(v, Op::iand);
    case Op::bor:
      return shader_.set_op(v, Op::ior);
    case Op::bne:
      return shader_.set_op(v, Op::ixor);
    case Op::bnot:
      if (!has_inot_)
        shader_.set_operands(v, ValueList{shader_.operand(v, 0), b_.integer(shader_.type(v), -1)});
      return shader_.set_op(v, has_inot_ ? Op::inot : Op::ixor);
    case Op::beq:
      return compare(v, Op::ieq);
    case Op::any:
      return reduce(v, Op::ior);
    case Op::all:
      return reduce(v, Op::iand);
    case Op::select:
      shader_.set_op(v, Op::select_mask);
      if (const Value mask = shader_.operand(v, 0); shader_.type(mask).is_scalar())
        shader_.set_operand(v, 0, b_.splat(mask, shader_.type(v).components()));
      return;
    default:
      if (is_comparison(op))
        compare(v, op);
    }
  }

  void compare(Value v, Op comparison) {
    shader_.set_op(v, Op::compare_mask);
    shader_.set(v, attr::operation, comparison);
  }

  void reduce(Value v, Op op) {
    const Value vector = shader_.operand(v, 0);
    Value total = b_.extract(vector, 0);
    for (uint32_t i = 1; i < shader_.type(vector).components(); ++i)
      total = b_.alu(op, {total, b_.extract(vector, i)});
    masks_[total] = total;
    shader_.replace(v, total);
  }

  void restore_boolean_operands(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value operand = shader_.operand(v, i);
      if (masks_[operand] == operand)
        shader_.set_operand(v, i, b_.alu(Op::mask_to_bool, {operand}));
    }
  }

  Shader &shader_;
  bool has_inot_;
  Builder b_;
  ValueMap<Value> masks_; // of each boolean; itself, once it has been made a mask
  bool changed_ = false;  // whether any boolean became a mask; every other change follows from one
};

} // namespace

Result<bool> pass::lower_booleans_to_masks(Shader &shader, const PipelineOptions &options) {
  return MaskLowerer(shader, native_ops(options).has(Op::inot)).run();
}

} // namespace weft
