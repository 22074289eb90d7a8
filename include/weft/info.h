// What a shader needs from its pipeline.
#pragma once

#include <weft/layout.h>

namespace weft {

// What the shader touches of one location.
struct VaryingInfo {
  uint32_t location = 0;
  uint32_t components = 0; // a bit for each 32-bit component
  Type type;               // a scalar
  Set<Qualifier> qualifiers;
  bool second_source = false; // of dual-source blending
};

struct BindingInfo {
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorType type = DescriptorType::sampler; // as far as the shader can tell
  uint32_t count = 1;                            // 0 for a runtime array
  Set<Use> uses;
  Value variable; // its decorations hold its plane, and the place that apply_layout() gave it
};

// Lists hold only what is used, in ascending order.
struct ShaderInfo {
  explicit ShaderInfo(Context &context)
      : inputs(context), outputs(context), system_values(context), builtin_outputs(context),
        bindings(context) {}

  Vec<VaryingInfo> inputs;
  Vec<VaryingInfo> outputs;
  Vec<BuiltIn> system_values;
  Vec<BuiltIn> builtin_outputs;
  Vec<BindingInfo> bindings;
  uint32_t push_constant_offset = 0;
  uint32_t push_constant_size = 0;
  uint32_t workgroup_size[3] = {}; // zeros in a stage without workgroups
  uint32_t shared_size = 0;
  uint32_t scratch_size = 0; // known once lower_memory() has run
  // The lengths of the arrays: a fragment shader's inputs, another stage's outputs.
  uint32_t clip_distances = 0;
  uint32_t cull_distances = 0;
  bool discards = false;
  bool sample_shading = false;
  bool early_fragment_tests = false;
  bool uses_derivatives = false;
  bool writes_memory = false; // buffers or images
};

// Works on IR from any point in the pipeline.
WEFT_API Result<ShaderInfo> gather_info(const Shader &shader);

} // namespace weft
