// Writes the binary form.
#include "ir/binary/format.h"
#include "ir/binary/inventory.h"
#include "support/checksum.h"

#include <weft/hash_table.h>
#include <weft/ir.h>

#include <algorithm>

namespace weft {

namespace {

class Bytes {
public:
  explicit Bytes(Context &context) : bytes(context) {}

  void fixed(uint64_t word, size_t size) {
    uint8_t *const room = bytes.extend(size);
    for (size_t i = 0; i < size; ++i)
      room[i] = static_cast<uint8_t>(word >> 8 * i);
  }

  void number(uint64_t value) {
    const uint32_t tag = value < 1 << 6 ? 0 : value < 1 << 14 ? 1 : value < 1 << 22 ? 2 : 3;
    fixed(value << 2 | tag, binary::number_bytes(tag));
  }

  // Each item takes as many bits as the largest needs, and at least one.
  void column(std::span<const uint32_t> items) {
    if (items.empty())
      return;
    const auto width = static_cast<uint32_t>(std::bit_width(std::ranges::max(items) | 1));
    number(width);
    uint64_t waiting = 0;
    uint32_t waiting_bits = 0;
    for (const uint32_t item : items) {
      waiting |= uint64_t{item} << waiting_bits;
      waiting_bits += width;
      if (waiting_bits >= 32) {
        fixed(waiting, 4);
        waiting >>= 32;
        waiting_bits -= 32;
      }
    }
    fixed(waiting, (waiting_bits + 7) / 8);
  }

  Vec<uint8_t> bytes;
};

// Distinct words, in order of first use.
class Pool {
public:
  explicit Pool(Context &context) : words_(context), index_(context) {}

  uint32_t place_of(uint64_t word) {
    uint32_t &slot = index_[word];
    if (slot == 0) {
      words_.push_back(word);
      slot = words_.size();
    }
    return slot - 1;
  }

  void write_to(Bytes &out, size_t word_bytes) const {
    out.number(words_.size());
    for (const uint64_t word : words_)
      out.fixed(word, word_bytes);
  }

private:
  Vec<uint64_t> words_;
  HashMap<uint64_t, uint32_t> index_; // a place in words_, plus one
};

class Encoder {
public:
  explicit Encoder(const Shader &shader)
      : shader_(shader), context_(shader.context()), inventory_(shader), body_(context_),
        types_(context_), attrs_(context_), text_(context_), offsets_(context_),
        name_offsets_(context_), code_(context_) {
    for (const Value v : shader.walk())
      code_.push_back(v);
  }

  Vec<uint8_t> run() {
    body_.number(shader_.modes().size());
    for (const ModeValue &entry : shader_.modes())
      put(entry.mode, entry.value);
    put(shader_.entry_name(), inventory_.types().size());
    for (const Type type : inventory_.types())
      put_row(type);
    put(inventory_.constants().size());
    for (const Value constant : inventory_.constants())
      put_constant(constant);
    put(shader_.variables().size());
    for (const Variable &variable : shader_.variables())
      put(shader_.type(variable.value), variable.name, variable.initializer, variable.decorations);
    put_code();
    put_names();
    put_lines();
    return assemble();
  }

private:
  template <class... Items> void put(const Items &...items) { (put_one(items), ...); }
  template <class Number> void put_one(Number number) {
    body_.number(static_cast<uint32_t>(number));
  }
  void put_one(Type type) { put(place_of(type)); }
  void put_one(Value v) { put(inventory_.number(v)); }
  void put_one(Name name) { put(offset_of(name)); }
  void put_one(std::string_view text) { put(offset_of(text)); }
  void put_one(const Decorations &decorations) {
    put(decorations.qualifiers.bits, decorations.present().bits);
    for (uint32_t left = decorations.present().bits; left != 0; left &= left - 1)
      put(decorations.get(static_cast<Decoration>(std::countr_zero(left))));
  }

  uint32_t place_of(Type type) { return types_.place_of(inventory_.renumbered(type).bits); }

  // A name may be long and often used, so its text is looked up once.
  uint32_t offset_of(Name name) {
    uint32_t &offset = name_offsets_[name.offset];
    if (offset == 0)
      offset = offset_of(shader_.text(name));
    return offset;
  }

