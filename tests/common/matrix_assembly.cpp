// Writes one shader of the texture matrix as SPIR-V assembly.
#include "support/fail.h"
#include "tests/common/lines.h"
#include "tests/common/matrix.h"

#include <weft/formats.h>
#include <weft/texture.h>

#include <algorithm>

namespace weft::test {

namespace {

using Text = std::string;

constexpr NameList dim_names("1D, 2D, 3D, Cube, Rect, Buffer, SubpassData");
constexpr NameList format_names(
    "Unknown, Rgba32f, Rgba16f, R32f, Rgba8, Rgba8Snorm, Rg32f, Rg16f, R11fG11fB10f, R16f, Rgba16, "
    "Rgb10A2, Rg16, Rg8, R16, R8, Rgba16Snorm, Rg16Snorm, Rg8Snorm, R16Snorm, R8Snorm, Rgba32i, "
    "Rgba16i, Rgba8i, R32i, Rg32i, Rg16i, Rg8i, R16i, R8i, Rgba32ui, Rgba16ui, Rgba8ui, R32ui, "
    "Rgb10a2ui, Rg32ui, Rg16ui, Rg8ui, R16ui, R8ui, R64ui, R64i");

Text name_of_type(Type type) {
  const Text scalar = join({type.is_float() ? "f" : type.is(Kind::sint) ? "i" : "u", type.width()});
  return type.is_vector() ? join({scalar, "x", type.components()}) : scalar;
}

class Assembly {
public:
  explicit Assembly(const MatrixShader &shader) : s_(shader), image_(shader.image) {}

  Text text() {
    find_lane();
    load_descriptors();
    if (is("Query"))
      query();
    else if (is("Sample") || is("Gather"))
      sample();
    else
      access_texel();
    return join({header(), annotations_, declarations_, "%main = OpFunction %void None %void_fn\n",
                 "%entry = OpLabel\n", body_, "OpReturn\nOpFunctionEnd\n"});
  }

private:
  struct Number {
    Text id;
    Type type;
  };

  bool is(std::string_view word) const { return s_.is(word); }
  bool has(const Text &operand) const { return s_.has(operand); }

  // Declares `id` unless that has been done.
  Text declare(const Text &id, const Text &definition) {
    if (declarations_.find("\n" + id + " = ") == Text::npos)
      declarations_ += join({id, " = ", definition, "\n"});
    return id;
  }
  Text type(Type plain) {
    const Text scalar = declare(
        "%" + name_of_type(plain.component()),
        plain.is_float() ? join({"OpTypeFloat ", plain.width()})
                         : join({"OpTypeInt ", plain.width(), plain.is(Kind::sint) ? " 1" : " 0"}));
    return declare("%" + name_of_type(plain),
                   join({"OpTypeVector ", scalar, " ", plain.components()}));
  }
  Text pointer(std::string_view storage, const Text &pointee) {
    return declare(join({pointee, "_in_", storage}),
                   join({"OpTypePointer ", storage, " ", pointee}));
  }
  Text variable(const Text &id, std::string_view storage, const Text &pointee,
                std::string_view decorations) {
    interface_ += " " + id;
    for (const std::string_view decoration : split(decorations, ","))
      decorate(id, decoration);
    return declare(id, join({"OpVariable ", pointer(storage, pointee), " ", storage}));
  }
  void decorate(const Text &id, std::string_view decoration) {
    annotations_ += join({"OpDecorate ", id, " ", decoration, "\n"});
  }
  Text fresh() { return join({"%n", count_++}); }

  // One number for each component, or one for all.
  Number constant(Type plain, std::initializer_list<double> numbers) {
    Text parts;
    for (uint32_t i = 0; i < plain.components(); ++i) {
      const double number = numbers.begin()[i % numbers.size()];
      const Text digits =
          plain.is_float() ? std::to_string(number) : join({static_cast<int64_t>(number)});
      parts += " " + declare(fresh(), join({"OpConstant ", type(plain.component()), " ", digits}));
    }
    return {plain.is_scalar() ? parts.substr(1)
                              : declare(fresh(), "OpConstantComposite " + type(plain) + parts),
            plain};
  }
  Text u32(uint32_t number) { return constant(types::u32, {static_cast<double>(number)}).id; }

