// Reads image instructions into texture instructions and image intrinsics.
#pragma once

#include "spirv/read/annotations.h"
#include "spirv/read/composites.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"

#include <weft/texture.h>

namespace weft::spirv {

class ImageReader {
public:
  ImageReader(Shader &shader, const Instruction &inst, IdTable &ids,
              PointerAnnotations &annotations, Emitter &emitter, ValueTable &values,
              CompositeReader &composites)
      : shader_(shader), inst_(inst), ids_(ids), annotations_(annotations), emitter_(emitter),
        builder_(emitter.builder()), values_(values), composites_(composites) {}

  void read_sampled_image();
  void read_image_of();
  void read_texel_pointer();
  void read_texture();
  void read_image_query();
  void read_image_access();
  void read_footprint();
  void read_filter();

  // An atomic whose pointer comes from OpImageTexelPointer.
  Value emit_image_atomic(const Id &texel_pointer, Type type, ValueList data, Attrs attrs);

private:
  struct Descriptors {
    Value image;
    Value sampler;
    ImageType type;
    Attrs attrs; // those that follow from the image's type
  };
  struct ImageOperands;

  Descriptors descriptors(uint32_t id);
  void append_sampled_image(uint32_t id, Vec<Value> &operands);
  Descriptors describe_image(Value image);
  Attrs storage_image_attrs(const Descriptors &image);
  ImageOperands image_operands(uint32_t index);
  Value coordinate(Value given, uint32_t components);
  Type texel_type(bool sparse);
  Value emit_texture(Texture &texture);
  void define_texel(Value texel, bool sparse);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  PointerAnnotations &annotations_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
  CompositeReader &composites_;
};

} // namespace weft::spirv
