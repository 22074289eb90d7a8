// Makes a job, and what it should give, of a case in a data file (tests/common/cases.h).
//
//   --- bind
//   0.0: f32 count=8 = -99                    A buffer. Values repeat until it is full.
//   0.1: rg32f size=4x4 filter=linear = 0 1   An image with a sampler. Values are its channels in
//     2 3                                     memory order, and count up from 0 if left out.
//   0.2: sampler compare=less                 script.cpp has the settings.
//   --- spirv
//   A compute shader, whose constants the option `spec: ID=VALUE` gives.
//   --- values
//   0.0 = 1 2 _ undefined                     What it holds afterwards; `_` is anything.
//
// In place of `spirv`, a `lines` section has IR instructions, whose results are all recorded:
//
//   --- bind
//   %t sampled_image<2d, f32>: r32f size=2x2  Declares %t as well.
//   --- lines
//   %a: f32x4 = random -1 1                   An input for each lane. Also `any`, `one_of 1 2`.
//   f32x4 = fadd %a, %a                       A result needs no name.
//   f32x4 = txl %t, coord=..., lod=0.0 => 3   What lane 0 gives. The image's sources and attributes
//                                             are filled in.
//
// The lines run in `lanes` lanes (1 by default) of a compute shader, or with
// `stage: fragment` in as many pixels, eight to a row. They may use %lane, and there %pixel.
#pragma once

#include "tests/common/cases.h"
#include "tests/vulkan/harness/job.h"

namespace weft::test {

// Numbers in a buffer or an image that a test looks at.
struct Probe {
  std::string name;
  Binding binding;
  Type type = {}; // of each element; void for an image
  size_t offset = 0;
  size_t stride = 0;
  size_t count = 0;
  std::vector<std::string> expected = {}; // of the first numbers

  std::vector<eval::Scalar> read(const Results &results) const;
};

struct Script {
  std::string ir; // of the lines, which Weft has written into the job unless `driver` is set
  Job job;
  std::vector<Probe> probes;
};

Script script_of(const Case &test);

// The texels of the first plane, in memory order.
std::vector<TexelAddress> addresses_of(const Image &image);

// Floats agree within `tolerance`, which is relative for those above 1.
bool agree(const eval::Scalar &a, const eval::Scalar &b, double tolerance);
eval::Scalar scalar_from(Type type, const std::string &text);

inline constexpr double decimal_tolerance = 1e-6; // of the values in the data files

// Expects the probe's listed values. A driver may give anything where a value is undefined.
void expect_listed(const Probe &probe, const Results &results, double tolerance, bool from_driver);

} // namespace weft::test
