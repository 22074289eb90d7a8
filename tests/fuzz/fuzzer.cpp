// libFuzzer's entry points. `--target=NAME`, which libFuzzer ignores, picks the parser.
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/targets.h"

#include <algorithm>

namespace {

using namespace weft::fuzz;

const FuzzTarget *target = nullptr;

std::string_view view(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

size_t mutate(std::string_view input, std::string_view donor, std::span<uint8_t> out,
              unsigned seed) {
  weft::generators::Random random(seed);
  const std::string result = target->shape == Shape::spirv ? mutate_spirv(input, donor, random)
                                                           : mutate_text(input, donor, random);
  const size_t size = std::min(result.size(), out.size());
  std::copy_n(result.begin(), size, out.begin());
  return size;
}

} // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  constexpr std::string_view flag = "--target=";
  std::string_view name;
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(flag))
      name = argument.substr(flag.size());
  }
  target = &find_target(name);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  target->run(view(data, size));
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  if (target->shape == Shape::bytes || seed % (target->shape == Shape::spirv ? 8 : 2) == 0)
    return LLVMFuzzerMutate(data, size, room);
  return mutate(view(data, size), view(data, size), {data, room}, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t room, unsigned seed) {
  return mutate(view(data, size), view(donor, donor_size), {out, room}, seed);
}

} // extern "C"
