// How many locations the types of inputs and outputs take, by Vulkan's "Location Assignment".
#pragma once

#include <weft/shader.h>

#include <algorithm>

namespace weft {

// Whether the variable's outermost array is over vertices or primitives, and so takes no locations.
WEFT_API bool is_arrayed(const Shader &shader, const Variable &variable);

class WEFT_API Locations {
public:
  // More than any device has, and all that an instruction's attributes hold.
  static constexpr uint32_t limit = 4096;

  struct MemberPlace {
    uint32_t location;
    bool absolute; // it or an earlier member has a Location of its own
  };

  explicit Locations(const Shader &shader);

  // Stops growing just past the limit.
  uint32_t count(Type type) const;
  MemberPlace place(Type structure, uint32_t member) const {
    return places_[shader_.info(structure).first_member + member];
  }

private:
  const Shader &shader_;
  Vec<uint32_t> counts_;
  Vec<MemberPlace> places_;
};

// Whether the variable has this qualifier, or is a block with a member that has it.
WEFT_API bool has_qualifier(const Shader &shader, const Variable &variable, Qualifier qualifier);

// The qualifiers that say how a value gets from one stage to the next.
inline constexpr Set<Qualifier> interpolation_qualifiers(Qualifier::flat, Qualifier::no_perspective,
                                                         Qualifier::centroid, Qualifier::sample,
                                                         Qualifier::patch, Qualifier::per_primitive,
                                                         Qualifier::per_vertex,
                                                         Qualifier::explicit_interpolation);

// A bit for each 32-bit component of its location that a lowered access of this type moves.
constexpr uint32_t components_of(Type type, Attrs access) {
  const uint32_t count = std::min(type.components() * (type.width() == 64 ? 2 : 1), 4U);
  return ((1U << count) - 1) << access.get(attr::first_component);
}

// What the variables of one storage declare at a location.
struct DeclaredLocation {
  uint32_t components = 0;        // a bit for each 32-bit component
  Type type;                      // a scalar
  bool upper_half = false;        // of a vector of three or four 64-bit numbers
  Set<Qualifier> qualifiers = {}; // of the variable, and of the members around it

  // Those of components_of() that are declared as the access is. A dynamic index into an array of
  // structures steps over the other members, so it reaches only these. Signed and unsigned integers
  // of one width may lie side by side.
  uint32_t components_like(Type moved, Attrs access) const {
    const bool is_alike = type.is_float() == moved.is_float() && type.width() == moved.width() &&
                          (access.get(attr::qualifiers) & interpolation_qualifiers) ==
                              (qualifiers & interpolation_qualifiers);
    return is_alike ? components & components_of(moved, access) : 0;
  }
};
// One location that a variable takes, or a part of it.
struct TakenLocation {
  uint32_t location;
  DeclaredLocation declared;
};
// Appends those of an input or an output. A built-in has none.
WEFT_API void list_locations(const Shader &shader, const Locations &locations,
                             const Variable &variable, Vec<TakenLocation> &taken);
// By location, as far as any is declared.
WEFT_API Vec<DeclaredLocation> declared_locations(const Shader &shader, Storage storage);

// Vulkan shades each sample if the entry point declares such an input, even one that is never read.
WEFT_API bool turns_on_sample_shading(const Shader &shader, const Variable &variable);

// What is added to a system value that the hardware counts `from_zero`.
constexpr BuiltIn base_of(BuiltIn counter) {
  return counter == BuiltIn::workgroup_id   ? BuiltIn::base_workgroup
         : counter == BuiltIn::vertex_index ? BuiltIn::base_vertex
                                            : BuiltIn::base_instance;
}

// The lengths of the clip and cull arrays that the variables of one storage declare.
struct DistanceCounts {
  uint32_t clip = 0;
  uint32_t cull = 0;
};
WEFT_API DistanceCounts count_distances(const Shader &shader, Storage storage);

} // namespace weft
