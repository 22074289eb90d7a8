// Makes the locals that stand for phis, and their loads and stores.
#include "spirv/read/phis.h"

namespace weft::spirv {

// Until a phi is read, its entry is undefined and holds the local in `data`.
void PhiReader::prepare(std::span<const uint32_t> phis) {
  inputs_.resize_zeroed(1);
  first_input_.clear();
  first_input_.resize_zeroed(graph_.block_count());
  for (const uint32_t at : phis) {
    stream_.decode(at);
    if (inst_.result->kind != IdKind::undefined)
      malformed("its result id is defined twice");
    const Value variable =
        shader_.add_variable(value_type(shader_, values_.result_type()), Storage::function);
    decorations_.for_each(*inst_.result, [&](const DecorationEntry &entry) {
      if (entry.decoration == DecorationEntry::debug_name)
        shader_.variable(variable).name = decorations_.name(entry);
      else if (entry.decoration == spv::DecorationRelaxedPrecision)
        shader_.variable(variable).decorations.qualifiers |= Qualifier::relaxed;
    });
    inst_.result->data = variable.id;
    for (uint32_t pair = 0; pair < inst_.operand_count; pair += 2) {
      uint32_t &first = first_input_[graph_.block_of(inst_.word(pair + 1))];
      inputs_.push_back({at, inst_.word(pair), variable, first});
      first = inputs_.size() - 1;
    }
  }
}

void PhiReader::read_phi() {
  if (inst_.result->kind != IdKind::undefined)
    malformed("its result id is defined twice");
  values_.define_declared(builder_.load({inst_.result->data}));
}

void PhiReader::store_inputs(uint32_t block) {
  stream_.clear_result();
  for (uint32_t i = first_input_[block]; i != 0; i = inputs_[i].next) {
    const Input &input = inputs_[i];
    stream_.set_position(input.phi_at);
    builder_.store(input.variable,
                   values_.value_as(input.id, shader_.pointee(shader_.type(input.variable))));
  }
}

} // namespace weft::spirv
