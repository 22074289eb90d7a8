// Finds the image or the sampler that an instruction names.
#pragma once

#include "eval/interpreter/machine.h"
#include "eval/sampler/sampler.h"

namespace weft::eval {

struct NamedDescriptor {
  std::optional<Binding> binding = {}; // none if the operand is undefined or out of bounds
  float error = 0;
};

// `name` is a pointer, a slot or a handle. `offset` is added to a slot.
NamedDescriptor find_descriptor(Machine &m, Lane &lane, Resource resource, bool is_handle,
                                Value name, Value offset = {});
// Returns the image with this run's writes. If none is bound, it reports that and returns null.
const Image *find_image(Machine &m, Lane &lane, const NamedDescriptor &named, const ImageUse &use);

// Whether the access was out of bounds and has to be repeated as a robust one.
bool becomes_robust(Machine &m, const sampling::Outcome &outcome, bool is_lowered);
// Whether the image is null, and the instruction may not use such an image. `is_checked` says that
// the shader has taken on that check. Only the size may always be asked for.
bool is_unchecked_null(Machine &m, const Image &image, bool is_checked);
// Allows the result's zeros either sign. Outside the image, an alpha of 1 may also be 0.
void loosen_texel(Machine &m, Lane &lane, bool is_outside);
// Whether a float is a NaN, or so large or so small that a sampler's arithmetic on it may overflow,
// underflow or have no precision left.
bool is_out_of_range(const Machine &m, Type type, std::span<const BoundedValue> values);

sampling::Operand operand_of(const Machine &m, const Lane &lane, Value v);
// Reports what is undefined, and sets the result and the residency code that may follow it.
void set_result(Machine &m, Lane &lane, const sampling::Outcome &outcome, float error);

// Records how the current instruction returns texels.
void record_texel_return(Machine &m, const Binding &binding, bool converted, bool compared);
// How far the other shader's packing of this image can move a channel. `noise` is how far the value
// that it packs may be from this one.
double packing_error(const Machine &m, const Binding &binding, double channel, double noise);

} // namespace weft::eval
