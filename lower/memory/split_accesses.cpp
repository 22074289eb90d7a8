// Gives loads and stores the sizes that the back end has, and records how each is aligned.
//
//   v: f32x4 = load_buffer slot, 8    ->    a: f32x2 = load_buffer slot, 8
//                                           b: f32x2 = load_buffer slot, 16
//
// The alignment comes from the start of the memory and from the arithmetic of the offset. An access
// that does not fit is cut into the largest pieces that do: of its own components, or of words
// where those are too wide or too narrow. Where memory is reached only in words, a narrower load
// takes its bits out of one, and a narrower store clears and sets its bits, with atomics if others
// may be writing the rest.
#include "lower/formula.h"
#include "lower/memory/access_sizes.h"

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>
#include <weft/type_layout.h>

namespace weft {

namespace {

class AccessSplitter {
public:
  AccessSplitter(Shader &shader, const PipelineOptions &options)
      : shader_(shader), memory_(back_end_of(options).memory), sizes_(shader, back_end_of(options)),
        b_(shader), f_(b_), units_(shader.context()) {}

  bool run(Value &at) {
    bool changed = false;
    for (const Value v : shader_.walk()) {
      sizes_.visit(v);
      if (is_addressed(shader_.op(v)) && (is_load(shader_.op(v)) || shader_.is(v, Trait::store)) &&
          !payloads.has(shader_.get(v, attr::storage))) {
        at = v;
        changed |= visit(v);
      }
    }
    return changed;
  }

private:
  bool visit(Value v) {
    access_ = v;
    address_index_ = address_operand(shader_.op(v));
    const Value stored = is_load(shader_.op(v)) ? Value{} : shader_.operand(v, address_index_ + 1);
    const Type type = shader_.type(stored ? stored : v);
    const Alignment alignment = sizes_.alignment_of(v);
    if (sizes_.fits(type, alignment)) {
      const Attrs old = shader_.attrs(v);
      shader_.set(v, attr::align, std::bit_width(alignment.bytes()));
      return shader_.attrs(v) != old;
    }
    b_.before(v);
    shader_.replace(v, split(type, alignment, stored));
    return true;
  }

  Value split(Type type, Alignment alignment, Value stored) {
    const Type scalar = type.component();
    const bool is_wide = scalar.width() == 64 && !sizes_.fits(scalar, alignment);
    // How many components make up a whole number of words, and so can be moved as words.
    const uint32_t per_word = scalar.width() < 32 ? 32 / scalar.width() : 1;
    const bool packs = scalar.width() < 32 && alignment.bytes() >= 4;
    const uint32_t as_words = is_wide ? type.components()
                              : packs ? type.components() / per_word * per_word
                                      : 0;
    const Type group = scalar.vector(per_word);
    const Type words = types::u32.vector(is_wide ? 2 : 1);

    Vec<Value> components(shader_.context());
    for (uint32_t i = 0; stored && i < type.components(); ++i)
      components.push_back(b_.extract(stored, i));
    units_.clear();
    for (uint32_t i = 0; stored && i < as_words; i += per_word)
      append(units_, f_.as(words, b_.vector(components.from(i).first(per_word))));
    const uint32_t word_bytes = as_words * component_bytes(scalar);
    move_units(types::u32, word_bytes / 4, 0, alignment);
    for (uint32_t i = 0; !stored && i < units_.size(); i += words.components())
      append(components, f_.as(group, b_.vector(units_.from(i).first(words.components()))));

    units_.clear();
    if (stored)
      units_.append(components.from(as_words));
    move_units(scalar, type.components() - as_words, word_bytes, alignment);
    if (stored)
      return {};
    components.append(units_);
    return b_.vector(components.from(0));
  }

  void append(Vec<Value> &scalars, Value v) {
    for (uint32_t i = 0; i < shader_.type(v).components(); ++i)
      scalars.push_back(b_.extract(v, i));
  }

  // Stores `units_`, or loads `count` units into it, from byte `start` of the access on.
  void move_units(Type unit, uint32_t count, uint32_t start, Alignment alignment) {
    const bool loads = is_load(shader_.op(access_));
    for (uint32_t done = 0; done < count;) {
      const uint32_t byte = start + done * component_bytes(unit);
      uint32_t taken = std::min(count - done, 4U);
      while (taken > 1 && !sizes_.fits(unit.vector(taken), alignment + byte))
        --taken;
      const Value stored = loads ? Value{} : b_.vector(units_.from(done).first(taken));
      const Value address = f_(Op::iadd, {shader_.operand(access_, address_index_), byte});
      const Value piece = unit.width() < 32 && memory_.smallest > 1
                              ? access_within_word(address, alignment + byte, unit, stored)
                              : emit(address, alignment + byte, unit.vector(taken), stored);
      if (loads)
        append(units_, piece);
      done += taken;
    }
  }

