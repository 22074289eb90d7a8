// Lets Weft's C++ call a driver's passes and its descriptor callback. These calls throw Error.
#pragma once

#include "vulkan/api/objects.h"

#include <weft/pipeline.h>

namespace weft::vulkan {

// A WeftPass as the pass manager takes it.
class OwnPass {
public:
  OwnPass(WeftContext &context, const WeftPass &given);

  // It points at this object, which must then stay where it is.
  const Pass &bind();

private:
  static Result<bool> run(Shader &shader, const PipelineOptions &options);

  WeftContext *context_;
  WeftPass given_;
  Pass pass_;
};

DescriptorAnswer ask_for_descriptor(WeftContext &context, const WeftOptions &options, Builder &b,
                                    const DescriptorRequest &wanted);

} // namespace weft::vulkan
