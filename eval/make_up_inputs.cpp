// Makes up the inputs that a run lacks. The verifier's random environment has endless memory, so
// the shader is run in it to see which part matters. What the shader declares is filled in too,
// since an edited input may lead down another path.
#include <weft/eval_inputs.h>

#include "eval/given_environment.h"
#include "eval/interpreter/program.h"
#include "eval/interpreter/recording.h"
#include "eval/verify/random_environment.h"

#include <weft/resources.h>

#include <cmath>

namespace weft::eval {

namespace {

constexpr uint64_t largest_buffer = 4U << 20;
constexpr uint64_t most_made_up_bytes = 64U << 20;
constexpr uint64_t most_filled_descriptors = 8; // of an array, beside those that the run reads
constexpr uint64_t least_runtime_length = 8;
constexpr uint32_t largest_image_side = 1024;

// Two decimal places are easier to read and to edit.
Scalar rounded(const Scalar &scalar) {
  return scalar.type.is_float() ? Scalar::of(scalar.type, std::round(scalar.number() * 100) / 100)
                                : scalar;
}

class InputMaker final : public GivenEnvironment {
public:
  InputMaker(const Shader &shader, const Inputs &given, uint64_t seed, uint32_t distribution)
      : GivenEnvironment(shader, given), shader_(shader), hints_(shader, shader),
        options_{.seed = seed,
                 .constrain = [this](const Binding &, Image *image, Sampler *) { enlarge(image); },
                 .buffer_size = [](const Binding &) { return largest_buffer; }},
        random_(hints_, options_, {.number = distribution}) {
    hints_.asks_lengths = false; // which would shorten the other kinds of memory
    for (const Variable &variable : shader.variables()) {
      if (input_storages.has(shader.type(variable.value).storage())) {
        for (const IoScalar &scalar : *io_scalars(shader, variable))
          declared_.emplace(scalar.slot, scalar);
      }
    }
  }

  std::optional<Scalar> default_input(const LanePosition &position, const IoSlot &slot,
                                      Type scalar) override {
    if (const std::optional<Scalar> usual = GivenEnvironment::default_input(position, slot, scalar))
      return usual;
    const IoScalar *const input = find_in(declared_, slot);
    if (input == nullptr)
      return std::nullopt;
    read_kinds_.emplace(slot.builtin, slot.payload);
    if (is_interpolated(*input))
      return bilinear(corners_of(*input), position.x, position.y, size);
    return draw(is_per_invocation() ? position.invocation : 0, *input);
  }

  // Once the shader has seen the size of a buffer, that buffer stops growing.
  std::optional<uint64_t> byte_count(const Region &region) override {
    if (const std::optional<uint64_t> given = GivenEnvironment::byte_count(region))
      return given;
    Memory &memory = memory_[region];
    const uint64_t length = std::max(invocation_count(), least_runtime_length);
    // A buffer in a heap has no variable that could say where its array is.
    const uint64_t least = region.binding.set == Binding::resource_heap ? 64 * length : 0;
    if (!memory.size)
      memory.size = std::max(size_for(region, memory, length), std::min(least, largest_buffer));
    return memory.size;
  }

  // A store reads its place first, so the memory holds what is written too.
  std::optional<uint64_t> read(const Region &region, uint64_t offset, Type scalar) override {
    const std::optional<uint64_t> given = GivenEnvironment::read(region, offset, scalar);
    if (given || (region.storage != Storage::physical && block_at(region, 0).bytes != nullptr))
      return given;
    Memory &memory = memory_[region];
    const uint64_t end =
        region.storage == Storage::physical ? UINT64_MAX : memory.size.value_or(largest_buffer);
    if (offset > end || byte_size(scalar) > end - offset)
      return std::nullopt;
    const uint64_t drawn = rounded({scalar, random_.read(region, offset, scalar).value_or(0)}).bits;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < byte_size(scalar); ++i) {
      const auto [byte, is_new] = memory.bytes.try_emplace(offset + i, drawn >> 8 * i & 0xff);
      charge(is_new ? 8 : 0); // a byte in the map costs more than one in an image
      bits |= uint64_t{byte->second} << 8 * i;
    }
    return bits;
  }

  const Image *image(const Binding &binding, const ImageUse &use) override {
    if (const Image *const given = GivenEnvironment::image(binding, use))
      return given;
    std::optional<Image> &image = made_.descriptors[binding].image;
    if (!image) {
      is_addressed_by_texel_ = use.op == Op::txf || traits_of(use.op).has(Trait::image);
      if (const Image *const drawn = random_.image(binding, use)) {
        charge(drawn->bytes.size());
        image = *drawn;
        image->non_resident.clear();
      }
    }
    return image ? &*image : nullptr;
  }

  const Sampler *sampler(const Binding &binding) override {
    if (const Sampler *const given = GivenEnvironment::sampler(binding))
      return given;
    std::optional<Sampler> &sampler = made_.descriptors[binding].sampler;
    if (!sampler) {
      charge(1024);
      sampler = *random_.sampler(binding);
    }
    return &*sampler;
  }

