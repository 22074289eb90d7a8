// Writes a target file, laid out for a person to edit.
#include "lower/targets/json_format.h"
#include "support/fail.h"

#include <charconv>

namespace weft {

namespace {

using Lines = std::vector<std::string>;

std::string in_quotes(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || c == '"' || c == '\\')
      out += join({"\\u00", digits.substr(code / 16, 1), digits.substr(code % 16, 1)});
    else
      out += c;
  }
  return out + '"';
}

// All on one line, or with `indent` one item a line.
std::string enclose(std::string_view brackets, const Lines &items, std::string_view indent = {}) {
  const bool broken = !indent.empty() && !items.empty();
  std::string out(1, brackets[0]);
  for (const std::string &item : items) {
    const bool first = &item == items.data();
    out += join({first ? "" : ",", broken ? "\n" : first ? "" : " ", indent, item});
  }
  return out + (broken ? join({"\n", indent.substr(2)}) : "") + brackets[1];
}

std::string pair(std::string_view key, const std::string &value) {
  return in_quotes(key) + ": " + value;
}

std::string text(bool flag) { return flag ? "true" : "false"; }

std::string text(float number) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), number).ptr};
}

template <class Enum>
  requires std::is_enum_v<Enum>
std::string text(Enum value) {
  return in_quotes(name_of(value));
}

template <class Enum> std::string text(Set<Enum> set, std::string_view indent = {}) {
  Lines names;
  for (uint32_t i = 0; i < count_of<Enum>; ++i) {
    if (set.has(static_cast<Enum>(i)))
      names.push_back(text(static_cast<Enum>(i)));
  }
  return enclose("[]", names, indent);
}

std::string text(const std::array<Swizzle, 4> &swizzle) {
  std::string letters;
  for (const Swizzle channel : swizzle)
    letters += swizzle_letters[static_cast<size_t>(channel)];
  return in_quotes(letters);
}

std::string text(const YcbcrConversion &conversion) {
  return enclose("{}", {pair("model", text(conversion.model)),
                        pair("narrow_range", text(conversion.narrow_range)),
                        pair("planes", std::to_string(conversion.planes)),
                        pair("bits", std::to_string(conversion.bits)),
                        pair("x_chroma", text(conversion.x_chroma)),
                        pair("y_chroma", text(conversion.y_chroma))});
}

template <class T> std::string text(const std::optional<T> &maybe) {
  return maybe ? text(*maybe) : "null";
}

std::string text(OffsetRange range) {
  return range == OffsetRange{} ? "null" : join({"[", range.min, ", ", range.max, "]"});
}

std::string text(const HardwareLimits &limits) {
  const auto count = [](uint32_t most) {
    return most == UINT32_MAX ? "null" : std::to_string(most);
  };
  return enclose(
      "{}",
      {pair("lacks", text(limits.lacks, "      ")), pair("offsets", text(limits.offsets)),
       pair("gather_offsets", text(limits.gather_offsets)),
       pair("textures", count(limits.textures)), pair("samplers", count(limits.samplers)),
       pair("multisample_fetch", text(limits.multisample_fetch))},
      "    ");
}

std::string text(Lowerings rules) {
  Lines lines;
  for (uint32_t i = 0; i < count_of<Lowering>; ++i)
    lines.push_back(pair(names_of<Lowering>[i], text(rules.has(static_cast<Lowering>(i)))));
  return enclose("{}", lines, "    ");
}

// Only what differs from the state that a reader starts from.
std::string state_text(Lines keys, const TextureState &state, const TextureState &start) {
  const auto add = [&](std::string_view key, auto member) {
    if (state.*member != start.*member)
      keys.push_back(pair(key, text(state.*member)));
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
  return enclose("{}", keys);
}

std::string bindings_text(Target target) {
  target.state_callback = nullptr;
  Lines entries;
  for (const auto &[address, state] : target.bindings()) {
    Lines keys = {pair("set", std::to_string(address.set)),
                  pair("binding", std::to_string(address.binding))};
    const bool is_element = address.element != DescriptorAddress::any_element;
    if (is_element)
      keys.push_back(pair("element", std::to_string(address.element)));
    entries.push_back(state_text(keys, state,
                                 is_element ? target.state_of({address.set, address.binding})
                                            : target.default_state));
  }
  return enclose("[]", entries, "    ");
}

} // namespace

std::string target_to_json(const Target &target) {
  const Lines keys = {pair("version", std::to_string(target_format_version)),
                      pair("name", in_quotes(target.name)),
                      pair("rules", text(target.rules)),
                      pair("gradient_cases", text(target.gradient_cases)),
                      pair("packing", text(target.packing)),
                      pair("packing_override", text(target.packing_override)),
                      pair("multiview", text(target.multiview)),
                      pair("packs_workgroups", text(target.packs_workgroups)),
                      pair("limits", text(target.limits)),
                      pair("default_state", state_text({}, target.default_state, {})),
                      pair("bindings", bindings_text(target))};
  return enclose("{}", keys, "  ") + "\n";
}

} // namespace weft