  Text emit(std::string_view opcode, const Text &result, const Text &operands) {
    const Text id = fresh();
    body_ += join({id, " = Op", opcode, " ", result, " ", operands, "\n"});
    return id;
  }
  Number emit(std::string_view opcode, Type result, const Text &operands) {
    return {emit(opcode, type(result), operands), result};
  }
  Number op(std::string_view opcode, const Number &a, const Number &b) {
    return emit(opcode, a.type, a.id + " " + b.id);
  }
  Number op(std::string_view opcode, const Number &a, double number) {
    return op(opcode, a, constant(a.type, {number}));
  }
  Number part(const Number &v, uint32_t index) {
    return v.type.is_scalar()
               ? v
               : emit("CompositeExtract", v.type.component(), join({v.id, " ", index}));
  }
  Number gathered(const std::vector<Number> &scalars) {
    Text ids;
    for (const Number &scalar : scalars)
      ids += " " + scalar.id;
    const Type vector = scalars[0].type.vector(static_cast<uint32_t>(scalars.size()));
    return vector.is_scalar() ? scalars[0] : emit("CompositeConstruct", vector, ids);
  }
  std::vector<Number> parts(const Number &v, uint32_t count) {
    std::vector<Number> scalars;
    for (uint32_t i = 0; i < count; ++i)
      scalars.push_back(part(v, i));
    return scalars;
  }

  // Four numbers from 0 to 4095 that depend on `key`, and are new with each call.
  Number noise(const Number &key) {
    const Number mixed = op("IAdd", key, s_.salt + 977 * draws_++);
    Number bits =
        op("IMul", gathered({mixed, mixed, mixed, mixed}),
           constant(types::u32.vector(4), {2654435761, 2246822519, 3266489917, 668265263}));
    bits = op("IMul", op("BitwiseXor", bits, op("ShiftRightLogical", bits, 15)), 374761393);
    return op("ShiftRightLogical", bits, 20);
  }
  // The odd step keeps them clear of the boundaries between texels.
  Number reals(const Number &key, double least, double most) {
    const Number steps = emit("ConvertUToF", types::f32.vector(4), noise(key).id);
    return op("FAdd", op("FMul", steps, (most - least) / 4099), least + 0.000137);
  }

  // Each four lanes in a row are a quad.
  void find_lane() {
    const Type u32x2 = types::u32.vector(2);
    const auto builtin = [&](std::string_view name, Type held) {
      return emit("Load", held, variable("%place", "Input", type(held), join({"BuiltIn ", name})));
    };
    if (s_.stage == Stage::fragment) {
      const Number pixel = emit("ConvertFToU", u32x2,
                                gathered(parts(builtin("FragCoord", types::f32.vector(4)), 2)).id);
      const Number sum = op("IAdd", op("IMul", op("BitwiseAnd", pixel, 1), constant(u32x2, {1, 2})),
                            op("IMul", op("BitwiseAnd", pixel, 6), constant(u32x2, {2, 8})));
      const Number x = part(sum, 0);
      lane_ = op("IAdd", x, part(sum, 1));
    } else {
      const Number id = s_.stage == Stage::vertex
                            ? builtin("VertexIndex", types::u32)
                            : builtin("GlobalInvocationId", types::u32.vector(3));
      lane_ = op("BitwiseAnd", part(id, 0), 63);
    }
    quad_ = op("ShiftRightLogical", lane_, 2);
  }

