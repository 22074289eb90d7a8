// The last check: refuses a shader that has anything which the back end does not take.
//
// Where one of the back end's limits is the reason, the message names it. Anything else means that
// a pass was skipped, or that the description has a gap, which check_back_end() finds beforehand.
#include "lower/back_end/op_list.h"
#include "support/fail.h"

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>
#include <weft/resources.h>

namespace weft {

namespace {

// In the order of BackEndLimit.
constexpr std::string_view limit_words[] = {
    "compute invocation ids",
    "geometry shaders",
    "mesh and task shaders",
    "ray tracing",
    "hit objects",
    "cooperative matrices",
    "subgroup operations",
    "doubles",
    "8- and 16-bit inputs, outputs and texels",
    "64-bit inputs, outputs, atomics and texels",
    "physical addresses",
    "descriptor heaps",
    "tile images",
    "fragment masks",
    "fragment interlock",
    "clocks",
    "printing and aborting",
    "footprints and image processing",
    "tensors and data graphs",
    "work graphs",
    "banks of push constants",
};
static_assert(std::size(limit_words) == count_of<BackEndLimit>);

class OpChecker {
public:
  OpChecker(const Shader &shader, const PipelineOptions &options)
      : shader_(shader), target_(options.target != nullptr ? *options.target : generic_),
        back_end_(target_.back_end), ops_(back_end_ops(options)), options_(options) {}

  void run(Value &at) {
    at = shader_.entry_point();
    const Stage stage = shader_.stage();
    refuse(BackEndLimit::geometry, stage == Stage::geometry);
    refuse(BackEndLimit::mesh, stage == Stage::task || stage == Stage::mesh);
    refuse(BackEndLimit::ray_tracing, stage >= Stage::raygen);
    refuse(BackEndLimit::push_constant_banks, has_push_constant_banks(shader_));
    for (const Variable &variable : shader_.variables())
      refuse(BackEndLimit::work_graphs,
             shader_.type(variable.value).storage() == Storage::node_payload);
    // A limit explains more than an op that its instruction left behind, so limits come first.
    for (at = shader_.first(); at && !back_end_.lacks.empty(); at = shader_.next(at))
      check_limits(at);
    // Likewise a bitcast is most often there only for the op that it feeds.
    Value bitcast;
    for (at = shader_.first(); at; at = shader_.next(at)) {
      if (is_taken(at))
        continue;
      if (shader_.op(at) != Op::bitcast)
        refuse_op(at);
      bitcast = bitcast ? bitcast : at;
    }
    at = bitcast;
    if (bitcast)
      refuse_op(bitcast);
  }

private:
  void refuse(std::optional<BackEndLimit> limit, bool is_needed = true) const {
    if (is_needed && limit && lacks(target_, *limit))
      unsupported("the ", target_.name, " hardware cannot do ",
                  limit_words[static_cast<size_t>(*limit)], " (limit: ", name_of(*limit), ")");
  }

  template <class Predicate> bool any_type(Value v, Predicate holds) const {
    for (const Value operand : shader_.operands(v)) {
      if (shader_.type(operand).is_plain() && holds(shader_.type(operand)))
        return true;
    }
    return shader_.type(v).is_plain() && holds(shader_.type(v));
  }

  void check_limits(Value v) const {
    const Op op = shader_.op(v);
    refuse(BackEndLimit::ray_tracing, is_hit_op(op));
    refuse(limit_for(op));
    if (is_listable(op)) {
      if (ops_.has(shader_, v))
        return;
      refuse(BackEndLimit::doubles,
             any_type(v, [](Type it) { return it.component() == types::f64; }));
    }
    if (op == Op::load_system_value)
      refuse(limit_for(shader_.get(v, attr::builtin)));
    if (!shader_.is(v, Trait::intrinsic) && !shader_.is(v, Trait::texture))
      return;
    refuse(BackEndLimit::descriptor_heaps, names_heap_offset(shader_, v) || points_into_heap(v));
    if (is_mask_op(op) || shader_.is(v, Trait::deref) || accesses_register(v))
      return;
    const bool moves_memory =
        is_addressed(op) && !is_atomic(op) && !payloads.has(shader_.get(v, attr::storage));
    refuse(BackEndLimit::types_16,
           !moves_memory && any_type(v, [](Type it) { return !it.is_bool() && it.width() < 32; }));
    const Type moved = takes_global_address(op) ? shader_.type(v) : Type{};
    refuse(BackEndLimit::types_64,
           !moves_memory && (moved ? moved.width() == 64
                                   : any_type(v, [](Type it) { return it.width() == 64; })));
  }

