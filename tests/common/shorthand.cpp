// Makes a whole SPIR-V module of the few instructions that a test is about.
#include "tests/common/shorthand.h"

#include "spirv/grammar.h"
#include "spirv/read/module_header.h"
#include "support/fail.h"
#include "tests/common/lines.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

namespace weft::test {

namespace {

using spirv::Group;
using Words = std::vector<std::string_view>;

enum Section : uint8_t {
  capabilities,
  extensions,
  imports,
  memory_model,
  entry_points,
  modes,
  sources,
  names,
  processes,
  decorations,
  globals,
  functions,
  locals,
  body,
  section_count
};

constexpr std::pair<std::string_view, Section> sections_by_prefix[] = {
    {"OpCapability", capabilities},
    {"OpExtension", extensions},
    {"OpExtInstImport", imports},
    {"OpMemoryModel", memory_model},
    {"OpEntryPoint", entry_points},
    {"OpExecutionMode", modes},
    {"OpString", sources},
    {"OpSource", sources},
    {"OpName", names},
    {"OpMemberName", names},
    {"OpModuleProcessed", processes},
    {"OpDecorat", decorations},
    {"OpMemberDecorate", decorations},
    {"OpGroupDecorate", decorations},
    {"OpGroupMemberDecorate", decorations},
    {"OpType", globals},
    {"OpConstant", globals},
    {"OpSpecConstant", globals},
    {"OpUndef", globals}};

constexpr std::string_view terminators[] = {
    "OpReturn",  "OpKill",      "OpUnreachable",           "OpBranch",
    "OpSwitch",  "OpTerminate", "OpIgnoreIntersectionKHR", "OpEmitMeshTasksEXT",
    "OpAbortKHR"};

constexpr std::pair<std::string_view, std::string_view> type_capabilities[] = {
    {"OpTypeInt 8 0", "Int8"},           {"OpTypeInt 8 1", "Int8"},
    {"OpTypeInt 16 0", "Int16"},         {"OpTypeInt 16 1", "Int16"},
    {"OpTypeInt 64 0", "Int64"},         {"OpTypeInt 64 1", "Int64"},
    {"OpTypeFloat 16", "Float16"},       {"OpTypeFloat 64", "Float64"},
    {" BFloat16KHR", "BFloat16TypeKHR"}, {" Float8E4M3EXT", "Float8EXT"},
    {" Float8E5M2EXT", "Float8EXT"}};

// `#` stands for the type of the elements.
constexpr const char *buffer_outline = R"(OpDecorate %slots_# ArrayStride 128
OpDecorate %block_# Block
OpMemberDecorate %block_# 0 Offset 0
OpDecorate %buffer_# DescriptorSet 7
%slots_# = OpTypeRuntimeArray %#
%block_# = OpTypeStruct %slots_#
%buffer_# = OpVariable %StorageBuffer_block_# StorageBuffer)";

const spirv::Enumerant *find_named(Group group, std::string_view name) {
  static const auto by_name = [] {
    std::map<std::pair<Group, std::string_view>, const spirv::Enumerant *> all;
    for (uint8_t i = 0; i <= static_cast<uint8_t>(Group::storage_class); ++i) {
      for (const spirv::Enumerant &row : spirv::enumerants(static_cast<Group>(i)))
        all[{row.group, row.name}] = &row;
    }
    return all;
  }();
  const auto found = by_name.find({group, name});
  return found == by_name.end() ? nullptr : found->second;
}

// The instruction that defines a scalar, vector or matrix type, or nothing.
std::string type_definition(std::string_view id) {
  if (id == "void" || id == "bool")
    return id == "void" ? "OpTypeVoid" : "OpTypeBool";
  if (id == "bf16")
    return "OpTypeFloat 16 BFloat16KHR";
  if (id == "e4m3" || id == "e5m2")
    return join({"OpTypeFloat 8 Float8", id == "e4m3" ? "E4M3EXT" : "E5M2EXT"});
  if (const size_t x = id.rfind('x'); x != std::string_view::npos)
    return type_definition(id.substr(0, x)).empty()
               ? ""
               : join({id.find('x') == x ? "OpTypeVector %" : "OpTypeMatrix %", id.substr(0, x),
                       " ", id.substr(x + 1)});
  const std::string_view width = id.substr(1);
  if (width != "8" && width != "16" && width != "32" && width != "64")
    return "";
  return id[0] == 'f'   ? join({"OpTypeFloat ", width})
         : id[0] == 'i' ? join({"OpTypeInt ", width, " 1"})
         : id[0] == 'u' ? join({"OpTypeInt ", width, " 0"})
                        : "";
}

std::string constant_definition(const Words &pieces) {
  const std::string_view type = pieces[0];
  const size_t x = type.find('x');
  if (x == std::string_view::npos) {
    std::string number(pieces[1]);
    std::ranges::replace(number, 'n', '-');
    std::ranges::replace(number, 'p', '.');
    return join({"OpConstant %", type, " ", number});
  }
  std::string text = join({"OpConstantComposite %", type});
  const size_t count = std::stoul(std::string(type.substr(x + 1)));
  for (size_t i = 1; i <= count; ++i)
    text += join({" %", type.starts_with("bool") ? "" : join({type.substr(0, x), "_"}),
                  pieces[std::min(i, pieces.size() - 1)]});
  return text;
}

std::string implied_definition(std::string_view id) {
  if (id == "true" || id == "false")
    return id == "true" ? "OpConstantTrue %bool" : "OpConstantFalse %bool";
  if (id == "glsl")
    return R"(OpExtInstImport "GLSL.std.450")";
  const Words pieces = split(id, "_");
  if (pieces.size() == 1)
    return type_definition(id);
  if (find_named(Group::storage_class, pieces[0]) != nullptr)
    return join({"OpTypePointer ", pieces[0], " %", id.substr(pieces[0].size() + 1)});
  return type_definition(pieces[0]).empty() ? "" : constant_definition(pieces);
}

// The kinds of enumerant that an instruction's words may name.
std::vector<Group> groups_in(std::string_view opcode) {
  if (opcode.find("Decorate") != std::string_view::npos)
    return {Group::decoration, Group::builtin};
  if (opcode.starts_with("OpExecutionMode"))
    return {Group::execution_mode};
  if (opcode.starts_with("OpImage"))
    return {Group::image_operand};
  return {Group::execution_model, Group::storage_class,   Group::dim,
          Group::image_format,    Group::group_operation, Group::glsl};
}

class Expander {
public:
  explicit Expander(const ModuleOutline &outline) : outline_(outline) {}

