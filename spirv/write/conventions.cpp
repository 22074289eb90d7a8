// Models the hardware conventions of docs/conventions.md with ordinary instructions, so that what
// is left is Vulkan's own operation on the application's own descriptor.
//
//   %words = tex packing=16          %texel = tex
//                                    %words = (pack_half2x16 %texel.xy, pack_half2x16 %texel.zw)
#include "ir/internals.h"
#include "spirv/write/writer.h"

#include "support/fail.h"

#include <weft/formats.h>
#include <weft/numbers.h>

namespace weft::spirv::write {

namespace {

constexpr Source four_offsets[] = {Source::offset0, Source::offset1, Source::offset2,
                                   Source::offset3};

// Up to four scalars.
struct Channels {
  Value items[4] = {};
  uint32_t count = 0;

  void add(Value v) { items[count++] = v; }
  ValueList list() const { return std::span<const Value>(items, count); }
};

// A texture or image instruction's result, and its residency code if that is used.
struct Sampled {
  Value texel;
  Value code;
};

Type channel_type(Texel texel) {
  return texel == Texel::float_ ? types::f32 : texel == Texel::sint ? types::i32 : types::u32;
}

// The float formats of 10 and 11 bits are halves without the sign and the lowest bits.
uint32_t bits_dropped_from_half(uint32_t width) { return width == 16 ? 0 : 15 - width; }

double normalized_scale(Encoding encoding, uint32_t width) {
  return static_cast<double>(width_mask(encoding == Encoding::snorm ? width - 1 : width));
}

class Modeller {
public:
  explicit Modeller(Shader &shader) : shader_(shader), b_(shader) {}

  void run() {
    Value next;
    for (Value v = shader_.first(); v; v = next) {
      const Value code = shader_.residency_of(v);
      next = shader_.next(code ? code : v);
      const bool is_texture = shader_.is(v, Trait::texture);
      if (!is_texture && !shader_.is(v, Trait::image))
        continue;
      check_descriptors(v, is_texture);
      b_.before(v);
      code_type_ = code ? shader_.type(code) : Type{};
      const Sampled result = is_texture ? model_texture(v) : model_image(v);
      if (const Name name = shader_.name(v))
        shader_.set_name(result.texel, name);
      shader_.replace(v, result.texel);
      if (code)
        shader_.replace(code, result.code);
    }
    if (dropped_coordinates_)
      remove_unused_layer();
  }

private:
  // The coordinate of a fetch from an input attachment has gone, and with it the need for the layer
  // or the view. To declare either would take a feature that the application may not have enabled.
  void remove_unused_layer() {
    const auto is_layer = [&](Value v) {
      if (shader_.op(v) != Op::variable || shader_.type(v).storage() != Storage::input)
        return false;
      const std::optional<BuiltIn> builtin = shader_.variable(v).decorations.builtin();
      return builtin == BuiltIn::layer || builtin == BuiltIn::view_index;
    };
    ValueMap<bool> used(shader_);
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      const bool loads_layer = shader_.op(v) == Op::load && is_layer(shader_.operand(v, 0));
      if (!used[v] && (loads_layer || shader_.is(v, Trait::alu))) {
        shader_.remove(v);
        continue;
      }
      for (const Value operand : shader_.operands(v))
        used[operand] = true;
    }
    shader_.remove_variables([&](const Variable &variable) {
      return is_layer(variable.value) && !used[variable.value];
    });
  }

  void check_descriptors(Value v, bool is_texture) const {
    const char *fault = nullptr;
    const Set<Source> sources = is_texture ? shader_.get(v, attr::sources) : Set<Source>();
    if (is_texture ? !sources.has(Source::texture_deref) ||
                         sources.has_any({Source::sampler_index, Source::sampler_handle})
                   : image_form(shader_.op(v)) != ImageForm::deref)
      fault = "SPIR-V cannot name a descriptor by a driver's index or handle";
    else if (sources.has(Source::plane))
      fault = "SPIR-V cannot sample one plane of an image";
    if (fault != nullptr)
      throw Error{ErrorKind::unsupported, fault, std::string(shader_.info(shader_.op(v)).name)};
  }

