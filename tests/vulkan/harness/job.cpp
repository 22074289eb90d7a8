// Runs a job in the interpreter.
#include "tests/vulkan/harness/job.h"

#include <weft/spirv.h>

namespace weft::test {

Shader read_job(Context &context, const Job &job) {
  std::vector<Specialization> specializations;
  for (const auto &[id, bits] : job.specializations)
    specializations.push_back({id, bits});
  return *read_spirv(context, job.words, {.specializations = specializations});
}

Results interpret(const Shader &shader, const Job &job) {
  eval::Outputs outputs = *eval::run(shader, {.size = job.size, .descriptors = job.descriptors});
  Results results = {std::move(outputs.descriptors)};
  results.descriptors.insert(job.descriptors.begin(), job.descriptors.end());
  const size_t pixels = outputs.invocations.size();
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    for (const auto &[slot, scalar] : outputs.invocations[pixel].outputs) {
      std::vector<uint32_t> &color = results.colors[slot.location];
      color.resize(4 * pixels, 0x01010101U * undefined_byte);
      if (scalar.defined)
        color[4 * pixel + slot.component] = static_cast<uint32_t>(scalar.bits);
    }
  }
  return results;
}

} // namespace weft::test
