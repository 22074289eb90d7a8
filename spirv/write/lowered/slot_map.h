// Finds the application's binding behind a flat slot, and declares variables for it.
#pragma once

#include "spirv/write/lowered/lowered.h"

#include <weft/driver.h>

namespace weft::spirv::write {

// The descriptors of one binding, as the shader uses them.
struct SlotRange {
  uint32_t set;
  uint32_t binding;
  DescriptorType type;
  uint32_t count; // 0 for a runtime array
  Set<Use> uses;
  Value variable; // the module's own, for what a driver knows from its descriptors
  uint32_t first_slot;
  uint32_t first_sampler_slot;

  // What the rewritten instructions do with it.
  bool is_read = false;
  bool is_written = false;
  bool may_alias = false;
  uint32_t first_view = 0; // in SlotMap::views_
};

// What replaces an instruction. A sparse image load has a residency code as well.
struct Replacement {
  Value result = {};
  Value code = {};
};

class SlotMap {
public:
  SlotMap(Shader &shader, const ShaderInfo &info, const std::optional<PipelineLayout> &layout);

  // Variables that alias a binding with different image types each have a range.
  std::span<SlotRange> ranges_of(uint32_t set, uint32_t binding);

  // The ranges that `slot` may lie in, in order of slot. `fits(range)` says whether one can serve
  // the instruction. Throws Error if there is none.
  template <class Fits> Vec<SlotRange *> candidates(DescriptorKind kind, Value slot, Fits fits);

  // Emits `access(range, element)` for the range that holds `slot`. Where only the running shader
  // can tell which that is, each candidate gets a branch:
  //
  //   block { if (slot < 4) exit(access(a, slot));  exit(access(b, slot - 4)) }
  template <class Fits, class Access>
  Replacement dispatch(Builder &b, DescriptorKind kind, Value slot, Fits fits, Access access);

  // A pointer to one descriptor of the range, declared as a `type`.
  Value descriptor(Builder &b, SlotRange &range, Type type, Value element, bool non_uniform);

  // Records what an instruction does with the range's memory.
  void record_access(SlotRange &range, Value access) const;
  // Decorates the storage buffers and images by the accesses that have been recorded.
  void declare_access();

private:
  // One of the variables that have been declared for a range.
  struct View {
    Type type;
    Value variable;
    uint32_t next;
  };

  void add_range(const BindingInfo &binding, const std::optional<PipelineLayout> &layout);
  std::span<SlotRange *const> aliases_at(DescriptorKind kind, uint64_t slot) const;
  Value view(SlotRange &range, Type type);
  static void leave(Builder &b, Value block, Replacement values);
  [[noreturn]] static void refuse(DescriptorKind kind);

  Shader &shader_;
  Vec<SlotRange> ranges_;    // by set and binding
  Vec<SlotRange *> by_slot_; // by kind and first slot, without sampled images and samplers
  Vec<View> views_;          // row 0 is unused
};

// None for what only a texture instruction can name.
std::optional<DescriptorKind> slot_kind_of(DescriptorType type);

template <class Fits>
Vec<SlotRange *> SlotMap::candidates(DescriptorKind kind, Value slot, Fits fits) {
  Vec<SlotRange *> found(shader_.context());
  const std::optional<uint64_t> known = shader_.constant_bits(slot);
  const std::span<SlotRange *const> possible = known ? aliases_at(kind, *known) : by_slot_.from(0);
  shader_.charge_budget(possible.size());
  for (SlotRange *range : possible) {
    const bool is_alias = !found.empty() && found.back()->first_slot == range->first_slot;
    if (slot_kind_of(range->type) == kind && (known || range->uses.has(Use::indexed)) &&
        !is_alias && fits(*range))
      found.push_back(range);
  }
  // A constant index may be out of its array in code that never runs. Any binding will do there.
  for (uint32_t i = 0; known && found.empty() && i < by_slot_.size(); ++i) {
    shader_.charge_budget(1);
    if (slot_kind_of(by_slot_[i]->type) == kind && fits(*by_slot_[i]))
      found.push_back(by_slot_[i]);
  }
  if (found.empty())
    refuse(kind);
  return found;
}

template <class Fits, class Access>
Replacement SlotMap::dispatch(Builder &b, DescriptorKind kind, Value slot, Fits fits,
                              Access access) {
  const Vec<SlotRange *> ranges = candidates(kind, slot, fits);
  if (ranges.size() == 1)
    return access(*ranges[0], with_u32(b, Op::isub, slot, ranges[0]->first_slot));
  // The slot is outside the array of each branch that is not taken. lavapipe reads the descriptors
  // of short branches even so, and would crash, so the element is clamped to its array.
  const auto access_in = [&](SlotRange &range) -> Replacement {
    const Value from_first =
        range.first_slot == 0 ? slot : b.alu(Op::umax, {slot, b.u32(range.first_slot)});
    const Value element = with_u32(b, Op::isub, from_first, range.first_slot);
    return access(range,
                  range.count == 0 ? element : b.alu(Op::umin, {element, b.u32(range.count - 1)}));
  };
  const Value block = b.begin_block();
  for (uint32_t i = 0; i + 1 < ranges.size(); ++i) {
    const Value branch = b.begin_if(with_u32(b, Op::ult, slot, ranges[i + 1]->first_slot));
    leave(b, block, access_in(*ranges[i]));
    b.begin_else(branch);
    b.exit(branch);
    b.end(branch);
  }
  const Replacement last = access_in(*ranges.back());
  leave(b, block, last);
  b.end(block);
  const auto param_like = [&](Value v) { return v ? b.param(shader_.type(v)) : Value{}; };
  return {param_like(last.result), param_like(last.code)};
}

} // namespace weft::spirv::write
