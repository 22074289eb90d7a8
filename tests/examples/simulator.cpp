#include "tests/examples/simulator.h"

#include "tests/common/lines.h"

#include <weft/numbers.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace weft::test {

namespace {

using WordList = std::vector<uint32_t>;

[[noreturn]] void stop(const std::string &why) { throw std::runtime_error("simulator: " + why); }

float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t bits_of(double number) { return std::bit_cast<uint32_t>(static_cast<float>(number)); }
uint32_t mask_of(bool truth) { return truth ? UINT32_MAX : 0; }
uint32_t number_in(std::string_view text) { return std::stoul(std::string(text), nullptr, 0); }
uint32_t half_of(double number) { return float_bits(types::f16, number); }

// "r0:r1 = sample texture=0x0, coord=r2:r3 dim=2d". A source with a role is kept among the fields.
struct ListedInstruction {
  std::string_view text;
  std::vector<std::string_view> results;
  std::string_view mnemonic;
  std::vector<std::string_view> sources;
  std::map<std::string_view, std::string_view> fields;

  explicit ListedInstruction(std::string_view line) : text(line) {
    std::vector<std::string_view> words = split(line, " ,");
    const bool has_results = words.size() > 2 && words[1] == "=";
    if (has_results)
      results = split(words[0], ":");
    mnemonic = words[has_results ? 2 : 0];
    for (const std::string_view word : std::span(words).subspan(has_results ? 3 : 1)) {
      if (const size_t sign = word.find('='); sign != std::string_view::npos)
        fields[word.substr(0, sign)] = word.substr(sign + 1);
      else
        sources.push_back(word);
    }
  }
  std::string_view field(std::string_view name, std::string_view otherwise = "0") const {
    return fields.contains(name) ? fields.at(name) : otherwise;
  }
};

std::optional<uint32_t> compute(std::string_view op, uint32_t a, uint32_t b, uint32_t c) {
  const float x = as_float(a), y = as_float(b);
  const auto i = static_cast<int32_t>(a), j = static_cast<int32_t>(b);
  // clang-format off
  if (op == "mov") return a;
  if (op == "sel") return a != 0 ? b : c;
  if (op == "add") return a + b;
  if (op == "sub") return a - b;
  if (op == "mul") return a * b;
  if (op == "and") return a & b;
  if (op == "or") return a | b;
  if (op == "xor") return a ^ b;
  if (op == "shl") return a << b % 32;
  if (op == "shr") return a >> b % 32;
  if (op == "sar") return i >> b % 32;
  if (op == "shladd") return (a << c) + b;
  if (op == "min") return std::min(i, j);
  if (op == "max") return std::max(i, j);
  if (op == "minu") return std::min(a, b);
  if (op == "maxu") return std::max(a, b);
  if (op == "msb") return std::bit_width(a) - 1;
  if (op == "eq") return mask_of(a == b);
  if (op == "ne") return mask_of(a != b);
  if (op == "lt") return mask_of(i < j);
  if (op == "le") return mask_of(i <= j);
  if (op == "ltu") return mask_of(a < b);
  if (op == "leu") return mask_of(a <= b);
  if (op == "feq") return mask_of(x == y);
  if (op == "fne") return mask_of(x != y);
  if (op == "flt") return mask_of(x < y);
  if (op == "fle") return mask_of(x <= y);
  if (op == "fadd") return bits_of(x + y);
  if (op == "fsub") return bits_of(x - y);
  if (op == "fmul") return bits_of(x * y);
  if (op == "fmin") return bits_of(std::fmin(x, y));
  if (op == "fmax") return bits_of(std::fmax(x, y));
  if (op == "fsat") return bits_of(std::fmin(std::fmax(x, 0), 1));
  if (op == "floor") return bits_of(std::floor(x));
  if (op == "ceil") return bits_of(std::ceil(x));
  if (op == "trunc") return bits_of(std::trunc(x));
  if (op == "round") return bits_of(std::nearbyint(x));
  if (op == "rcp") return bits_of(1 / x);
  if (op == "rsq") return bits_of(1 / std::sqrt(x));
  if (op == "exp2") return bits_of(std::exp2(x));
  if (op == "log2") return bits_of(std::log2(x));
  if (op == "sin") return bits_of(std::sin(x));
  if (op == "cos") return bits_of(std::cos(x));
  if (op == "ftoi") return std::isnan(x) ? 0 : static_cast<int32_t>(std::clamp<double>(x, INT32_MIN, INT32_MAX));
  if (op == "ftou") return std::isnan(x) ? 0 : static_cast<uint32_t>(std::clamp<double>(x, 0, UINT32_MAX));
  if (op == "itof") return bits_of(i);
  if (op == "utof") return bits_of(a);
  if (op == "ftoh") return half_of(x);
  if (op == "htof") return bits_of(float_value(types::f16, a));
  if (op == "packh") return half_of(x) | half_of(y) << 16;
  // clang-format on
  return std::nullopt;
}

// What a workgroup of one invocation gets from its subgroup.
std::optional<uint32_t> compute_alone(std::string_view op, uint32_t a) {
  if (op == "all" || op == "any" || op == "first" || op == "shuffle")
    return a;
  if (op == "elect" || op == "alleq" || op == "barrier")
    return UINT32_MAX;
  return op == "ballot" ? std::optional(a & 1) : std::nullopt;
}

class Simulator {
public:
  Simulator(const std::string &listing, std::map<Binding, Descriptor> descriptors)
      : descriptors_(std::move(descriptors)) {
    for (const std::string_view line : lines_of(listing)) {
      if (line.starts_with('.'))
        read_directive(ListedInstruction(line));
      else if (line.ends_with(':'))
        labels_[line.substr(0, line.size() - 1)] = code_.size();
      else
        code_.emplace_back(line);
    }
  }