  std::string run(std::string_view text) {
    for (const std::string_view line : lines_of(text)) {
      const Words words = split(line, " ");
      if (const auto equals = std::ranges::find(words, "="); equals != words.end())
        defined_.emplace(equals[-1]);
    }
    declare("Shader");
    for (const std::string &capability : outline_.capabilities)
      declare(capability);
    for (const std::string_view line : lines_of(text))
      add_written(trimmed(line.substr(0, line.find("; "))));
    if (!defined_.contains("%main"))
      add_main();
    add_defaults();
    std::string module;
    for (const std::string &section : std::span(sections_).first(locals))
      module += section;
    return module;
  }

private:
  void extend_for(const spirv::Enumerant &used) {
    const Words names = split(used.extensions, " ");
    if (used.version <= outline_.version || names.empty())
      return;
    const auto khronos = std::ranges::find_if(names, [](std::string_view name) {
      return name.starts_with("SPV_KHR") || name.starts_with("SPV_EXT");
    });
    const std::string line =
        join({"OpExtension \"", khronos != names.end() ? *khronos : names[0], "\"\n"});
    if (sections_[extensions].find(line) == std::string::npos)
      sections_[extensions] += line;
  }

  void declare(std::string_view name) {
    const spirv::Enumerant *const capability = find_named(Group::capability, name);
    if (capability == nullptr)
      throw std::runtime_error(join({"there is no capability ", name}));
    if (std::ranges::count(outline_.undeclared, name) != 0 || !declared_.emplace(name).second)
      return;
    sections_[capabilities] += join({"OpCapability ", name, "\n"});
    extend_for(*capability);
  }

