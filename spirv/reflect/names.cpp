// The names of the SPIR-V numbers that reflection gives.
#include <weft/reflect.h>

#include "spirv/grammar.h"

namespace weft {

namespace {

std::string language_name(uint32_t language) {
  switch (language) {
#define WEFT_LANGUAGE(value, name)                                                                 \
  case value:                                                                                      \
    return name;
#include "spirv/reflect/tables.inc"
#undef WEFT_LANGUAGE
  default:
    return std::to_string(language);
  }
}

} // namespace

std::string spirv_name(SpirvEnum kind, uint32_t value) {
  using spirv::Group;
  // clang-format off
  switch (kind) {
  case SpirvEnum::builtin:         return enumerant_name(Group::builtin, value);
  case SpirvEnum::capability:      return enumerant_name(Group::capability, value);
  case SpirvEnum::decoration:      return enumerant_name(Group::decoration, value);
  case SpirvEnum::dim:             return enumerant_name(Group::dim, value);
  case SpirvEnum::execution_mode:  return enumerant_name(Group::execution_mode, value);
  case SpirvEnum::execution_model: return enumerant_name(Group::execution_model, value);
  case SpirvEnum::image_format:    return enumerant_name(Group::image_format, value);
  case SpirvEnum::opcode:          return enumerant_name(Group::opcode, value);
  case SpirvEnum::source_language: return language_name(value);
  case SpirvEnum::storage_class:   return enumerant_name(Group::storage_class, value);
  }
  // clang-format on
  return std::to_string(value);
}

} // namespace weft
