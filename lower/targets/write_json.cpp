// Writes a target file.
#include "lower/targets/json_format.h"

#include <nlohmann/json.hpp>

#include <charconv>

namespace weft {

namespace {

using TargetJson = nlohmann::ordered_json;

TargetJson json_of(bool flag) { return flag; }

// Goes through the float's shortest digits, so that 0.1 is not written as 0.10000000149011612.
TargetJson json_of(float number) {
  char digits[32];
  double widened = number;
  std::from_chars(digits, std::to_chars(digits, std::end(digits), number).ptr, widened);
  return widened;
}

template <class Enum>
  requires std::is_enum_v<Enum>
TargetJson json_of(Enum value) {
  return name_of(value);
}

template <class Enum> TargetJson json_of(Set<Enum> set) {
  TargetJson names = TargetJson::array();
  for (uint32_t i = 0; i < count_of<Enum>; ++i) {
    if (set.has(static_cast<Enum>(i)))
      names.push_back(names_of<Enum>[i]);
  }
  return names;
}

TargetJson json_of(const std::array<Swizzle, 4> &swizzle) {
  std::string letters;
  for (const Swizzle channel : swizzle)
    letters += swizzle_letters[static_cast<size_t>(channel)];
  return letters;
}

TargetJson json_of(const YcbcrConversion &conversion) {
  return {{"model", json_of(conversion.model)},
          {"narrow_range", conversion.narrow_range},
          {"planes", conversion.planes},
          {"bits", conversion.bits},
          {"x_chroma", json_of(conversion.x_chroma)},
          {"y_chroma", json_of(conversion.y_chroma)}};
}

template <class T> TargetJson json_of(const std::optional<T> &maybe) {
  return maybe ? json_of(*maybe) : TargetJson();
}

TargetJson json_of(OffsetRange range) {
  return range == OffsetRange{} ? TargetJson() : TargetJson::array({range.min, range.max});
}

TargetJson count(uint32_t number, uint32_t none = UINT32_MAX) {
  return number == none ? TargetJson() : TargetJson(number);
}

TargetJson json_of(const HardwareLimits &limits) {
  return {{"lacks", json_of(limits.lacks)},
          {"offsets", json_of(limits.offsets)},
          {"gather_offsets", json_of(limits.gather_offsets)},
          {"textures", count(limits.textures)},
          {"samplers", count(limits.samplers)},
          {"multisample_fetch", json_of(limits.multisample_fetch)}};
}

TargetJson json_of(const BackEnd &back_end) {
  TargetJson ops = TargetJson::array();
  for (const Op op : all_ops()) {
    if (back_end.ops.has(op))
      ops.push_back(RemainingOp{op, back_end.ops[op]}.text());
  }
  const MemoryAccesses &memory = back_end.memory;
  const InterfaceAccesses &io = back_end.io;
  return {{"ops", ops},
          {"lacks", json_of(back_end.lacks)},
          {"contracts", back_end.contracts},
          {"masks", back_end.masks},
          {"params", back_end.params},
          {"memory",
           {{"smallest", memory.smallest},
            {"largest", count(memory.largest)},
            {"boundary", count(memory.boundary, 0)},
            {"aligned_to_size", memory.aligned_to_size},
            {"narrow_vectors", memory.narrow_vectors},
            {"uniform_alignment", memory.uniform_alignment},
            {"storage_alignment", memory.storage_alignment},
            {"address_pairs", memory.address_pairs},
            {"readable_start", memory.readable_start}}},
          {"io",
           {{"indexed_inputs", json_of(io.indexed_inputs)},
            {"write_once", io.write_once},
            {"scalars", io.scalars},
            {"system_values", json_of(io.system_values)},
            {"from_zero", json_of(io.from_zero)}}},
          {"subgroups",
           {{"size", count(back_end.subgroups.size, 0)},
            {"ballot_words", back_end.subgroups.ballot_words}}},
          {"unroll", back_end.unroll}};
}

// Every rule is listed, so that a person who edits the file sees them all.
TargetJson json_of(Lowerings rules) {
  TargetJson object = TargetJson::object();
  for (uint32_t i = 0; i < count_of<Lowering>; ++i)
    object[std::string(names_of<Lowering>[i])] = rules.has(static_cast<Lowering>(i));
  return object;
}

// Adds to `object` the members of `state` that differ from `inherited`.
TargetJson with_state(TargetJson object, const TextureState &state, const TextureState &inherited) {
  const auto add = [&](const char *key, auto member) {
    if (state.*member != inherited.*member)
      object[key] = json_of(state.*member);
  };
  add("packing", &TextureState::packing);
  add("format", &TextureState::format);
  add("float_format", &TextureState::float_format);
  add("lacks_alpha", &TextureState::lacks_alpha);
  add("depth", &TextureState::depth);
  add("swizzle", &TextureState::swizzle);
  add("srgb", &TextureState::srgb);
  add("ycbcr", &TextureState::ycbcr);
  add("compare", &TextureState::compare);
  add("clamp", &TextureState::clamp);
  add("lod_bias", &TextureState::lod_bias);
  return object;
}

TargetJson bindings_json(Target target) {
  target.state_callback = nullptr;
  TargetJson entries = TargetJson::array();
  for (const auto &[address, state] : target.bindings()) {
    TargetJson entry = {{"set", address.set}, {"binding", address.binding}};
    const bool is_element = address.element != DescriptorAddress::any_element;
    if (is_element)
      entry["element"] = address.element;
    entries.push_back(with_state(std::move(entry), state,
                                 is_element ? target.state_of({address.set, address.binding})
                                            : target.default_state));
  }
  return entries;
}

} // namespace

std::string target_to_json(const Target &target) {
  const TargetJson root = {
      {"version", target_format_version},
      {"name", target.name},
      {"rules", json_of(target.rules)},
      {"gradient_cases", json_of(target.gradient_cases)},
      {"packing", json_of(target.packing)},
      {"packing_override", json_of(target.packing_override)},
      {"multiview", target.multiview},
      {"packs_workgroups", target.packs_workgroups},
      {"robust_loads", target.robust_loads},
      {"limits", json_of(target.limits)},
      {"back_end", json_of(target.back_end)},
      {"default_state", with_state(TargetJson::object(), target.default_state, {})},
      {"bindings", bindings_json(target)}};
  // The name may hold any bytes, so the output is kept to ASCII.
  return root.dump(2, ' ', true, TargetJson::error_handler_t::replace) + '\n';
}

} // namespace weft
