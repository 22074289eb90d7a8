// Reads a texture's state from the create-infos of its view, sampler and YCbCr conversion.
#include "vulkan/api/texture_state.h"

#include "support/fail.h"
#include "vulkan/api/format_classes.h"
#include "vulkan/formats.h"

#include <algorithm>

namespace weft::vulkan {

namespace {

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
  state.float_format = state.format == Format::none && is_float(view.format);
  state.lacks_alpha = state.format == Format::none && lacks_alpha(view.format);
  state.depth = view.subresourceRange.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT
                    ? DepthFormat::none
                    : depth_format(view.format);
  if (!state.ycbcr) // a conversion's swizzle stands in for the view's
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

void read_conversion(const VkSamplerYcbcrConversionCreateInfo &info, TextureState &state) {
  if (static_cast<uint32_t>(info.ycbcrModel) >= count_of<YcbcrModel>)
    malformed("YCbCr model ", static_cast<uint32_t>(info.ycbcrModel), " is not known");
  const auto siting = [](bool halved, VkChromaLocation location) {
    return !halved                                       ? ChromaSiting::full
           : location == VK_CHROMA_LOCATION_COSITED_EVEN ? ChromaSiting::cosited_even
                                                         : ChromaSiting::midpoint;
  };
  const std::optional<YcbcrFormat> format = ycbcr_format(info.format);
  if (!format)
    unsupported("format ", static_cast<uint32_t>(info.format), " cannot be converted from YCbCr");
  read_swizzle(info.components, state);
  const auto model = static_cast<YcbcrModel>(info.ycbcrModel);
  // Only the chroma channels' depth matters to the full range, which such narrow formats must have.
  if (format->green_bits != format->bits && model != YcbcrModel::rgb_identity &&
      (state.swizzle[0] == Swizzle::g || state.swizzle[2] == Swizzle::g))
    unsupported("a YCbCr conversion cannot take chroma from the wider green of a 5:6:5 format");
  state.ycbcr = {model,
                 model != YcbcrModel::rgb_identity &&
                     info.ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW,
                 format->planes,
                 format->bits,
                 siting(format->half_width, info.xChromaOffset),
                 siting(format->half_height, info.yChromaOffset)};
}

DescriptorAddress address_in(const WeftTextureState *entry) {
  return {entry->set, entry->binding, entry->element};
}

} // namespace

TextureStates::TextureStates(Context &context, std::span<const WeftTextureState> entries,
                             std::span<const LayoutBinding> layout)
    : entries_(context), elements_(context), layout_(layout) {
  for (const WeftTextureState &entry : entries)
    entries_.push_back(&entry);
  std::ranges::sort(entries_, {}, [](const WeftTextureState *entry) {
    return std::pair(address_in(entry), entry);
  });
  for (const WeftTextureState *const entry : entries_) {
    if (entry->element != WEFT_ALL_ELEMENTS &&
        (elements_.empty() || elements_.back() != address_in(entry)))
      elements_.push_back(address_in(entry));
  }
}

// The layout knows the length of an array that has none in the shader.
bool TextureStates::lists_whole_array(DescriptorAddress address) const {
  const auto bindings = std::ranges::equal_range(
      layout_, std::pair(address.set, address.binding), {},
      [](const LayoutBinding &it) { return std::pair(it.set, it.binding); });
  if (bindings.empty())
    return false;
  const auto find = [&](uint32_t element) {
    return std::ranges::lower_bound(elements_,
                                    DescriptorAddress{address.set, address.binding, element});
  };
  return static_cast<uint32_t>(find(bindings[0].count) - find(0)) == bindings[0].count;
}

void TextureStates::apply(DescriptorAddress address, TextureState &state) const {
  const auto apply_entries = [&](uint32_t element) {
    const DescriptorAddress wanted{address.set, address.binding, element};
    for (const WeftTextureState *const entry :
         std::ranges::equal_range(entries_, wanted, {}, address_in)) {
      if (entry->view != nullptr)
        read_view(*entry->view, state);
      if (entry->sampler != nullptr)
        read_sampler(*entry->sampler, state);
      if (entry->ycbcr != nullptr)
        read_conversion(*entry->ycbcr, state);
    }
  };
  apply_entries(DescriptorAddress::any_element);
  if (address.element != DescriptorAddress::any_element)
    apply_entries(address.element);
  else if (lists_whole_array(address))
    apply_entries(0); // which the others are then checked against
}

} // namespace weft::vulkan
