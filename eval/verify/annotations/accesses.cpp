// Checks that loads, stores and atomics keep their access flags, scopes and semantics.
//
// Accesses are paired by the place that they reach: a word of a buffer, an image, or all of shared
// memory, whose layout a pass may choose. Where both shaders read a place, or both write it:
// - each access of the second must be as strong as some access of the first;
// - each store and atomic of the first must have one as strong in the second;
// - as many bytes must be accessed as volatile.
// An atomic that acquires or releases must stay. A load that nothing uses may go, and so may any
// number of equal accesses but one.
#include "eval/verify/annotations/annotations.h"

#include "support/fail.h"

#include <weft/back_end.h>
#include <weft/effects.h>
#include <weft/pointers.h>

namespace weft::eval {

namespace {

constexpr Set<Access> implied_by_atomics(Access::coherent, Access::non_private);

// What an access asks of the memory model.
struct Ordering {
  bool is_atomic = false;
  Set<Access> flags = {};
  Scope scope = Scope::none;
  Set<Semantics> semantics = {};
  Set<Semantics> unequal_semantics = {};

  bool operator==(const Ordering &) const = default;

  // The first thing that `other` lacks, or nothing if it is as strong.
  std::string lost_in(const Ordering &other) const {
    if (is_atomic && !other.is_atomic)
      return "it is no longer atomic";
    const Set<Access> kept = other.is_atomic ? other.flags | implied_by_atomics : other.flags;
    if (const Set<Access> lost = flags.without(kept); !lost.empty())
      return join({"it is no longer `", first_name(lost), "`"});
    if (other.scope < scope)
      return join(
          {"its scope is `", name_of(other.scope), "` and no longer `", name_of(scope), "`"});
    const Set<Semantics> lost =
        semantics.without(other.semantics) | unequal_semantics.without(other.unequal_semantics);
    return lost.empty() ? "" : join({"its semantics no longer have `", first_name(lost), "`"});
  }
};

Ordering ordering_of(const Shader &shader, Value v, const Shader &other) {
  const Op op = shader.op(v);
  if (!accesses_through_pointer(op) && !is_image_op(op) && op_info(op).memory != OpMemory::address)
    return {};
  Ordering ordering{is_atomic(op),
                    access_flags(shader, v) & (ordering_access | Access::non_private),
                    common_scope(shader.get(v, attr::scope), shader, other)};
  if (ordering.is_atomic) {
    ordering.flags = ordering.flags.without(implied_by_atomics);
    ordering.semantics = shader.get(v, attr::semantics);
    ordering.unequal_semantics = shader.get(v, attr::unequal_semantics);
    if (ordering.semantics.has(Semantics::volatile_))
      ordering.flags |= Access::volatile_;
    // Without an acquire or a release, the other bits order nothing.
    for (Set<Semantics> *semantics : {&ordering.semantics, &ordering.unequal_semantics})
      *semantics = semantics->has_any({Semantics::acquire, Semantics::release})
                       ? semantics->without(Semantics::volatile_)
                       : Set<Semantics>();
  } else if (ordering.flags.has(Access::coherent) && other.has(Mode::vulkan_memory_model) &&
             !shader.has(Mode::vulkan_memory_model)) {
    ordering.flags = ordering.flags.without(Access::coherent) | Access::non_private;
    ordering.scope = Scope::queue_family;
  }
  return ordering;
}

// A checked load that is out of bounds may read the start of the buffer instead, and drop the
// result.
bool may_be_stand_in(const Shader &shader, Value v, uint64_t offset) {
  return shader.op(v) == Op::load_buffer && shader.get(v, attr::may_overrun) &&
         offset < MemoryAccesses::readable_bytes && !shader.is_constant(shader.operand(v, 1)) &&
         !is_volatile(shader, v);
}

class AccessCheck final : public AnnotationCheck {
public:
  AccessCheck(const Shader &first, const Shader &second) : shaders_{&first, &second} {}