  ImageType descriptor(Value pointer) const {
    return shader_.pointee(shader_.type(pointer)).image();
  }

  Sampled with_code(Value texel) {
    return {texel, code_type_ ? b_.emit(Op::residency, code_type_, {texel}) : Value{}};
  }

  Channels split(Value vector) {
    Channels channels;
    for (uint32_t i = 0; i < shader_.type(vector).components(); ++i)
      channels.add(b_.extract(vector, i));
    return channels;
  }

  Value with_number(Op op, Value v, int64_t number) {
    return b_.alu(op, {v, b_.integer(shader_.type(v), number)});
  }
  Value with_real(Op op, Value v, double number) {
    return b_.alu(op, {v, b_.real(shader_.type(v), number)});
  }

  Value without_y(Value vector) {
    return shader_.type(vector).components() == 3 ? b_.swizzle(vector, {0, 2})
                                                  : b_.extract(vector, 0);
  }

  // The size that the retyped image would have, from that of the descriptor.
  Value retyped_size(Value size, Retyped retyped) {
    if (retyped != Retyped::_1d && retyped != Retyped::cube)
      return size;
    const Channels own = split(size);
    const Type scalar = shader_.type(own.items[0]);
    if (retyped == Retyped::cube)
      return b_.vector(
          {own.items[0], own.items[1],
           own.count == 3 ? with_number(Op::imul, own.items[2], 6) : b_.integer(scalar, 6)});
    Channels result{{own.items[0], b_.integer(scalar, 1)}, 2};
    if (own.count == 2)
      result.add(own.items[1]);
    return b_.vector(result.list());
  }

  // A mark that does not fit the descriptor would leave operands of the wrong size.
  static void check_retyped(Attrs attrs, const ImageType &image) {
    const Retyped retyped = attrs.get(attr::retyped);
    constexpr Dim dims[] = {Dim::_2d, Dim::_1d,     Dim::rect,   Dim::cube,
                            Dim::_2d, Dim::subpass, Dim::subpass};
    const bool arrayed = attrs.get(attr::arrayed);
    const bool layers_fit = retyped == Retyped::cube      ? arrayed
                            : retyped >= Retyped::subpass ? true
                                                          : arrayed == image.arrayed;
    if (retyped != Retyped::none &&
        (attrs.get(attr::dim) != Dim::_2d || image.dim != dims[word(retyped)] || !layers_fit))
      unsupported("the descriptor is not what retyped=", name_of(retyped), " says");
  }

  void undo_rectangle(Texture &texture) {
    Texture query;
    query.op = Op::txs;
    query.type = types::i32.vector(2);
    query.attrs = attr::non_uniform(texture.attrs.get(attr::non_uniform));
    query.set(Source::texture_deref, texture.find(Source::texture_deref));
    const Value size = query.emit(b_);
    for (const Source source : {Source::coord, Source::ddx, Source::ddy}) {
      const Value v = texture.find(source);
      if (v && shader_.type(v).is_float() && shader_.type(v).components() == 2)
        texture.set(source, b_.alu(Op::fmul, {v, b_.convert(size, shader_.type(v))}));
    }
  }

  // Each texel of a multisampled image is two by two of the 2D one. Returns the sample.
  Value undo_multisampled(Value &coordinate) {
    Channels at = split(coordinate);
    const Value column = with_number(Op::iand, at.items[0], 1);
    const Value row = with_number(Op::shl, with_number(Op::iand, at.items[1], 1), 1);
    at.items[0] = with_number(Op::sshr, at.items[0], 1);
    at.items[1] = with_number(Op::sshr, at.items[1], 1);
    coordinate = b_.vector(at.list());
    return b_.alu(Op::ior, {column, row});
  }

  // Gives the descriptor's own coordinate, and its sample if that was part of the old one.
  Value undo_coordinate(Value &coordinate, Retyped retyped) {
    Value sample;
    if (retyped == Retyped::_1d)
      coordinate = without_y(coordinate);
    if (retyped == Retyped::multisampled || retyped == Retyped::subpass_multisampled)
      sample = undo_multisampled(coordinate);
    if (retyped >= Retyped::subpass) {
      coordinate = shader_.zero(types::i32.vector(2));
      dropped_coordinates_ = true;
    }
    return sample;
  }

