// Simplifies each instruction in one forward walk.
//
//   %a = imul 6, 7
//   %b = iadd %x, %a            %b = iadd %x, 42
//   %c = iadd %x, 42      ->    %d = imul %b, %b
//   %d = imul %b, %c
//
// Uses follow definitions, so when the walk reaches an instruction its operands are as simple as
// they will get. The walk only decides whose turn it is, and each job has its own file:
//
//   weft/fold.h       constant folding
//   identities.h      copy propagation, and identities that make no new instruction
//   value_table.h     common subexpressions
//   fold_branches.h   control flow, and with trivial_params.h its params
#include "opt/fold_branches.h"
#include "opt/identities.h"
#include "opt/prefetch.h"
#include "opt/value_table.h"

#include <weft/effects.h>
#include <weft/fold.h>
#include <weft/passes.h>
#include <weft/pointers.h>

namespace weft {

namespace {

class Simplifier {
public:
  explicit Simplifier(Shader &shader)
      : shader_(shader), scopes_(shader), values_(shader, scopes_), branches_(shader, scopes_),
        folder_(shader) {}

  bool run() {
    for (Value v = shader_.first(); v;) {
      opt::prefetch(shader_, v, 64);
      const Set<Trait> traits = shader_.traits(v);
      if (traits.has(Trait::structure)) {
        v = branches_.visit(v);
        continue;
      }
      const Value next = shader_.next(v);
      if (const Value simplest = simplify(v, traits); simplest != v) {
        shader_.replace(v, simplest);
        changed_ = true;
      } else {
        scopes_.define(v);
      }
      v = next;
    }
    return changed_ || branches_.changed();
  }

private:
  // A value that can stand for `v`, or else `v`.
  Value simplify(Value v, Set<Trait> traits) {
    std::span<const Value> operands = shader_.resolve_operands(v);
    if (traits.has_any({Trait::reads, Trait::writes, Trait::texture})) {
      if (traits.has(Trait::writes))
        return v;
      if (traits.has(Trait::texture))
        look_through_deref_image(v);
      if (shader_.op(v) == Op::load)
        return simplify_load(v, operands, traits);
      if (!can_merge(shader_, v))
        return v;
    } else if (folder_.may_fold(operands)) {
      if (const Value constant = folder_.fold(v))
        return constant;
    }
    if (opt::may_have_identity(shader_, v)) {
      const Value same = opt::apply_identities(shader_, v);
      if (same && same != v)
        return same;
      if (same) {
        changed_ = true;
        operands = shader_.resolve_operands(v);
      }
    }
    return values_.find_or_add(v, operands, traits);
  }

  // Most loads have no equal, so the search comes before the costlier question of merging.
  Value simplify_load(Value v, std::span<const Value> operands, Set<Trait> traits) {
    if (!is_read_only(shader_.type(operands[0]).storage()))
      return v;
    const Value earlier = values_.find_or_add(v, operands, traits);
    return earlier != v && can_merge(shader_, v) ? earlier : v;
  }

  // A texture instruction can name a combined image and sampler directly.
  void look_through_deref_image(Value texture) {
    const Value pointer = shader_.operand(texture, 0);
    if (shader_.op(pointer) != Op::deref_image)
      return;
    shader_.set_operand(texture, 0, shader_.operand(pointer, 0));
    changed_ = true;
  }

  Shader &shader_;
  opt::ValueScopes scopes_;
  opt::ValueTable values_;
  opt::BranchFolder branches_;
  Folder folder_;
  bool changed_ = false;
};

} // namespace

Result<bool> pass::simplify(Shader &shader, const PipelineOptions &) {
  return Simplifier(shader).run();
}

} // namespace weft
