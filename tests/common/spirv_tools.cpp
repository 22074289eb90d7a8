// The tests' calls into SPIRV-Tools. They keep to the C API, which tests/platforms/ can stand in
// for.
#include "tests/common/support.h"

#include <spirv-tools/libspirv.h>

namespace weft::test {

namespace {

// The context of one call, and what the call has to say.
struct ToolCall {
  explicit ToolCall(const std::string &environment_name) {
    spv_target_env environment{};
    if (!spvParseTargetEnv(environment_name.c_str(), &environment))
      throw std::runtime_error("unknown SPIR-V environment " + environment_name);
    context = spvContextCreate(environment);
  }
  ToolCall(const ToolCall &) = delete;
  ToolCall &operator=(const ToolCall &) = delete;
  ~ToolCall() {
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
  }

  std::string message() const {
    return std::string(diagnostic != nullptr ? diagnostic->error : "no cause is given") + "\n";
  }

  spv_context context = nullptr;
  spv_diagnostic diagnostic = nullptr;
};

} // namespace

std::vector<uint32_t> assemble(std::string_view text, const std::string &environment) {
  ToolCall call(environment);
  spv_binary binary = nullptr;
  if (spvTextToBinaryWithOptions(call.context, text.data(), text.size(),
                                 SPV_TEXT_TO_BINARY_OPTION_NONE, &binary,
                                 &call.diagnostic) != SPV_SUCCESS)
    throw std::runtime_error("cannot assemble: " + call.message());
  std::vector<uint32_t> words(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
  return words;
}

std::string disassemble(std::span<const uint32_t> words) {
  ToolCall call("spv1.6");
  spv_text listing = nullptr;
  if (spvBinaryToText(call.context, words.data(), words.size(),
                      SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, &listing,
                      &call.diagnostic) != SPV_SUCCESS)
    return call.message();
  std::string text(listing->str, listing->length);
  spvTextDestroy(listing);
  return text;
}

std::string validation_fault(std::span<const uint32_t> words, const std::string &environment) {
  ToolCall call(environment);
  spv_validator_options options = spvValidatorOptionsCreate();
  spvValidatorOptionsSetScalarBlockLayout(options, true);
  spvValidatorOptionsSetAllowOffsetTextureOperand(options, true);
  spvValidatorOptionsSetAllowVulkan32BitBitwise(options, true);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, true);
  spv_const_binary_t binary = {words.data(), words.size()};
  const spv_result_t result =
      spvValidateWithOptions(call.context, options, &binary, &call.diagnostic);
  spvValidatorOptionsDestroy(options);
  return result == SPV_SUCCESS ? "" : call.message();
}

} // namespace weft::test