  Text descriptor_pointer(const Text &id, const Text &held, uint32_t binding) {
    const bool is_array = s_.form >= DescriptorForm::element;
    variable(id, "UniformConstant",
             is_array ? declare("%three", join({"OpTypeArray ", held, " ", u32(3)})) : held,
             join({"DescriptorSet 0,Binding ", binding, s_.relaxed ? ",RelaxedPrecision" : "",
                   image_.dim == Dim::subpass ? ",InputAttachmentIndex 0" : "",
                   image_.storage && is("Read") && image_.dim != Dim::subpass && s_.salt % 4 != 0
                       ? ",NonWritable"
                       : ""}));
    if (!is_array)
      return id;
    // A subgroup's size is the same in all lanes, and no pass knows it.
    const Text index =
        s_.form == DescriptorForm::element ? u32(2)
        : s_.form == DescriptorForm::non_uniform
            ? op("UMod", quad_, 3).id
            : op("UMod",
                 emit("Load", types::u32,
                      variable("%width", "Input", type(types::u32),
                               s_.stage == Stage::fragment ? "BuiltIn SubgroupSize,Flat"
                                                           : "BuiltIn SubgroupSize")),
                 3)
                  .id;
    return varying(emit("AccessChain", pointer("UniformConstant", held), id + " " + index));
  }
  Text varying(const Text &id) {
    if (s_.form == DescriptorForm::non_uniform)
      decorate(id, "NonUniform");
    return id;
  }

  void load_descriptors() {
    const Text image = declare(
        "%image",
        join({"OpTypeImage ", type(image_.texel), " ", dim_names[static_cast<uint32_t>(image_.dim)],
              " ", image_.depth, image_.arrayed ? " 1" : " 0", image_.multisampled ? " 1" : " 0",
              image_.storage ? " 2 " : " 1 ", format_names[static_cast<uint32_t>(image_.format)]}));
    const bool filters = (is("Sample") && !is("Query")) || is("Gather") || is("QueryLod");
    const bool combined =
        !image_.storage && image_.dim != Dim::buffer && s_.form != DescriptorForm::separate;
    if (filters || combined)
      declare("%sampled", "OpTypeSampledImage %image");
    const Text held = combined ? "%sampled" : image;
    image_pointer_ = descriptor_pointer("%texture", held, 0);
    sampled_ = handle_ = varying(emit("Load", held, image_pointer_));
    if (combined) {
      handle_ = varying(emit("Image", image, sampled_));
    } else if (filters) {
      const Text sampler = declare("%sampler_type", "OpTypeSampler");
      const Text loaded = emit("Load", sampler, descriptor_pointer("%sampler", sampler, 1));
      sampled_ = emit("SampledImage", "%sampled", handle_ + " " + loaded);
    }
  }

  void store(Number value, uint32_t slot) {
    if (value.type.width() == 64)
      value = emit("Bitcast", types::u32.vector(2), part(value, 0).id);
    if (value.type.width() == 16)
      value = emit(value.type.is_float()       ? "FConvert"
                   : value.type.is(Kind::sint) ? "SConvert"
                                               : "UConvert",
                   value.type.with_width(32), value.id);
    std::vector<Number> scalars = parts(value, value.type.components());
    scalars.resize(4, constant(value.type.component(), {0}));
    value = gathered(scalars);
    Text place;
    if (s_.stage == Stage::compute) {
      if (slot == 0) {
        declare("%pair", "OpTypeStruct " + type(value.type) + " " + type(types::u32.vector(4)));
        decorate(declare("%pairs", "OpTypeArray %pair " + u32(64)), "ArrayStride 32");
        decorate(declare("%block", "OpTypeStruct %pairs"), "Block");
        annotations_ += "OpMemberDecorate %pair 0 Offset 0\nOpMemberDecorate %pair 1 Offset 16\n"
                        "OpMemberDecorate %block 0 Offset 0\n";
        variable("%results", "StorageBuffer", "%block", "DescriptorSet 0,Binding 2");
      }
      const Text zero = u32(0);
      const Text path = join({"%results ", zero, " ", lane_.id, " ", u32(slot)});
      place = emit("AccessChain", pointer("StorageBuffer", type(value.type)), path);
    } else {
      place = variable(join({"%out", slot}), "Output", type(value.type), join({"Location ", slot}));
    }
    body_ += join({"OpStore ", place, " ", value.id, "\n"});
  }

