// The part of simplify() that works on control flow. fold_branches.cpp has its method.
#pragma once

#include "opt/trivial_params.h"

namespace weft::opt {

class BranchFolder {
public:
  // It keeps `scopes` in step with the walk.
  BranchFolder(Shader &shader, ValueScopes &scopes)
      : shader_(shader), scopes_(scopes), edges_(shader), params_(shader, edges_, scopes),
        open_(shader.context()) {}

  // Takes each structure instruction in program order, and returns where the walk goes on.
  Value visit(Value v);
  bool changed() const { return changed_; }

private:
  struct OpenConstruct {
    Value construct;
    Value chosen_case = {}; // of a switch on a constant, the case that it enters
    Value last_case = {};   // the latest case that was kept
  };

  Value enter_construct(Value construct);
  Value enter_case(Value label);
  Value enter_continuing(Value label);
  Value leave_construct(Value end);

  void start_sibling_region();
  Value define_params(Value opener);
  Value simplify_params(Value opener);

  void fold_if(Value branch);
  Value find_chosen_case(Value construct) const;
  void repair_switch(const OpenConstruct &open, Value end);
  bool is_left_only_at_end(Value block) const;
  Value cut_off_after(Value end);

  Shader &shader_;
  ValueScopes &scopes_;
  ValueGraph edges_; // from each label and loop to the instructions that enter it
  TrivialParams params_;
  Vec<OpenConstruct> open_;
  bool changed_ = false;
};

} // namespace weft::opt
