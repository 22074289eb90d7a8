// Steps through a module's instructions, and hands each to its part of the reader by table.
#include "spirv/read/reader.h"

namespace weft::spirv {

namespace {

using Handler = void (Reader::*)();

enum class Form : uint8_t {
  direct = 1,
  legacy = direct,
  swapped,
  subgroup,
  intersection,
  columns,
  stop
};

constexpr Handler handlers[] = {
    &Reader::read_unsupported, &Reader::read_direct,       &Reader::read_swapped,
    &Reader::read_subgroup,    &Reader::read_intersection, &Reader::read_columns,
    &Reader::read_stop,
#define WEFT_HANDLER(place, name, ...) &Reader::name,
#include "spirv/read/handlers.def"
#undef WEFT_HANDLER
};

constexpr OpcodeTable make_opcode_table() {
  using namespace spv;
  OpcodeTable table = {};
  const auto shape = [&](uint32_t opcode, bool has_type, bool has_result, uint8_t least,
                         uint8_t most) {
    if (opcode < OpcodeTable::size - 1)
      table.rows[opcode] = {0, Place::nowhere, least, most, has_type, has_result, weft::Op::none};
  };
#define WEFT_OPCODE(...) shape(__VA_ARGS__);
#include "spirv/grammar.inc"
#undef WEFT_OPCODE

  const auto map = [&](spv::Op opcode, weft::Op op, Form form) {
    OpcodeInfo &row = table.rows[opcode];
    row.handler = static_cast<uint8_t>(form);
    row.place = form == Form::stop ? Place::ending : Place::body;
    row.op = op;
  };
#define WEFT_SPV_OP(opcode, op, form) map(opcode, weft::Op::op, Form::form);
#include "spirv/opcodes.def"
#undef WEFT_SPV_OP

  auto handler = static_cast<uint8_t>(Form::stop);
  const auto assign = [&](Place place, std::initializer_list<spv::Op> opcodes) {
    ++handler;
    for (const spv::Op opcode : opcodes) {
      table.rows[opcode].handler = handler;
      table.rows[opcode].place = place;
    }
  };
#define WEFT_HANDLER(place, name, ...) assign(Place::place, {__VA_ARGS__});
#include "spirv/read/handlers.def"
#undef WEFT_HANDLER
  return table;
}

} // namespace

constinit const OpcodeTable opcode_table = make_opcode_table();

Reader::Reader(Shader &shader, std::span<const uint32_t> words, const ReadOptions &options)
    : shader_(shader), context_(shader.context()), options_(options), words_(words),
      builder_(shader), ids_(context_), notes_(context_), annotations_(context_), modes_(context_),
      located_globals_(context_), deferred_initializers_(context_), members_(context_),
      gathered_(context_), functions_(context_), blocks_(context_), calls_(context_),
      phis_(context_), edges_(context_), phi_inputs_(context_), spills_(context_),
      region_open_(context_), formats_(context_), marked_(context_) {
  ids_.prepare(words[3], static_cast<uint32_t>(words.size()));
  notes_.reserve(128);
  notes_.push_back({});
  region_open_.push_back(true);
}

const OpcodeInfo &Reader::decode(uint32_t at) {
  at_ = at;
  const uint32_t length = length_at(words_, at);
  const uint32_t *const first = words_.data() + at;
  opcode_ = opcode_of(*first);
  const OpcodeInfo &info = opcode_info(opcode_);
  if (length < info.least_words || (info.most_words != 0 && length > info.most_words)) [[unlikely]]
    malformed(length < info.least_words ? "it has too few operands" : "it has too many operands");
  const uint32_t skipped = 1U + info.has_type + info.has_result;
  // Neither word is read unless the instruction has it, and its first stands in otherwise.
  result_type_id_ = first[info.has_type];
  result_ = info.has_result ? &ids_[first[skipped - 1]] : &no_result_;
  operands_ = first + skipped;
  operand_count_ = length - skipped;
  op_ = info.op;
  return info;
}

void Reader::dispatch(const OpcodeInfo &info) { (this->*handlers[info.handler])(); }

void Reader::read_declarations() {
  uint32_t at = header_words;
  while (at < words_.size()) {
    const OpcodeInfo &info = decode(at);
    if (info.place > Place::anywhere) [[unlikely]] {
      if (opcode_ == spv::OpFunction)
        break;
      malformed("it cannot stand outside a function");
    }
    at += words_[at] >> 16;
    dispatch(info);
  }
  functions_at_ = at;
}

void Reader::read_range(uint32_t at, uint32_t end) {
  while (at < end) {
    const OpcodeInfo &info = decode(at);
    if (info.place == Place::module) [[unlikely]]
      malformed("it cannot stand inside a function");
    at += words_[at] >> 16;
    dispatch(info);
  }
}

void Reader::read(const EntryDeclaration &entry) {
  try {
    entry_id_ = words_[entry.at + 2];
    shader_.set_entry_name(entry.entry.name);
    shader_.set_mode(Mode::spirv_version, words_[1] & 0xffff00);
    if (options_.indexing_64bit)
      shader_.set_mode(Mode::indexing_64bit);
    read_declarations();
    builder_.line = {};
    outline_functions(functions_at_);
    read_modes();
    read_interface(entry);
    read_called_functions();
    if (has_annotations_ || has_heaps_)
      propagate_annotations(shader_, annotations_);
    if (frozen_defaults_ != 0)
      shader_.set_mode(Mode::frozen_defaults, frozen_defaults_);
  } catch (Error &error) {
    locate(error, words_, at_);
    if (builder_.line.line != 0)
      error.source = join({shader_.text(builder_.line.file), ":", builder_.line.line});
    throw;
  }
}

Vec<SpecializationConstant> Reader::list_specialization_constants() {
  Vec<SpecializationConstant> constants(context_);
  listing_ = &constants;
  try {
    read_declarations();
  } catch (Error &error) {
    // What fails with the defaults, such as an array of length 0, may not once it is specialized.
    if (constants.empty()) {
      locate(error, words_, at_);
      blame_truncation(context_, error, words_);
      throw;
    }
  }
  return constants;
}

void Reader::skip() {}
void Reader::skip_in_module() {}
void Reader::misplaced() { malformed("it cannot stand here"); }
void Reader::misplaced_branch() { misplaced(); }

void Reader::read_unsupported() {
  const Enumerant *const known = find_enumerant(Group::opcode, opcode_);
  if (known == nullptr)
    unsupported("the opcode is unknown");
  if (known->capability_count == 0)
    unsupported("the instruction is not supported");
  unsupported("the instruction is not supported; it belongs to capability ",
              enumerant_name(Group::capability, known->capabilities()[0]));
}

} // namespace weft::spirv

namespace weft {

Result<Shader> read_spirv(Context &context, std::span<const uint32_t> words,
                          const ReadOptions &options) {
  return attempt([&] {
    try {
      const spirv::EntryDeclaration entry =
          spirv::choose_entry_point(spirv::read_entry_points(context, words), options);
      if (options.capabilities)
        spirv::check_device_capabilities(context, words, *options.capabilities);
      Shader shader(context, entry.entry.stage, static_cast<uint32_t>(words.size() / 4));
      spirv::Reader(shader, words, options).read(entry);
      return shader;
    } catch (Error &error) {
      spirv::blame_truncation(context, error, words);
      throw;
    }
  });
}

Result<Vec<SpecializationConstant>> list_specialization_constants(Context &context,
                                                                  std::span<const uint32_t> words) {
  return attempt([&] {
    Shader shader(context, spirv::read_entry_points(context, words)[0].entry.stage);
    const ReadOptions options;
    return spirv::Reader(shader, words, options).list_specialization_constants();
  });
}

} // namespace weft
