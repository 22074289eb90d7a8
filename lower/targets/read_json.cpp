// Reads a target file.
#include "lower/targets/json_format.h"
#include "support/json_node.h"

#include <algorithm>
#include <cmath>
#include <sstream>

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
void read(const Node &node, NativeOps &ops);
void read(const Node &node, MemoryAccesses &memory);
void read(const Node &node, InterfaceAccesses &io);
void read(const Node &node, Subgroups &subgroups);
void read(const Node &node, BackEnd &back_end);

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

// `null` stands for `none`.
void read_count(const Node &object, const char *key, uint32_t &count, uint32_t none) {
  if (const std::optional<Node> given = object.find(key))
    count = given->json.is_null() ? none : static_cast<uint32_t>(given->integer(0, UINT32_MAX));
}

void read(const Node &node, HardwareLimits &limits) {
  constexpr std::string_view keys[] = {"lacks",    "offsets",  "gather_offsets",
                                       "textures", "samplers", "multisample_fetch"};
  node.allow(keys);
  read_key(node, "lacks", limits.lacks);
  read_key(node, "multisample_fetch", limits.multisample_fetch);
  read_key(node, "offsets", limits.offsets);
  read_key(node, "gather_offsets", limits.gather_offsets);
  read_count(node, "textures", limits.textures, UINT32_MAX);
  read_count(node, "samplers", limits.samplers, UINT32_MAX);
}

Op listable_op(const Node &node, std::string_view name) {
  const std::optional<Op> op = op_from_name(name);
  if (op && is_listable(*op))
    return *op;
  if (op)
    node.refuse(
        join({"`", name, "` is not listed: whether it remains follows from the target's limits"}));
  std::vector<std::string_view> names;
  for (const Op known : all_ops()) {
    if (is_listable(known))
      names.push_back(op_info(known).name);
  }
  node.refuse(unknown_name("op", name, names));
}

// An array gives all the ops, each as its name and then any widths: "fadd 16 32". An object changes
// single ones, each to true, false or an array of widths.
void read(const Node &node, NativeOps &ops) {
  node.expect(node.json.is_array() || node.json.is_object(), "an array of ops, or an object");
  if (node.json.is_object()) {
    for (const auto &item : node.json.items()) {
      const Node given = node.child(item.value(), item.key());
      given.expect(given.json.is_boolean() || given.json.is_array(),
                   "true, false or an array of widths");
      Set<Width> widths = given.json == true ? every<Width> : Set<Width>();
      if (given.json.is_array())
        read(given, widths);
      ops.set({listable_op(node, item.key())}, widths);
    }
    return;
  }
  ops = {};
  for (const Node &item : node.items()) {
    std::istringstream words(item.text());
    std::string word;
    words >> word;
    const Op op = listable_op(item, word);
    Set<Width> widths;
    while (words >> word)
      widths |= item.choice<Width>(word, "width");
    ops.set({op}, widths.empty() ? every<Width> : ops[op] | widths);
  }
}

void read(const Node &node, MemoryAccesses &memory) {
  constexpr std::string_view keys[] = {"smallest",          "largest",        "boundary",
                                       "aligned_to_size",   "narrow_vectors", "uniform_alignment",
                                       "storage_alignment", "address_pairs",  "readable_start"};
  node.allow(keys);
  read_key(node, "smallest", memory.smallest, 1, 4);
  read_count(node, "largest", memory.largest, UINT32_MAX);
  read_count(node, "boundary", memory.boundary, 0);
  read_key(node, "aligned_to_size", memory.aligned_to_size);
  read_key(node, "narrow_vectors", memory.narrow_vectors);
  read_key(node, "uniform_alignment", memory.uniform_alignment, 4, 65536);
  read_key(node, "storage_alignment", memory.storage_alignment, 4, 65536);
  read_key(node, "address_pairs", memory.address_pairs);
  read_key(node, "readable_start", memory.readable_start);
}

void read(const Node &node, InterfaceAccesses &io) {
  constexpr std::string_view keys[] = {"indexed_inputs", "write_once", "scalars", "system_values",
                                       "from_zero"};
  node.allow(keys);
  read_key(node, "indexed_inputs", io.indexed_inputs);
  read_key(node, "write_once", io.write_once);
  read_key(node, "scalars", io.scalars);
  read_key(node, "system_values", io.system_values);
  read_key(node, "from_zero", io.from_zero);
}

void read(const Node &node, Subgroups &subgroups) {
  constexpr std::string_view keys[] = {"size", "ballot_words"};
  node.allow(keys);
  read_count(node, "size", subgroups.size, 0);
  read_key(node, "ballot_words", subgroups.ballot_words, 1, 4);
}

void read(const Node &node, BackEnd &back_end) {
  constexpr std::string_view keys[] = {"ops",    "lacks", "contracts", "masks", "params",
                                       "memory", "io",    "subgroups", "unroll"};
  node.allow(keys);
  read_key(node, "ops", back_end.ops);
  read_key(node, "lacks", back_end.lacks);
  read_key(node, "contracts", back_end.contracts);
  read_key(node, "masks", back_end.masks);
  read_key(node, "params", back_end.params);
  read_key(node, "memory", back_end.memory);
  read_key(node, "io", back_end.io);
  read_key(node, "subgroups", back_end.subgroups);
  read_key(node, "unroll", back_end.unroll, 0, 1024);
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
                                       "robust_loads",
                                       "back_end"};
  root.allow(keys);
  Target target;
  target.name = "custom";
  target.back_end.memory.readable_start = false; // only the file or its base can promise that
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
  read_key(root, "back_end", target.back_end);
  read_key(root, "default_state", target.default_state);
  if (const std::optional<Node> bindings = root.find("bindings"))
    read_bindings(*bindings, target);
  return target;
}

} // namespace

Result<Target> read_target_file(std::string_view text) {
  return read_json(text, "target", read_target);
}

} // namespace weft
