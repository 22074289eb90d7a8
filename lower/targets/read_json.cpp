// Reads a target file.
#include "lower/targets/json_format.h"
#include "support/json_node.h"

#include <algorithm>
#include <cmath>

namespace weft {

namespace {

void read(const Node &node, bool &flag) {
  node.expect(node.json.is_boolean(), "true or false");
  flag = node.json.get<bool>();
}

void read(const Node &node, std::string &text) { text = node.text(); }

void read(const Node &node, float &number) {
  node.expect(node.json.is_number() && std::abs(node.json.get<double>()) <= 64,
              "a number from -64 to 64");
  number = node.json.get<float>();
}

template <class Enum>
  requires std::is_enum_v<Enum>
void read(const Node &node, Enum &value) {
  value = node.choice<Enum>(node.text(), "value");
}

// An array gives the whole set; an object turns its members on and off.
template <class Enum, class Members> void read_set(const Node &node, Members &members) {
  const auto turn = [&](Enum member, bool on) {
    const auto bit = decltype(members.bits){1} << static_cast<uint32_t>(member);
    members.bits = on ? members.bits | bit : members.bits & ~bit;
  };
  node.expect(node.json.is_array() || node.json.is_object(), "an array of names, or an object");
  if (node.json.is_array()) {
    members = {};
    for (const Node &item : node.items())
      turn(item.choice<Enum>(item.text(), "name"), true);
    return;
  }
  for (const auto &item : node.json.items()) {
    const Enum member = node.choice<Enum>(item.key(), "key");
    bool on = false;
    read(node.child(item.value(), item.key()), on);
    turn(member, on);
  }
}
template <class Enum> void read(const Node &node, Set<Enum> &set) { read_set<Enum>(node, set); }
void read(const Node &node, Lowerings &rules) { read_set<Lowering>(node, rules); }

void read(const Node &node, OffsetRange &range) {
  range = {};
  if (node.json.is_null())
    return;
  node.expect(node.json.is_array() && node.json.size() == 2, "[least, greatest]");
  const std::vector<Node> ends = node.items();
  range.min = static_cast<int32_t>(ends[0].integer(INT32_MIN, INT32_MAX));
  range.max = static_cast<int32_t>(ends[1].integer(range.min, INT32_MAX));
}

void read(const Node &node, std::array<Swizzle, 4> &swizzle) {
  const std::string letters = node.json.is_string() ? node.text() : "";
  node.expect(letters.size() == 4 &&
                  letters.find_first_not_of(swizzle_letters) == std::string::npos,
              "four of r, g, b, a, 0 and 1, such as \"bgr1\"");
  for (size_t i = 0; i < 4; ++i)
    swizzle[i] = static_cast<Swizzle>(swizzle_letters.find(letters[i]));
}

void read(const Node &node, YcbcrConversion &conversion);
void read(const Node &node, HardwareLimits &limits);
void read(const Node &node, TextureState &state);

template <class T> void read(const Node &node, std::optional<T> &maybe) {
  if (node.json.is_null())
    return maybe.reset();
  T value = maybe.value_or(T{});
  read(node, value);
  maybe = value;
}

template <class T> void read_key(const Node &object, const char *key, T &value) {
  if (const std::optional<Node> node = object.find(key))
    read(*node, value);
}

template <class T>
void read_key(const Node &object, const char *key, T &value, int64_t least, int64_t most) {
  if (const std::optional<Node> node = object.find(key))
    value = static_cast<T>(node->integer(least, most));
}

void read(const Node &node, YcbcrConversion &conversion) {
  constexpr std::string_view keys[] = {"model", "narrow_range", "planes",
                                       "bits",  "x_chroma",     "y_chroma"};
  node.allow(keys);
  read_key(node, "model", conversion.model);
  read_key(node, "narrow_range", conversion.narrow_range);
  read_key(node, "planes", conversion.planes, 1, 3);
  read_key(node, "bits", conversion.bits, conversion.narrow_range ? 8 : 1, 16);
  read_key(node, "x_chroma", conversion.x_chroma);
  read_key(node, "y_chroma", conversion.y_chroma);
  if (conversion.x_chroma == ChromaSiting::full && conversion.y_chroma != ChromaSiting::full)
    node.refuse(
        "no format has chroma of full width and half height: give \"y_chroma\": \"full\" too");
}

void read(const Node &node, HardwareLimits &limits) {
  constexpr std::string_view keys[] = {"lacks",    "offsets",  "gather_offsets",
                                       "textures", "samplers", "multisample_fetch"};
  node.allow(keys);
  read_key(node, "lacks", limits.lacks);
  read_key(node, "multisample_fetch", limits.multisample_fetch);
  read_key(node, "offsets", limits.offsets);
  read_key(node, "gather_offsets", limits.gather_offsets);
  for (const auto &[key, count] :
       {std::pair("textures", &limits.textures), std::pair("samplers", &limits.samplers)}) {
    if (const std::optional<Node> given = node.find(key))
      *count =
          given->json.is_null() ? UINT32_MAX : static_cast<uint32_t>(given->integer(0, UINT32_MAX));
  }
}

// A binding's keys are its address and then those of a state.
constexpr std::string_view binding_keys[] = {
    "set",  "binding", "element", "packing", "format",   "depth",        "swizzle",
    "srgb", "ycbcr",   "compare", "clamp",   "lod_bias", "float_format", "lacks_alpha"};

void read_state_keys(const Node &node, TextureState &state) {
  read_key(node, "packing", state.packing);
  read_key(node, "format", state.format);
  read_key(node, "float_format", state.float_format);
  read_key(node, "lacks_alpha", state.lacks_alpha);
  read_key(node, "depth", state.depth);
  read_key(node, "swizzle", state.swizzle);
  read_key(node, "srgb", state.srgb);
  read_key(node, "ycbcr", state.ycbcr);
  read_key(node, "compare", state.compare);
  read_key(node, "clamp", state.clamp);
  read_key(node, "lod_bias", state.lod_bias);
}

void read(const Node &node, TextureState &state) {
  node.allow(std::span(binding_keys).subspan(3));
  read_state_keys(node, state);
}

// A binding starts from the default state, and an element from its binding's.
void read_bindings(const Node &list, Target &target) {
  const std::vector<Node> nodes = list.items();
  std::vector<std::pair<DescriptorAddress, const Node *>> entries;
  for (const Node &node : nodes) {
    node.allow(binding_keys);
    node.expect(node.json.contains("binding"), "the key \"binding\"");
    DescriptorAddress address;
    read_key(node, "set", address.set, 0, UINT32_MAX);
    read_key(node, "binding", address.binding, 0, UINT32_MAX);
    read_key(node, "element", address.element, 0, UINT32_MAX - 1);
    entries.emplace_back(address, &node);
  }
  std::ranges::sort(entries);
  // Backwards, a binding's own entry comes just before its elements'.
  std::vector<BindingState> states;
  BindingState whole = {{}, target.default_state};
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    const auto [address, node] = *entry;
    if (!states.empty() && states.back().address == address)
      node->refuse("a later entry has the same set, binding and element");
    const bool inherits = whole.address == DescriptorAddress{address.set, address.binding};
    states.push_back({address, inherits ? whole.state : target.default_state});
    read_state_keys(*node, states.back().state);
    if (address.element == DescriptorAddress::any_element)
      whole = states.back();
  }
  for (auto entry = states.rbegin(); entry != states.rend(); ++entry)
    target.set_state(entry->address, entry->state);
}

Target read_target(const Node &root) {
  root.expect(root.json.is_object(), "an object");
  // A newer file may have keys that are not known here, so its version is the thing to report.
  uint32_t version = 1;
  read_key(root, "version", version, 1, UINT32_MAX);
  if (version > target_format_version)
    unsupported("the target file has version ", version, ", and this Weft reads up to version ",
                target_format_version);
  constexpr std::string_view keys[] = {"version",
                                       "name",
                                       "base",
                                       "rules",
                                       "gradient_cases",
                                       "packing",
                                       "packing_override",
                                       "multiview",
                                       "limits",
                                       "default_state",
                                       "bindings",
                                       "packs_workgroups",
                                       "robust_loads"};
  root.allow(keys);
  Target target;
  target.name = "custom";
  if (const std::optional<Node> base = root.find("base")) {
    Result<Target> builtin = builtin_target(base->text());
    if (!builtin)
      base->refuse(builtin.error().cause);
    target = *std::move(builtin);
  }
  read_key(root, "name", target.name);
  read_key(root, "rules", target.rules);
  read_key(root, "gradient_cases", target.gradient_cases);
  read_key(root, "packing", target.packing);
  read_key(root, "packing_override", target.packing_override);
  read_key(root, "multiview", target.multiview);
  read_key(root, "packs_workgroups", target.packs_workgroups);
  read_key(root, "robust_loads", target.robust_loads);
  read_key(root, "limits", target.limits);
  read_key(root, "default_state", target.default_state);
  if (const std::optional<Node> bindings = root.find("bindings"))
    read_bindings(*bindings, target);
  return target;
}

} // namespace

Result<Target> target_from_json(std::string_view text) {
  return read_json(text, "target", read_target);
}

} // namespace weft
