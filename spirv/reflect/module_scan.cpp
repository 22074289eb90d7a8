// Scans a module once, without any knowledge of which capabilities the reader supports.
#include "spirv/reflect/module_scan.h"

#include "spirv/grammar.h"

namespace weft::spirv::reflection {

namespace {

constexpr Shape shapes[] = {
#define WEFT_SHAPE(...) {__VA_ARGS__},
#include "spirv/reflect/tables.inc"
#undef WEFT_SHAPE
};

void check_module_header(const Limits &limits, std::span<const uint32_t> words) {
  if (words.size_bytes() > limits.module_bytes)
    over_limit(limits.module_bytes, "bytes in the module", "module_bytes");
  if (!words.empty() && words[0] != spv::MagicNumber)
    malformed("it does not start with SPIR-V's magic number, in the machine's byte order");
  if (words.size() < header_words)
    malformed("the module ends within its header");
  if (id_bound(words) > limits.id_bound)
    over_limit(limits.id_bound, "as the id bound", "id_bound");
}

uint64_t target_of(const ReflectedDecoration &it) { return pair_key(it.target, it.member); }

void sort_by_target(Vec<ReflectedDecoration> &decorations) {
  std::ranges::sort(decorations, {}, [](const ReflectedDecoration &it) {
    return std::pair(target_of(it), it.operands.data());
  });
}

} // namespace

Shape shape_of(uint32_t opcode) {
  const Shape *const found = std::ranges::lower_bound(shapes, opcode, {}, &Shape::opcode);
  return found != std::end(shapes) && found->opcode == opcode ? *found : Shape{};
}

ModuleScan::ModuleScan(std::span<const uint32_t> words, Reflection &result)
    : words_(words), result_(result), declarations_(context()), functions_(context()),
      definitions_(context()), names_(context()) {
  check_module_header(context().limits, words);
  result.version = words[1];
  result.generator = words[2];
  scan();
  expand_groups();
  result.members.reserve(member_count_);
  result.variables.reserve(variable_count_);
}

void ModuleScan::charge(uint64_t steps) {
  steps_ += steps;
  if (steps_ > context().limits.steps)
    over_limit(context().limits.steps, "steps of reflection", "steps");
}

void ModuleScan::scan() {
  bool in_function = false;
  for (uint32_t at = header_words; at < words_.size(); at += words_[at] >> 16) {
    visit_at(at, [&](const RawInstruction &inst) {
      if (inst.opcode() == spv::OpFunction) {
        if (std::exchange(in_function, true))
          malformed("the function before it has no end");
        define(inst[2], Definition::function, functions_.size(), inst);
        functions_.push_back(at);
      } else if (in_function) {
        in_function = inst.opcode() != spv::OpFunctionEnd;
      } else {
        add_declaration(inst);
      }
    });
  }
  if (in_function)
    malformed("the module ends inside a function");
}

void ModuleScan::define(uint32_t id, Definition::Kind kind, uint32_t index,
                        const RawInstruction &inst) {
  charge(2);
  if (id >= id_bound(words_))
    malformed("id ", id, " is not below the module's bound");
  if (std::exchange(definitions_[id], {kind, index, inst.at}).kind != Definition::none)
    malformed("id ", id, " is defined twice");
}

void ModuleScan::add_declaration(const RawInstruction &inst) {
  using Form = ReflectedDecoration::Form;
  charge(1);
  switch (inst.opcode()) {
  case spv::OpCapability:
    return result_.capabilities.push_back(inst[1]);
  case spv::OpExtension:
    return result_.extensions.push_back(string_in(inst.from(1)));
  case spv::OpExtInstImport:
    if (const std::string_view set = string_in(inst.from(2));
        set.starts_with("NonSemantic.") || set.find("DebugInfo") != std::string_view::npos)
      define(inst[1], Definition::debug_set, 0, inst);
    return;
  case spv::OpString:
    return define(inst[1], Definition::string, 0, inst);
  case spv::OpSource:
  case spv::OpSourceContinued:
    return add_source(inst);
  case spv::OpName:
    names_[pair_key(inst[1], ReflectedDecoration::no_member)] = leading_string(inst.from(2));
    return;
  case spv::OpMemberName:
    names_[pair_key(inst[1], inst[2])] = leading_string(inst.from(3));
    return;
  case spv::OpDecorate:
  case spv::OpMemberDecorate:
    return add_decoration(inst, inst.opcode() == spv::OpMemberDecorate, Form::literals);
  case spv::OpDecorateId:
  case spv::OpMemberDecorateIdEXT:
    return add_decoration(inst, inst.opcode() == spv::OpMemberDecorateIdEXT, Form::ids);
  case spv::OpDecorateString:
  case spv::OpMemberDecorateString:
    return add_decoration(inst, inst.opcode() == spv::OpMemberDecorateString, Form::string);
  case spv::OpVariable:
  case spv::OpUntypedVariableKHR:
    charge_for<ReflectedVariable>(1);
    define(inst[2], Definition::variable, variable_count_++, inst);
    break;
  case spv::OpTypeStruct:
  case spv::OpTypeStructContinuedINTEL:
    charge_for<ReflectedItem>(inst.size());
    member_count_ += inst.size();
    break;
  default:
    break;
  }
  declarations_.push_back(inst.at);
  if (!shape_of(inst.opcode()).is_type)
    return;
  charge_for<ReflectedType>(1);
  define(inst[1], Definition::type, result_.types.size(), inst);
  ReflectedType type{.id = inst[1], .opcode = inst.opcode()};
  // A structure may hold a pointer before the pointer's type is declared.
  if (type.opcode == spv::OpTypePointer || type.opcode == spv::OpTypeUntypedPointerKHR) {
    type.kind = TypeClass::pointer;
    type.storage_class = inst[2];
    if (type.storage_class == spv::StorageClassPhysicalStorageBuffer)
      type.size = sizeof(uint64_t);
  }
  result_.types.push_back(type);
}

void ModuleScan::add_decoration(const RawInstruction &inst, bool is_of_member,
                                ReflectedDecoration::Form form) {
  const uint32_t word = is_of_member ? 3 : 2;
  ReflectedDecoration added{.target = inst[1],
                            .member = is_of_member ? inst[2] : ReflectedDecoration::no_member,
                            .decoration = inst[word],
                            .form = form,
                            .operands = inst.from(word + 1)};
  if (added.decoration == spv::DecorationUserSemantic ||
      added.decoration == spv::DecorationUserTypeGOOGLE)
    added.form = ReflectedDecoration::Form::string; // OpDecorate may give these too
  if (added.form == ReflectedDecoration::Form::string)
    added.text = leading_string(added.operands);
  charge_for<ReflectedDecoration>(1);
  result_.decorations.push_back(added);
}

void ModuleScan::add_source(const RawInstruction &inst) {
  const bool starts = inst.opcode() == spv::OpSource;
  source_count_ += starts ? 1 : 0;
  if (source_count_ != 1)
    return;
  if (const std::string_view text = leading_string(inst.from(starts ? 4 : 1)); !text.empty())
    result_.source_text.push_back(text);
  if (!starts)
    return;
  result_.source_language = inst[1];
  result_.source_version = inst[2];
  if (inst.size() > 3 && definition(inst[3]).kind == Definition::string)
    result_.source_file = leading_string(instruction_at(definition(inst[3]).at).from(2));
}

void ModuleScan::expand_groups() {
  sort_by_target(result_.decorations);
  Vec<ReflectedDecoration> copies(context());
  for_each_declaration([&](const RawInstruction &inst) {
    const bool is_of_members = inst.opcode() == spv::OpGroupMemberDecorate;
    if (!is_of_members && inst.opcode() != spv::OpGroupDecorate)
      return;
    const std::span<const ReflectedDecoration> group = decorations(inst[1]);
    for (uint32_t word = 2; word < inst.size(); word += is_of_members ? 2 : 1) {
      charge_for<ReflectedDecoration>(2 * group.size());
      for (ReflectedDecoration copy : group) {
        copy.target = inst[word];
        copy.member = is_of_members ? inst[word + 1] : ReflectedDecoration::no_member;
        copies.push_back(copy);
      }
    }
  });
  if (copies.empty())
    return;
  result_.decorations.append(copies);
  sort_by_target(result_.decorations);
}

std::span<ReflectedDecoration> ModuleScan::decorations(uint32_t id, uint32_t member) const {
  return std::ranges::equal_range(result_.decorations, pair_key(id, member), {}, target_of);
}

const ReflectedType &ModuleScan::type(uint32_t id, const RawInstruction &user) const {
  const Definition found = definition(id);
  if (found.kind != Definition::type)
    malformed("id ", id, " is not a type");
  const ReflectedType &type = result_.types[found.index];
  if (found.at >= user.at && type.kind != TypeClass::pointer)
    malformed("type ", id, " is used before it is defined");
  return type;
}

const ReflectedDecoration *find_decoration(std::span<const ReflectedDecoration> decorations,
                                           spv::Decoration wanted) {
  const ReflectedDecoration *found = nullptr;
  for (const ReflectedDecoration &decoration : decorations) {
    if (decoration.decoration == static_cast<uint32_t>(wanted))
      found = &decoration;
  }
  return found;
}

uint32_t operand_of(const ReflectedDecoration &decoration) {
  if (decoration.operands.empty())
    malformed("its decoration ", enumerant_name(Group::decoration, decoration.decoration),
              " has no operand");
  return decoration.operands[0];
}

} // namespace weft::spirv::reflection
