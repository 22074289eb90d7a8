// Reads the inputs of a run from JSON.
#include "tools/run/run_file.h"

#include "tools/input/files.h"
#include "tools/run/resources.h"

#include <weft/eval_inputs.h>

namespace weft::tools {
namespace {

using eval::Scalar;
class InputReader {
public:
  InputReader(const Shader &shader, const std::string &folder) : shader_(shader), folder_(folder) {}

  eval::Inputs read(const Node &root, std::optional<std::array<uint32_t, 3>> size) {
    allow(root, {"version", "size", "subgroup_size", "inputs", "invocations", "descriptors",
                 "push_constants", "uniforms", "shader_record", "memory"});
    if (const uint32_t version = count_at(root, "version", run_file_version);
        version != run_file_version)
      unsupported("the inputs have version ", version, ", and this Weft reads ", run_file_version);
    for (const Node &invocation : items_at(root, "invocations"))
      read_values(invocation, inputs_.invocations.emplace_back());
    read_size(root);
    inputs_.size = size.value_or(inputs_.size);
    inputs_.subgroup_size = count_at(root, "subgroup_size", 0);
    if (const std::optional<Node> common = root.find("inputs"))
      read_values(*common, inputs_.common);
    for (const Node &descriptor : items_at(root, "descriptors"))
      read_descriptor(descriptor);
    if (const std::optional<Node> node = root.find("push_constants"))
      inputs_.push_constants =
          read_bytes(*node, shader_, variable_in(shader_, Storage::push_constant));
    if (const std::optional<Node> node = root.find("uniforms")) {
      root.expect(!root.find("push_constants"), R"(either "uniforms" or "push_constants")");
      inputs_.push_constants = read_uniforms(node, shader_);
    }
    if (const std::optional<Node> node = root.find("shader_record"))
      inputs_.shader_record =
          read_bytes(*node, shader_, variable_in(shader_, Storage::shader_record));
    for (const Node &block : items_at(root, "memory")) {
      allow(block, {"address", "data"});
      block.expect(block.find("address") && block.find("data"), R"("address" and "data")");
      inputs_.memory[scalar_of(*block.find("address"), types::u64).bits] =
          raw_bytes(*block.find("data"));
    }
    if (!corners_.empty())
      inputs_.varying = eval::Gradient{std::move(corners_), inputs_.size};
    return std::move(inputs_);
  }

private:
  void read_size(const Node &root) {
    if (const std::optional<Node> size = root.find("size"))
      return read_extent(*size, inputs_.size);
    const size_t together = eval::workgroup_lanes(shader_);
    inputs_.size[0] = static_cast<uint32_t>(
        std::max<size_t>((inputs_.invocations.size() + together - 1) / together, 1));
  }

  const InterfaceItem &input_named(const Node &node, const std::string &name) const {
    std::vector<std::string_view> known;
    for (const InterfaceItem &item : items_) {
      if (std::ranges::find(item.names, name) != item.names.end())
        return item;
      known.insert(known.end(), item.names.begin(), item.names.end());
    }
    node.refuse(unknown_name("input", name, known));
  }

  // An arrayed input may be given for fewer vertices than it has.
  static std::vector<Node> numbers_for(const Node &node, const InterfaceItem &item) {
    const size_t each = item.scalars_per_vertex();
    std::vector<Node> numbers = flatten(node);
    node.expect(numbers.size() % each == 0 && numbers.size() <= item.scalars.size() &&
                    !numbers.empty(),
                join({each, each == 1 ? " number" : " numbers",
                      each == item.scalars.size() ? "" : " for each vertex"}));
    return numbers;
  }

