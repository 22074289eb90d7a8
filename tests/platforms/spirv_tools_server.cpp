// Answers one call into SPIRV-Tools. Its argument is a file that holds the request, and then gets
// the answer. It runs on the build machine, and ends without freeing anything.
#include "tests/platforms/spirv_tools_messages.h"

#include <spirv-tools/libspirv.h>

namespace weft::test {
namespace {

spv_validator_options validator_options(uint32_t asked) {
  spv_validator_options options = spvValidatorOptionsCreate();
  spvValidatorOptionsSetScalarBlockLayout(options, (asked & scalar_block_layout) != 0);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options,
                                                   (asked & workgroup_scalar_block_layout) != 0);
  spvValidatorOptionsSetAllowOffsetTextureOperand(options, (asked & offset_texture_operand) != 0);
  spvValidatorOptionsSetAllowVulkan32BitBitwise(options, (asked & bitwise_at_any_width) != 0);
  return options;
}

Message<Answer> answer(const Message<Request> &request) {
  const auto [verb, environment, options] = request.header;
  spv_context context = spvContextCreate(static_cast<spv_target_env>(environment));
  const std::vector<uint32_t> words = request.words();
  spv_diagnostic diagnostic = nullptr;
  spv_result_t result = SPV_SUCCESS;
  std::string body;
  switch (verb) {
  case Verb::parse_environment: {
    spv_target_env parsed = {};
    const bool is_known = spvParseTargetEnv(request.body.c_str(), &parsed);
    return {{is_known ? SPV_SUCCESS : SPV_ERROR_INVALID_TEXT, static_cast<uint32_t>(parsed)}, ""};
  }
  case Verb::assemble: {
    spv_binary binary = nullptr;
    result = spvTextToBinaryWithOptions(context, request.body.data(), request.body.size(), options,
                                        &binary, &diagnostic);
    body = binary != nullptr ? bytes_of_words(binary->code, binary->wordCount) : "";
    break;
  }
  case Verb::disassemble: {
    spv_text text = nullptr;
    result = spvBinaryToText(context, words.data(), words.size(), options, &text, &diagnostic);
    body = text != nullptr ? std::string(text->str, text->length) : "";
    break;
  }
  case Verb::validate: {
    spv_const_binary_t binary = {words.data(), words.size()};
    result = spvValidateWithOptions(context, validator_options(options), &binary, &diagnostic);
    break;
  }
  }
  if (result != SPV_SUCCESS && diagnostic != nullptr)
    return {{result, static_cast<uint32_t>(diagnostic->position.index)}, diagnostic->error};
  return {{result, 0}, body};
}

} // namespace
} // namespace weft::test

int main(int argc, char **argv) {
  using namespace weft::test;
  if (argc != 2)
    return 2;
  answer(Message<Request>::read(argv[1])).write(argv[1]);
  return 0;
}
