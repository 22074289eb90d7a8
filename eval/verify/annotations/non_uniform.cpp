// Checks that an access is still marked `non_uniform` wherever the lanes of a subgroup give it
// different descriptors. A pass may drop the mark once it has made the descriptor uniform.
//
// The random inputs also break the promises of accesses that were never marked. So a binding counts
// only if the first shader has no such access to it.
#include "eval/verify/annotations/annotations.h"

#include "support/fail.h"

namespace weft::eval {

namespace {

class NonUniformCheck final : public AnnotationCheck {
public:
  void on_descriptor(const Machine &m, const Lane &, const DescriptorAccess &access) override {
    // The other shader may give such a lane any descriptor.
    is_undecided_ |= side == first_side && access.error != 0;
    std::optional<Binding> &model = models_[access.kind == Resource::sampler ? 1 : 0];
    if (!model)
      model = access.binding;
    if (*model == access.binding || access.error != 0)
      return;
    for (const Binding &binding : {*model, access.binding}) {
      for (const bool of_index : {false, true}) {
        if (!(of_index ? access.is_index_marked : access.is_access_marked))
          unmarked_[side].try_emplace({{binding.set, binding.binding}, access.kind, of_index},
                                      m.current);
      }
    }
  }

  void on_instruction(Machine &, Value) override { models_ = {}; }

  Needs needs() const override { return Needs::same_paths; }

  std::optional<Weakening> compare() override {
    for (const auto &[key, instruction] : unmarked_[second_side]) {
      if (!is_undecided_ && !unmarked_[first_side].contains(key))
        return Weakening{
            join({"its lanes use different descriptors of ", key.binding.name(), ", and ",
                  key.of_index ? "its index" : "it", " is no longer `non_uniform`"}),
            instruction, second_side};
    }
    return std::nullopt;
  }

private:
  struct Key {
    Binding binding;
    Resource kind;
    bool of_index; // the mark is missing from the deref or the descriptor load, not the access
    auto operator<=>(const Key &) const = default;
  };

  void clear() override {
    unmarked_[side].clear();
    models_ = {};
    is_undecided_ &= side != first_side;
  }

  std::array<std::optional<Binding>, 2> models_; // the first lane's resource, and its sampler
  std::map<Key, Value> unmarked_[2];
  bool is_undecided_ = false;
};

} // namespace

CheckPointer make_non_uniform_check(const Shader &, const Shader &) {
  return std::make_unique<NonUniformCheck>();
}

} // namespace weft::eval
