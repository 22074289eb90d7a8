// The passes between a target's texture rules and a back end's instruction selection.
//
// Each takes verified IR that optimize() has been over, leaves verified IR, and says whether it
// changed the shader. After an error the shader is only fit to destroy.
// docs/reference/driver-passes.md shows what each one does.
#pragma once

#include <weft/builder.h>
#include <weft/layout.h>
#include <weft/pipeline.h>
#include <weft/pointers.h>

namespace weft {

// `flat` numbers descriptors in slots; `memory` loads handles and addresses from a set's memory.
WEFT_NAMED_ENUM(DescriptorStyle, flat, memory);

struct DescriptorOptions {
  DescriptorStyle style = DescriptorStyle::flat;
  std::optional<PipelineLayout> layout = {}; // placed; without one, derive_layout() gives it
  DescriptorCallback callback = {};          // if there is one, it stands in for both
  bool index_in_offset = false;              // with slots, as Lowering::index_in_offset
};

struct MemoryOptions {
  // `function` takes in private variables: both go to scratch memory. Buffers get addresses once
  // apply_layout() has found them.
  Set<Storage> storage = {Storage::uniform,   Storage::storage,       Storage::physical,
                          Storage::workgroup, Storage::push_constant, Storage::function};
  // Outside a buffer, a load or an atomic gives zero and nothing is written.
  bool robust_buffers = false;

  // All the memory that lower_memory() can give offsets: also payloads and the shader record.
  static MemoryOptions all(bool robust) {
    return {MemoryOptions().storage | payloads | Storage::shader_record, robust};
  }
};

struct InterfaceOptions {
  bool merge_clip_and_cull = false;
};

// Variables that nothing uses, of any storage.
WEFT_API Result<bool> remove_unused_variables(Shader &shader);
// Makes SSA values of the dynamically indexed locals that hold at most `most_elements` scalars or
// vectors. Larger ones stay for lower_memory().
WEFT_API Result<bool> lower_indexing_to_selects(Shader &shader, uint32_t most_elements);
// Replaces every descriptor variable by a slot, or by a load from descriptor memory.
WEFT_API Result<bool> apply_layout(Shader &shader, const DescriptorOptions &options = {});
// Gives shared variables a zero initializer, which lower_memory() turns into stores.
WEFT_API Result<bool> zero_shared_memory(Shader &shader);
WEFT_API Result<bool> lower_memory(Shader &shader, const MemoryOptions &options = {});
// Inputs, outputs and built-ins. Their variables stay, as the declaration of the interface.
WEFT_API Result<bool> lower_interface(Shader &shader, const InterfaceOptions &options = {});

// Writes out GLSL's functions in simpler ops, apart from the `native` ones.
WEFT_API Result<bool> expand_functions(Shader &shader, std::span<const Op> native = {});
// Arithmetic, derivatives, subgroup operations and params, one component at a time.
WEFT_API Result<bool> scalarize(Shader &shader);
// Identities that change no bit of any result.
WEFT_API Result<bool> simplify_algebra(Shader &shader);
// Leaves only `if` and `loop`, no exit past the innermost loop, and one `return`, at the end.
WEFT_API Result<bool> reduce_control_flow(Shader &shader);
// Booleans become u32 values of 0 or all ones, and are converted at an `if` or an intrinsic.
WEFT_API Result<bool> lower_booleans_to_masks(Shader &shader);
// Each param becomes a register: a local that jumps store to, and that its region loads.
WEFT_API Result<bool> leave_ssa(Shader &shader);

// Which of these passes the pipeline runs after the target's rules. The default is none.
struct DriverOptions {
  static constexpr uint32_t usual_select_elements = 16;

  bool remove_unused_variables = false;
  uint32_t select_elements = 0;
  std::optional<DescriptorOptions> descriptors = {};
  bool zero_shared_memory = false;
  std::optional<MemoryOptions> memory = {};
  std::optional<InterfaceOptions> io = {};
  bool expand_functions = false;
  std::span<const Op> native_functions = {};
  bool scalarize = false;
  bool simplify_algebra = false;
  bool reduce_control_flow = false;
  bool boolean_masks = false;
  bool leave_ssa = false;
  // Also the passes that Target::back_end calls for. Those above then follow that description too.
  bool follow_back_end = false;
  bool check_ops = false; // refuses a shader that is left with an op which the back end lacks
  // The passes of docs/reference/optimizer.md, whose float arithmetic is inexact.
  bool optimize = false;

  // Every pass that changes a shader, with every check of an access.
  static DriverOptions all(DescriptorStyle style) {
    return {.remove_unused_variables = true,
            .select_elements = usual_select_elements,
            .descriptors = DescriptorOptions{.style = style},
            .zero_shared_memory = true,
            .memory = MemoryOptions::all(true),
            .io = InterfaceOptions{.merge_clip_and_cull = true},
            .expand_functions = true,
            .scalarize = true,
            .simplify_algebra = true,
            .reduce_control_flow = true,
            .boolean_masks = true,
            .leave_ssa = true,
            .follow_back_end = true};
  }

  // The pipeline to the form that the target's back end takes, with descriptors in flat slots.
  static DriverOptions back_end(bool robust_buffers = false) {
    DriverOptions options = all(DescriptorStyle::flat);
    options.zero_shared_memory = false;
    options.memory = MemoryOptions::all(robust_buffers);
    options.boolean_masks = options.leave_ssa = false; // unless the back end asks for them
    options.check_ops = options.optimize = true;
    return options;
  }
};

// What a pass finds in `options.driver`, or the defaults where there is none.
inline const DriverOptions &driver_options(const PipelineOptions &options) {
  static constexpr DriverOptions defaults;
  return options.driver != nullptr ? *options.driver : defaults;
}

// The target's back end, or without a target that of `generic`.
WEFT_API const BackEnd &back_end_of(const PipelineOptions &options);
// The ops of that back end, and `native_functions`.
WEFT_API NativeOps back_end_ops(const PipelineOptions &options);
// The same under `follow_back_end`, and else with the ops of `generic`. This is for the passes that
// do not depend on the target when they are asked for singly.
WEFT_API NativeOps native_ops(const PipelineOptions &options);

} // namespace weft
