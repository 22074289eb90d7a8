// Builds the opcode table at compile time, from the grammar, spirv/opcodes.def and handlers.def.
#include "spirv/read/opcode_table.h"

#include "spirv/mappings.h"

namespace weft::spirv {

namespace {

constexpr OpcodeTable make_opcode_table() {
  using namespace spv;
  OpcodeTable table = {};
  const auto shape = [&](uint32_t opcode, bool has_type, bool has_result, uint8_t min_words,
                         uint8_t max_words) {
    if (opcode >= OpcodeTable::size - 1)
      return;
    OpcodeInfo &row = table.rows[opcode];
    row.first_operand = static_cast<uint8_t>(1 + has_type + has_result);
    row.min_words = min_words;
    row.max_words = max_words != 0 ? max_words : UINT16_MAX;
  };
#define WEFT_OPCODE(...) shape(__VA_ARGS__);
#include "spirv/grammar.inc"
#undef WEFT_OPCODE

  const auto map = [&](spv::Op opcode, weft::Op op, OpcodeForm form) {
    OpcodeInfo &row = table.rows[opcode];
    row.handler = static_cast<uint8_t>(form);
    row.placement = form == OpcodeForm::stop ? Placement::terminator : Placement::body;
    row.op = op;
  };
#define WEFT_SPV_OP(opcode, op, form) map(opcode, weft::Op::op, OpcodeForm::form);
#include "spirv/opcodes.def"
#undef WEFT_SPV_OP
  for (const auto &[nv, ext] : nv_hit_opcodes)
    map(nv, table.rows[ext].op, static_cast<OpcodeForm>(table.rows[ext].handler));

  auto handler = static_cast<uint8_t>(OpcodeForm::stop);
  const auto assign = [&](Placement placement, std::initializer_list<spv::Op> opcodes) {
    ++handler;
    for (const spv::Op opcode : opcodes) {
      table.rows[opcode].handler = handler;
      table.rows[opcode].placement = placement;
    }
  };
#define WEFT_HANDLER(placement, handler, ...) assign(Placement::placement, {__VA_ARGS__});
#include "spirv/read/handlers.def"
#undef WEFT_HANDLER
  return table;
}

} // namespace

constinit const OpcodeTable opcode_table = make_opcode_table();

} // namespace weft::spirv
