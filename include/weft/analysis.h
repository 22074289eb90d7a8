// Facts about a verified shader that the IR does not keep. Each holds until the shader changes.
#pragma once

#include <weft/shader.h>

namespace weft {

struct User {
  Value instruction;
  uint32_t operand;
};

// Who uses each value, in program order. The users of a construct are its jumps and cases.
class WEFT_API UseLists {
public:
  explicit UseLists(const Shader &shader);

  std::span<const User> users(Value v) const {
    return {users_.data() + starts_[v.id], users_.data() + starts_[v.id + 1]};
  }

private:
  Vec<uint32_t> starts_;
  Vec<User> users_;
};

// Numbers the instructions that give a value from 0, in program order and with no gaps, so that a
// back end can size its tables. Constants and variables have no number.
class WEFT_API Numbering {
public:
  explicit Numbering(const Shader &shader);

  uint32_t size() const { return size_; }
  std::optional<uint32_t> operator[](Value v) const {
    return numbers_[v] == 0 ? std::nullopt : std::optional(numbers_[v] - 1);
  }

private:
  ValueMap<uint32_t> numbers_; // one more than the number
  uint32_t size_ = 0;
};

// Which components of each vector something reads.
class WEFT_API ComponentUses {
public:
  explicit ComponentUses(const Shader &shader);

  // A bit for each component. Of a vector that has more than 32, all bits or none.
  uint32_t operator[](Value v) const { return masks_[v]; }

private:
  ValueMap<uint32_t> masks_;
};

// Which values may differ between the lanes of a subgroup that compute them together. It never
// calls a divergent value uniform. Of a construct, it says whether lanes may part ways inside it.
class WEFT_API Divergence {
public:
  explicit Divergence(const Shader &shader);

  bool is_divergent(Value v) const { return divergent_[v]; }

private:
  ValueMap<bool> divergent_;
};

// The control flow as a Graphviz graph. Throws std::bad_alloc, as the classes above do.
WEFT_API std::string print_dot(const Shader &shader);

} // namespace weft
