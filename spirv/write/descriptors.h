// Loads images and samplers, which the IR names by pointer and SPIR-V takes as values.
#pragma once

#include "spirv/write/pointers.h"

#include <weft/texture.h>

namespace weft::spirv::write {

// A function takes a sampled image as a value, because SPIR-V has no pointer to the image of a
// combined image and sampler.
bool is_passed_by_value(const Shader &shader, Type pointer);

class Descriptors {
public:
  Descriptors(const Shader &shader, Types &types, Code &code, Values &values, Pointers &pointers)
      : shader_(shader), types_(types), code_(code), values_(values), pointers_(pointers),
        loads_(shader) {}

  // `non_uniform` is what the instruction says; that of the pointer is added to it.
  Id load(Value pointer, bool non_uniform);
  // As load(), but gives only the image of a combined image and sampler.
  Id image(Value pointer, bool non_uniform);
  // The image and the sampler of a texture instruction, combined.
  Id sampled_image(const Texture &texture);

  ImageType image_type(Value pointer) const {
    return shader_.pointee(shader_.type(pointer)).image();
  }

private:
  struct Load {
    Id result;
    Id block;
  };

  const Shader &shader_;
  Types &types_;
  Code &code_;
  Values &values_;
  Pointers &pointers_;
  ValueMap<Load> loads_; // by pointer, the latest
};

} // namespace weft::spirv::write