  // Emits the instruction of the matrix, and stores what it gives.
  void finish(Type result, const Text &operands) {
    const Text opcode = join({"Image", s_.opcode});
    if (!is("Sparse"))
      return store(emit(opcode, result, operands), 0);
    const Text code = type(types::i32);
    const Number both = {emit(opcode,
                              declare("%sparse", join({"OpTypeStruct ", code, " ", type(result)})),
                              operands),
                         result};
    store(emit("CompositeExtract", result, both.id + " 1"), 0);
    const Text resident =
        emit("ImageSparseTexelsResident", "%bool", emit("CompositeExtract", code, both.id + " 0"));
    const Text one = u32(1);
    store(emit("Select", types::u32, join({resident, " ", one, " ", u32(0)})), 1);
  }

  Number const_offset(uint32_t which) {
    const auto pick = [&](uint32_t axis) {
      return static_cast<double>((s_.salt / (axis + 1) + 5 * which + 3 * axis * which) % 16) - 8;
    };
    return constant(types::i32.vector(axis_count(image_.dim)), {pick(0), pick(1), pick(2)});
  }

  // The axes step across each quad by gradients from 1/64 to 1, as in a real picture.
  std::vector<Number> float_axes() {
    const uint32_t axes = axis_count(image_.dim);
    const double reach = image_.dim == Dim::rect ? 6 : 1;
    const Number root = part(reals(quad_, 0.125, 1), 0);
    const Number scale = op("FMul", root, root);
    Number at = reals(quad_, (image_.dim == Dim::cube ? -1.25 : -0.25) * reach, 1.25 * reach);
    for (uint32_t bit = 0; bit < 2; ++bit) {
      const Number gradient = op("VectorTimesScalar", reals(quad_, -reach / 2, reach / 2), scale);
      const Number side = op("BitwiseAnd", op("ShiftRightLogical", lane_, bit), 1);
      at = op("FAdd", at,
              op("VectorTimesScalar", gradient, emit("ConvertUToF", types::f32, side.id)));
      gradients_ += " " + gathered(parts(gradient, axes)).id;
    }
    return parts(at, axes);
  }

  void sample() {
    std::vector<Number> coordinate = float_axes();
    const Number levels = reals(quad_, -1, 3);
    if (image_.arrayed)
      coordinate.push_back(part(levels, 0));
    if (is("Proj")) {
      const Number slope = part(reals(lane_, 0, 0.05), 0);
      coordinate.push_back(op("FAdd", part(reals(quad_, 0.5, 2), 0), slope));
    }
    Text operands = sampled_ + " " + gathered(coordinate).id;
    if (is("Dref"))
      operands += " " + part(reals(lane_, -0.125, 1.125), 0).id;
    else if (is("Gather"))
      operands += " " + u32(s_.salt % 4);
    operands += " " + s_.operands;
    if (has("Bias") || has("Lod"))
      operands += " " + part(levels, 1).id;
    if (has("Grad"))
      operands += gradients_;
    if (has("ConstOffset"))
      operands += " " + const_offset(0).id;
    if (has("Offset"))
      operands += " " + op("ISub",
                           emit("Bitcast", types::i32.vector(2),
                                gathered(parts(op("BitwiseAnd", noise(lane_), 15), 2)).id),
                           8)
                            .id;
    if (has("ConstOffsets")) {
      const Text pair = type(types::i32.vector(2));
      Text four =
          "OpConstantComposite " + declare("%four", join({"OpTypeArray ", pair, " ", u32(4)}));
      for (uint32_t i = 0; i < 4; ++i)
        four += " " + const_offset(i).id;
      operands += " " + declare("%offsets", four);
    }
    if (has("MinLod"))
      operands += " " + part(levels, 2).id;
    finish(image_.texel.vector(is("Dref") && !is("Gather") ? 1 : 4), operands);
  }

  Type size_type() const { return types::u32.vector(size_components(image_.dim, image_.arrayed)); }
  Number some_level() {
    const Number any = part(noise(lane_), 0);
    return op("UMod", any, emit("ImageQueryLevels", types::u32, handle_));
  }

  void query() {
    const Type whole = s_.salt % 2 == 0 ? types::i32 : types::u32;
    if (is("QueryLod"))
      finish(types::f32.vector(2), sampled_ + " " + gathered(float_axes()).id);
    else if (is("QuerySize"))
      finish(whole.vector(size_type().components()),
             handle_ + " " + (is("Lod") ? some_level().id : ""));
    else
      finish(whole, handle_);
  }

