// Gives the values that control flow carries and tests widths that the back end has.
//
//   loop (%i: u64 = %a)    ->    loop (%low: u32 = %a.x, %high: u32 = %a.y)
//
// A param may have the widths that `select` has. Any other becomes one or two words, and each user
// gets the old value made anew from those. A switch will become comparisons, so its selector may
// have the widths that `ieq` has.
#include "lower/alu/lower_alu.h"

#include "lower/formula.h"

#include <weft/edit.h>

namespace weft::alu_lowering {

namespace {

class Resizer {
public:
  Resizer(Shader &shader, const NativeOps &ops)
      : shader_(shader), ops_(ops), b_(shader), f_(b_), list_(shader.context()),
        old_params_(shader.context()) {}

  bool run(Value &at) {
    bool changed = false;
    for (const Value v : shader_.walk()) {
      at = v;
      if (shader_.op(v) == Op::param && needs_words(v)) {
        split_param(v);
        continue;
      }
      if (!old_params_.empty())
        rebuild_operands(v);
      if (shader_.op(v) == Op::switch_)
        changed |= resize_selector(v);
      else if (receiver_of(shader_, v))
        split_arguments(v);
    }
    at = {};
    for (const Value param : old_params_)
      shader_.remove(param);
    return changed || !old_params_.empty();
  }

private:
  bool needs_words(Value v) const {
    const Type type = shader_.type(v);
    return type.is_scalar() && !type.is_bool() && type.width() != 32 && !ops_.has(Op::select, type);
  }
  static Type bits_type(Type type) {
    return type.width() == 64 ? types::u32.vector(2) : types::u32.with_width(type.width());
  }

  // Its words stand directly before it, until it is removed.
  void split_param(Value param) {
    b_.before(param);
    for (uint32_t i = 0; i < bits_type(shader_.type(param)).components(); ++i)
      b_.param(types::u32);
    old_params_.push_back(param);
  }

  void rebuild_operands(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value param = shader_.operand(v, i);
      if (shader_.op(param) != Op::param || !needs_words(param))
        continue;
      b_.before(position_before(shader_, v));
      const Type type = shader_.type(param);
      const Value last = shader_.previous(param);
      const Value bits = type.width() == 64 ? b_.vector({shader_.previous(last), last})
                                            : b_.emit(Op::u2u, bits_type(type), {last});
      shader_.set_operand(v, i, b_.bitcast(bits, type));
    }
  }

  void split_arguments(Value v) {
    list_.clear();
    b_.before(position_before(shader_, v));
    bool is_split = false;
    for (const Value operand : shader_.operands(v)) {
      if (list_.size() < shader_.first_argument(v) || !needs_words(operand)) {
        list_.push_back(operand);
        continue;
      }
      is_split = true;
      const Type bits = bits_type(shader_.type(operand));
      const Value words = shader_.op(operand) == Op::undef
                              ? shader_.undef(bits.with_width(32))
                              : f_.convert(Op::u2u, f_.as(bits, operand), bits.with_width(32));
      for (uint32_t i = 0; i < bits.components(); ++i)
        list_.push_back(b_.extract(words, i));
    }
    if (is_split)
      shader_.set_operands(v, list_);
  }

  // The new selector is the number of the label that matches, counted from 1.
  bool resize_selector(Value switch_) {
    const Value selector = shader_.operand(switch_, 0);
    if (shader_.type(selector).width() == 32 || ops_.has(Op::ieq, shader_.type(selector)))
      return false;
    b_.before(switch_);
    Value chosen = b_.u32(0);
    uint32_t number = 0;
    for (Value label = shader_.next(switch_); label != shader_.end_of(switch_);
         label = shader_.next_label(label)) {
      for (uint32_t i = 1; i < shader_.first_argument(label); ++i) {
        chosen =
            f_(Op::select, {f_(Op::ieq, {selector, shader_.operand(label, i)}), ++number, chosen});
        shader_.set_operand(label, i, b_.u32(number));
      }
    }
    shader_.set_operand(switch_, 0, chosen);
    return true;
  }

  Shader &shader_;
  const NativeOps &ops_;
  Builder b_;
  Formula f_;
  Vec<Value> list_;
  Vec<Value> old_params_;
};

} // namespace

bool resize_control_flow(Shader &shader, const NativeOps &ops) {
  return with_error_location(shader, [&](Value &at) { return Resizer(shader, ops).run(at); });
}

} // namespace weft::alu_lowering
