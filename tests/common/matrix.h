// The texture matrix: a small SPIR-V shader for every image instruction, by dimension, arrayness,
// multisampling, result type, image operands and stage.
//
// A shader makes its own coordinates from a hash of its lane, so it needs nothing but descriptors,
// and it stays inside an image of any size. Set 0 has the image (with its sampler, if combined) at
// binding 0 and a separate sampler at binding 1; either may be an array of three. A vertex or
// fragment shader writes its result to location 0 and whether that was resident to location 1. A
// compute shader writes both to binding 2, a buffer of 64 pairs of four-component vectors. Lanes
// are VertexIndex, GlobalInvocationId.x, or the pixels of up to 8 by 8.
#pragma once

#include <weft/type.h>

#include <string>
#include <vector>

namespace weft::test {

enum class DescriptorForm : uint8_t { single, separate, element, dynamic, non_uniform };

struct MatrixShader {
  std::string_view opcode; // without "OpImage", as in "SampleDrefImplicitLod" or "AtomicIAdd"
  ImageType image;
  std::string operands; // as in "Bias|ConstOffset"
  Stage stage = Stage::fragment;
  bool derivative_group = false;
  // These take turns, and so does the image's Depth.
  DescriptorForm form = DescriptorForm::single;
  bool relaxed = false;
  uint32_t salt = 0;

  // Whether the opcode has this word in it, and whether the instruction has this image operand.
  bool is(std::string_view word) const { return opcode.find(word) != std::string_view::npos; }
  bool has(const std::string &operand) const {
    return ("|" + operands + "|").find("|" + operand + "|") != std::string::npos;
  }
  std::string name() const;
  // Vulkan has no rectangles and no 16-bit texels, so those are judged as plain SPIR-V.
  bool is_for_vulkan() const { return image.dim != Dim::rect && image.texel.width() != 16; }
  std::string environment() const { return is_for_vulkan() ? "vulkan1.3" : "spv1.6"; }
  std::string assembly() const;
  // Empty where spirv-val refuses the shader, which is then no part of the matrix.
  std::vector<uint32_t> words() const;
};

// All candidates, in a fixed order that is well shuffled: any run of them is a fair sample.
std::vector<MatrixShader> texture_matrix();

} // namespace weft::test
