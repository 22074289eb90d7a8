// Finds the image or the sampler that an instruction names.
#pragma once

#include "eval/interpreter/machine.h"
#include "eval/sampler/sampler.h"

namespace weft::eval {

struct Named {
  std::optional<Binding> binding = {}; // none where the name is undefined, or was reported
  float error = 0;
};

// `name` is a pointer, a slot or a handle. `offset` is added to a slot.
Named find_descriptor(Machine &m, Lane &lane, Resource resource, bool is_handle, Value name,
                      Value offset = {});
// As the run has left it. Null where there is none, which has been reported.
const Image *find_image(Machine &m, Lane &lane, const Named &named, const ImageUse &use);

sampling::Operand operand_of(const Machine &m, const Lane &lane, Value v);
// Reports what is undefined, and sets the result and the residency code that may follow it.
void deliver(Machine &m, Lane &lane, const sampling::Outcome &outcome, float error);

// Notes how the current instruction returns texels.
void note_returned(Machine &m, const Binding &binding, bool converted, bool compared);
// How far the other shader's packing of this image can move a channel. `noise` is how far the value
// that it packs may be from this one.
double packing_error(const Machine &m, const Binding &binding, double channel, double noise);

} // namespace weft::eval
