// Adds made-up inputs to a file of inputs. What the file already says is kept as it is written.
#include "tools/input/files.h"
#include "tools/input/printable.h"
#include "tools/run/json_output.h"
#include "tools/run/resources.h"
#include "tools/run/run_file.h"

#include <set>

namespace weft::tools {
namespace {

// By the members of its block where that gives the same bytes back. It does not where names repeat,
// or where another variable reads the block's padding.
OrderedJson buffer_json(const Shader &shader, const Variable *variable, const Bytes &bytes) {
  if (variable != nullptr && element_type(shader, *variable).is(Kind::struct_)) {
    OrderedJson buffer = {
        {"value", value_json(shader, {bytes}, element_type(shader, *variable), {})}};
    const Json plain = buffer;
    Result<Bytes> read = attempt([&] { return read_bytes({plain, ""}, shader, variable); });
    if (read && read->size() != bytes.size()) {
      buffer["size"] = bytes.size();
      read->resize(bytes.size());
    }
    if (read && *read == bytes)
      return buffer;
  }
  return {{"data", Contents{bytes}.raw()}};
}

OrderedJson image_json(const Image &image) {
  OrderedJson object = {{"dim", weft::name_of(image.dim)},
                        {"format", weft::name_of(image.format)},
                        {"size", image.extent()}};
  for (const auto &[key, count] :
       {std::pair("layers", image.layers), {"levels", image.levels}, {"samples", image.samples}}) {
    if (count != 1)
      object[key] = count;
  }
  object["texels"] = texels_json(image, {image.bytes});
  return object;
}

OrderedJson sampler_json(const Sampler &sampler) {
  OrderedJson object = {{"mag_filter", weft::name_of(sampler.mag_filter)},
                        {"min_filter", weft::name_of(sampler.min_filter)},
                        {"mip_filter", weft::name_of(sampler.mip_filter)},
                        {"border", weft::name_of(sampler.border)}};
  for (const SamplerWrap wrap : sampler.wrap)
    object["wrap"].push_back(weft::name_of(wrap));
  if (sampler.compare)
    object["compare"] = weft::name_of(*sampler.compare);
  for (const auto &[key, number] : {std::pair("lod_bias", sampler.lod_bias),
                                    {"min_lod", sampler.min_lod},
                                    {"max_lod", sampler.max_lod}})
    object[key] = scalar_json(eval::Scalar::of(types::f32, number));
  return object;
}

void add_descriptors(OrderedJson &root, const Shader &shader, const eval::Inputs &made_up) {
  std::map<std::string, size_t> name_counts;
  for (const Variable &variable : shader.variables()) {
    const std::optional<BuiltIn> builtin = variable.decorations.builtin();
    if (builtin || is_descriptor(shader, variable))
      ++name_counts[builtin ? std::string(weft::name_of(*builtin)) : name_of(shader, variable)];
  }
  for (const auto &[binding, descriptor] : made_up.descriptors) {
    const Variable *const variable = variable_at(shader, binding);
    const std::string name = variable != nullptr ? name_of(shader, *variable) : "";
    OrderedJson row = !name.empty() && name_counts[name] == 1 && printable(name) == name
                          ? OrderedJson{{"name", name}}
                          : OrderedJson{{"set", binding.set}, {"binding", binding.binding}};
    if (binding.element != 0)
      row["element"] = binding.element;
    if (descriptor.buffer)
      row["buffer"] = buffer_json(shader, variable, *descriptor.buffer);
    if (descriptor.sampler)
      row["sampler"] = sampler_json(*descriptor.sampler);
    if (descriptor.image)
      row["image"] = image_json(*descriptor.image);
    root["descriptors"].push_back(std::move(row));
  }
}

// They stay bytes, as push constants, unless their names tell them apart.
void add_uniforms(OrderedJson &root, const Shader &shader, const Bytes &bytes) {
  if (bytes.empty() || root.contains("push_constants") || root.contains("uniforms"))
    return;
  OrderedJson values;
  for (const LooseUniform &uniform : loose_uniforms(shader)) {
    const std::string name = name_of(uniform);
    if (values.contains(name) || printable(name) != name)
      return;
    values[name] = value_json(shader, {bytes}, uniform.type, position_of(shader, uniform));
  }
  if (!values.empty())
    root["uniforms"] = std::move(values);
}

// Gives none unless `value_of` gives each of the input's scalars.
template <class ValueOf>
std::optional<OrderedJson> input_json(const InterfaceItem &item, ValueOf value_of) {
  OrderedJson scalars;
  for (const eval::IoScalar &scalar : item.scalars) {
    const std::optional<eval::Scalar> value = value_of(scalar.slot);
    if (!value)
      return std::nullopt;
    scalars.push_back(scalar_json(*value));
  }
  return unwrap_single(std::move(scalars));
}

std::optional<OrderedJson> listed_json(const InterfaceItem &item, const eval::IoValues &values) {
  return input_json(item, [&](const eval::IoSlot &slot) {
    return values.contains(slot) ? std::optional(values.at(slot)) : std::nullopt;
  });
}

// A block may mix flat members with interpolated ones. The flat ones are equal at all corners.
std::optional<OrderedJson> corners_json(const Shader &shader, const InterfaceItem &item,
                                        const eval::Inputs &made_up,
                                        const std::array<uint32_t, 3> &size) {
  OrderedJson corners;
  for (uint32_t corner = 0; corner < 4; ++corner) {
    const std::optional<OrderedJson> values = input_json(item, [&](const eval::IoSlot &slot) {
      return made_up.common.contains(slot)
                 ? made_up.common.at(slot)
                 : made_up.varying(slot, corner % 2 * size[0],
                                   listed_corner(shader, corner) < 2 ? 0 : size[1]);
    });
    if (!values)
      return std::nullopt;
    corners.push_back(*values);
  }
  return OrderedJson{{"corners", std::move(corners)}};
}

void add_stage_inputs(OrderedJson &root, const Shader &shader, const eval::Inputs &given,
                      const eval::Inputs &made_up) {
  std::set<std::string> taken; // a name stands for the first input that has it
  for (const InterfaceItem &item : list_inputs(shader)) {
    const auto name = std::ranges::find_if(item.names, [&](const std::string &it) {
      return !taken.contains(it) && printable(it) == it;
    });
    taken.insert(item.names.begin(), item.names.end());
    if (name == item.names.end())
      continue;
    std::optional<OrderedJson> common = listed_json(item, made_up.common);
    if (common || (common = corners_json(shader, item, made_up, given.size)))
      root["inputs"][*name] = *std::move(common);
    for (size_t i = 0; i < made_up.invocations.size(); ++i) {
      if (root["invocations"][i].is_null())
        root["invocations"][i] = OrderedJson::object();
      if (std::optional<OrderedJson> own = listed_json(item, made_up.invocations[i]))
        root["invocations"][i][*name] = *std::move(own);
    }
  }
}

} // namespace

std::string add_inputs(std::string_view text, const std::string &folder, const Shader &shader,
                       const eval::Inputs &given, const eval::Inputs &made_up) {
  OrderedJson root = {{"version", run_file_version}, {"size", nullptr}};
  root.update(OrderedJson::parse(text));
  root["size"] = given.size;
  if (root.contains("descriptors")) {
    for (OrderedJson &row : root["descriptors"]) {
      if (!row.contains("image") || !row["image"].contains("png"))
        continue;
      OrderedJson &png = row["image"]["png"];
      png = absolute_path(path_in(folder, Node{png, ""}.text()));
    }
  }
  add_stage_inputs(root, shader, given, made_up);
  add_uniforms(root, shader, made_up.push_constants);
  for (const auto &[key, storage, bytes] :
       {std::tuple("push_constants", Storage::push_constant, &made_up.push_constants),
        std::tuple("shader_record", Storage::shader_record, &made_up.shader_record)}) {
    if (!bytes->empty() && !root.contains(key) && !root.contains("uniforms"))
      root[key] = buffer_json(shader, variable_in(shader, storage), *bytes);
  }
  add_descriptors(root, shader, made_up);
  for (const auto &[address, bytes] : made_up.memory)
    root["memory"].push_back({{"address", address}, {"data", Contents{bytes}.raw()}});
  return dump_by_rows(root);
}

} // namespace weft::tools