  void undo_retyped(Texture &texture) {
    const Retyped retyped = texture.attrs.get(attr::retyped);
    if (retyped == Retyped::rect)
      return undo_rectangle(texture);
    for (const Source source : {Source::offset, Source::ddx, Source::ddy}) {
      if (retyped == Retyped::_1d && texture.has(source))
        texture.set(source, without_y(texture.find(source)));
    }
    Value coordinate = texture.find(Source::coord);
    if (!coordinate)
      return;
    if (const Value sample = undo_coordinate(coordinate, retyped)) {
      texture.set(Source::sample, sample);
      texture.remove(Source::lod);
    }
    texture.set(Source::coord, coordinate);
  }

  // SPIR-V projects neither a sparse sample, nor an array, nor a cube.
  void project(Texture &texture) {
    const Value projector = texture.find(Source::projector);
    const ImageType image = descriptor(texture.find(Source::texture_deref));
    const Value coordinate = texture.find(Source::coord);
    if (!projector ||
        (!image.arrayed && image.dim != Dim::cube && !texture.attrs.get(attr::sparse) &&
         shader_.type(projector) == shader_.type(coordinate).component()))
      return;
    const auto divided = [&](Value v) {
      return b_.alu(Op::fdiv, {v, b_.convert(projector, shader_.type(v))});
    };
    Channels at = split(coordinate);
    for (uint32_t i = 0; i < axis_count(image.dim) && i < at.count; ++i)
      at.items[i] = divided(at.items[i]);
    texture.set(Source::coord, b_.vector(at.list()));
    if (texture.has(Source::comparator))
      texture.set(Source::comparator, divided(texture.find(Source::comparator)));
    texture.remove(Source::projector);
  }

  // SPIR-V gives a rectangle no level and no bias, though either still picks its filter.
  void level_as_gradients(Texture &texture) {
    const bool is_biased = texture.op == Op::txb;
    Value at = texture.find(Source::coord);
    const Type type = shader_.type(at);
    const Value level = texture.remove(is_biased ? Source::bias : Source::lod);
    const Value factor = b_.alu(Op::exp2, {b_.convert(level, type.component())});
    if (const Value projector = texture.find(Source::projector); projector && is_biased)
      at = b_.alu(Op::fdiv, {at, b_.splat(b_.convert(projector, type.component()), 2)});
    const Value zero = shader_.zero(type.component());
    texture.op = Op::txd;
    texture.set(Source::ddx, is_biased ? b_.alu(Op::fscale, {b_.alu(Op::ddx, {at}), factor})
                                       : b_.vector({factor, zero}));
    texture.set(Source::ddy, is_biased ? b_.alu(Op::fscale, {b_.alu(Op::ddy, {at}), factor})
                                       : b_.vector({zero, factor}));
  }

  // SPIR-V takes four offsets only as constants. Otherwise each gather gives its texel (i0, j0).
  Sampled gather(Texture texture) {
    Channels offsets;
    bool constant = true;
    for (const Source source : four_offsets)
      constant &= !texture.has(source) || shader_.is_constant(texture.find(source));
    if (constant)
      return with_code(texture.emit(b_));
    for (const Source source : four_offsets)
      offsets.add(texture.remove(source));
    Channels texels;
    Value code;
    for (const Value offset : offsets.list()) {
      texture.set(Source::offset, offset);
      const Sampled one = with_code(texture.emit(b_));
      texels.add(b_.extract(one.texel, 3));
      code = code ? b_.emit(Op::residency_and, code_type_, {code, one.code}) : one.code;
    }
    return {b_.vector(texels.list()), code};
  }

