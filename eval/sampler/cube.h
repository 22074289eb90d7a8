// Cube maps: face selection, and the texels beyond a face's edge.
#pragma once

#include "eval/sampler/sampler.h"

namespace weft::sampling {

// The face that a direction points at. Where magnitudes tie, z wins over y, and y over x.
uint32_t cube_face(const Position &direction);
// The specification's (sc, tc, |rc|) of a direction on a face, and the same of a derivative.
Position onto_face(uint32_t face, const Position &vector);

struct CubeTexel {
  uint32_t face;
  int64_t i;
  int64_t j;
};
// For a texel just beyond one edge of its face, the texel of the adjacent face that is read.
CubeTexel across_edge(const CubeTexel &texel, uint32_t size);

} // namespace weft::sampling
