// Two shaders that are being compared, and what watches their runs.
#pragma once

#include "eval/verify/annotations/annotations.h"
#include "eval/verify/steering/coverage.h"

namespace weft::eval {

class ShaderPair final : private RunObserver {
public:
  // `second_is_lowered` says that no robustness is left to the second shader's hardware.
  ShaderPair(const Shader &first_shader, const Shader &second_shader, bool second_is_lowered);

  const Shader &first;
  const Shader &second;
  const bool is_lowered;
  std::array<Coverage, 2> coverage; // by Side
  bool reads_origin = false;        // whether some run has depended on the launch's origin

  // Returns the observer for a new run of one shader.
  RunObserver *start_run(Side side);
  // Compares the last two runs, by the checks that need just this.
  std::optional<Weakening> find_weakening(AnnotationCheck::Needs needs);

private:
  void on_instruction(Machine &m, Value v) override;
  void on_access(const Machine &m, const Lane &lane, const SharedAccess &access) override;
  void on_descriptor(const Machine &m, const Lane &lane, const DescriptorAccess &access) override;
  void on_interface(const Machine &m, const Lane &lane, Storage storage,
                    const IoScalar &io) override;
  void on_position(const IoSlot &slot, Type, BoundedValue &) override {
    reads_origin = reads_origin || follows_origin(slot);
  }

  std::vector<CheckPointer> checks_;
  Side side_ = first_side;
};

} // namespace weft::eval