  Sampled model_texture(Value v) {
    Texture texture(shader_, v);
    const Attrs attrs = texture.attrs;
    const ImageType image = descriptor(texture.find(Source::texture_deref));
    const Packing packing = attrs.get(attr::packing);
    check_retyped(attrs, image);
    undo_retyped(texture);
    if (image.dim == Dim::rect && (texture.op == Op::txl || texture.op == Op::txb))
      level_as_gradients(texture);
    project(texture);
    if (texture.op == Op::txs) {
      texture.type = texture.type.vector(size_components(image.dim, image.arrayed));
      return {retyped_size(texture.emit(b_), attrs.get(attr::retyped)), {}};
    }
    // OpImageRead has no offset.
    if (image.storage && texture.has(Source::offset)) {
      const Channels offset = split(texture.remove(Source::offset));
      Channels at = split(texture.find(Source::coord));
      for (uint32_t i = 0; i < offset.count; ++i)
        at.items[i] =
            b_.alu(Op::iadd, {at.items[i], b_.convert(offset.items[i], shader_.type(at.items[i]))});
      texture.set(Source::coord, b_.vector(at.list()));
    }

    const bool compares = texture.has(Source::comparator) && texture.op != Op::tg4;
    if (packing != Packing::none)
      texture.type = texture.op == Op::lod ? types::f32.vector(2)
                                           : channel_type(attrs.get(attr::texel)).vector(4);
    if (compares)
      texture.type = texture.type.component();
    Sampled result = texture.op == Op::tg4 ? gather(texture) : with_code(texture.emit(b_));
    if (compares && !attrs.get(attr::dref)) { // as any depth becomes four components
      const Value zero = shader_.zero(texture.type);
      result.texel = b_.vector({result.texel, zero, zero, b_.real(texture.type, 1)});
    }
    if (attrs.get(attr::broadcom_order))
      result.texel = b_.swizzle(result.texel, {3, 2, 0, 1});
    result.texel = pack(result.texel, packing);
    return result;
  }

  Value pack(Value texel, Packing packing) {
    if (packing == Packing::none)
      return texel;
    if (packing == Packing::depth24)
      return with_number(Op::shl, encode(b_.extract(texel, 0), Encoding::unorm, 24), 8);
    if (packing == Packing::_8 && shader_.type(texel).components() == 4)
      return b_.emit(Op::pack_unorm4x8, types::u32, {texel});
    Channels channels = split(texel);
    const Value zero = shader_.zero(shader_.type(channels.items[0]));
    while (channels.count % (packing == Packing::_8 ? 4 : 2) != 0)
      channels.add(zero);
    if (packing == Packing::_8)
      return b_.emit(Op::pack_unorm4x8, types::u32, {b_.vector(channels.list())});
    Channels words;
    for (uint32_t i = 0; i < channels.count; i += 2) {
      const Value low = channels.items[i];
      const Value high = channels.items[i + 1];
      words.add(shader_.type(low).is_float()
                    ? b_.emit(Op::pack_half2x16, types::u32, {b_.vector({low, high})})
                    : insert_bits(b_.bitcast(low, types::u32), high, 16, 16));
    }
    return b_.vector(words.list());
  }

  Value insert_bits(Value word, Value bits, uint32_t offset, uint32_t width) {
    return b_.emit(Op::bitfield_insert, types::u32, {word, bits, b_.u32(offset), b_.u32(width)});
  }

  // A channel of up to 32 bits as it lies in memory. The bits above `width` mean nothing.
  Value encode(Value channel, Encoding encoding, uint32_t width) {
    if (encoding >= Encoding::sint || width == 32)
      return b_.bitcast(channel, types::u32);
    if (encoding == Encoding::float_) {
      const Value half = b_.emit(Op::pack_half2x16, types::u32, {b_.vector({channel, b_.f32(0)})});
      return with_number(Op::ushr, half, bits_dropped_from_half(width));
    }
    const Value least = b_.f32(encoding == Encoding::snorm ? -1 : 0);
    const Value scaled = with_real(Op::fmul, b_.alu(Op::fclamp, {channel, least, b_.f32(1)}),
                                   normalized_scale(encoding, width));
    return b_.emit(Op::f2s, types::u32, {b_.alu(Op::fround_even, {scaled})});
  }

