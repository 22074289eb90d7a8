// Lists the texture matrix.
#include "tests/common/matrix.h"

#include "ir/text/type_name.h"
#include "support/fail.h"
#include "tests/common/lines.h"
#include "tests/common/support.h"

#include <weft/formats.h>

#include <algorithm>
#include <random>

namespace weft::test {

namespace {

using Text = std::string;

// Each '/' starts a list of choices for one image operand, and '-' leaves it out.
struct Family {
  std::string_view opcodes;
  std::string_view operands;
  bool storage = false;
};
constexpr Family families[] = {
    {"SampleImplicitLod SampleDrefImplicitLod SampleProjImplicitLod SampleProjDrefImplicitLod "
     "SparseSampleImplicitLod SparseSampleDrefImplicitLod",
     "- Bias / - ConstOffset / - MinLod"},
    {"SampleExplicitLod SampleDrefExplicitLod SampleProjExplicitLod SampleProjDrefExplicitLod "
     "SparseSampleExplicitLod SparseSampleDrefExplicitLod",
     "Lod Grad / - ConstOffset / - MinLod"},
    {"Gather DrefGather SparseGather SparseDrefGather",
     "- Bias Lod / - ConstOffset Offset ConstOffsets"},
    {"Fetch SparseFetch", "- Lod / - ConstOffset / - Sample / - SignExtend"},
    {"QuerySize QuerySizeLod QueryLod QueryLevels QuerySamples", "-"},
    {"Read SparseRead Write", "- Sample", true},
    {"QuerySize QuerySamples AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange "
     "AtomicIAdd AtomicSMin AtomicUMax AtomicXor AtomicFAddEXT",
     "-", true},
};

struct Shape {
  Dim dim;
  bool arrayed = false;
  bool multisampled = false;
};
constexpr Shape shapes[] = {{Dim::_1d},
                            {Dim::_1d, true},
                            {Dim::_2d},
                            {Dim::_2d, true},
                            {Dim::_2d, false, true},
                            {Dim::_3d},
                            {Dim::_2d, true, true},
                            {Dim::cube},
                            {Dim::cube, true},
                            {Dim::rect},
                            {Dim::buffer},
                            {Dim::subpass},
                            {Dim::subpass, false, true}};

constexpr NameList form_names("single, separate, element, dynamic, non_uniform");
std::vector<Text> operand_masks(std::string_view choices) {
  std::vector<Text> masks = {""};
  for (const std::string_view list : split(choices, "/")) {
    std::vector<Text> longer;
    for (const Text &mask : masks) {
      for (const std::string_view choice : split(list, " "))
        longer.push_back(choice == "-" ? mask : join({mask, mask.empty() ? "" : "|", choice}));
    }
    masks = longer;
  }
  return masks;
}

// The texel types and formats of an instruction's image. Reads and writes have every format.
std::vector<ImageType> images_for(const Family &family, std::string_view opcode,
                                  const Shape &shape) {
  std::vector<ImageType> images;
  const auto add = [&](Type texel, Format format = Format::none) {
    images.push_back(
        {texel, shape.dim, shape.arrayed, shape.multisampled, family.storage, 0, format});
  };
  const bool is_atomic = opcode.starts_with("Atomic");
  for (const Type texel : {types::f32, types::f16, types::i32, types::u32, types::i16}) {
    if (!is_atomic && (texel.is_float() || opcode.find("Dref") == std::string_view::npos))
      add(texel);
  }
  if (!family.storage || shape.dim == Dim::subpass || opcode.starts_with("Query"))
    return images;
  for (uint32_t i = 1; i < count_of<Format>; ++i) {
    const FormatInfo format = format_info(static_cast<Format>(i));
    const Type scalar = format.encoding == Encoding::sint   ? types::i32
                        : format.encoding == Encoding::uint ? types::u32
                                                            : types::f32;
    if (!is_atomic || (format.channels() == 1 && format.bits[0] >= 32))
      add(scalar.with_width(format.bits[0] == 64 ? 64 : 32), static_cast<Format>(i));
    if (!is_atomic && format.bits[3] == 16 && !format.is_normalized())
      add(scalar.with_width(16), static_cast<Format>(i));
  }
  return images;
}

// Leaves out what spirv-val would take long to refuse, and what it accepts but has no meaning.
bool is_plausible(const MatrixShader &s) {
  const bool implicit = s.is("Implicit") || s.is("QueryLod") || s.has("Bias");
  const bool moves_texel = s.is("Fetch") || s.is("Read") || s.is("Write");
  const bool filters = s.is("Lod") || s.is("Gather");
  const Dim dim = s.image.dim;
  if (implicit ? s.stage != Stage::fragment && !s.derivative_group : s.derivative_group)
    return false;
  if (moves_texel && s.has("Sample") != s.image.multisampled)
    return false;
  if (filters && (s.image.multisampled || dim == Dim::buffer))
    return false;
  if (dim == Dim::subpass)
    return s.opcode == "Read" && s.stage == Stage::fragment;
  if (s.is("Gather") && (dim == Dim::_1d || dim == Dim::_3d))
    return false;
  return (dim != Dim::cube ||
          !(s.has("ConstOffset") || s.has("Offset") || s.has("ConstOffsets"))) &&
         (dim != Dim::buffer || (s.operands.empty() && !s.is("Sparse"))) &&
         (!s.has("SignExtend") || s.image.texel == types::u32) &&
         (!s.is("Proj") || (!s.image.arrayed && dim != Dim::cube));
}

} // namespace

std::string MatrixShader::name() const {
  return join({opcode, " ", name_of(image.dim), image.arrayed ? " arrayed" : "",
               image.multisampled ? " multisampled" : "", image.storage ? " storage " : " ",
               std::ranges::find(scalar_names, image.texel, &ScalarName::type)->name,
               image.format == Format::none ? "" : " ",
               image.format == Format::none ? "" : name_of(image.format), " [", operands, "] ",
               name_of(stage), derivative_group ? " derivatives " : " ",
               form_names[static_cast<uint32_t>(form)], relaxed ? " relaxed" : ""});
}

std::vector<uint32_t> MatrixShader::words() const {
  const std::vector<uint32_t> module = assemble(assembly(), environment());
  return validation_fault(module, environment()).empty() ? module : std::vector<uint32_t>();
}

std::vector<MatrixShader> texture_matrix() {
  constexpr std::pair<Stage, bool> stages[] = {{Stage::fragment, false},
                                               {Stage::vertex, false},
                                               {Stage::compute, false},
                                               {Stage::compute, true}};
  std::vector<MatrixShader> all;
  for (const Family &family : families) {
    const std::vector<Text> masks = operand_masks(family.operands);
    for (const std::string_view opcode : split(family.opcodes, " "))
      for (const Shape &shape : shapes)
        for (const ImageType &image : images_for(family, opcode, shape))
          for (const Text &mask : masks)
            for (const auto &[stage, derivatives] : stages)
              if (const MatrixShader s = {opcode, image, mask, stage, derivatives}; is_plausible(s))
                all.push_back(s);
  }
  // The engine's numbers are the same everywhere, which std::shuffle's are not.
  std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (size_t i = 0; i < all.size(); ++i) {
    MatrixShader &s = all[i];
    s.form = static_cast<DescriptorForm>(random() % form_names.size);
    s.relaxed = random() % 2 == 0;
    s.image.depth = s.image.storage ? 0 : static_cast<uint8_t>(random() % 3);
    s.salt = static_cast<uint32_t>(random() % 100003);
    std::swap(s, all[random() % (i + 1)]);
  }
  return all;
}

} // namespace weft::test
