// Writes a module's reflection as JSON, with a line for each variable and member. Each line is
// written as it is made, since a tree of the whole document would take ten times the memory.
#include "tools/reflect/reflection_json.h"

#include "tools/input/printable.h"
#include "tools/run/json_output.h"

#include <weft/text.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weft::tools {
namespace {

constexpr uint32_t reflection_version = 1;

template <class T> OrderedJson or_null(const std::optional<T> &value) {
  return value ? OrderedJson(*value) : OrderedJson();
}

template <class T>
void add_known(OrderedJson &row, const char *key, const std::optional<T> &value) {
  if (value)
    row[key] = *value;
}

void add_text(OrderedJson &row, const char *key, std::string_view text) {
  if (!text.empty())
    row[key] = printable_line(text);
}

OrderedJson dimension_json(const ReflectedType &array) {
  const bool is_runtime = array.kind == TypeClass::runtime_array;
  OrderedJson row = {{"length", is_runtime ? OrderedJson(0) : or_null(array.length.value)}};
  add_known(row, "stride", array.array_stride);
  add_known(row, "spec_id", array.length.spec_id);
  if (is_runtime || array.length.is_specialized)
    row[is_runtime ? "runtime" : "specialized"] = true;
  return row;
}

// The VkFormat's name without its prefix, as in R32G32_SFLOAT.
std::string vertex_format_name(const ReflectedType &type) {
  std::string name;
  for (uint64_t i = 0; i < type.length.value.value_or(1); ++i)
    name += fmt::format("{}{}", "RGBA"[i], type.scalar.width());
  return name + (type.scalar.is_float()       ? "_SFLOAT"
                 : type.scalar.is(Kind::sint) ? "_SINT"
                                              : "_UINT");
}

// The list of the document that has the variables of a role, or null.
const char *list_name(VariableRole role) {
  constexpr const char *names[count_of<VariableRole>] = {
      "bindings", "push_constants", "inputs", "outputs", "uniforms", nullptr, "other_variables"};
  return names[static_cast<size_t>(role)];
}

constexpr VariableRole module_roles[] = {VariableRole::binding, VariableRole::push_constant,
                                         VariableRole::uniform, VariableRole::other};

class ReflectionWriter {
public:
  explicit ReflectionWriter(const Reflection &reflection)
      : reflection_(reflection), limits_(reflection.types.context().limits),
        no_shader_(reflection.types.context(), {}) {
    for (const ReflectedVariable &variable : reflection.variables) {
      positions_.push_back(by_role_[variable.role].size());
      by_role_[variable.role].push_back(&variable);
    }
  }

  std::string write(std::span<const ReflectedEntryPoint> entries) {
    text_ = "{";
    const OrderedJson header = module_json();
    for (const auto &[key, value] : header.items())
      append(fmt::format("{}\n  \"{}\": {}", text_.size() == 1 ? "" : ",", key, value.dump()));
    write_list("entry_points", entries, [&](const auto &entry) { write_entry_point(entry); });
    for (const VariableRole role : module_roles)
      write_list(list_name(role), by_role_[role],
                 [&](const auto *variable) { write_variable(*variable, variable->is_accessed); });
    write_list("specialization_constants", reflection_.constants,
               [&](const auto &constant) { open_row(constant_json(constant)); });
    write_list("pointees", pointees_, [&](const ReflectedType *type) { write_pointee(*type); });
    return std::move(text_) + "\n}\n";
  }

private:
  void charge_bytes(uint64_t bytes) {
    bytes_ += bytes;
    if (bytes_ > limits_.module_bytes)
      over_limit(limits_.module_bytes, "bytes of JSON", "module_bytes");
  }

  void append(std::string_view text) {
    charge_bytes(text.size());
    text_ += text;
  }

  std::string new_line() const { return '\n' + std::string(2 * depth_, ' '); }

  // Leaves the object open, so that lists can follow. write_list() closes it.
  void open_row(const OrderedJson &row) {
    const std::string text = row.dump();
    append(std::string_view(text).substr(0, text.size() - 1));
  }

  // `items` may grow meanwhile.
  template <class Items, class Write>
  void write_list(const char *key, const Items &items, Write write_row) {
    const bool is_of_module = depth_ == 1;
    append(fmt::format(is_of_module ? fmt::runtime(",\n  \"{}\": [") : fmt::runtime(",\"{}\":["),
                       key));
    ++depth_;
    for (size_t i = 0; i < items.size(); ++i) {
      append((i == 0 ? "" : ",") + new_line());
      write_row(items[i]);
      append("}");
    }
    --depth_;
    append((items.empty() ? "" : new_line()) + "]");
  }

