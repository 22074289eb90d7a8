// The calls into SPIRV-Tools.
#include "tools/load/spirv_tools.h"

#include "tools/input/source.h"
#include "tools/input/text.h"

#include <spirv-tools/libspirv.h>

#include <memory>

namespace weft::tools {
namespace {

template <class T> auto owned(T *object, void (*destroy)(T *)) {
  return std::unique_ptr<T, void (*)(T *)>(object, destroy);
}

std::string text_of(spv_diagnostic diagnostic) {
  return std::string(trim(diagnostic != nullptr ? diagnostic->error : "no cause is given"));
}

} // namespace

Result<Words> assemble_at(std::string_view text, uint32_t version, Ids ids, uint64_t first_line) {
  constexpr spv_target_env environments[newest_minor_version + 1] = {
      SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2, SPV_ENV_UNIVERSAL_1_3,
      SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5, SPV_ENV_UNIVERSAL_1_6};
  const auto context =
      owned(spvContextCreate(environments[version >> 8 & 0xff]), spvContextDestroy);
  spv_binary binary = nullptr;
  spv_diagnostic diagnostic = nullptr;
  const uint32_t options = ids == Ids::kept ? SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS
                                            : SPV_TEXT_TO_BINARY_OPTION_NONE;
  const spv_result_t result = spvTextToBinaryWithOptions(context.get(), text.data(), text.size(),
                                                         options, &binary, &diagnostic);
  const auto binary_owner = owned(binary, spvBinaryDestroy);
  const auto diagnostic_owner = owned(diagnostic, spvDiagnosticDestroy);
  if (result == SPV_SUCCESS)
    return Words(binary->code, binary->code + binary->wordCount);
  // The assembler's own count of lines leaves out those inside strings.
  const size_t offset = diagnostic != nullptr ? diagnostic->position.index : 0;
  return at_line({ErrorKind::malformed, text_of(diagnostic)}, text,
                 count_newlines(text.substr(0, offset)), first_line);
}

Result<> validate(std::span<const uint32_t> words, bool is_for_opengl) {
  const auto context =
      owned(spvContextCreate(is_for_opengl ? SPV_ENV_UNIVERSAL_1_6 : SPV_ENV_VULKAN_1_4),
            spvContextDestroy);
  const auto options = owned(spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetAllowOffsetTextureOperand(options.get(), true); // maintenance8
  spvValidatorOptionsSetAllowVulkan32BitBitwise(options.get(), true);   // maintenance9
  spv_const_binary_t binary = {words.data(), words.size()};
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result =
      spvValidateWithOptions(context.get(), options.get(), &binary, &diagnostic);
  const auto diagnostic_owner = owned(diagnostic, spvDiagnosticDestroy);
  if (result == SPV_SUCCESS)
    return {};
  return Error{ErrorKind::malformed, "the validator says: " + text_of(diagnostic)};
}

} // namespace weft::tools