  Value emit(Value address, Alignment alignment, Type type, Value stored) {
    const Value piece = b_.copy(access_);
    shader_.set_operand(piece, address_index_, address);
    shader_.set(piece, attr::align, std::bit_width(alignment.bytes()));
    const Type original =
        shader_.type(stored ? shader_.operand(access_, address_index_ + 1) : access_);
    if (type.component() != original.component())
      shader_.set(piece, attr::relaxed, false);
    if (!stored && type.width() > original.width()) // a part of the word may be undefined
      shader_.set(piece, attr::may_overrun, true);
    if (stored)
      shader_.set_operand(piece, address_index_ + 1, stored);
    else
      shader_.set_type(piece, type);
    return piece;
  }

  Value access_within_word(Value address, Alignment alignment, Type type, Value stored) {
    const Type bits = types::u32.with_width(type.width());
    const bool is_known = alignment.multiple >= 4;
    const Value byte = is_known ? b_.u32(alignment.offset % 4)
                                : f_(Op::iand, {f_.convert(Op::u2u, address, types::u32), 3});
    const Value word_address = is_known ? f_(Op::isub, {address, alignment.offset % 4})
                                        : f_(Op::iand, {address, ~uint64_t{3}});
    const Value shift = f_(Op::shl, {byte, 3});
    constexpr Alignment of_word = {4, 0};
    if (!stored) {
      const Value word = emit(word_address, of_word, types::u32, {});
      return f_.as(type, f_.convert(Op::u2u, f_(Op::ushr, {word, shift}), bits));
    }
    const Value hole = f_(Op::inot, {f_(Op::shl, {width_mask(type.width()), shift})});
    const Value placed = f_(Op::shl, {f_.convert(Op::u2u, f_.as(bits, stored), types::u32), shift});
    if (shader_.get(access_, attr::storage) != Storage::function) {
      update_word(word_address, Atomic::and_, hole);
      update_word(word_address, Atomic::or_, placed);
      return {};
    }
    const Value old =
        b_.emit(Op::load_at, types::u32, {word_address},
                attr::storage(Storage::function) | attr::align(std::bit_width(of_word.bytes())) |
                    attr::may_overrun(true));
    return emit(word_address, of_word, types::u32,
                f_(Op::ior, {f_(Op::iand, {old, hole}), placed}));
  }

  // An atomic that orders nothing, at the scope of all who can see the word.
  void update_word(Value address, Atomic atomic, Value operand) {
    const Op op = shader_.op(access_);
    const Value update = emit(address, {}, types::u32, operand);
    shader_.set_op(update, takes_buffer_slot(op)   ? Op::atomic_buffer
                           : takes_offset_only(op) ? Op::atomic_at
                                                   : Op::atomic_global);
    shader_.set_type(update, types::u32);
    shader_.set(update, attr::align, 0);
    shader_.set(update, attr::atomic, atomic);
    shader_.set(update, attr::may_overrun, true);
    shader_.set(update, attr::access, shader_.get(update, attr::access).without(Access::writeonly));
    const Scope widest = shader_.get(access_, attr::storage) == Storage::workgroup
                             ? Scope::workgroup
                         : shader_.has(Mode::vulkan_memory_model) ? Scope::queue_family
                                                                  : Scope::device;
    shader_.set(update, attr::scope, std::max(shader_.get(update, attr::scope), widest));
  }

  Shader &shader_;
  const MemoryAccesses &memory_;
  AccessSizes sizes_;
  Builder b_;
  Formula f_;
  // Of the access that is being split:
  Value access_;
  uint32_t address_index_ = 0;
  Vec<Value> units_;
};

} // namespace

Result<bool> pass::split_accesses(Shader &shader, const PipelineOptions &options) {
  if (!shader.may_have(OpFamily::addressed))
    return false;
  return with_error_location(shader,
                             [&](Value &at) { return AccessSplitter(shader, options).run(at); });
}

} // namespace weft