  OrderedJson module_json() const {
    const uint32_t version = reflection_.version;
    OrderedJson root = {
        {"version", reflection_version},
        {"spirv_version", fmt::format("{}.{}", version >> 16 & 0xff, version >> 8 & 0xff)},
        {"generator",
         {{"id", reflection_.generator >> 16}, {"version", reflection_.generator & 0xffff}}}};
    if (const std::optional<uint32_t> language = reflection_.source_language) {
      root["source"] = {{"language", spirv_name(SpirvEnum::source_language, *language)},
                        {"version", reflection_.source_version}};
      add_text(root["source"], "file", reflection_.source_file);
    }
    root["capabilities"] = OrderedJson::array();
    for (const uint32_t capability : reflection_.capabilities)
      root["capabilities"].push_back(spirv_name(SpirvEnum::capability, capability));
    root["extensions"] = OrderedJson::array();
    for (const std::string_view extension : reflection_.extensions)
      root["extensions"].push_back(printable_line(extension));
    return root;
  }

  // As IR text spells it. This recurses twice at most, from a matrix to its scalar.
  std::string spelling(const ReflectedType &type) const {
    const auto length = [&] {
      return type.length.value ? std::to_string(*type.length.value) : "?";
    };
    switch (type.kind) {
    case TypeClass::scalar:
      return type_name(no_shader_, type.scalar);
    case TypeClass::vector:
      return spelling(*type.element) + "x" + length();
    case TypeClass::matrix:
      return fmt::format("matrix<{}, {}>", spelling(*type.element), length());
    case TypeClass::other:
      return spirv_name(SpirvEnum::opcode, type.opcode) +
             (type.element != nullptr ? "<" + spelling(*type.element) + ">" : "");
    default:
      return std::string(weft::name_of(type.kind));
    }
  }

  void add_type(OrderedJson &row, const ReflectedType &whole) {
    const ReflectedType &type = whole.without_arrays();
    row["type"] = spelling(type);
    add_text(row, "type_name", type.name);
    for (const ReflectedType *array = &whole; array->is_array(); array = array->element)
      row["array"].push_back(dimension_json(*array));
    if (type.kind == TypeClass::image || type.kind == TypeClass::sampled_image)
      row["image"] = {{"dim", spirv_name(SpirvEnum::dim, type.image.dim)},
                      {"arrayed", type.image.arrayed},
                      {"multisampled", type.image.multisampled},
                      {"depth", type.image.depth},
                      {"sampled", type.image.sampled},
                      {"format", spirv_name(SpirvEnum::image_format, type.image.format)},
                      {"texel", spelling(*type.element)}};
    if (type.kind == TypeClass::pointer && type.element != nullptr) {
      const auto [entry, is_new] = pointee_positions_.try_emplace(type.element, pointees_.size());
      if (is_new)
        pointees_.push_back(type.element);
      row["pointee"] = entry->second;
      add_known(row, "pointer_stride", type.array_stride);
    }
  }

  void add_item(OrderedJson &row, const ReflectedItem &item) {
    add_type(row, *item.type);
    add_known(row, "offset", item.offset);
    add_known(row, "size", item.size);
    add_known(row, "matrix_stride", item.matrix_stride);
    add_known(row, "location", item.location);
    add_known(row, "component", item.component);
    if (item.builtin)
      row["builtin"] = spirv_name(SpirvEnum::builtin, *item.builtin);
    add_text(row, "semantic", item.semantic);
    add_text(row, "user_type", item.user_type);
    for (uint32_t i = 0; i < count_of<Qualifier>; ++i) {
      if (item.qualifiers.has(static_cast<Qualifier>(i)))
        row["qualifiers"].push_back(names_of<Qualifier>[i]);
    }
    Json others; // which, unlike an ordered object, finds a key quickly
    for (const ReflectedDecoration &it : item.decorations) {
      charge_bytes(it.has_field ? 1 : sizeof(Json) * (1 + it.operands.size()));
      if (!it.has_field)
        others[spirv_name(SpirvEnum::decoration, it.decoration)] =
            it.form == ReflectedDecoration::Form::string
                ? Json::array({printable_line(it.text)})
                : Json(std::vector(it.operands.begin(), it.operands.end()));
    }
    if (!others.empty())
      row["decorations"] = others;
  }

  // `start` is the structure's offset in its block. This recurses no deeper than type_depth.
  void write_members(const ReflectedType &whole, std::optional<uint64_t> start,
                     const std::function<std::optional<bool>(size_t)> &is_accessed = {}) {
    const ReflectedType &type = whole.without_arrays();
    if (type.kind != TypeClass::struct_)
      return;
    if (type.nested_members > limits_.type_size)
      over_limit(limits_.type_size, "members in a structure and those inside it", "type_size");
    write_list("members", type.members, [&](const ReflectedItem &member) {
      OrderedJson row = {{"name", printable_line(member.name)}};
      add_item(row, member);
      const auto offset =
          start && member.offset ? std::optional(*start + *member.offset) : std::nullopt;
      add_known(row, "absolute_offset", offset);
      if (is_accessed)
        add_known(row, "accessed", is_accessed(&member - type.members.data()));
      open_row(row);
      write_members(*member.type, offset);
    });
  }

  size_t position_of(const ReflectedVariable &variable) const {
    return positions_[&variable - reflection_.variables.data()];
  }

