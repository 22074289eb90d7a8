// Checks that the second shader does not call a buffer or an image `readonly` that the run writes.
#include "eval/verify/annotations/annotations.h"

#include <weft/effects.h>

namespace weft::eval {

namespace {

class ReadonlyCheck final : public AnnotationCheck {
public:
  void on_access(const Machine &m, const Lane &, const SharedAccess &access) override {
    if (access.region.storage == Storage::output || access.region.storage == Storage::workgroup)
      return;
    if (std::exchange(current_, m.current) != m.current)
      is_readonly_ = access_flags(m.shader, m.current).has(Access::readonly);
    Uses &uses = uses_[side][access.region];
    (access.is_write ? uses.write
     : is_readonly_  ? uses.readonly_load
                     : uses.other_load) = m.current;
  }

  Needs needs() const override { return Needs::same_paths; }

  // A first shader that has such a load itself reads one part of the buffer and writes another.
  std::optional<Weakening> compare() override {
    for (const auto &[region, before] : uses_[first_side]) {
      const Value load = uses_[second_side][region].readonly_load;
      if (load && before.write && before.other_load && !before.readonly_load)
        return Weakening{"it has become `readonly`, but its memory is written", load, second_side};
    }
    return std::nullopt;
  }

private:
  // The last of each kind.
  struct Uses {
    Value write;
    Value readonly_load;
    Value other_load;
  };

  void clear() override {
    uses_[side].clear();
    current_ = {};
  }

  Value current_;
  bool is_readonly_ = false; // of current_
  std::map<Region, Uses> uses_[2];
};

} // namespace

CheckPointer make_readonly_check(const Shader &, const Shader &second) {
  const bool has_readonly = any_instruction(
      second, [&](Value v) { return access_flags(second, v).has(Access::readonly); });
  return has_readonly ? std::make_unique<ReadonlyCheck>() : nullptr;
}

} // namespace weft::eval