  // A read goes anywhere in the image. A write goes to the lane's own texel, if there is one.
  void access_texel() {
    const bool writes = is("Write") || is("Atomic");
    const bool has_levels = !image_.storage && !image_.multisampled && image_.dim != Dim::buffer &&
                            image_.dim != Dim::rect;
    const Text level = has_levels && has("Lod") ? some_level().id : u32(0);
    Number rest = writes ? lane_ : part(noise(lane_), 0);
    const auto take = [&](const Number &count) {
      const Number digit = op("UMod", rest, count);
      rest = op("UDiv", rest, count);
      return emit("Bitcast", types::i32, digit.id);
    };
    Number coordinate = constant(types::i32.vector(2), {0});
    if (image_.dim != Dim::subpass) {
      std::vector<Number> size =
          parts(has_levels ? emit("ImageQuerySizeLod", size_type(), handle_ + " " + level)
                           : emit("ImageQuerySize", size_type(), handle_),
                size_type().components());
      if (image_.dim == Dim::cube) {
        size.resize(3, constant(types::u32, {1}));
        size[2] = op("IMul", size[2], 6);
      }
      // The layer goes first, so that a few lanes reach every face.
      for (size_t i = size.size(); i-- > 0;)
        size[i] = take(size[i]);
      if (has("ConstOffset")) {
        const Number offset = const_offset(0);
        for (uint32_t i = 0; i < axis_count(image_.dim); ++i)
          size[i] = op("ISub", size[i], part(offset, i));
      }
      coordinate = gathered(size);
    }
    const Text sample = !image_.multisampled ? u32(0)
                        : image_.dim == Dim::subpass
                            ? take(constant(types::u32, {2})).id
                            : take(emit("ImageQuerySamples", types::u32, handle_)).id;
    Text operands = " " + s_.operands + (has("Lod") ? " " + level : "");
    operands += has("ConstOffset") ? " " + const_offset(0).id : "";
    operands += has("Sample") ? " " + sample : "";
    if (!writes)
      return finish(image_.texel.vector(4), handle_ + " " + coordinate.id + operands);
    const Text inside = emit("IEqual", "%bool", rest.id + " " + u32(0));
    body_ += join({"OpSelectionMerge %merge None\nOpBranchConditional ", inside,
                   " %inside %merge\n%inside = OpLabel\n"});
    if (is("Write"))
      write(coordinate.id, operands);
    else
      atomic(coordinate.id + " " + sample);
    body_ += "OpBranch %merge\n%merge = OpLabel\n";
  }

  // Floats reach past the ends of a normalized format. Integers fit their channels, as they must.
  Number some_texel() {
    const Type texel = image_.texel.vector(4);
    if (texel.is_float()) {
      const Number wide = reals(lane_, -1.5, 1.5);
      return texel.width() == 32 ? wide : emit("FConvert", texel, wide.id);
    }
    const FormatInfo format = format_info(image_.format);
    const auto shift = [&](uint32_t i) {
      return format.bits[i] == 0 ? 25.0 : 32.0 - std::min<int>(format.bits[i], 32);
    };
    const Number bits =
        emit("Bitcast", texel.with_width(32), op("IMul", noise(lane_), 2654435761).id);
    const bool is_signed = texel.is(Kind::sint);
    const Number fitted =
        op(is_signed ? "ShiftRightArithmetic" : "ShiftRightLogical", bits,
           constant(types::u32.vector(4), {shift(0), shift(1), shift(2), shift(3)}));
    return texel.width() == 32 ? fitted
                               : emit(is_signed ? "SConvert" : "UConvert", texel, fitted.id);
  }

  void write(const Text &coordinate, const Text &operands) {
    const Text texel = some_texel().id;
    body_ += join({"OpImageWrite ", handle_, " ", coordinate, " ", texel, operands, "\n"});
  }

