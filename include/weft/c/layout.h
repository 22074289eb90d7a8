/* Descriptor set layouts and pipeline layouts. They take the context's allocator, and may outlive
 * it. */
#ifndef WEFT_C_LAYOUT_H
#define WEFT_C_LAYOUT_H

#include <weft/c/context.h>

WEFT_BEGIN_C

/* Stands for every element of a binding. */
#define WEFT_ALL_ELEMENTS UINT32_MAX

/* Where shaders expect a binding's first descriptor; weft::LayoutBinding has the details. */
typedef struct WeftPlace {
  uint32_t slot, sampler_slot;          /* WEFT_DESCRIPTORS_FLAT */
  uint32_t offset, stride, table_entry; /* WEFT_DESCRIPTORS_MEMORY: within the set */
} WeftPlace;

typedef struct WeftSlotCounts {
  /* WEFT_DESCRIPTORS_FLAT. Textures, storage images and texel buffers are all images. */
  uint32_t images, samplers, uniform_buffers, storage_buffers, acceleration_structures;
  /* WEFT_DESCRIPTORS_MEMORY: the entries of the two tables beside a set's memory. */
  uint32_t dynamic_buffers, immutable_samplers;
} WeftSlotCounts;

/* ---- For vkCreateDescriptorSetLayout ---- */

/* It reads the mutable types and the binding flags in `info->pNext`. `planes` has a number for each
 * of `info->pBindings`: the most planes of any YCbCr conversion among its samplers. Null, like 0,
 * means one plane. */
WeftResult weft_set_layout_create(WeftContext *context, const VkDescriptorSetLayoutCreateInfo *info,
                                  const uint32_t *planes, WeftSetLayout **set);
void weft_set_layout_destroy(WeftSetLayout *set);

/* The bytes of the set's memory, if a binding of variable size has `variable_count` descriptors.
 * WEFT_ALL_ELEMENTS gives it as many as it declares. */
uint32_t weft_set_layout_size(const WeftSetLayout *set, uint32_t variable_count);
/* Of the bindings that any of `stages` sees. VK_SHADER_STAGE_ALL counts every binding. */
WeftSlotCounts weft_set_layout_slots(const WeftSetLayout *set, VkShaderStageFlags stages);
/* False if there is no such binding or plane. The slots count all the bindings of this set alone,
 * so they can index the driver's own copy of its descriptors. */
bool weft_set_layout_find(const WeftSetLayout *set, uint32_t binding, uint32_t plane,
                          WeftPlace *place);

/* ---- For vkCreatePipelineLayout ---- */

/* `sets` has a set layout, or null, for each set. They may be destroyed afterwards. */
WeftResult weft_layout_create_from_sets(WeftContext *context, uint32_t set_count,
                                        const WeftSetLayout *const *sets,
                                        uint32_t push_constant_range_count,
                                        const VkPushConstantRange *push_constant_ranges,
                                        WeftLayout **layout);
/* Likewise from create-infos. It keeps room for three planes at each combined image and sampler. */
WeftResult weft_layout_create(WeftContext *context, uint32_t set_count,
                              const VkDescriptorSetLayoutCreateInfo *const *sets,
                              uint32_t push_constant_range_count,
                              const VkPushConstantRange *push_constant_ranges, WeftLayout **layout);
void weft_layout_destroy(WeftLayout *layout);

/* Of the bindings that any of `stages` sees. Each stage numbers its own slots from 0. */
WeftSlotCounts weft_layout_slots(const WeftLayout *layout, VkShaderStageFlags stages);
/* False if there is no such binding, or `stage` does not see it. */
bool weft_layout_find(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                      uint32_t binding, WeftPlace *place);
/* Likewise for one plane of the YCbCr images at a combined image and sampler. Plane 0 is the
 * binding itself. Planes 1 and 2 lie after all other slots, and after the rest of the set. */
bool weft_layout_find_plane(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                            uint32_t binding, uint32_t plane, WeftPlace *place);
/* Likewise for a mutable binding while it holds descriptors of `type`. */
bool weft_layout_find_mutable(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                              uint32_t binding, VkDescriptorType type, WeftPlace *place);

WEFT_END_C

#endif
