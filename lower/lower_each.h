// The walk of a pass whose lowerings are written in terms of one another.
#pragma once

#include <weft/edit.h>

namespace weft {

// Calls `lower(v)` on each instruction, with `b` placed before it. Where that returns true, the
// walk goes on with what it has put before `v`, and then with `v` if that is still there. Returns
// whether any call returned true.
template <class Lower> bool lower_each(Builder &b, Lower lower) {
  Shader &shader = b.shader();
  return with_error_location(shader, [&](Value &at) {
    bool changed = false;
    for (at = shader.first(); at;) {
      const Value before = shader.previous(at);
      b.before(at);
      const bool is_lowered = lower(at);
      changed |= is_lowered;
      at = shader.next(is_lowered ? before : at);
    }
    return changed;
  });
}

// Replaces `v` if there is a replacement, and returns whether there was.
inline bool replace_if_any(Shader &shader, Value v, Value replacement) {
  if (replacement)
    shader.replace(v, replacement);
  return static_cast<bool>(replacement);
}

} // namespace weft