  // Of the capabilities that enable it, the first that Weft supports.
  void enable(const spirv::Enumerant *used) {
    if (used == nullptr)
      return;
    extend_for(*used);
    std::string_view choice;
    for (const uint16_t number : used->capabilities()) {
      const std::string_view name = spirv::find_enumerant(Group::capability, number)->name;
      if (declared_.contains(std::string(name)))
        return;
      if (choice.empty() && spirv::is_supported_capability(number))
        choice = name;
    }
    if (!choice.empty())
      declare(choice);
  }

  void declare_needs(std::string_view opcode, std::string_view line) {
    enable(find_named(Group::opcode, opcode));
    for (const std::string_view word : split(line, " |")) {
      for (const Group group : word[0] == '%' ? std::vector<Group>() : groups_in(opcode))
        enable(find_named(group, word));
    }
    for (const auto &[type, capability] : type_capabilities) {
      if (line.ends_with(type))
        declare(capability);
    }
  }

  Section section_of(std::string_view opcode, const Words &words) const {
    for (const auto &[prefix, section] : sections_by_prefix) {
      if (opcode.starts_with(prefix) && !(in_function_ && opcode == "OpUndef"))
        return section;
    }
    if (in_function_)
      return functions;
    if (opcode == "OpVariable" || opcode == "OpUntypedVariableKHR")
      return words.at(4) == "Function" ? locals : globals;
    return body;
  }

  void define_implied(const Words &words) {
    for (const std::string_view word : words) {
      if (!word.starts_with('%') || defined_.contains(std::string(word)))
        continue;
      if (const std::string definition = implied_definition(word.substr(1)); !definition.empty()) {
        defined_.emplace(word);
        add(join({word, " = ", definition}));
      }
    }
  }

  // A pointer to the next element of a buffer that holds values of this type.
  std::string slot(const std::string &type) {
    if (defined_.emplace("%buffer_" + type).second) {
      const std::string layout = std::ranges::count(type, 'x') == 2
                                     ? "OpMemberDecorate %block_# 0 ColMajor\n"
                                       "OpMemberDecorate %block_# 0 MatrixStride 32\n"
                                     : "";
      add_all(layout + buffer_outline, type);
      add(join({"OpDecorate %buffer_", type, " Binding ", slots_}));
    }
    const std::string id = join({"%slot", slots_});
    add(join({id, " = OpAccessChain %StorageBuffer_", type, " %buffer_", type, " %i32_0 %i32_",
              slots_++}));
    return id;
  }

  void add_all(std::string text, const std::string &type) {
    for (size_t at = text.find('#'); at != std::string::npos; at = text.find('#'))
      text.replace(at, 1, type);
    for (const std::string_view line : lines_of(text))
      add(line);
  }

  // Booleans lie in memory as integers.
  void load_unknown(const std::string &id, const std::string &type) {
    if (!defined_.emplace(id).second)
      return;
    if (!type.starts_with("bool"))
      return add(join({id, " = OpLoad %", type, " ", slot(type)}), true);
    const std::string bits = "u32" + type.substr(4);
    add(join({id, "_bits = OpLoad %", bits, " ", slot(bits)}));
    add(join({id, " = OpINotEqual %", type, " ", id, "_bits %", bits, "_0"}), true);
  }

  void keep(std::string_view id, const std::string &type) {
    if (!type.starts_with("bool"))
      return add(join({"OpStore ", slot(type), " ", id}));
    const std::string bits = "u32" + type.substr(4);
    add(join({id, "_bits = OpSelect %", bits, " ", id, " %", bits, "_1 %", bits, "_0"}));
    add(join({"OpStore ", slot(bits), " ", id, "_bits"}));
  }