  Inputs finish() && {
    add_stage_inputs();
    for (const Variable &variable : shader_.variables())
      fill_variable(variable);
    for (const auto &[region, memory] : memory_)
      add_memory(region, memory);
    std::erase_if(made_.descriptors, [](const auto &entry) {
      return !entry.second.buffer && !entry.second.image && !entry.second.sampler;
    });
    return std::move(made_);
  }

private:
  static constexpr Set<Storage> input_storages{Storage::input,
                                               Storage::task_payload,
                                               Storage::ray_payload,
                                               Storage::hit_attribute,
                                               Storage::callable_data,
                                               Storage::incoming_ray_payload,
                                               Storage::incoming_callable_data};

  struct Memory {
    std::map<uint64_t, uint8_t> bytes;
    std::optional<uint64_t> size;
  };

  void charge(uint64_t bytes) {
    made_bytes_ += bytes;
    if (made_bytes_ > most_made_up_bytes)
      fail(ErrorKind::limit, {"there are too many inputs to make up; give a smaller size"});
  }

  uint64_t invocation_count() const {
    return static_cast<uint64_t>(std::min(
        1.0 * size[0] * size[1] * size[2] * static_cast<double>(hints_.workgroup_lanes), 1e9));
  }

  // In the other stages, all invocations get the same values, or an interpolation.
  bool is_per_invocation() const {
    return !Set<Stage>(Stage::fragment, Stage::tess_control, Stage::compute, Stage::task,
                       Stage::mesh)
                .has(shader_.stage());
  }

  bool is_interpolated(const IoScalar &input) const {
    return shader_.stage() == Stage::fragment && input.type.is_float() &&
           !input.qualifiers.has_any({Qualifier::flat, Qualifier::per_vertex,
                                      Qualifier::per_primitive, Qualifier::explicit_interpolation});
  }

  // Each number gives other values. For a fragment shader, that takes another quad.
  Scalar draw(uint32_t number, const IoScalar &input) {
    const Scalar drawn =
        *random_.default_input({number, 2.0 * number + 0.5, 0.5}, input.slot, input.type);
    return input.slot.builtin == BuiltIn::tess_coord ? drawn : rounded(drawn);
  }

  Corners corners_of(const IoScalar &input) {
    const auto [entry, is_new] = corners_.try_emplace(input.slot);
    for (uint32_t corner = 0; corner < 4 && is_new; ++corner)
      entry->second[corner] = std::round(draw(corner, input).number() * 100) / 100;
    return entry->second;
  }

  // Built-ins and payloads are made up only if the run asked for them, and then whole.
  void add_stage_inputs() {
    for (const auto &[slot, input] : declared_) {
      if (!read_kinds_.contains({slot.builtin, slot.payload}))
        continue;
      const uint64_t count = is_per_invocation() ? invocation_count() : 1;
      for (uint32_t i = 0; i < count; ++i) {
        if (given_input({is_per_invocation() ? i : no_invocation}, slot, input.type))
          continue;
        charge(64);
        if (is_interpolated(input)) {
          corners_of(input);
        } else if (is_per_invocation()) {
          made_.invocations.resize(std::max<size_t>(made_.invocations.size(), i + 1));
          made_.invocations[i][slot] = draw(i, input);
        } else {
          made_.common[slot] = draw(0, input);
        }
      }
    }
    made_.varying = Gradient{corners_, size};
  }

  // An image that is addressed by texel gets one for each invocation.
  void enlarge(Image *image) const {
    if (image == nullptr || !is_addressed_by_texel_ || image->dim == Dim::cube ||
        image->dim == Dim::_3d)
      return;
    const std::array<uint32_t, 3> local = workgroup_size(shader_);
    const auto covering = [&](uint32_t side, size_t axis) {
      return static_cast<uint32_t>(
          std::clamp<uint64_t>(uint64_t{size[axis]} * local[axis], side, largest_image_side));
    };
    image->width = covering(image->width, 0);
    if (image->dim != Dim::_1d && image->dim != Dim::buffer)
      image->height = covering(image->height, 1);
  }

  // It holds what was read, and at least `length` elements of a runtime array.
  uint64_t size_for(const Region &region, const Memory &memory, uint64_t length) const {
    uint64_t bytes = memory.bytes.empty() ? 0 : memory.bytes.rbegin()->first + 1;
    const auto array = hints_.runtime_arrays.find({region.binding.set, region.binding.binding});
    if (region.storage == Storage::storage && array != hints_.runtime_arrays.end()) {
      const uint64_t start = array->second.offset;
      const uint64_t stride = std::max(array->second.stride, 1U);
      bytes =
          start + stride * std::max(length, (bytes - std::min(bytes, start) + stride - 1) / stride);
    }
    return std::min(bytes, largest_buffer);
  }