  Value decode(Value word, uint32_t offset, Encoding encoding, uint32_t width) {
    const bool is_signed = encoding == Encoding::sint || encoding == Encoding::snorm;
    const Type integer = is_signed ? types::i32 : types::u32;
    if (width == 32)
      return b_.bitcast(word, encoding == Encoding::float_ ? types::f32 : integer);
    const Value bits = b_.emit(is_signed ? Op::bitfield_sextract : Op::bitfield_uextract, integer,
                               {word, b_.u32(offset), b_.u32(width)});
    if (encoding >= Encoding::sint)
      return bits;
    if (encoding == Encoding::float_) {
      const Value half = with_number(Op::shl, bits, bits_dropped_from_half(width));
      return b_.extract(b_.emit(Op::unpack_half2x16, types::f32.vector(2), {half}), 0);
    }
    // The store clamps, so the most negative number needs no care.
    return with_real(Op::fdiv, b_.convert(bits, types::f32), normalized_scale(encoding, width));
  }

  Value encode_texel(Value texel, const FormatInfo &format) {
    if (format.bits[0] == 64)
      return b_.bitcast(b_.extract(texel, 0), types::u32.vector(2));
    Channels words;
    uint32_t offset = 0;
    for (uint32_t i = 0; i < format.channels(); offset += format.bits[i++]) {
      if (offset % 32 == 0)
        words.add(b_.u32(0));
      const Value bits = encode(b_.extract(texel, i), format.encoding, format.bits[i]);
      Value &word = words.items[offset / 32];
      word = format.bits[i] == 32 ? bits : insert_bits(word, bits, offset % 32, format.bits[i]);
    }
    return b_.vector(words.list());
  }

  Value decode_texel(Value words, const FormatInfo &format, Type scalar) {
    Channels channels;
    uint32_t offset = 0;
    for (uint32_t i = 0; i < format.channels(); offset += format.bits[i++]) {
      channels.add(format.bits[i] == 64 ? b_.bitcast(words, scalar)
                                        : decode(b_.extract(words, offset / 32), offset % 32,
                                                 format.encoding, format.bits[i]));
    }
    while (channels.count < 4)
      channels.add(shader_.zero(shader_.type(channels.items[0])));
    return b_.vector(channels.list());
  }

  Sampled model_image(Value v) {
    const Op op = shader_.op(v);
    const Attrs attrs = shader_.attrs(v);
    const ImageAction action = image_action(op);
    const Retyped retyped = attrs.get(attr::retyped);
    Vec<Value> operands(shader_.context());
    operands.append(shader_.resolve_operands(v));
    const ImageType image = descriptor(operands[0]);
    check_retyped(attrs, image);
    Type type = shader_.type(v);
    if (action == ImageAction::size) {
      type = type.vector(size_components(image.dim, image.arrayed));
      return {retyped_size(b_.emit(op, type, operands, attrs), retyped), {}};
    }
    if (action != ImageAction::samples) {
      if (const Value sample = undo_coordinate(operands[1], retyped))
        operands[2] = sample;
    }

    const bool moves_texel = action == ImageAction::load || action == ImageAction::store;
    const bool raw = moves_texel && attrs.get(attr::raw);
    const Packing packing = attrs.get(attr::packing);
    const FormatInfo format = format_info(image_format(shader_, v));
    const Type scalar =
        channel_type(attrs.get(attr::texel)).with_width(raw && format.bits[0] == 64 ? 64 : 32);
    if (raw && format.is_integer() == scalar.is_float())
      unsupported("the format and the texel disagree on being floats");
    if (raw && action == ImageAction::store)
      operands[4] = decode_texel(operands[4], format, scalar);
    if (action == ImageAction::load && (raw || packing != Packing::none))
      type = scalar.vector(4);
    Sampled result = with_code(b_.emit(op, type, operands, attrs));
    if (action == ImageAction::load)
      result.texel = raw ? encode_texel(result.texel, format) : pack(result.texel, packing);
    return result;
  }

  Shader &shader_;
  Builder b_;
  bool dropped_coordinates_ = false;
  Type code_type_; // of the instruction in hand; void if nothing uses its residency
};

} // namespace

void model_conventions(Shader &shader) {
  if (shader.may_have(Trait::texture) || shader.may_have(Trait::image))
    Modeller(shader).run();
}

} // namespace weft::spirv::write
