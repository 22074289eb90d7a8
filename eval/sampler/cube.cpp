// Vulkan's table "Cube Map Face and Coordinate Selection", used in both directions.
#include "eval/sampler/cube.h"

#include <algorithm>
#include <cmath>

namespace weft::sampling {

namespace {

struct SignedAxis {
  uint32_t axis;
  double sign;
};

// For each face, where sc, tc and |rc| come from.
constexpr SignedAxis faces[6][3] = {
    {{2, -1}, {1, -1}, {0, +1}}, {{2, +1}, {1, -1}, {0, -1}}, {{0, +1}, {2, +1}, {1, +1}},
    {{0, +1}, {2, -1}, {1, -1}}, {{0, +1}, {1, -1}, {2, +1}}, {{0, -1}, {1, -1}, {2, -1}},
};

} // namespace

uint32_t cube_face(const Position &direction) {
  uint32_t major = 0;
  for (uint32_t axis = 1; axis < 3; ++axis) {
    if (std::fabs(direction[axis]) >= std::fabs(direction[major]))
      major = axis;
  }
  return 2 * major + (direction[major] < 0 ? 1 : 0);
}

Position onto_face(uint32_t face, const Position &vector) {
  Position result = {};
  for (size_t i = 0; i < 3; ++i)
    result[i] = faces[face][i].sign * vector[faces[face][i].axis];
  return result;
}

CubeTexel across_edge(const CubeTexel &texel, uint32_t size) {
  // In half texels from the cube's centre, the faces lie at `size`. A texel beyond the edge is one
  // further out than that; folding it over puts it one further in.
  const double edge = size;
  const Position local = {static_cast<double>(2 * texel.i + 1) - edge,
                          static_cast<double>(2 * texel.j + 1) - edge, edge - 1};
  Position direction = {};
  for (size_t i = 0; i < 3; ++i)
    direction[faces[texel.face][i].axis] = faces[texel.face][i].sign * local[i];
  const uint32_t face = cube_face(direction);
  const Position folded = onto_face(face, direction);
  const auto index = [&](double offset) { return static_cast<int64_t>((offset + edge - 1) / 2); };
  return {face, index(folded[0]), index(folded[1])};
}

} // namespace weft::sampling