  // Reads each scalar that starts before `end`. This recurses no deeper than Limits::type_depth.
  void fill(const Region &region, Type type, const BufferPosition &at, uint64_t end) {
    charge(1);
    if (type.is_scalar()) {
      read(region, at.offset, type);
      return;
    }
    const bool is_runtime = type.is(Kind::array) && shader_.child_count(type) == 0;
    for (uint32_t i = 0; is_runtime || i < shader_.child_count(type); ++i) {
      BufferPosition part = at;
      step_into(shader_, part, type, i);
      if (part.offset < (is_runtime ? end : largest_buffer))
        fill(region, shader_.child_type(type, i), part, end);
      else if (!type.is(Kind::struct_))
        break;
    }
  }

  void fill_block(const Region &region, Type type) {
    if (block_at(region, 0).bytes != nullptr)
      return;
    const Memory &memory = memory_[region];
    fill(region, type, {}, memory.size.value_or(size_for(region, memory, 1)));
  }

  void fill_image(const Binding &binding, const ImageType &type) {
    const Texel kind = type.texel.is_float()       ? Texel::float_
                       : type.texel.is(Kind::sint) ? Texel::sint
                                                   : Texel::uint;
    image(binding, {type.storage ? Op::image_deref_load : Op::txf,
                    attr::dim(type.dim) | attr::arrayed(type.arrayed) | attr::texel(kind) |
                        attr::multisampled(type.multisampled) |
                        (type.storage ? attr::format(type.format) : Attrs{}),
                    type.texel.vector(4)});
  }

  void fill_variable(const Variable &variable) {
    const Type pointer = shader_.type(variable.value);
    const auto [type, count] = elements_of(shader_, shader_.pointee(pointer));
    if (pointer.storage() == Storage::push_constant || pointer.storage() == Storage::shader_record)
      fill_block({pointer.storage()}, type);
    if (!is_resource(shader_, variable))
      return;
    for (Binding at = binding_of(variable);
         at.element < std::clamp<uint64_t>(count, 1, most_filled_descriptors); ++at.element) {
      if (type.is(Kind::struct_))
        fill_block({Storage::storage, at}, type);
      if (type.is_image())
        fill_image(at, type.image());
      if (type.is(Kind::sampler) || type.is(Kind::sampled_image))
        sampler(at);
    }
  }

  // Addresses that lie close together share a block, unless a given block starts between them.
  void add_physical_memory(const Memory &memory) {
    constexpr uint64_t widest_gap = 256;
    std::vector<uint8_t> *block = nullptr;
    uint64_t start = 0;
    for (const auto &[address, byte] : memory.bytes) {
      if (block == nullptr || address - start - block->size() > widest_gap ||
          block_at({Storage::physical}, address).start > start) {
        start = address;
        block = &made_.memory[start];
      }
      charge(address - start - block->size());
      block->resize(address - start);
      block->push_back(byte);
    }
  }

  void add_memory(const Region &region, const Memory &memory) {
    if (region.storage == Storage::physical)
      return add_physical_memory(memory);
    std::vector<uint8_t> &bytes = region.storage == Storage::storage
                                      ? made_.descriptors[region.binding].buffer.emplace()
                                  : region.storage == Storage::push_constant ? made_.push_constants
                                                                             : made_.shader_record;
    bytes.resize(memory.size.value_or(size_for(region, memory, 1)));
    charge(bytes.size());
    for (const auto &[offset, byte] : memory.bytes)
      bytes[offset] = byte;
  }

  const Shader &shader_;
  InputHints hints_;
  const VerifyOptions options_;
  RandomEnvironment random_;
  std::map<IoSlot, IoScalar> declared_;
  std::set<std::pair<std::optional<BuiltIn>, Storage>> read_kinds_ = {
      {std::nullopt, Storage::none}};
  std::map<IoSlot, Corners> corners_;
  std::map<Region, Memory> memory_;
  bool is_addressed_by_texel_ = false; // the image that is being drawn
  uint64_t made_bytes_ = 0;
  Inputs made_;
};

} // namespace

// The verifier's distributions with integers from 1 to 3, from 0 to 1, and of 0 alone. A later one
// is tried while an index is out of bounds, a loop does not end, or the like.
Result<Inputs> make_up_inputs(const Shader &shader, const Inputs &given, uint64_t seed,
                              const RunOptions &options) {
  std::optional<Result<Inputs>> best;
  size_t fewest_reports = SIZE_MAX;
  for (const uint32_t distribution : {0, 5, 10}) {
    size_t reports = SIZE_MAX;
    Result<Inputs> made = attempt([&] {
      InputMaker maker(shader, given, seed, distribution);
      const Recording recording = record(shader, maker, options);
      Inputs inputs = std::move(maker).finish();
      reports = recording.reports.size();
      return inputs;
    });
    const bool is_final = made ? reports == 0 : made.error().kind != ErrorKind::limit;
    if (!best || reports < fewest_reports) {
      best = std::move(made);
      fewest_reports = reports;
    }
    if (is_final)
      break;
  }
  return *std::move(best);
}

} // namespace weft::eval
