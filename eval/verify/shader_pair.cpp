// Passes what happens in a run on to the shader's coverage and to each check of annotations.
#include "eval/verify/shader_pair.h"

namespace weft::eval {

ShaderPair::ShaderPair(const Shader &first_shader, const Shader &second_shader,
                       bool second_is_lowered)
    : first(first_shader), second(second_shader), is_lowered(second_is_lowered),
      coverage{Coverage(first), Coverage(second)} {
  for (const auto make :
       {make_interface_check, make_divergence_check, make_float_flags_check, make_non_uniform_check,
        make_access_check, make_readonly_check, make_barrier_check}) {
    if (CheckPointer check = make(first, second))
      checks_.push_back(std::move(check));
  }
}

RunObserver *ShaderPair::start_run(Side side) {
  side_ = side;
  coverage[side].start_run();
  for (const CheckPointer &check : checks_)
    check->start_run(side);
  return this;
}

std::optional<Weakening> ShaderPair::find_weakening(AnnotationCheck::Needs needs) {
  for (const CheckPointer &check : checks_) {
    if (std::optional<Weakening> found = check->needs() == needs ? check->compare() : std::nullopt)
      return found;
  }
  return std::nullopt;
}

void ShaderPair::on_instruction(Machine &m, Value v) {
  coverage[side_].on_instruction(m, v);
  for (const CheckPointer &check : checks_)
    check->on_instruction(m, v);
}

void ShaderPair::on_access(const Machine &m, const Lane &lane, const SharedAccess &access) {
  for (const CheckPointer &check : checks_)
    check->on_access(m, lane, access);
}

void ShaderPair::on_descriptor(const Machine &m, const Lane &lane, const DescriptorAccess &access) {
  for (const CheckPointer &check : checks_)
    check->on_descriptor(m, lane, access);
}

void ShaderPair::on_interface(const Machine &m, const Lane &lane, Storage storage,
                              const IoScalar &io) {
  for (const CheckPointer &check : checks_)
    check->on_interface(m, lane, storage, io);
}

} // namespace weft::eval
