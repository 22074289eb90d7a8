// Calls SPIRV-Tools and SPIRV-Cross as their own users would.
#include "bench/peers.h"

#include <spirv-tools/libspirv.h>
#ifdef WEFT_HAS_SPIRV_CROSS
#include <spirv_cross/spirv_parser.hpp>
#endif

#include <memory>

namespace weft::bench {

namespace {

template <class T, class Destroy> auto owned(T *object, Destroy destroy) {
  return std::unique_ptr<T, Destroy>(object, destroy);
}

} // namespace

bool khronos_parse(std::span<const uint32_t> words) {
  static const auto context = owned(spvContextCreate(SPV_ENV_UNIVERSAL_1_6), spvContextDestroy);
  const auto ignore = [](void *, const spv_parsed_instruction_t *) { return SPV_SUCCESS; };
  return spvBinaryParse(context.get(), nullptr, words.data(), words.size(), nullptr, ignore,
                        nullptr) == SPV_SUCCESS;
}

// An optimizer forgets its passes once it has run, so each module needs its own.
bool khronos_optimize(std::span<const uint32_t> words) {
  const char *passes[] = {"--merge-return",
                          "--inline-entry-points-exhaustive",
                          "--private-to-local",
                          "--scalar-replacement",
                          "--ssa-rewrite",
                          "--ccp",
                          "--redundancy-elimination",
                          "--eliminate-dead-code-aggressive"};
  const auto optimizer = owned(spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_6), spvOptimizerDestroy);
  const auto options = owned(spvOptimizerOptionsCreate(), spvOptimizerOptionsDestroy);
  spvOptimizerOptionsSetRunValidator(options.get(), false);
  spv_binary result = nullptr;
  const bool done =
      spvOptimizerRegisterPassesFromFlags(optimizer.get(), passes, std::size(passes)) &&
      spvOptimizerRun(optimizer.get(), words.data(), words.size(), &result, options.get()) ==
          SPV_SUCCESS;
  spvBinaryDestroy(result);
  return done;
}

#ifdef WEFT_HAS_SPIRV_CROSS
bool cross_parse(std::span<const uint32_t> words) {
  try {
    spirv_cross::Parser(words.data(), words.size()).parse();
    return true;
  } catch (const spirv_cross::CompilerError &) {
    return false;
  }
}
#endif

} // namespace weft::bench
