// The part of SPIRV-Tools' C API that the command and the tests use. Each call runs
// spirv_tools_server.cpp on the build machine, outside the emulator.
#include "tests/platforms/build_machine.h"
#include "tests/platforms/spirv_tools_messages.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <map>
#include <unistd.h>

struct spv_context_t {
  uint32_t environment;
};

struct spv_validator_options_t {
  uint32_t bits = 0;
  void set(uint32_t option, bool is_on) { bits = is_on ? bits | option : bits & ~option; }
};

namespace weft::test {
namespace {

Message<Answer> ask(const Message<Request> &request, spv_diagnostic *diagnostic) {
  static std::atomic<uint32_t> serial = 0;
  std::string server = WEFT_SERVER;
  std::string file = server + "-" + std::to_string(getpid()) + "-" + std::to_string(++serial);
  request.write(file);
  char *const argv[] = {server.data(), file.data(), nullptr};
  if (!run_on_build_machine(argv))
    throw std::runtime_error("cannot run " + server);
  Message<Answer> answer = Message<Answer>::read(file);
  std::remove(file.c_str());
  if (answer.header.result != SPV_SUCCESS && diagnostic != nullptr)
    *diagnostic =
        new spv_diagnostic_t{{0, 0, answer.header.value}, strdup(answer.body.c_str()), false};
  return answer;
}

} // namespace
} // namespace weft::test

using namespace weft::test;

spv_context spvContextCreate(spv_target_env environment) {
  return new spv_context_t{static_cast<uint32_t>(environment)};
}

void spvContextDestroy(spv_context context) { delete context; }

bool spvParseTargetEnv(const char *name, spv_target_env *environment) {
  static std::map<std::string, Answer> known; // only the tests call this, on one thread at a time
  if (!known.contains(name))
    known[name] = ask({{Verb::parse_environment, 0, 0}, name}, nullptr).header;
  *environment = static_cast<spv_target_env>(known[name].value);
  return known[name].result == SPV_SUCCESS;
}

spv_result_t spvTextToBinaryWithOptions(spv_const_context context, const char *text, size_t length,
                                        uint32_t options, spv_binary *binary,
                                        spv_diagnostic *diagnostic) {
  const Message<Answer> answer =
      ask({{Verb::assemble, context->environment, options}, {text, length}}, diagnostic);
  if (answer.header.result == SPV_SUCCESS) {
    const std::vector<uint32_t> words = answer.words();
    *binary = new spv_binary_t{new uint32_t[words.size()], words.size()};
    std::ranges::copy(words, (*binary)->code);
  }
  return static_cast<spv_result_t>(answer.header.result);
}

spv_result_t spvBinaryToText(spv_const_context context, const uint32_t *words, size_t count,
                             uint32_t options, spv_text *text, spv_diagnostic *diagnostic) {
  const Message<Answer> answer =
      ask({{Verb::disassemble, context->environment, options}, bytes_of_words(words, count)},
          diagnostic);
  if (answer.header.result == SPV_SUCCESS)
    *text = new spv_text_t{strdup(answer.body.c_str()), answer.body.size()};
  return static_cast<spv_result_t>(answer.header.result);
}

spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                    spv_const_binary binary, spv_diagnostic *diagnostic) {
  const Message<Request> request = {{Verb::validate, context->environment, options->bits},
                                    bytes_of_words(binary->code, binary->wordCount)};
  return static_cast<spv_result_t>(ask(request, diagnostic).header.result);
}

void spvBinaryDestroy(spv_binary binary) {
  if (binary != nullptr)
    delete[] binary->code;
  delete binary;
}

void spvTextDestroy(spv_text text) {
  if (text != nullptr)
    std::free(const_cast<char *>(text->str));
  delete text;
}

void spvDiagnosticDestroy(spv_diagnostic diagnostic) {
  if (diagnostic != nullptr)
    std::free(diagnostic->error);
  delete diagnostic;
}

spv_validator_options spvValidatorOptionsCreate() { return new spv_validator_options_t; }

void spvValidatorOptionsDestroy(spv_validator_options options) { delete options; }

void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool is_on) {
  options->set(scalar_block_layout, is_on);
}

void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool is_on) {
  options->set(workgroup_scalar_block_layout, is_on);
}

void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool is_on) {
  options->set(offset_texture_operand, is_on);
}

void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool is_on) {
  options->set(bitwise_at_any_width, is_on);
}
