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
  // It holds the third and fourth components of a 64-bit vector that starts a location earlier. The
  // two locations are one vertex attribute.
  bool upper_half = false;
};

// A scalar of an output that transform feedback captures, or that belongs to a stream other than 0.
struct FeedbackInfo {
  std::optional<BuiltIn> builtin;
  uint32_t location = 0; // of a built-in, the element of its array
  uint32_t component = 0;
  Type type;
  uint32_t stream = 0;
  bool captured = false; // whether the next three apply
  uint32_t buffer = 0;
  uint32_t offset = 0;
  uint32_t stride = 0; // of the buffer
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
        bindings(context), feedback(context), constant_data(context) {}

  Vec<VaryingInfo> inputs;
  Vec<VaryingInfo> outputs;
  Vec<BuiltIn> system_values;
  Vec<BuiltIn> builtin_outputs;
  Vec<BindingInfo> bindings;
  Vec<FeedbackInfo> feedback;  // as declared, whether or not the shader writes them
  Vec<uint32_t> constant_data; // the words that `load_at storage=constant` reads
  uint32_t push_constant_offset = 0;
  uint32_t push_constant_size = 0;
  uint32_t workgroup_size[3] = {}; // zeros in a stage without workgroups
  uint32_t shared_size = 0;
  uint32_t scratch_size = 0; // known once lower_memory() has run
  // The lengths of the arrays: a fragment shader's inputs, another stage's outputs.
  uint32_t clip_distances = 0;
  uint32_t cull_distances = 0;
  // The declared lengths of the input arrays, in any stage.
  uint32_t input_clip_distances = 0;
  uint32_t input_cull_distances = 0;
  bool discards = false;
  bool sample_shading = false;
  bool early_fragment_tests = false;
  bool uses_derivatives = false;
  bool writes_memory = false; // buffers or images
};

// Works on IR from any point in the pipeline.
WEFT_API Result<ShaderInfo> gather_info(const Shader &shader);

} // namespace weft
