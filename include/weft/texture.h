// Reads and edits texture instructions and image intrinsics.
#pragma once

#include <weft/builder.h>

namespace weft {

// A texture instruction taken apart, so that sources can be found, added and removed. A rule copies
// the whole instruction into one of these, changes what differs, and emits it or writes it back.
struct WEFT_API Texture {
  Op op = Op::tex;
  Type type;
  Attrs attrs; // `sources` is worked out from the sources themselves

  Texture() = default;
  Texture(const Shader &shader, Value instruction);

  Value find(Source kind) const { return sources_[static_cast<size_t>(kind)]; }
  bool has(Source kind) const { return static_cast<bool>(find(kind)); }
  // Adds the source, or replaces the one of that kind. Setting none removes it.
  void set(Source kind, Value source) { sources_[static_cast<size_t>(kind)] = source; }
  // Returns what the source was, if there was one.
  Value remove(Source kind) { return std::exchange(sources_[static_cast<size_t>(kind)], {}); }

  Value emit(Builder &builder) const;
  void write_to(Shader &shader, Value instruction) const;

private:
  Value sources_[count_of<Source>] = {};
};

// One source of a texture instruction, or none.
inline Value find_source(const Shader &shader, Value texture, Source kind) {
  const Set<Source> present = shader.get(texture, attr::sources);
  if (!present.has(kind))
    return {};
  const uint32_t earlier = present.bits & (Set<Source>(kind).bits - 1);
  return shader.operand(texture, static_cast<uint32_t>(std::popcount(earlier)));
}

// Coordinates without the layer, which is also the size of an offset or a gradient.
constexpr uint32_t axis_count(Dim dim) {
  return dim == Dim::_1d || dim == Dim::buffer ? 1 : dim == Dim::_3d || dim == Dim::cube ? 3 : 2;
}

// The components of a size query.
constexpr uint32_t size_components(Dim dim, bool arrayed) {
  return (dim == Dim::cube ? 2 : axis_count(dim)) + (arrayed ? 1 : 0);
}

// An image intrinsic is an action in one of three forms.
enum class ImageAction : uint8_t { load, store, atomic, size, samples };
enum class ImageForm : uint8_t { deref, index, bindless };

namespace detail {
inline constexpr Op image_ops[3][5] = {
    {Op::image_deref_load, Op::image_deref_store, Op::image_deref_atomic, Op::image_deref_size,
     Op::image_deref_samples},
    {Op::image_load, Op::image_store, Op::image_atomic, Op::image_size, Op::image_samples},
    {Op::bindless_image_load, Op::bindless_image_store, Op::bindless_image_atomic,
     Op::bindless_image_size, Op::bindless_image_samples}};

constexpr std::pair<ImageForm, ImageAction> find_image_op(Op op) {
  for (size_t form = 0; form < std::size(image_ops); ++form) {
    for (size_t action = 0; action < std::size(image_ops[form]); ++action) {
      if (image_ops[form][action] == op)
        return {static_cast<ImageForm>(form), static_cast<ImageAction>(action)};
    }
  }
  return {};
}
} // namespace detail

constexpr Op image_op(ImageForm form, ImageAction action) {
  return detail::image_ops[static_cast<size_t>(form)][static_cast<size_t>(action)];
}
constexpr ImageAction image_action(Op op) { return detail::find_image_op(op).second; }
constexpr ImageForm image_form(Op op) { return detail::find_image_op(op).first; }

// The intrinsic's format, or only where that is `none`, its variable's.
WEFT_API Format image_format(const Shader &shader, Value intrinsic);

// Turns an `image_deref_*` intrinsic into the index or bindless form, on `image`. It keeps
// image_format(), and gains the access qualifiers of its variable.
WEFT_API void rewrite_image(Shader &shader, Value intrinsic, ImageForm form, Value image);

// Whether a texture or image instruction reads an input attachment, also once that is a fetch.
inline bool is_attachment(Attrs attrs) {
  return attrs.get(attr::dim) == Dim::subpass || attrs.get(attr::retyped) >= Retyped::subpass;
}

} // namespace weft
