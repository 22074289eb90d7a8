// Sorts Vulkan's formats by their encoding, their depth and their planes.
#include "vulkan/api/format_classes.h"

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

constexpr VkFormat float_formats[] = {
    VK_FORMAT_R16_SFLOAT, VK_FORMAT_R16G16_SFLOAT, VK_FORMAT_R16G16B16_SFLOAT,
    VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32G32_SFLOAT,
    VK_FORMAT_R32G32B32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R64_SFLOAT,
    VK_FORMAT_R64G64_SFLOAT, VK_FORMAT_R64G64B64_SFLOAT, VK_FORMAT_R64G64B64A64_SFLOAT,
    VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32,
    VK_FORMAT_BC6H_UFLOAT_BLOCK, VK_FORMAT_BC6H_SFLOAT_BLOCK};

// The first and the last of each run of formats without an alpha channel.
constexpr std::pair<VkFormat, VkFormat> runs_without_alpha[] = {
    {VK_FORMAT_R4G4_UNORM_PACK8, VK_FORMAT_R4G4_UNORM_PACK8},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_B5G6R5_UNORM_PACK16},
    {VK_FORMAT_R8_UNORM, VK_FORMAT_B8G8R8_SRGB},
    {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16B16_SFLOAT},
    {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32B32_SFLOAT},
    {VK_FORMAT_R64_UINT, VK_FORMAT_R64G64B64_SFLOAT},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_BC1_RGB_SRGB_BLOCK},
    {VK_FORMAT_BC4_UNORM_BLOCK, VK_FORMAT_BC6H_SFLOAT_BLOCK},
    {VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, VK_FORMAT_ETC2_R8G8B8_SRGB_BLOCK},
    {VK_FORMAT_EAC_R11_UNORM_BLOCK, VK_FORMAT_EAC_R11G11_SNORM_BLOCK},
    {VK_FORMAT_G8B8G8R8_422_UNORM, VK_FORMAT_R10X6G10X6_UNORM_2PACK16},
    {VK_FORMAT_G10X6B10X6G10X6R10X6_422_UNORM_4PACK16, VK_FORMAT_R12X4G12X4_UNORM_2PACK16},
    {VK_FORMAT_G12X4B12X4G12X4R12X4_422_UNORM_4PACK16, VK_FORMAT_G16_B16_R16_3PLANE_444_UNORM},
    {VK_FORMAT_G8_B8R8_2PLANE_444_UNORM, VK_FORMAT_G16_B16R16_2PLANE_444_UNORM}};

