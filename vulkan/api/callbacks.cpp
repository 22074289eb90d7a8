// Gives a driver's callback a builder, and checks what it leaves.
#include "vulkan/api/callbacks.h"

#include "vulkan/api/builder.h"

namespace weft::vulkan {

OwnPass::OwnPass(WeftContext &context, const WeftPass &given)
    : context_(&context), given_(given), pass_{.name = text_of(given.name),
                                               .summary = {},
                                               .run = run,
                                               .clean_up = text_of(given.clean_up)} {
  if (pass_.name.empty() || given.run == nullptr)
    malformed("a WeftPass needs a name and a function");
}

const Pass &OwnPass::bind() {
  pass_.user = this;
  return pass_;
}

Result<bool> OwnPass::run(Shader &shader, const PipelineOptions &options) {
  const OwnPass &self = *static_cast<const OwnPass *>(options.user);
  const Value start = shader.first() ? shader.next(shader.entry_point()) : Value{};
  WeftBuilder builder(*self.context_, Builder(shader, start), WeftBuilder::Purpose::pass);
  builder.view.is_verified = static_cast<bool>(start); // an empty shader is not valid yet
  self.given_.run(self.given_.user, &builder.view, &builder);
  try {
    builder.finish();
    builder.view.verified();
  } catch (Error &error) {
    if (error.kind == ErrorKind::malformed) // a fault of the pass, and not of the shader
      error.cause = join({error.cause, " (in the driver's pass ", self.pass_.name, ")"});
    throw;
  }
  return builder.has_changed;
}

DescriptorAnswer ask_for_descriptor(WeftContext &context, const WeftOptions &options, Builder &b,
                                    const DescriptorRequest &wanted) {
  const WeftDescriptorRequest request{.kind = static_cast<WeftDescriptorKind>(wanted.kind),
                                      .set = wanted.set,
                                      .binding = wanted.binding,
                                      .element = wanted.element.id,
                                      .non_uniform = wanted.non_uniform,
                                      .plane = wanted.plane,
                                      .is_constant = wanted.constant_element.has_value(),
                                      .constant_element = wanted.constant_element.value_or(0),
                                      .variable = wanted.variable.id,
                                      .length = wanted.length,
                                      .is_storage_image = wanted.is_storage_image};
  WeftBuilder builder(context, b, WeftBuilder::Purpose::descriptor);
  builder.view.is_verified = false; // Weft may be halfway through an instruction
  const WeftValue answer = options.find_descriptor(options.user, &builder, &request);
  builder.finish();
  if (answer == WeftBuilder::slot_answer)
    return {.slot = builder.slot};
  return {answer != 0 ? builder.value(answer) : Value{}};
}

} // namespace weft::vulkan
