// The life of a WeftShader, and the calls that take it whole.
#include "vulkan/api/shader_object.h"

#include "ir/internals.h"

#include <weft/ir.h>

using namespace weft;
using namespace weft::vulkan;

const Shader &WeftShader::verified() const {
  if (!is_verified)
    verify(ir).value();
  is_verified = true;
  return ir;
}

Shader WeftShader::copy_to_change() const {
  if (!own_ir)
    malformed("a callback cannot run passes on the shader that it was given");
  return ir.clone();
}

void WeftShader::adopt(Shader &&changed) noexcept {
  ir = std::move(changed);
  is_analyzed = is_summarized = false;
  analyses.reset();
}

WeftShader *weft::vulkan::wrap(WeftContext &context, Shader shader) {
  return new (ContextInternals::allocate<WeftShader>(context.context))
      WeftShader(context, std::move(shader));
}

// A pipeline's shaders, and the one that a callback is given, are not the driver's to destroy.
void weft_shader_destroy(WeftShader *shader) {
  if (shader != nullptr && shader->own_ir && !shader->is_in_pipeline)
    ContextInternals::destroy(shader->owner.context, shader);
}

WeftResult weft_shader_clone(const WeftShader *shader, WeftShader **copy) {
  return guarded(&shader->owner, copy,
                 [&] { return wrap(shader->owner, shader->verified().clone()); });
}

WeftResult weft_shader_equal(const WeftShader *a, const WeftShader *b, bool *equal) {
  *equal = false;
  return guarded(&a->owner, [&] { *equal = weft::equal(a->verified(), b->verified()); });
}

WeftResult weft_shader_print(WeftShader *shader, const char **text) {
  return guarded(&shader->owner, text, [&] {
    const std::string printed = print(shader->verified());
    shader->bytes.resize(printed.size() + 1);
    return static_cast<const char *>(
        std::memcpy(shader->bytes.data(), printed.c_str(), printed.size() + 1));
  });
}