  uint32_t offset_of(std::string_view text) {
    if (text.empty())
      return 0;
    uint32_t &offset = offsets_[text];
    if (offset == 0) {
      text_.resize(std::max(text_.size(), 1U));
      offset = text_.size();
      text_.append({reinterpret_cast<const uint8_t *>(text.data()), text.size()});
      text_.push_back(0);
    }
    return offset;
  }

  void put_row(Type type) {
    const TypeInfo &info = shader_.info(type);
    put(info.kind);
    if (info.kind == Kind::struct_) {
      put(info.block, info.name, info.length);
      for (const Member &member : shader_.members(type))
        put(member.type, member.name, member.decorations);
      return;
    }
    put(info.element, info.length, info.stride);
    if (info.kind == Kind::cooperative_matrix)
      put(info.scope, info.use);
  }

  void put_constant(Value v) {
    const Op op = shader_.op(v);
    put(op, shader_.type(v));
    if (op == Op::constant) {
      put(shader_.attrs(v).bits);
      if (shader_.type(v).width() == 64)
        put(shader_.attrs(v).bits >> 32);
    } else if (op == Op::string) {
      put(Name{shader_[v].link.id});
    } else if (op == Op::composite) {
      put(shader_.operands(v).size());
      for (const Value part : shader_.operands(v))
        put(part);
    }
  }

  template <class Item> void put_column(Item item) {
    Vec<uint32_t> items(context_);
    items.reserve(code_.size());
    for (const Value v : code_)
      items.push_back(static_cast<uint32_t>(item(v)));
    body_.column(items);
  }

  void put_code() {
    Vec<uint32_t> operands(context_);
    for (const Value v : code_) {
      for (const Value operand : shader_.operands(v))
        operands.push_back(inventory_.number(operand));
    }
    put(code_.size());
    put_column([&](Value v) { return shader_.op(v); });
    put_column([&](Value v) { return place_of(shader_.type(v)); });
    put_column([&](Value v) { return attrs_.place_of(shader_.attrs(v).bits); });
    put_column([&](Value v) { return shader_.operands(v).size(); });
    put(operands.size());
    body_.column(operands);
  }

  void put_names() {
    Vec<Value> named(context_);
    for (const std::span<const Value> values : {inventory_.constants(), code_.from(0)}) {
      for (const Value v : values) {
        if (shader_.name(v))
          named.push_back(v);
      }
    }
    put(named.size());
    for (const Value v : named)
      put(v, shader_.name(v));
  }

  // In runs of instructions that share a line. Those after the last run have none.
  void put_lines() {
    struct Run {
      uint32_t length, file, line;
    };
    Vec<Run> runs(context_);
    for (const Value v : code_) {
      const SourceLine line = shader_.line(v);
      const uint32_t file = line.line != 0 ? offset_of(line.file) : 0;
      if (runs.empty() || runs.back().file != file || runs.back().line != line.line)
        runs.push_back({0, file, line.line});
      ++runs.back().length;
    }
    if (!runs.empty() && runs.back().line == 0)
      runs.pop_back();
    put(runs.size());
    for (const Run &run : runs)
      put(run.length, run.file, run.line);
  }

  Vec<uint8_t> assemble() const {
    Bytes front(context_);
    front.number(static_cast<uint32_t>(shader_.stage()));
    front.number(inventory_.value_count());
    front.number(text_.size());
    front.bytes.append(text_);
    types_.write_to(front, sizeof(Type));
    attrs_.write_to(front, sizeof(Attrs));

    const size_t size =
        binary::header_bytes + front.bytes.size() + body_.bytes.size() + binary::checksum_bytes;
    Bytes out(context_);
    out.bytes.reserve(size);
    out.bytes.append(binary::magic);
    out.fixed(binary::version, 4);
    out.fixed(size, 4);
    out.bytes.append(front.bytes);
    out.bytes.append(body_.bytes);
    out.fixed(checksum(out.bytes.data(), out.bytes.size()), binary::checksum_bytes);
    return std::move(out.bytes);
  }

  const Shader &shader_;
  Context &context_;
  Inventory inventory_;
  Bytes body_;
  Pool types_;
  Pool attrs_;
  Vec<uint8_t> text_;
  HashMap<std::string_view, uint32_t> offsets_;
  HashMap<uint64_t, uint32_t> name_offsets_;
  Vec<Value> code_;
};

} // namespace

Result<Vec<uint8_t>> encode(const Shader &shader) {
  return attempt([&] { return Encoder(shader).run(); });
}

} // namespace weft
