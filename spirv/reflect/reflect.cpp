// Reflection. It shares no state with the reader, which sees one entry point and refuses what it
// cannot translate. A first scan indexes the module. The declarations are then described in order,
// so each finds its operands complete, and nothing recurses. Last come the entry points.
#include "spirv/reflect/steps.h"

namespace weft {

Result<Reflection> reflect(Context &context, std::span<const uint32_t> words,
                           const ReflectOptions &options) {
  using namespace spirv::reflection;
  return attempt([&] {
    Reflection result(context);
    try {
      ModuleScan scan(words, result);
      ConstantTable constants(scan, options);
      scan.for_each_declaration([&](const RawInstruction &inst) {
        if (shape_of(inst.opcode()).is_type)
          describe_type(scan, constants, inst);
        else if (inst.opcode() == spv::OpVariable || inst.opcode() == spv::OpUntypedVariableKHR)
          describe_variable(scan, constants, inst);
        else
          constants.add(inst);
      });
      link_counter_buffers(scan);
      find_static_use(scan, constants, describe_entry_points(scan, constants));
    } catch (Error &error) {
      spirv::diagnose_truncation(context, error, words);
      throw;
    }
    return result;
  });
}

} // namespace weft
