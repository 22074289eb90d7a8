// A shader with its resources, which a driver or the interpreter can run.
#pragma once

#include <weft/eval.h>

namespace weft::test {

using eval::Binding;
using eval::Descriptor;

struct Job {
  std::vector<uint32_t> words; // with the entry point "main"
  std::map<uint32_t, uint32_t> specializations = {};
  std::array<uint32_t, 3> size = {1, 1, 1}; // workgroups, pixels or rays
  std::map<Binding, Descriptor> descriptors = {};
};

// The interpreter fills what is undefined with this byte.
inline constexpr uint8_t undefined_byte = 0xcd;

struct Results {
  std::map<Binding, Descriptor> descriptors = {}; // all of the job's, as it left them
  // A fragment shader's outputs by location, with four words to a pixel.
  std::map<uint32_t, std::vector<uint32_t>> colors = {};
};

// These throw Error.
Shader read_job(Context &context, const Job &job);
Results interpret(const Shader &shader, const Job &job); // in place of the job's words

} // namespace weft::test
