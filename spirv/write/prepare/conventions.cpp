// Models the hardware conventions of docs/reference/conventions.md with ordinary instructions.
//
// Each texture or image instruction is rebuilt as Vulkan's own operation on the application's own
// descriptor. Code before it converts the operands from the hardware's form, and code after it
// converts the result to that form.
//
//   %words: u32x2 = tex ... packing=16    ->    %texel: f32x4 = tex ...
//                                               %low: u32 = pack_half2x16 %texel.xy
//                                               %high: u32 = pack_half2x16 %texel.zw
//                                               %words: u32x2 = construct %low, %high
#include "spirv/write/prepare/prepare.h"

#include "spirv/write/prepare/texels.h"
#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/texture.h>

namespace weft::spirv::write {

namespace {

constexpr Source four_offsets[] = {Source::offset0, Source::offset1, Source::offset2,
                                   Source::offset3};

// A texture or image instruction's result, and its residency code if that is used.
struct Sampled {
  Value texel;
  Value code;
};

Type channel_type(Texel texel) {
  return texel == Texel::float_ ? types::f32 : texel == Texel::sint ? types::i32 : types::u32;
}

class ConventionModel {
public:
  explicit ConventionModel(Shader &shader) : shader_(shader), b_(shader) {}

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
  // A fetch from an input attachment no longer uses its coordinate, so the layer or the view index
  // may be unused. Declaring either would need a feature that the application may not have enabled.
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
    const char *cause = nullptr;
    const Set<Source> sources = is_texture ? shader_.get(v, attr::sources) : Set<Source>();
    if (is_texture ? !sources.has(Source::texture_deref) ||
                         sources.has_any({Source::sampler_index, Source::sampler_handle})
                   : image_form(shader_.op(v)) != ImageForm::deref)
      cause = "SPIR-V cannot name a descriptor by a driver's handle";
    else if (sources.has(Source::plane))
      cause = "SPIR-V cannot sample one plane of an image";
    if (cause != nullptr)
      throw Error{ErrorKind::unsupported, cause, std::string(shader_.info(shader_.op(v)).name)};
  }

  ImageType descriptor(Value pointer) const {
    return shader_.pointee(shader_.type(pointer)).image();
  }

  Sampled with_code(Value texel) {
    return {texel, code_type_ ? b_.emit(Op::residency, code_type_, {texel}) : Value{}};
  }

  Value without_y(Value vector) {
    return shader_.type(vector).components() == 3 ? b_.swizzle(vector, {0, 2})
                                                  : b_.extract(vector, 0);
  }

  // The size that the retyped image would have, from that of the descriptor.
  Value retyped_size(Value size, Retyped retyped) {
    if (retyped != Retyped::_1d && retyped != Retyped::cube)
      return size;
    const Scalars own = split(b_, size);
    const Type scalar = shader_.type(own.items[0]);
    if (retyped == Retyped::cube)
      return b_.vector(
          {own.items[0], own.items[1],
           own.count == 3 ? with_number(b_, Op::imul, own.items[2], 6) : b_.integer(scalar, 6)});
    Scalars result{{own.items[0], b_.integer(scalar, 1)}, 2};
    if (own.count == 2)
      result.add(own.items[1]);
    return b_.vector(result.list());
  }

  // A `retyped` attribute that does not fit the descriptor would leave operands of the wrong size.
  static void check_retyped(Attrs attrs, const ImageType &image) {
    const Retyped retyped = attrs.get(attr::retyped);
    constexpr Dim dims[] = {Dim::_2d, Dim::_1d,     Dim::rect,   Dim::cube,
                            Dim::_2d, Dim::subpass, Dim::subpass};
    const bool arrayed = attrs.get(attr::arrayed);
    const bool layers_fit = retyped == Retyped::cube      ? arrayed
                            : retyped >= Retyped::subpass ? true
                                                          : arrayed == image.arrayed;
    if (retyped != Retyped::none &&
        (attrs.get(attr::dim) != Dim::_2d || image.dim != dims[static_cast<size_t>(retyped)] ||
         !layers_fit))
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

  // Each texel of the multisampled image is 2x2 texels of the 2D one. Returns the sample index.
  Value undo_multisampled(Value &coordinate) {
    Scalars at = split(b_, coordinate);
    const Value column = with_number(b_, Op::iand, at.items[0], 1);
    const Value row = with_number(b_, Op::shl, with_number(b_, Op::iand, at.items[1], 1), 1);
    at.items[0] = with_number(b_, Op::sshr, at.items[0], 1);
    at.items[1] = with_number(b_, Op::sshr, at.items[1], 1);
    coordinate = b_.vector(at.list());
    return b_.alu(Op::ior, {column, row});
  }

  // Converts `coordinate` to the descriptor's own. Returns the sample index if it encoded one.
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

  // SPIR-V has no projective form for a sparse sample, an array or a cube, so these divide.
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
    Scalars at = split(b_, coordinate);
    for (uint32_t i = 0; i < axis_count(image.dim) && i < at.count; ++i)
      at.items[i] = divided(at.items[i]);
    texture.set(Source::coord, b_.vector(at.list()));
    if (texture.has(Source::comparator))
      texture.set(Source::comparator, divided(texture.find(Source::comparator)));
    texture.remove(Source::projector);
  }

  // SPIR-V allows no level or bias on a rectangle. Either still chooses between the minification
  // and
  // magnification filters, so it is written as gradients.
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
    Scalars offsets;
    bool constant = true;
    for (const Source source : four_offsets)
      constant &= !texture.has(source) || shader_.is_constant(texture.find(source));
    if (constant)
      return with_code(texture.emit(b_));
    for (const Source source : four_offsets)
      offsets.add(texture.remove(source));
    Scalars texels;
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
      const Scalars offset = split(b_, texture.remove(Source::offset));
      Scalars at = split(b_, texture.find(Source::coord));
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
    if (compares && !attrs.get(attr::dref)) { // a depth expands to (d, 0, 0, 1)
      const Value zero = shader_.zero(texture.type);
      result.texel = b_.vector({result.texel, zero, zero, b_.real(texture.type, 1)});
    }
    if (attrs.get(attr::broadcom_order))
      result.texel = b_.swizzle(result.texel, {3, 2, 0, 1});
    result.texel = pack(b_, result.texel, packing);
    return result;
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
      operands[4] = decode_texel(b_, operands[4], format, scalar);
    if (action == ImageAction::load && (raw || packing != Packing::none))
      type = scalar.vector(4);
    Sampled result = with_code(b_.emit(op, type, operands, attrs));
    if (action == ImageAction::load)
      result.texel = raw ? encode_texel(b_, result.texel, format) : pack(b_, result.texel, packing);
    return result;
  }

  Shader &shader_;
  Builder b_;
  bool dropped_coordinates_ = false;
  Type code_type_; // of the current instruction's residency code; void if it is unused
};

} // namespace

void model_conventions(Shader &shader) {
  if (shader.may_have(Trait::texture) || shader.may_have(Trait::image))
    ConventionModel(shader).run();
  for (const Value v : shader.walk()) {
    if (is_conditional_discard(shader.op(v)))
      expand_conditional_discard(shader, v);
  }
}

} // namespace weft::spirv::write
