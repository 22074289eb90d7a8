// Describes the entry points and their execution modes.
#include "spirv/mappings.h"
#include "spirv/reflect/steps.h"

#include <tuple>

namespace weft::spirv::reflection {

namespace {

bool is_mode(const RawInstruction &inst) {
  return inst.opcode() == spv::OpExecutionMode || inst.opcode() == spv::OpExecutionModeId;
}

// Leaves the modes sorted by their function.
void describe_modes(ModuleScan &scan, const ConstantTable &constants) {
  Vec<ReflectedMode> &modes = scan.result().modes;
  Vec<ReflectedValue> &operands = scan.result().mode_operands;
  size_t word_count = 0;
  scan.for_each_declaration(
      [&](const RawInstruction &inst) { word_count += is_mode(inst) ? inst.size() : 0; });
  scan.charge_for<ReflectedValue>(word_count);
  operands.reserve(word_count);
  scan.for_each_declaration([&](const RawInstruction &inst) {
    if (!is_mode(inst))
      return;
    const uint32_t first = operands.size();
    for (const uint32_t word : inst.from(3))
      operands.push_back(inst.opcode() == spv::OpExecutionModeId ? constants.value(word)
                                                                 : ReflectedValue{word});
    modes.push_back({inst[1], inst[2], operands.from(first)});
  });
  std::ranges::sort(modes, {}, [](const ReflectedMode &it) {
    return std::tuple(it.function, it.mode, it.operands.data());
  });
}

// A constant that is the built-in WorkgroupSize takes precedence over the modes.
void find_workgroup_size(ModuleScan &scan, const ConstantTable &constants,
                         ReflectedEntryPoint &entry) {
  if (entry.stage && entry.stage != Stage::compute && entry.stage != Stage::task &&
      entry.stage != Stage::mesh)
    return;
  entry.workgroup_size = constants.workgroup_size();
  scan.charge(entry.modes.size());
  for (const ReflectedMode &it : entry.modes) {
    if ((it.mode == spv::ExecutionModeLocalSize || it.mode == spv::ExecutionModeLocalSizeId) &&
        it.operands.size() == 3 && !entry.workgroup_size)
      entry.workgroup_size = {it.operands[0], it.operands[1], it.operands[2]};
  }
}

} // namespace

Interfaces describe_entry_points(ModuleScan &scan, const ConstantTable &constants) {
  Reflection &result = scan.result();
  describe_modes(scan, constants);
  Interfaces interfaces(scan.context());
  scan.for_each_declaration([&](const RawInstruction &inst) {
    const uint32_t id_word = inst.opcode() == spv::OpGraphEntryPointARM           ? 1
                             : inst.opcode() == spv::OpEntryPoint                 ? 2
                             : inst.opcode() == spv::OpConditionalEntryPointINTEL ? 3
                                                                                  : 0;
    if (id_word == 0)
      return;
    ReflectedEntryPoint entry{string_in(inst.from(id_word + 1)), inst[id_word]};
    if (inst.opcode() != spv::OpGraphEntryPointARM) {
      if (scan.definition(entry.id).kind != Definition::function)
        malformed("id ", entry.id, " is not a function");
      entry.execution_model = inst[id_word - 1];
      entry.stage = to_ir(stages, *entry.execution_model);
      entry.modes = std::ranges::equal_range(result.modes, entry.id, {}, &ReflectedMode::function);
      find_workgroup_size(scan, constants, entry);
    }
    scan.charge_for<ReflectedEntryPoint>(1);
    result.entry_points.push_back(entry);
    interfaces.push_back(inst.from(id_word + 2 + entry.name.size() / 4));
  });
  if (interfaces.empty() && std::ranges::count(result.capabilities, spv::CapabilityLinkage) == 0)
    malformed("the module has no entry point");
  return interfaces;
}

} // namespace weft::spirv::reflection
