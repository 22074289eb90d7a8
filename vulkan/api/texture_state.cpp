// Reads a texture's state from the create-infos of its view, sampler and YCbCr conversion.
#include "ir/fail.h"
#include "vulkan/api/objects.h"
#include "vulkan/formats.h"

#include <algorithm>

namespace weft::vulkan {

namespace {

// clang-format off
constexpr VkFormat srgb_formats[] = {
    VK_FORMAT_R8_SRGB, VK_FORMAT_R8G8_SRGB, VK_FORMAT_R8G8B8_SRGB, VK_FORMAT_B8G8R8_SRGB,
    VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_A8B8G8R8_SRGB_PACK32,
    VK_FORMAT_BC1_RGB_SRGB_BLOCK, VK_FORMAT_BC1_RGBA_SRGB_BLOCK, VK_FORMAT_BC2_SRGB_BLOCK,
    VK_FORMAT_BC3_SRGB_BLOCK, VK_FORMAT_BC7_SRGB_BLOCK, VK_FORMAT_ETC2_R8G8B8_SRGB_BLOCK,
    VK_FORMAT_ETC2_R8G8B8A1_SRGB_BLOCK, VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK};
// clang-format on

// Each ASTC block size has a UNORM format and then an sRGB one.
bool is_srgb(VkFormat format) {
  if (format >= VK_FORMAT_ASTC_4x4_UNORM_BLOCK && format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK)
    return (format - VK_FORMAT_ASTC_4x4_UNORM_BLOCK) % 2 == 1;
  return std::ranges::count(srgb_formats, format) != 0;
}

// In the order of DepthFormat: alone, and with a stencil.
constexpr VkFormat depth_formats[][2] = {
    {VK_FORMAT_D16_UNORM, VK_FORMAT_D16_UNORM_S8_UINT},
    {VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D24_UNORM_S8_UINT},
    {VK_FORMAT_D32_SFLOAT, VK_FORMAT_D32_SFLOAT_S8_UINT}};

void read_swizzle(const VkComponentMapping &mapping, TextureState &state) {
  const VkComponentSwizzle given[] = {mapping.r, mapping.g, mapping.b, mapping.a};
  for (uint32_t i = 0; i < 4; ++i) {
    const Swizzle meanings[] = {static_cast<Swizzle>(i),
                                Swizzle::zero,
                                Swizzle::one,
                                Swizzle::r,
                                Swizzle::g,
                                Swizzle::b,
                                Swizzle::a};
    if (static_cast<uint32_t>(given[i]) >= std::size(meanings))
      malformed("component swizzle ", static_cast<uint32_t>(given[i]), " is not known");
    state.swizzle[i] = meanings[given[i]];
  }
}

void read_view(const VkImageViewCreateInfo &view, TextureState &state) {
  state.format = shader_format(view.format);
  state.srgb = is_srgb(view.format);
  if (view.format == VK_FORMAT_B8G8R8A8_UNORM || view.format == VK_FORMAT_B8G8R8A8_SRGB ||
      view.format == VK_FORMAT_R8G8B8A8_SRGB)
    state.format = Format::rgba8;
  state.depth = DepthFormat::none;
  for (uint32_t i = 0; i < std::size(depth_formats); ++i) {
    if (std::ranges::count(depth_formats[i], view.format) != 0 &&
        view.subresourceRange.aspectMask != VK_IMAGE_ASPECT_STENCIL_BIT)
      state.depth = static_cast<DepthFormat>(i + 1);
  }
  read_swizzle(view.components, state);
}

void read_sampler(const VkSamplerCreateInfo &sampler, TextureState &state) {
  state.lod_bias = sampler.mipLodBias;
  state.compare = {};
  if (sampler.compareEnable == VK_FALSE)
    return;
  if (static_cast<uint32_t>(sampler.compareOp) >= count_of<CompareOp>)
    malformed("compare op ", static_cast<uint32_t>(sampler.compareOp), " is not known");
  state.compare = static_cast<CompareOp>(sampler.compareOp);
}

// Each depth has a run of five formats, and one more that came later.
struct PlanarFormats {
  uint8_t bits;
  VkFormat three_planes_420; // then two planes 4:2:0, three and two 4:2:2, and three 4:4:4
  VkFormat two_planes_444;
};
constexpr PlanarFormats planar_formats[] = {
    {8, VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM, VK_FORMAT_G8_B8R8_2PLANE_444_UNORM},
    {10, VK_FORMAT_G10X6_B10X6_R10X6_3PLANE_420_UNORM_3PACK16,
     VK_FORMAT_G10X6_B10X6R10X6_2PLANE_444_UNORM_3PACK16},
    {12, VK_FORMAT_G12X4_B12X4_R12X4_3PLANE_420_UNORM_3PACK16,
     VK_FORMAT_G12X4_B12X4R12X4_2PLANE_444_UNORM_3PACK16},
    {16, VK_FORMAT_G16_B16_R16_3PLANE_420_UNORM, VK_FORMAT_G16_B16R16_2PLANE_444_UNORM}};

void read_conversion(const VkSamplerYcbcrConversionCreateInfo &info, TextureState &state) {
  if (static_cast<uint32_t>(info.ycbcrModel) >= count_of<YcbcrModel>)
    malformed("YCbCr model ", static_cast<uint32_t>(info.ycbcrModel), " is not known");
  const auto siting = [](bool halved, VkChromaLocation location) {
    return !halved                                       ? ChromaSiting::full
           : location == VK_CHROMA_LOCATION_COSITED_EVEN ? ChromaSiting::cosited_even
                                                         : ChromaSiting::midpoint;
  };
  for (const PlanarFormats &run : planar_formats) {
    const uint32_t offset = static_cast<uint32_t>(info.format) - run.three_planes_420;
    const uint32_t place = info.format == run.two_planes_444 ? 5 : offset < 5 ? offset : 6;
    if (place > 5)
      continue;
    state.ycbcr = {static_cast<YcbcrModel>(info.ycbcrModel),
                   info.ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW,
                   static_cast<uint8_t>(3 - place % 2),
                   run.bits,
                   siting(place < 4, info.xChromaOffset),
                   siting(place < 2, info.yChromaOffset)};
    return read_swizzle(info.components, state);
  }
  unsupported("format ", static_cast<uint32_t>(info.format), " has no planes to convert");
}

} // namespace

// An element's own entry goes over its binding's.
void apply_states(std::span<const WeftTextureState> entries, DescriptorAddress address,
                  TextureState &state) {
  for (const uint32_t element : {DescriptorAddress::any_element, address.element}) {
    for (const WeftTextureState &entry : entries) {
      if (entry.set != address.set || entry.binding != address.binding || entry.element != element)
        continue;
      if (entry.view != nullptr)
        read_view(*entry.view, state);
      if (entry.sampler != nullptr)
        read_sampler(*entry.sampler, state);
      if (entry.ycbcr != nullptr)
        read_conversion(*entry.ycbcr, state);
    }
  }
}

} // namespace weft::vulkan
