// Numbers descriptors by set, binding and plane.
#include "lower/descriptors/slots.h"

#include "support/fail.h"

#include <algorithm>
#include <tuple>

namespace weft {

namespace {

std::tuple<SlotKind, DescriptorAddress, uint32_t> order_of(const Slots::Range &range) {
  return {range.kind, range.address, range.plane};
}

} // namespace

void Slots::collect(const Shader &shader) {
  Vec<Set<SlotKind>> seen(shader.context(), shader.variables().size());
  const auto add = [&](SlotKind kind, Value pointer, Value user) {
    const Value variable = pointer ? trace_descriptor(shader, pointer).variable : Value{};
    if (!variable || seen[shader.variable_index(variable)].has(kind))
      return;
    seen[shader.variable_index(variable)] |= kind;
    ranges_.push_back({kind, descriptor_address_of(shader, variable), plane_of(shader, variable),
                       descriptor_count(shader, shader.pointee(shader.type(variable))), 0, user});
  };
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (is_texture_op(op)) {
      add(SlotKind::texture, find_source(shader, v, Source::texture_deref), v);
      add(SlotKind::sampler, find_source(shader, v, Source::sampler_deref), v);
    } else if (is_image_op(op) && image_form(op) == ImageForm::deref) {
      add(SlotKind::image, shader.operand(v, 0), v);
    }
  }
}

void Slots::merge_aliases() {
  std::ranges::sort(ranges_, {},
                    [](const Range &range) { return std::pair(order_of(range), range.user.id); });
  uint32_t kept = 0;
  for (const Range range : ranges_) {
    if (kept == 0 || order_of(ranges_[kept - 1]) != order_of(range)) {
      ranges_[kept++] = range;
      continue;
    }
    uint32_t &length = ranges_[kept - 1].length;
    length = length == 0 || range.length == 0 ? 0 : std::max(length, range.length);
  }
  ranges_.truncate(kept);
}

void Slots::assign(const Shader &shader) {
  collect(shader);
  merge_aliases();
  uint32_t taken[count_of<SlotKind>] = {};
  for (const bool unbounded : {false, true}) {
    for (Range &range : ranges_) {
      if ((range.length == 0) != unbounded)
        continue;
      uint32_t &count = taken[static_cast<size_t>(range.kind)];
      range.first = count;
      if (range.end() > INT32_MAX)
        fail(ErrorKind::limit, {"more than ", INT32_MAX, " ", name_of(range.kind), " slots"});
      count = static_cast<uint32_t>(range.end());
    }
  }
}

uint32_t Slots::first_slot(SlotKind kind, DescriptorAddress address, uint32_t plane) const {
  return std::ranges::lower_bound(ranges_, std::tuple(kind, address, plane), {}, order_of)->first;
}

} // namespace weft