  Results run() {
    for (lane_ = 0; lane_ < lanes_; ++lane_) {
      registers_.clear();
      stack_.clear();
      size_t fuel = 10'000'000;
      for (next_ = 0; code_.at(next_).mnemonic != "halt"; execute(code_[next_++])) {
        if (--fuel == 0)
          stop("the program does not halt");
      }
    }
    return {std::move(descriptors_)};
  }

private:
  void read_directive(const ListedInstruction &it) {
    if (it.mnemonic == ".workgroup") {
      lanes_ = number_in(it.sources[0]) * number_in(it.sources[1]) * number_in(it.sources[2]);
    } else if (it.mnemonic == ".memory") {
      memories_["workgroup"].resize(number_in(it.field("shared")));
      memories_["function"].resize(number_in(it.field("scratch")));
    } else if (it.mnemonic == ".constant") {
      for (uint32_t shift = 0; shift < 32; shift += 8)
        memories_["constant"].push_back(number_in(it.sources[0]) >> shift);
    } else if (it.mnemonic == ".binding") {
      for (const std::string_view kind : {"uniform", "storage", "image", "sampler"}) {
        for (uint32_t i = 0; it.fields.contains(kind) && i < number_in(it.field("count")); ++i)
          slots_[{kind, number_in(it.field(kind)) + i}] = {number_in(it.field("set")),
                                                           number_in(it.field("binding")), i};
      }
    }
  }

  WordList read(std::string_view operand) const {
    WordList words;
    for (const std::string_view word : split(operand, ":")) {
      if (word.starts_with('r') && !registers_.contains(word))
        stop(std::string(word) + " is read before it is written");
      words.push_back(word.starts_with('r') ? registers_.at(word) : number_in(word));
    }
    return words;
  }

  Descriptor &descriptor(std::string_view kind, std::string_view slot) {
    return descriptors_.at(slots_.at({kind, read(slot)[0]}));
  }

  void execute(const ListedInstruction &it) {
    if (it.mnemonic == "jump" || it.mnemonic == "jz") {
      if (it.mnemonic == "jump" || read(it.sources[0])[0] == 0)
        next_ = labels_.at(it.sources.back());
      return;
    }
    const WordList results = results_of(it);
    for (size_t i = 0; i < it.results.size(); ++i)
      registers_[it.results[i]] = results.at(i);
  }

  WordList results_of(const ListedInstruction &it) {
    const std::string_view op = it.mnemonic;
    WordList in;
    for (const std::string_view source : it.sources)
      std::ranges::copy(read(source), std::back_inserter(in));
    in.resize(std::max<size_t>(in.size(), 3));
    if (const std::optional<uint32_t> result = compute(op, in[0], in[1], in[2]))
      return {*result};
    if (const std::optional<uint32_t> result = compute_alone(op, in[0]); result && lanes_ == 1)
      return {*result};
    if (op == "unpackh")
      return {*compute("htof", in[0] & 0xffff, 0, 0), *compute("htof", in[0] >> 16, 0, 0)};
    if (op == "spill")
      return {stack_[in[0]] = in[1]};
    if (op == "fill")
      return {stack_.at(in[0])};
    if (op == "in")
      return {system_value(it.field("builtin"))};
    if (op == "size.buffer")
      return {static_cast<uint32_t>(descriptor(it.field("storage"), it.sources[0]).buffer->size())};
    if (op.ends_with(".buffer"))
      return access(it, descriptor(it.field("storage"), it.sources[0]).buffer.value(), 1);
    if (op == "ld" || op == "st" || op == "atom")
      return access(it, memories_.at(it.field("storage")), 0);
    if (op.ends_with(".image"))
      return access_image(it, descriptor("image", it.sources[0]).image.value());
    if (it.fields.contains("texture") && it.field("dim") == "2d")
      return texture(it, descriptor("image", it.field("texture")).image.value());
    stop("it cannot run `" + std::string(it.text) + "`");
  }

  uint32_t system_value(std::string_view name) const {
    if (name == "local_invocation_index" || (name == "subgroup_invocation_id" && lanes_ <= 16))
      return lane_;
    if (name != "workgroup_id" && name != "base_workgroup")
      stop("it has no " + std::string(name));
    return 0;
  }

