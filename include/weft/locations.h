// How many locations the types of inputs and outputs take, by Vulkan's "Location Assignment".
#pragma once

#include <weft/shader.h>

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

// What the variables of one storage declare at a location.
struct DeclaredLocation {
  uint32_t components = 0;        // a bit for each 32-bit component
  Type type;                      // a scalar
  bool upper_half = false;        // of a vector of three or four 64-bit numbers
  Set<Qualifier> qualifiers = {}; // of the variable, and of the members around it
};
// By location, as far as any is declared.
WEFT_API Vec<DeclaredLocation> declared_locations(const Shader &shader, Storage storage);

// Vulkan shades each sample if the entry point declares such an input, even one that is never read.
WEFT_API bool turns_on_sample_shading(const Shader &shader, const Variable &variable);

// The lengths of the clip and cull arrays that the variables of one storage declare.
struct DistanceCounts {
  uint32_t clip = 0;
  uint32_t cull = 0;
};
WEFT_API DistanceCounts count_distances(const Shader &shader, Storage storage);

} // namespace weft