// The unsigned normalized formats of one plane, by the bits of a colour channel. The sampler gives
// each texel of a packed 4:2:2 format all three.
constexpr std::pair<VkFormat, uint8_t> single_planes[] = {
    {VK_FORMAT_R4G4_UNORM_PACK8, 4}, {VK_FORMAT_R4G4B4A4_UNORM_PACK16, 4},
    {VK_FORMAT_B4G4R4A4_UNORM_PACK16, 4}, {VK_FORMAT_A4R4G4B4_UNORM_PACK16, 4},
    {VK_FORMAT_A4B4G4R4_UNORM_PACK16, 4},
    {VK_FORMAT_R5G5B5A1_UNORM_PACK16, 5}, {VK_FORMAT_B5G5R5A1_UNORM_PACK16, 5},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, 5}, {VK_FORMAT_A1B5G5R5_UNORM_PACK16, 5},
    {VK_FORMAT_R8_UNORM, 8}, {VK_FORMAT_R8G8_UNORM, 8}, {VK_FORMAT_R8G8B8_UNORM, 8},
    {VK_FORMAT_B8G8R8_UNORM, 8}, {VK_FORMAT_R8G8B8A8_UNORM, 8}, {VK_FORMAT_B8G8R8A8_UNORM, 8},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, 8}, {VK_FORMAT_G8B8G8R8_422_UNORM, 8},
    {VK_FORMAT_B8G8R8G8_422_UNORM, 8},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, 10}, {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 10},
    {VK_FORMAT_R10X6_UNORM_PACK16, 10}, {VK_FORMAT_R10X6G10X6_UNORM_2PACK16, 10},
    {VK_FORMAT_R10X6G10X6B10X6A10X6_UNORM_4PACK16, 10},
    {VK_FORMAT_G10X6B10X6G10X6R10X6_422_UNORM_4PACK16, 10},
    {VK_FORMAT_B10X6G10X6R10X6G10X6_422_UNORM_4PACK16, 10},
    {VK_FORMAT_R12X4_UNORM_PACK16, 12}, {VK_FORMAT_R12X4G12X4_UNORM_2PACK16, 12},
    {VK_FORMAT_R12X4G12X4B12X4A12X4_UNORM_4PACK16, 12},
    {VK_FORMAT_G12X4B12X4G12X4R12X4_422_UNORM_4PACK16, 12},
    {VK_FORMAT_B12X4G12X4R12X4G12X4_422_UNORM_4PACK16, 12},
    {VK_FORMAT_R16_UNORM, 16}, {VK_FORMAT_R16G16_UNORM, 16}, {VK_FORMAT_R16G16B16_UNORM, 16},
    {VK_FORMAT_R16G16B16A16_UNORM, 16}, {VK_FORMAT_G16B16G16R16_422_UNORM, 16},
    {VK_FORMAT_B16G16R16G16_422_UNORM, 16}};
// clang-format on

// In the order of DepthFormat: alone, and with a stencil.
constexpr VkFormat depth_formats[][2] = {
    {VK_FORMAT_D16_UNORM, VK_FORMAT_D16_UNORM_S8_UINT},
    {VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D24_UNORM_S8_UINT},
    {VK_FORMAT_D32_SFLOAT, VK_FORMAT_D32_SFLOAT_S8_UINT}};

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

} // namespace

// Each ASTC block size has a UNORM format and then an sRGB one.
bool is_srgb(VkFormat format) {
  if (format >= VK_FORMAT_ASTC_4x4_UNORM_BLOCK && format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK)
    return (format - VK_FORMAT_ASTC_4x4_UNORM_BLOCK) % 2 == 1;
  return std::ranges::count(srgb_formats, format) != 0;
}

bool is_float(VkFormat format) {
  return (format >= VK_FORMAT_ASTC_4x4_SFLOAT_BLOCK &&
          format <= VK_FORMAT_ASTC_12x12_SFLOAT_BLOCK) ||
         std::ranges::count(float_formats, format) != 0;
}

bool lacks_alpha(VkFormat format) {
  return std::ranges::any_of(runs_without_alpha, [&](const std::pair<VkFormat, VkFormat> &run) {
    return format >= run.first && format <= run.second;
  });
}

DepthFormat depth_format(VkFormat format) {
  for (uint32_t i = 0; i < std::size(depth_formats); ++i) {
    if (std::ranges::count(depth_formats[i], format) != 0)
      return static_cast<DepthFormat>(i + 1);
  }
  return DepthFormat::none;
}

std::optional<YcbcrFormat> ycbcr_format(VkFormat format) {
  for (const PlanarFormats &run : planar_formats) {
    const uint32_t offset = static_cast<uint32_t>(format) - run.three_planes_420;
    const uint32_t place = format == run.two_planes_444 ? 5 : offset < 5 ? offset : 6;
    if (place <= 5)
      return {{static_cast<uint8_t>(3 - place % 2), run.bits, run.bits, place < 4, place < 2}};
  }
  if (format == VK_FORMAT_R5G6B5_UNORM_PACK16 || format == VK_FORMAT_B5G6R5_UNORM_PACK16)
    return {{.bits = 5, .green_bits = 6}};
  for (const auto &[known, bits] : single_planes) {
    if (format == known)
      return {{.bits = bits, .green_bits = bits}};
  }
  return std::nullopt;
}

} // namespace weft::vulkan