  static OrderedJson name_and_binding(const ReflectedVariable &variable) {
    OrderedJson row = {{"name", printable_line(variable.name)}};
    add_known(row, "set", variable.set);
    add_known(row, "binding", variable.binding);
    return row;
  }

  void write_variable(const ReflectedVariable &variable, bool is_accessed) {
    const ReflectedType &type = variable.type->without_arrays();
    OrderedJson row = name_and_binding(variable);
    if (variable.role == VariableRole::binding) {
      row["descriptor_type"] = weft::name_of(variable.binding_type);
      row["count"] = or_null(variable.count);
    }
    add_known(row, "input_attachment_index", variable.input_attachment_index);
    add_item(row, variable);
    if (variable.role == VariableRole::push_constant && variable.size)
      row["range"] = {{"offset", type.first_offset}, {"size", *variable.size - type.first_offset}};
    if ((variable.role == VariableRole::input || variable.role == VariableRole::output) &&
        type.vertex_format != 0)
      row["format"] = vertex_format_name(type);
    if (variable.register_class != 0)
      row["register_class"] = std::string(1, variable.register_class);
    if (variable.counter_buffer != nullptr)
      row["counter_buffer"] = position_of(*variable.counter_buffer);
    row["storage_class"] = spirv_name(SpirvEnum::storage_class, variable.storage_class);
    row["id"] = variable.id;
    row["accessed"] = is_accessed;
    open_row(row);
    write_members(type, 0, [&](size_t i) { return is_accessed && variable.accessed_members[i]; });
  }

  void write_pointee(const ReflectedType &type) {
    OrderedJson row;
    add_type(row, type);
    add_known(row, "size", type.size);
    open_row(row);
    write_members(type, 0);
  }

  OrderedJson entry_json(const ReflectedEntryPoint &entry) {
    OrderedJson row = {{"name", printable_line(entry.name)}};
    if (entry.stage)
      row["stage"] = stage_name(*entry.stage);
    if (entry.execution_model)
      row["execution_model"] = spirv_name(SpirvEnum::execution_model, *entry.execution_model);
    row["id"] = entry.id;
    for (size_t axis = 0; axis < 3 && entry.workgroup_size; ++axis) {
      row["workgroup_size"].push_back(or_null((*entry.workgroup_size)[axis].value));
      row["workgroup_size_spec_ids"].push_back(or_null((*entry.workgroup_size)[axis].spec_id));
    }
    Json modes = Json::object();
    for (const ReflectedMode &mode : entry.modes) {
      charge_bytes(sizeof(Json) * (1 + mode.operands.size()));
      Json &operands =
          *modes.emplace(spirv_name(SpirvEnum::execution_mode, mode.mode), Json::array()).first;
      for (const ReflectedValue &operand : mode.operands)
        operands.push_back(operand.value ? Json(*operand.value) : Json());
    }
    row["modes"] = modes;
    return row;
  }

  void write_entry_point(const ReflectedEntryPoint &entry) {
    open_row(entry_json(entry));
    std::map<VariableRole, std::vector<ReflectedUse>> uses;
    for (const ReflectedUse &use : entry.uses)
      uses[use.variable->role].push_back(use);
    for (const VariableRole role : {VariableRole::input, VariableRole::output})
      write_list(list_name(role), uses[role],
                 [&](const ReflectedUse &use) { write_variable(*use.variable, use.is_accessed); });
    for (const VariableRole role : module_roles)
      write_list(list_name(role), uses[role], [&](const ReflectedUse &use) {
        OrderedJson row = name_and_binding(*use.variable);
        row["index"] = position_of(*use.variable);
        row["accessed"] = use.is_accessed;
        open_row(row);
      });
  }

  OrderedJson constant_json(const ReflectedConstant &constant) {
    OrderedJson row = {{"name", printable_line(constant.name)}, {"spec_id", constant.spec_id}};
    add_type(row, *constant.type);
    const auto value_of = [&](uint64_t bits) -> OrderedJson {
      if (constant.type->kind == TypeClass::scalar)
        return scalar_json({constant.type->scalar, bits});
      if (constant.default_data.empty())
        return fmt::format("{:#x}", bits);
      return fmt::format("{:02x}", fmt::join(constant.default_data, ""));
    };
    row["default"] = value_of(constant.default_bits);
    if (constant.bits != constant.default_bits)
      row["value"] = value_of(constant.bits);
    row["id"] = constant.id;
    return row;
  }

  const Reflection &reflection_;
  const Limits &limits_;
  const Shader no_shader_; // for the names of scalar types
  std::map<VariableRole, std::vector<const ReflectedVariable *>> by_role_;
  std::vector<size_t> positions_; // of each variable, among those of its role
  std::vector<const ReflectedType *> pointees_;
  std::map<const ReflectedType *, size_t> pointee_positions_;
  std::string text_;
  size_t depth_ = 1;
  uint64_t bytes_ = 0;
};

} // namespace

std::string reflection_to_json(const Reflection &reflection,
                               std::span<const ReflectedEntryPoint> entries) {
  return ReflectionWriter(reflection).write(entries);
}

} // namespace weft::tools
