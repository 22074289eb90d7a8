// Removes the params that get the same value on every incoming edge, like trivial phis.
//
//   %r = if @a %c { exit @a(%x) } else { exit @a(%x) }    ->    if @a %c { ... }, and %r is %x
//
// An undefined argument may be any value, and a loop's param may be passed back to itself.
#pragma once

#include "opt/value_scopes.h"

#include <weft/edit.h>
#include <weft/value_graph.h>

namespace weft::opt {

class TrivialParams {
public:
  // `edges` leads from each label and loop to the instructions that pass it arguments.
  TrivialParams(Shader &shader, const ValueGraph &edges, const ValueScopes &scopes)
      : shader_(shader), edges_(edges), scopes_(scopes), is_kept_(shader.context()) {}

  // All edges to `opener` must be known, and the scopes must be those in which its params stand.
  // Returns whether any param went.
  bool remove_from(Value opener) {
    if (shader_.op(shader_.next(opener)) != Op::param)
      return false;
    bool removed_any = false;
    is_kept_.clear();
    for (const Value param : shader_.params(opener)) {
      const Value only = only_argument(opener, param, is_kept_.size());
      const bool is_trivial = only && scopes_.is_in_scope(only);
      if (is_trivial)
        shader_.replace(param, only);
      is_kept_.push_back(!is_trivial);
      removed_any |= is_trivial;
    }
    if (!removed_any)
      return false;
    for (const Value edge : edges_.successors(opener))
      filter_arguments(shader_, edge, [&](uint32_t index) { return is_kept_[index]; });
    return true;
  }

private:
  // None where the edges disagree.
  Value only_argument(Value opener, Value param, uint32_t index) {
    Value only;
    for (const Value edge : edges_.successors(opener)) {
      const Value argument = shader_.arguments(edge)[index];
      if (argument == param || argument == only || shader_.op(argument) == Op::undef)
        continue;
      if (only)
        return {};
      only = argument;
    }
    return only ? only : shader_.undef(shader_.type(param));
  }

  Shader &shader_;
  const ValueGraph &edges_;
  const ValueScopes &scopes_;
  Vec<bool> is_kept_; // by index, of the params at hand
};

} // namespace weft::opt