  void on_access(const Machine &m, const Lane &lane, const SharedAccess &access) override {
    if (lane.helper || access.region.storage == Storage::output ||
        may_be_stand_in(m.shader, m.current, access.offset))
      return;
    if (std::exchange(current_, m.current) != m.current)
      ordering_ = ordering_of(m.shader, m.current, *shaders_[1 - side]);
    const bool is_shared = access.region.storage == Storage::workgroup;
    Ordering ordering = ordering_;
    if (is_shared && ordering.semantics.empty())
      ordering.scope = std::min(ordering.scope, Scope::workgroup);
    const uint32_t bytes = is_shared || !access.type ? 1 : byte_size(access.type);
    for (uint32_t byte = 0; byte < bytes; byte += 4) {
      Accesses &all = places_[side][{access.region, is_shared ? 0 : (access.offset + byte) / 4,
                                     access.is_write}];
      all.volatile_bytes += ordering.flags.has(Access::volatile_) ? std::min(bytes, 4U) : 0;
      if (std::ranges::find(all.varieties, ordering, &Variety::ordering) == all.varieties.end())
        all.varieties.push_back({ordering, m.current});
    }
  }

  Needs needs() const override { return Needs::same_paths; }

  std::optional<Weakening> compare() override {
    for (const auto &[place, before] : places_[first_side]) {
      const auto found = places_[second_side].find(place);
      const Accesses after = found != places_[second_side].end() ? found->second : Accesses{};
      if (std::optional<Weakening> weakening = compare_at(place, before, after))
        return weakening;
    }
    return std::nullopt;
  }

private:
  struct Place {
    Region region;
    uint64_t word;
    bool is_write;
    auto operator<=>(const Place &) const = default;
  };
  struct Variety {
    Ordering ordering;
    Value instruction;
  };
  struct Accesses {
    std::vector<Variety> varieties;
    uint64_t volatile_bytes = 0;
  };

  static std::optional<Weakening> compare_at(const Place &place, const Accesses &before,
                                             const Accesses &after) {
    const bool is_shared = place.region.storage == Storage::workgroup;
    const auto is_kept = [](const Variety &old, const Variety &now) {
      return old.ordering.lost_in(now.ordering).empty();
    };
    // Of several, the one that is atomic or not as `other` is makes the better message.
    const auto nearest = [](const Accesses &among, const Variety &other) -> const Variety & {
      const auto found = std::ranges::find_if(among.varieties, [&](const Variety &it) {
        return it.ordering.is_atomic == other.ordering.is_atomic;
      });
      return found != among.varieties.end() ? *found : among.varieties[0];
    };
    for (const Variety &now : after.varieties) {
      // Zeroing shared memory adds plain stores, and a store that is added has nothing to keep.
      if (is_shared && place.is_write && !now.ordering.is_atomic)
        continue;
      const bool is_kept_somewhere = std::ranges::any_of(before.varieties, [&](const Variety &old) {
        return is_kept(old, now) && (old.ordering.is_atomic || !now.ordering.is_atomic ||
                                     !nearest(before, now).ordering.is_atomic);
      });
      if (const Variety &old = nearest(before, now); !is_kept_somewhere)
        return Weakening{old.ordering.lost_in(now.ordering), old.instruction};
    }
    for (const Variety &old : before.varieties) {
      if (!after.varieties.empty() && (place.is_write || old.ordering.is_atomic) &&
          std::ranges::none_of(after.varieties,
                               [&](const Variety &now) { return is_kept(old, now); }))
        return Weakening{old.ordering.lost_in(nearest(after, old).ordering), old.instruction};
    }
    for (const Variety &old : before.varieties) {
      if (after.volatile_bytes < before.volatile_bytes && old.ordering.flags.has(Access::volatile_))
        return Weakening{"a volatile access is lost", old.instruction};
      if (after.varieties.empty() && !is_shared && !old.ordering.semantics.empty())
        return Weakening{"an atomic that acquires or releases is lost", old.instruction};
    }
    return std::nullopt;
  }

  void clear() override {
    places_[side].clear();
    current_ = {};
  }

  const Shader *shaders_[2];
  Value current_;
  Ordering ordering_; // of current_
  std::map<Place, Accesses> places_[2];
};

} // namespace

CheckPointer make_access_check(const Shader &first, const Shader &second) {
  const bool has_ordering =
      any_instruction(first, [&](Value v) { return ordering_of(first, v, second) != Ordering{}; });
  return has_ordering ? std::make_unique<AccessCheck>(first, second) : nullptr;
}

} // namespace weft::eval