  // `first` is the number of the source that has the offset.
  WordList access(const ListedInstruction &it, std::vector<uint8_t> &memory, size_t first) const {
    const size_t size = number_in(it.field("bits", "32")) / 8;
    const size_t offset = read(it.sources[first])[0];
    WordList data = it.sources.size() > first + 1 ? read(it.sources[first + 1]) : WordList();
    WordList loaded(it.results.size());
    if (offset + size * std::max(data.size(), loaded.size()) > memory.size())
      stop("`" + std::string(it.text) + "` is out of bounds");
    for (size_t i = 0; i < loaded.size(); ++i)
      std::memcpy(&loaded[i], &memory[offset + i * size], size);
    if (it.mnemonic.starts_with("atom") && !data.empty())
      data[0] = compute(it.field("op"), loaded.at(0), data[0], 0).value();
    for (size_t i = 0; i < data.size(); ++i)
      std::memcpy(&memory[offset + i * size], &data[i], size);
    return loaded;
  }

  static TexelAddress inside(const Image &image, uint32_t x, uint32_t y) {
    if (x >= image.width || y >= image.height)
      stop("a texel is outside its image");
    return {x, y};
  }

  // As docs/reference/conventions.md has them.
  static WordList words_of(const ListedInstruction &it, const std::array<double, 4> &texel) {
    const bool is_float = it.field("texel") == "float", is_packed = it.field("packing") == "16";
    WordList words;
    for (const double channel : texel)
      words.push_back(!is_float   ? static_cast<uint32_t>(static_cast<int64_t>(channel))
                      : is_packed ? half_of(channel)
                                  : bits_of(channel));
    if (!is_packed)
      return words;
    return {(words[0] & 0xffff) | words[1] << 16, (words[2] & 0xffff) | words[3] << 16};
  }

  WordList access_image(const ListedInstruction &it, Image &image) const {
    if (it.mnemonic == "size.image")
      return {image.width, image.height};
    const WordList at = read(it.sources[1]);
    const TexelAddress address = inside(image, at.at(0), at.at(1));
    if (it.mnemonic == "ld.image" && !it.fields.contains("raw"))
      return words_of(it, image.read(address));
    if (it.mnemonic != "st.image" || !it.fields.contains("raw"))
      stop("it cannot run `" + std::string(it.text) + "`");
    const size_t size = image.byte_count() / image.texel_count();
    std::memcpy(&image.bytes[image.texel_index(address) * size], read(it.sources[4]).data(), size);
    return {};
  }

  WordList texture(const ListedInstruction &it, const Image &image) {
    if (it.mnemonic == "tex.size")
      return {image.width, image.height};
    const WordList coord = read(it.field("coord")), offset = read(it.field("offset", "0:0"));
    if (it.mnemonic == "fetch")
      return words_of(it, image.read(inside(image, coord[0] + offset[0], coord[1] + offset[1])));

    const Sampler &sampler = descriptor("sampler", it.field("sampler")).sampler.value();
    if (sampler.mag_filter != SamplerFilter::nearest || image.levels != 1)
      stop("it has only nearest filtering of one level");
    const auto texel_at = [&](double dx, double dy) {
      const auto index = [&](size_t axis, int64_t size, double shift) -> uint32_t {
        const auto i = static_cast<int64_t>(std::floor(as_float(coord[axis]) * size + shift)) +
                       static_cast<int32_t>(offset[axis]);
        return sampler.wrap[axis] == SamplerWrap::repeat ? (i % size + size) % size
                                                         : std::clamp<int64_t>(i, 0, size - 1);
      };
      std::array texel = image.read({index(0, image.width, dx), index(1, image.height, dy)});
      if (it.fields.contains("compare"))
        texel = {passes(sampler.compare.value(), as_float(read(it.field("compare"))[0]), texel[0])};
      return texel;
    };
    if (it.mnemonic == "sample")
      return words_of(it, texel_at(0, 0));
    if (it.mnemonic != "gather")
      stop("it cannot run `" + std::string(it.text) + "`");
    const uint32_t channel = number_in(it.field("component")); // in Broadcom's order
    return words_of(it, {texel_at(-0.5, -0.5)[channel], texel_at(0.5, -0.5)[channel],
                         texel_at(-0.5, 0.5)[channel], texel_at(0.5, 0.5)[channel]});
  }

  static double passes(CompareOp compare, double reference, double depth) {
    if (compare != CompareOp::less && compare != CompareOp::greater)
      stop("it has only the comparisons less and greater");
    return (compare == CompareOp::less ? reference < depth : reference > depth) ? 1 : 0;
  }

  std::map<Binding, Descriptor> descriptors_;
  std::vector<ListedInstruction> code_;
  std::map<std::string_view, size_t> labels_;
  std::map<std::pair<std::string_view, uint32_t>, Binding> slots_;
  std::map<std::string_view, std::vector<uint8_t>> memories_;
  uint32_t lanes_ = 1;

  uint32_t lane_ = 0;
  size_t next_ = 0;
  std::map<std::string_view, uint32_t> registers_;
  std::map<uint32_t, uint32_t> stack_;
};

} // namespace

Results simulate(const std::string &listing, std::map<Binding, Descriptor> descriptors) {
  return Simulator(listing, std::move(descriptors)).run();
}

} // namespace weft::test