  bool points_into_heap(Value v) const {
    const Value variable = shader_.is(v, Trait::deref) ? find_variable(shader_, v) : Value{};
    return variable && is_heap(shader_.variable(variable));
  }

  bool accesses_register(Value v) const {
    const Op op = shader_.op(v);
    return (op == Op::load || op == Op::store) &&
           shader_.op(shader_.operand(v, 0)) == Op::variable &&
           shader_.type(shader_.operand(v, 0)).storage() == Storage::function;
  }

  bool is_taken(Value v) const {
    const Op op = shader_.op(v);
    if (op == Op::graph_operation) // which may have a structure of results
      return may_remain(target_, op);
    if (shader_.type(v).is_aggregate() ||
        (op == Op::store && shader_.type(shader_.operand(v, 1)).is_aggregate()))
      return false;
    if (is_listable(op)) {
      const bool has_components = is_componentwise(op) || is_derivative(op) || op == Op::select;
      const bool is_on_masks = back_end_.masks && (is_logic(op) || is_comparison(op));
      return ops_.has(shader_, v) && !is_on_masks &&
             !(has_components && shader_.type(v).is_vector());
    }
    if (op == Op::compare_mask)
      return ops_.has(shader_.get(v, attr::operation), shader_.type(shader_.operand(v, 0)));
    if (op == Op::select_mask)
      return ops_.has(Op::select, shader_.type(v));
    return may_remain(target_, op) || is_asked_for(v);
  }

  // What the caller's own choices bring: an intrinsic of the driver's, a form that a pass was added
  // for, or descriptors that are not in slots.
  bool is_asked_for(Value v) const {
    const Op op = shader_.op(v);
    if (is_driver_op(op))
      return true;
    if (is_mask_op(op))
      return is_enabled(options_, "lower_booleans_to_masks").value();
    if (accesses_register(v))
      return is_enabled(options_, "leave_ssa").value();
    const std::optional<DescriptorOptions> &descriptors = driver_options(options_).descriptors;
    return (op == Op::load_descriptor || op == Op::descriptor_address) && descriptors &&
           descriptors->style != DescriptorStyle::flat;
  }

  [[noreturn]] void refuse_op(Value v) const {
    const Op op =
        shader_.op(v) == Op::compare_mask ? shader_.get(v, attr::operation) : shader_.op(v);
    const Op listed = op == Op::select_mask ? Op::select : op;
    std::string widths;
    for (uint32_t i = 1; is_listable(listed) && i < count_of<Width>; ++i) {
      const auto width = static_cast<Width>(i);
      if (!ops_[listed].has(width) && any_type(v, [&](Type it) { return width_of(it) == width; }))
        widths += join({" ", name_of(width)});
    }
    unsupported("`", op_info(listed).name, widths, "` remains, and the ", target_.name,
                " back end does not take it",
                shader_.type(v).is_vector()      ? " on vectors"
                : shader_.type(v).is_aggregate() ? " on aggregates"
                                                 : "",
                options_.skip.empty() ? ""
                                      : "; to leave it to your own passes, skip check_ops too");
  }

  const Target generic_;
  const Shader &shader_;
  const Target &target_;
  const BackEnd &back_end_;
  const NativeOps ops_;
  const PipelineOptions &options_;
};

} // namespace

Result<bool> pass::check_ops(Shader &shader, const PipelineOptions &options) {
  with_error_location(shader, [&](Value &at) { OpChecker(shader, options).run(at); });
  return false;
}

} // namespace weft
