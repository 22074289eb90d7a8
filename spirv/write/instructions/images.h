// Writes texture instructions, image intrinsics and their residency codes.
#pragma once

#include "spirv/write/descriptors.h"
#include "spirv/write/instructions/memory.h"

namespace weft::spirv::write {

class Images {
public:
  Images(const Shader &shader, Requirements &requirements, Types &types, Code &code, Values &values,
         Pointers &pointers, Descriptors &descriptors, Memory &memory)
      : shader_(shader), requirements_(requirements), types_(types), code_(code), values_(values),
        pointers_(pointers), descriptors_(descriptors), memory_(memory) {}

  // Returns false for an op of another family.
  bool write(Value v);

private:
  void write_texture(Value v);
  void write_query(Value v, const Texture &texture);
  void write_sample(Value v, const Texture &texture);
  void write_fetch(Value v, const Texture &texture);
  MaskedOperands texture_operands(const Texture &texture);
  void write_image(Value v);
  void write_image_atomic(Value v);
  void write_image_store(Value v);
  void write_image_load(Value v, Value pointer, Value coordinate, MaskedOperands operands);
  MaskedOperands image_operands(Value v, bool stores);
  void finish_image_operands(MaskedOperands operands, Value v, const ImageType &image,
                             Vec<Id> &list);
  void add_texel_extension(MaskedOperands &operands, Value v, const ImageType &image);
  void write_size(Value v, Value pointer, Value level);
  void write_texel(Value v, spv::Op opcode, const ImageType &image, uint32_t count, WordList list);
  Id convert_texel(Id texel, Type from, Type to, Texel encoding);

  const Shader &shader_;
  Requirements &requirements_;
  Types &types_;
  Code &code_;
  Values &values_;
  Pointers &pointers_;
  Descriptors &descriptors_;
  Memory &memory_;
  Id sparse_result_ = 0; // the code and texel of the last sparse instruction, for its `residency`
};

} // namespace weft::spirv::write
