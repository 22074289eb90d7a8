// Booleans as 32-bit masks.
//
//   c = flt a, b;  d = bnot c;  if d    ->    c = compare_mask a, b;  d = inot c;  if mask_to_bool
//   d
#include "lower/common.h"

#include <weft/driver.h>
#include <weft/op_properties.h>
#include <weft/passes.h>

namespace weft {

namespace {

Type mask_type(Type boolean) { return types::u32.vector(boolean.components()); }

class MaskLowerer {
public:
  explicit MaskLowerer(Shader &shader) : shader_(shader), b_(shader), masks_(shader) {}

  void run(Value &at) {
    for (const Value v : shader_.walk()) {
      at = v;
      b_.before(position_before(shader_, v));
      const Op op = shader_.op(v);
      if (op == Op::param || receiver_of(shader_, v) || is_on_plain_values(v))
        compute_on_masks(v);
      else
        adapt(v);
    }
    at = {};
    remove_dead_code(shader_).value();
  }

private:
  bool is_on_plain_values(Value v) const {
    return shader_.is(v, Trait::alu) && shader_.type(v).is_plain() &&
           shader_.type(shader_.operand(v, 0)).is_plain();
  }

  // Anything but a boolean stands for itself.
  Value as_mask(Value v) {
    const Type type = shader_.type(v);
    if (!type.is_bool() || masks_[v])
      return type.is_bool() ? masks_[v] : v;
    if (shader_.op(v) == Op::undef)
      return shader_.undef(mask_type(type));
    Vec<Value> parts(shader_.context());
    for (uint32_t i = 0; i < type.components(); ++i)
      parts.push_back(b_.u32(shader_.constant_bits(v, i) == 1 ? UINT32_MAX : 0));
    return masks_[v] = type.is_scalar() ? parts[0] : shader_.composite(mask_type(type), parts);
  }

  void compute_on_masks(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i)
      shader_.set_operand(v, i, as_mask(shader_.operand(v, i)));
    if (shader_.type(v).is_bool()) {
      shader_.set_type(v, mask_type(shader_.type(v)));
      masks_[v] = v;
    }
    const Op op = shader_.op(v);
    if (is_comparison(op) || op == Op::beq) {
      const Attrs attrs = float_attrs(shader_, v);
      shader_.set_op(v, Op::compare_mask);
      shader_.set_attrs(v, attrs | attr::operation(op == Op::beq ? Op::ieq : op));
    } else if (is_logic(op)) {
      constexpr Op bitwise[] = {Op::iand, Op::ior, Op::none, Op::ixor, Op::inot};
      shader_.set_op(v, bitwise[static_cast<size_t>(op) - static_cast<size_t>(Op::band)]);
    } else if (op == Op::select) {
      shader_.set_op(v, Op::select_mask);
      if (const Value mask = shader_.operand(v, 0); shader_.type(mask).is_scalar())
        shader_.set_operand(v, 0, b_.splat(mask, shader_.type(v).components()));
    } else if (op == Op::any || op == Op::all) {
      reduce(v, op == Op::any ? Op::ior : Op::iand);
    }
  }

  void reduce(Value v, Op op) {
    const Value vector = shader_.operand(v, 0);
    Value total = b_.extract(vector, 0);
    for (uint32_t i = 1; i < shader_.type(vector).components(); ++i)
      total = b_.alu(op, {total, b_.extract(vector, i)});
    masks_[total] = total;
    shader_.replace(v, total);
  }

  // An `if` or an intrinsic keeps its booleans.
  void adapt(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value operand = shader_.operand(v, i);
      if (masks_[operand] == operand)
        shader_.set_operand(v, i, b_.alu(Op::mask_to_bool, {operand}));
    }
    if (shader_.type(v).is_bool()) {
      b_.after(v);
      const Value mask = b_.emit(Op::bool_to_mask, mask_type(shader_.type(v)), {v});
      masks_[v] = mask;
    }
  }

  Shader &shader_;
  Builder b_;
  ValueMap<Value> masks_; // of each boolean; itself, once it has been made one
};

} // namespace

Result<> lower_booleans_to_masks(Shader &shader) {
  return run_on_entry_point(shader, [&](Value &at) { MaskLowerer(shader).run(at); });
}

} // namespace weft
