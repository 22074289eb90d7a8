// The C API's way from one pipeline stage to a shader: by compiling, or through the cache.
#include "vulkan/api/options.h"
#include "vulkan/api/shader_object.h"

using namespace weft;
using namespace weft::vulkan;

WeftResult weft_module_entry_point(WeftContext *context, const VkShaderModuleCreateInfo *module,
                                   uint32_t index, VkShaderStageFlagBits *stage,
                                   const char **name) {
  return guarded(context, name, [&]() -> const char * {
    const Vec<EntryPoint> entries = list_entry_points(context->context, words_of(*module)).value();
    if (index >= entries.size())
      return nullptr;
    *stage = flag_of(entries[index].stage);
    return entries[index].name.data();
  });
}

WeftResult weft_shader_read(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                            const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                            WeftShader **shader) {
  return guarded(context, shader, [&] {
    const Reading reading(context->context, *stage, module, options);
    return wrap(*context,
                Lowerer(*context, stage_of(stage->stage), stage->pNext, options).read(reading));
  });
}

WeftResult weft_compile(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                        const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                        WeftShader **shader) {
  return guarded(context, shader, [&] {
    const Reading reading(context->context, *stage, module, options);
    const Lowerer lowerer(*context, stage_of(stage->stage), stage->pNext, options);
    Shader ir = lowerer.read(reading);
    lowerer.lower(ir);
    return wrap(*context, std::move(ir));
  });
}

WeftResult weft_cache_key(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                          const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                          WeftCacheKey *key) {
  return guarded(context, [&] {
    std::ranges::copy(key_of_stage(*context, *stage, module, options), key->bytes);
  });
}

WeftResult weft_shader_save(WeftShader *shader, const WeftCacheKey *key, const void **bytes,
                            size_t *size) {
  *size = 0;
  return guarded(&shader->owner, bytes, [&] {
    shader->bytes = encode_cache_entry(shader->verified(), std::to_array(key->bytes)).value();
    *size = shader->bytes.size();
    return shader->bytes.data();
  });
}

WeftResult weft_shader_load(WeftContext *context, const WeftCacheKey *key, const void *bytes,
                            size_t size, WeftShader **shader) {
  return guarded(context, shader, [&] {
    const std::span entry = array_of(static_cast<const uint8_t *>(bytes), size, "bytes");
    return wrap(*context,
                decode_cache_entry(context->context, entry, std::to_array(key->bytes)).value());
  });
}