  void add_written(std::string_view written) {
    std::string line;
    for (const std::string_view word : split(written, " ")) {
      const size_t colon = word[0] == '%' ? word.find(':') : std::string_view::npos;
      if (colon != std::string_view::npos)
        load_unknown(std::string(word.substr(0, colon)), std::string(word.substr(colon + 1)));
      line += join({word.substr(0, colon), " "});
    }
    add(trimmed(line), true);
    const Words words = split(line, " ");
    if (words.size() > 3 && words[0].substr(0, words[0].find_first_of("0123456789")) == "%r")
      keep(words[0], std::string(words[3].substr(1)));
  }

  void add(std::string_view line, bool named = false) {
    std::optional<Section> place;
    if (line.starts_with("global ") || line.starts_with("here ")) {
      place = line[0] == 'g' ? globals : in_function_ ? functions : body;
      line.remove_prefix(line.find(' ') + 1);
    }
    const Words words = split(line, " ");
    if (words.empty())
      return;
    if (words[0] == "OpCapability")
      return declare(words.at(1));
    const bool has_result = words.size() > 2 && words[1] == "=";
    const std::string_view opcode = words[has_result ? 2 : 0];
    in_function_ |= opcode == "OpFunction";
    const Section section = place.value_or(section_of(opcode, words));
    in_function_ &= opcode != "OpFunctionEnd";
    define_implied(words);
    declare_needs(opcode, line);
    sections_[section] += join({line, "\n"});
    if (section == body && !place)
      last_opcode_ = opcode;
    if (named && has_result && words[0][1] > '9' && section >= globals)
      sections_[names] += join({"OpName ", words[0], " \"", words[0].substr(1), "\"\n"});
    if (section == globals && (opcode == "OpVariable" || opcode == "OpUntypedVariableKHR") &&
        (outline_.version >= 0x10400 || words.at(4) == "Input" || words.at(4) == "Output"))
      interface_ += join({" ", words[0]});
  }

  void add_main() {
    const bool is_ended = std::ranges::any_of(
        terminators, [&](std::string_view prefix) { return last_opcode_.starts_with(prefix); });
    if (!defined_.contains("%procedure"))
      add("%procedure = OpTypeFunction %void");
    sections_[functions] +=
        join({"%main = OpFunction %void None %procedure\n%entry = OpLabel\n", sections_[locals],
              sections_[body], is_ended && last_opcode_ != "OpTerminateRayNV" ? "" : "OpReturn\n",
              "OpFunctionEnd\n"});
  }

  void add_defaults() {
    add(join({"OpMemoryModel ",
              declared_.contains("PhysicalStorageBufferAddresses") ? "PhysicalStorageBuffer64"
                                                                   : "Logical",
              declared_.contains("VulkanMemoryModel") ? " Vulkan" : " GLSL450"}));
    if (!sections_[entry_points].empty())
      return;
    add(join({"OpEntryPoint ", outline_.model, " %main \"main\"", interface_}));
    if (outline_.model == "Fragment" && sections_[modes].find("Origin") == std::string::npos)
      add("OpExecutionMode %main OriginUpperLeft");
    if (outline_.model == "GLCompute" && sections_[modes].find("LocalSize") == std::string::npos)
      add("OpExecutionMode %main LocalSize 1 1 1");
  }

  const ModuleOutline &outline_;
  std::string sections_[section_count];
  std::set<std::string> defined_;
  std::set<std::string> declared_;
  uint32_t slots_ = 0;
  std::string interface_;
  std::string last_opcode_;
  bool in_function_ = false;
};

} // namespace

std::string expand_shorthand(std::string_view text, const ModuleOutline &outline) {
  return Expander(outline).run(text);
}

} // namespace weft::test
