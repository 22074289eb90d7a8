// The params of loops that change by a fixed step on every trip.
#pragma once

#include <weft/shader.h>

namespace weft {

// for (i = initial; ...; i = i `op` step)
struct Induction {
  Value initial = {}; // none if the param is no induction variable
  Value step = {};    // a constant
  Op op = Op::none;
  // It counts up, and the test at the top of the loop stops it before it passes the largest signed
  // number.
  bool never_wraps = false;
};

// Holds until the shader changes.
class WEFT_API Inductions {
public:
  explicit Inductions(const Shader &shader);

  Induction operator[](Value param) const { return found_.get(param.id); }

private:
  HashMap<uint64_t, Induction> found_;
};

} // namespace weft
