// The entry points that make pipelines and shader objects from translated stages.
#pragma once

#include <vulkan/vulkan_core.h>

namespace weft::layer {

VKAPI_ATTR VkResult VKAPI_CALL create_graphics_pipelines(VkDevice handle, VkPipelineCache cache,
                                                         uint32_t count,
                                                         const VkGraphicsPipelineCreateInfo *infos,
                                                         const VkAllocationCallbacks *allocator,
                                                         VkPipeline *pipelines);
VKAPI_ATTR VkResult VKAPI_CALL create_compute_pipelines(VkDevice handle, VkPipelineCache cache,
                                                        uint32_t count,
                                                        const VkComputePipelineCreateInfo *infos,
                                                        const VkAllocationCallbacks *allocator,
                                                        VkPipeline *pipelines);
VKAPI_ATTR VkResult VKAPI_CALL create_ray_pipelines(VkDevice handle,
                                                    VkDeferredOperationKHR deferred,
                                                    VkPipelineCache cache, uint32_t count,
                                                    const VkRayTracingPipelineCreateInfoKHR *infos,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkPipeline *pipelines);
VKAPI_ATTR VkResult VKAPI_CALL
create_nv_ray_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                        const VkRayTracingPipelineCreateInfoNV *infos,
                        const VkAllocationCallbacks *allocator, VkPipeline *pipelines);
VKAPI_ATTR VkResult VKAPI_CALL create_shaders(VkDevice handle, uint32_t count,
                                              const VkShaderCreateInfoEXT *infos,
                                              const VkAllocationCallbacks *allocator,
                                              VkShaderEXT *shaders);

} // namespace weft::layer