  void read_corners(const Node &node, const InterfaceItem &item) {
    allow(node, {"corners"});
    const std::vector<Node> corners = items_at(node, "corners");
    node.expect(shader_.stage() == Stage::fragment && corners.size() == 4,
                R"(numbers, or for a fragment shader four "corners")");
    for (size_t corner = 0; corner < 4; ++corner) {
      const std::vector<Node> numbers = numbers_for(corners[listed_corner(shader_, corner)], item);
      for (size_t i = 0; i < numbers.size(); ++i)
        corners_[item.scalars[i].slot][corner] = number_of(numbers[i]);
    }
  }

  void read_values(const Node &node, eval::IoValues &values) {
    node.expect(node.json.is_object(), "an object");
    for (const auto &entry : node.json.items()) {
      const InterfaceItem &item = input_named(node, entry.key());
      const Node value = node.child(entry.value(), entry.key());
      if (value.json.is_object() && &values == &inputs_.common) {
        read_corners(value, item);
        continue;
      }
      const std::vector<Node> numbers = numbers_for(value, item);
      for (size_t i = 0; i < numbers.size(); ++i)
        values[item.scalars[i].slot] = scalar_of(numbers[i], item.scalars[i].type);
    }
  }

  eval::Binding binding_named(const Node &node) const {
    std::vector<std::string> known;
    for (const Variable &variable : shader_.variables()) {
      if (variable.decorations.builtin() &&
          shader_.type(variable.value).storage() == Storage::descriptor)
        known.emplace_back(weft::name_of(*variable.decorations.builtin()));
      else if (is_descriptor(shader_, variable))
        known.push_back(name_of(shader_, variable));
      if (!known.empty() && known.back() == node.text())
        return eval::binding_of(variable);
    }
    node.refuse(unknown_name("descriptor", node.text(),
                             std::vector<std::string_view>(known.begin(), known.end())));
  }

  void read_descriptor(const Node &node) {
    allow(node, {"name", "set", "binding", "element", "buffer", "image", "sampler"});
    const std::optional<Node> name = node.find("name");
    node.expect(name.has_value() != node.find("binding").has_value(),
                R"(either a "name" or a "binding")");
    eval::Binding binding =
        name ? binding_named(*name)
             : eval::Binding{count_at(node, "set", 0, 0), count_at(node, "binding", 0, 0)};
    binding.element = count_at(node, "element", 0, 0);
    const Variable *const variable = variable_at(shader_, binding);
    const Type type = variable != nullptr ? element_type(shader_, *variable) : Type{};
    eval::Descriptor &descriptor = inputs_.descriptors[binding];
    if (const std::optional<Node> buffer = node.find("buffer"))
      descriptor.buffer = read_bytes(*buffer, shader_, variable);
    if (const std::optional<Node> image = node.find("image"))
      descriptor.image = read_image(*image, type, folder_);
    if (const std::optional<Node> sampler = node.find("sampler"))
      descriptor.sampler = read_sampler(*sampler);
    else if (type.is(Kind::sampled_image) && !descriptor.sampler)
      descriptor.sampler.emplace();
  }

  const Shader &shader_;
  const std::string &folder_;
  const std::vector<InterfaceItem> items_ = list_inputs(shader_);
  std::map<eval::IoSlot, eval::Corners> corners_;
  eval::Inputs inputs_;
};

} // namespace

Result<eval::Inputs> parse_inputs(std::string_view text, const Shader &shader,
                                  const std::string &folder,
                                  std::optional<std::array<uint32_t, 3>> size) {
  return read_json(text, "file of inputs",
                   [&](const Node &root) { return InputReader(shader, folder).read(root, size); });
}

std::vector<std::string> png_files(std::string_view text, const std::string &folder) {
  std::vector<std::string> files;
  std::ignore = read_json(text, "file of inputs", [&](const Node &root) {
    for (const Node &descriptor : items_at(root, "descriptors"))
      if (const std::optional<Node> image = descriptor.find("image"))
        if (const std::optional<Node> png = image->find("png"))
          files.push_back(path_in(folder, png->text()));
  });
  return files;
}

} // namespace weft::tools