  void atomic(const Text &address) {
    const Number data = some_texel();
    Text operands = varying(emit("ImageTexelPointer", pointer("Image", type(image_.texel)),
                                 image_pointer_ + " " + address));
    operands += " " + u32(1); // the device's scope, and then no semantics
    for (uint32_t i = is("Compare") ? 2 : 1; i > 0; --i)
      operands += " " + u32(0);
    for (uint32_t i = is("Compare") ? 2 : is("Load") ? 0 : 1; i > 0; --i)
      operands += " " + part(data, i).id;
    if (is("Store"))
      body_ += "OpAtomicStore " + operands + "\n";
    else
      store(emit(s_.opcode, image_.texel, operands), 0);
  }

  Text header() const {
    Text capabilities;
    Text extensions;
    const auto need = [&](bool needed, std::string_view names, std::string_view extension = {}) {
      for (const std::string_view name : split(needed ? names : "", " "))
        capabilities += join({"OpCapability ", name, "\n"});
      if (needed && !extension.empty())
        extensions += join({"OpExtension \"", extension, "\"\n"});
    };
    const Dim dim = image_.dim;
    const bool storage = image_.storage && dim != Dim::subpass;
    need(true, "Shader ImageQuery");
    need(dim == Dim::_1d, "Image1D");
    need(dim == Dim::rect, "ImageRect");
    need(dim == Dim::buffer, "ImageBuffer");
    need(dim == Dim::subpass, "InputAttachment");
    need(dim == Dim::cube && image_.arrayed, "ImageCubeArray");
    need(storage, "StorageImageExtendedFormats");
    need(storage && image_.multisampled, "StorageImageMultisample ImageMSArray");
    need(storage && image_.format == Format::none,
         "StorageImageReadWithoutFormat StorageImageWriteWithoutFormat");
    need(is("Sparse"), "SparseResidency");
    need(has("MinLod"), "MinLod");
    need(has("Offset") || has("ConstOffsets"), "ImageGatherExtended");
    need(is("Gather") && (has("Bias") || has("Lod")), "ImageGatherBiasLodAMD",
         "SPV_AMD_texture_gather_bias_lod");
    need(is("FAdd"), "AtomicFloat32AddEXT", "SPV_EXT_shader_atomic_float_add");
    need(image_.texel == types::f16, "Float16 Float16ImageAMD",
         "SPV_AMD_gpu_shader_half_float_fetch");
    need(image_.texel.is_integer() && image_.texel.width() == 16, "Int16");
    need(image_.texel.width() == 64, "Int64 Int64Atomics Int64ImageEXT",
         "SPV_EXT_shader_image_int64");
    need(s_.form == DescriptorForm::dynamic, "GroupNonUniform");
    need(s_.form == DescriptorForm::non_uniform, "ShaderNonUniform");
    need(s_.derivative_group, "ComputeDerivativeGroupLinearKHR",
         "SPV_KHR_compute_shader_derivatives");
    const bool is_fragment = s_.stage == Stage::fragment;
    return join({capabilities, extensions, "OpMemoryModel Logical GLSL450\nOpEntryPoint ",
                 is_fragment                 ? "Fragment"
                 : s_.stage == Stage::vertex ? "Vertex"
                                             : "GLCompute",
                 " %main \"main\"", interface_, "\n",
                 is_fragment ? "OpExecutionMode %main OriginUpperLeft\n" : "",
                 s_.stage == Stage::compute ? "OpExecutionMode %main LocalSize 16 1 1\n" : "",
                 s_.derivative_group ? "OpExecutionMode %main DerivativeGroupLinearKHR\n" : ""});
  }

  const MatrixShader &s_;
  const ImageType &image_;
  Text interface_;
  Text annotations_;
  Text declarations_ = "%void = OpTypeVoid\n%void_fn = OpTypeFunction %void\n%bool = OpTypeBool\n";
  Text body_;
  uint32_t count_ = 0;
  uint32_t draws_ = 0;
  Number lane_;
  Number quad_;
  Text image_pointer_;
  Text handle_;
  Text sampled_;
  Text gradients_;
};

} // namespace

std::string MatrixShader::assembly() const { return Assembly(*this).text(); }

} // namespace weft::test
