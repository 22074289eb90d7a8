// Prints the text form, which docs/reference/ir.md describes. It also shows IR that is not valid,
// as far as it can, since that is when one wants to look.
#include "ir/binary/inventory.h"
#include "ir/internals.h"
#include "ir/text/spelling.h"
#include "ir/text/type_name.h"
#include "support/fail.h"

#include <weft/hash_table.h>
#include <weft/ir.h>
#include <weft/op_properties.h>

#include <algorithm>
#include <charconv>

namespace weft {

namespace {

// Past this, indentation stops growing, so that the text stays linear in the shader.
constexpr size_t deepest_indent = 32;

// Gives out the labels of one namespace.
class Labeller {
public:
  explicit Labeller(Context &context) : counts_(context) {}
  Label operator()(std::string_view name) {
    const std::string_view stem = stem_of(name);
    return {stem, counts_[stem]++};
  }

private:
  HashMap<std::string_view, uint32_t> counts_;
};

// Zero is left out, except where it is a value like any other.
bool shows_zero(const AttributeInfo &attribute) {
  constexpr std::string_view names[] = {"index", "lanes", "dim", "atomic", "reduction"};
  return std::ranges::find(names, attribute.name) != std::end(names);
}

class Printer {
public:
  explicit Printer(const Shader &shader)
      : shader_(shader), inventory_(shader), uses_(shader), labels_(shader),
        struct_labels_(shader.context(), shader.type_table().size()), files_(shader.context()),
        file_labels_(shader.context()), value_labeller_(shader.context()),
        construct_labeller_(shader.context()) {
    for (const Value v : shader.walk()) {
      for (const Value operand : shader.operands(v))
        uses_[operand] += uses_[operand] < 2 ? 1 : 0;
    }
  }

  std::string run(std::vector<std::string> *lines = nullptr) {
    print_header();
    print_files();
    print_structs();
    print_constants();
    print_variables();
    for (const Value v : shader_.walk()) {
      const size_t start = text_.size();
      print_instruction(v);
      if (const size_t first = lines ? text_.find_first_not_of(" \n", start) : text_.npos;
          first != text_.npos)
        (*lines)[v.id] = text_.substr(first, text_.find('\n', first) - first);
    }
    return std::move(text_);
  }

private:
  template <class... Items> void put(const Items &...items) {
    (put_one(items), ...);
    // A long name or a deep type is spelled at each use, so a small shader may have a vast text.
    if (text_.size() > most_bytes_) [[unlikely]]
      over_limit(most_bytes_, "bytes of text", "module_bytes");
  }
  void put_one(std::string_view words) { text_ += words; }
  void put_one(uint64_t number) { text_ += std::to_string(number); }
  void put_one(const Label &label) { label.append_to(text_); }
  void put_one(Type type) { append_type(text_, shader_, type, struct_labels_); }
  void put_quoted(std::string_view bytes) { append_quoted(text_, bytes); }

  void blank_line() { text_ += text_.ends_with("\n\n") ? "" : "\n"; }
  void indent() { text_.append(2 * std::min(depth_, deepest_indent), ' '); }

  void put_choice(NameList names, uint64_t number) {
    if (number < names.size)
      put(names[static_cast<uint32_t>(number)]);
    else
      put(number);
  }

  void put_set(NameList names, uint64_t bits, std::string_view separator) {
    for (uint64_t left = bits; left != 0; left &= left - 1) {
      put(left == bits ? "" : separator);
      put_choice(names, std::countr_zero(left));
    }
  }

  // Where the label does not say it all.
  void put_name(const Label &label, Name name) {
    if (shader_.text(name) == label.stem)
      return;
    put(" name=");
    put_quoted(shader_.text(name));
  }

  void put_decorations(const Decorations &decorations) {
    for (uint32_t left = decorations.present().bits; left != 0; left &= left - 1) {
      const auto key = static_cast<Decoration>(std::countr_zero(left));
      put(" ", name_of(key), "=");
      put_choice(key == Decoration::builtin ? names_of<BuiltIn> : NameList{}, decorations.get(key));
    }
    put(decorations.qualifiers.empty() ? "" : " ");
    put_set(names_of<Qualifier>, decorations.qualifiers.bits, " ");
  }

  void print_header() {
    put("weft ", text_version, "\nstage ", stage_name(shader_.stage()), "\nentry ");
    put_quoted(shader_.entry_name());
    put("\n");
    for (const ModeValue &entry : shader_.modes()) {
      put("mode ", name_of(entry.mode));
      if (entry.mode == Mode::spirv_version) {
        char digits[8];
        put("=0x",
            std::string_view(digits, std::to_chars(digits, digits + 8, entry.value, 16).ptr));
      } else if (entry.value != 1 ||
                 (entry.mode >= Mode::frozen_defaults && entry.mode <= Mode::invocations)) {
        put("=", entry.value);
      }
      put("\n");
    }
  }

  // Params, labels other than cases, and an implied `else` have the line of their construct.
  bool shows_line(Value v) const {
    const Op op = shader_.op(v);
    return shader_.line(v).line != 0 && op != Op::param && !is_idle_else(shader_.previous(v)) &&
           (op == Op::case_ || !shader_.is(v, Trait::label));
  }

  void print_files() {
    Labeller labeller(shader_.context());
    for (const Value v : shader_.walk()) {
      const Name file = shader_.line(v).file;
      if (!shows_line(v) || !file || file_labels_[file.offset].given)
        continue;
      const std::string_view path = shader_.text(file);
      if (const Label *const known = files_.find(path)) {
        file_labels_[file.offset] = {*known, true};
        continue;
      }
      const std::string_view stem = stem_of(path.substr(path.find_last_of("/\\") + 1));
      const Label label = labeller(stem.empty() ? "source" : stem);
      files_[path] = label;
      file_labels_[file.offset] = {label, true};
      if (label.stem == path && label.number == 0)
        continue;
      put("file ", label, " ");
      put_quoted(path);
      put("\n");
    }
  }

  void put_line(Value v) {
    if (!shows_line(v))
      return;
    const SourceLine line = shader_.line(v);
    put(" at ");
    if (line.file)
      put(file_labels_[line.file.offset].label, ":");
    put(line.line);
  }

  void print_structs() {
    Labeller labeller(shader_.context());
    for (const Type type : inventory_.types()) {
      if (!type.is(Kind::struct_))
        continue;
      const TypeInfo &info = shader_.info(type);
      const Label label = struct_labels_[type.payload()] = labeller(shader_.text(info.name));
      blank_line();
      put("struct ", type, info.block ? " block" : "");
      put_name(label, info.name);
      put(" {\n");
      uint32_t index = 0;
      for (const Member &member : shader_.members(type))
        print_member(member, index++);
      put("}\n");
    }
  }

  void print_member(const Member &member, uint32_t index) {
    const std::string_view name = shader_.text(member.name);
    put("  ");
    if (name.empty())
      put(index);
    else if (stem_of(name) == name)
      put(name);
    else
      put_quoted(name);
    put(": ", member.type);
    put_decorations(member.decorations);
    put("\n");
  }

  // What could be large is spelled once, however often it is used.
  bool is_declared(Value constant) const {
    const Type type = shader_.type(constant);
    if (shader_.op(constant) == Op::string)
      return uses_[constant] > 1;
    return shader_.op(constant) == Op::composite && (!type.is_vector() || type.components() > 4);
  }

  void print_constants() {
    blank_line();
    for (const Value constant : inventory_.constants()) {
      if (!is_declared(constant))
        continue;
      put("const %", label(constant), " = ");
      put_literal(constant);
      put("\n");
    }
  }

  void print_variables() {
    blank_line();
    for (const Variable &variable : shader_.variables()) {
      const Type type = shader_.type(variable.value);
      put("var %", label(variable.value), ": ", name_of(type.storage()), " ",
          shader_.pointee(type));
      put_decorations(variable.decorations);
      put_name(label(variable.value), variable.name);
      if (variable.initializer) {
        put(" = ");
        put_operand(variable.initializer);
      }
      put("\n");
    }
  }

  bool is_construct(Value v) const {
    return shader_.is(v, Trait::opens) || shader_.op(v) == Op::case_;
  }

  Label label(Value v) {
    if (!labels_[v].given) {
      const Op op = shader_.op(v);
      const bool by_op = is_construct(v) && op != Op::function;
      const bool nameless = shader_.is(v, Trait::global) && op != Op::variable;
      const std::string_view name = by_op      ? shader_.info(op).name
                                    : nameless ? ""
                                               : shader_.text(shader_.name(v));
      labels_[v] = {(is_construct(v) ? construct_labeller_ : value_labeller_)(name), true};
    }
    return labels_[v].label;
  }

  void put_scalar(Value v) { append_scalar(text_, shader_.type(v), shader_.attrs(v).bits); }

  void put_literal(Value v) {
    const Op op = shader_.op(v);
    const Type type = shader_.type(v);
    if (op == Op::string)
      return put_quoted(shader_.string_text(v));
    if (op == Op::null || op == Op::undef)
      return put(shader_.info(op).name, "(", type, ")");
    if (op == Op::composite)
      return put_composite(v);
    const bool is_nan = (shader_.attrs(v).bits & 0x7fffffff) > 0x7f800000;
    const bool bare = type.is_bool() || type == types::i32 || type == types::u32 ||
                      (type == types::f32 && !is_nan);
    if (!bare)
      put(type, "(");
    put_scalar(v);
    put(!bare ? ")" : type == types::u32 ? "u" : "");
  }

  void put_composite(Value v) {
    Operands parts = shader_.operands(v);
    bool is_splat = shader_.type(v).is_vector() && !parts.empty();
    for (const Value part : parts)
      is_splat = is_splat && part == parts[0];
    if (is_splat)
      parts = parts.first(1);
    put(shader_.type(v), "(");
    for (uint32_t i = 0; i < parts.size(); ++i) {
      put(i == 0 ? "" : ", ");
      if (shader_.op(parts[i]) == Op::constant)
        put_scalar(parts[i]);
      else
        put_operand(parts[i]);
    }
    put(")");
  }

  void put_operand(Value v) {
    if (shader_.op(v) == Op::none)
      put("<removed>");
    else if (is_literal(shader_.op(v)) && !is_declared(v))
      put_literal(v);
    else
      put(is_construct(v) ? "@" : "%", label(v));
  }

  void put_list(Operands operands, std::string_view before, Set<Source> sources = {}) {
    uint32_t left = sources.bits;
    for (const Value operand : operands) {
      put(std::exchange(before, ", "));
      if (left != 0)
        put(name_of(static_cast<Source>(std::countr_zero(left))), "=");
      left &= left - 1;
      put_operand(operand);
    }
  }

  void put_operands(Value v) {
    const Operands operands = shader_.operands(v);
    if (shader_.is(v, Trait::texture))
      return put_list(operands, " ", shader_.get(v, attr::sources));
    if (operands.size() < 2 || !is_construct(operands[0]))
      return put_list(operands, " ");
    put_list(operands.first(1), " ");
    put_list(operands.from(1), "(");
    put(")");
  }

  void put_shuffle_mask(ShuffleMask mask, Type type) {
    const uint32_t count = type.is_plain() ? std::min(type.components(), 4U) : 1;
    for (uint32_t i = 0; i < count || mask.bits >> 3 * i != 0; ++i)
      put(i == 0 ? "[" : ",", mask[i]);
    put("]");
  }

  void put_attributes(Value v) {
    using Form = AttributeInfo::Form;
    for (const uint8_t number : shader_.info(shader_.op(v)).attributes()) {
      const AttributeInfo &attribute = all_attributes()[number];
      const uint64_t value = shader_.get(v, attribute.field);
      if ((value == 0 && !shows_zero(attribute)) ||
          (attribute.name == "sources" && shader_.is(v, Trait::texture)))
        continue;
      put(" ", attribute.name, attribute.form == Form::flag ? "" : "=");
      if (attribute.form == Form::set)
        put_set(attribute.values, value, "|");
      else if (attribute.form == Form::shuffle_mask)
        put_shuffle_mask(ShuffleMask(value), shader_.type(v));
      else if (attribute.form == Form::op && !op_info(static_cast<Op>(value)).name.empty())
        put(op_info(static_cast<Op>(value)).name);
      else if (attribute.form != Form::flag)
        put_choice(attribute.values, value);
    }
  }

  // "%a: f32 = 1.0, %b: i32 = %c"
  void put_params(Value opener, std::string_view before, std::string_view after,
                  std::optional<Operands> arguments = {}) {
    uint32_t count = 0;
    for (const Value param : shader_.params(opener)) {
      put(count == 0 ? before : ", ", "%", label(param), ": ", shader_.type(param));
      put_attributes(param);
      put_name(label(param), shader_.name(param));
      if (arguments && count < arguments->size()) {
        put(" = ");
        put_operand((*arguments)[count]);
      }
      ++count;
    }
    put(count == 0 ? "" : after);
  }

  void open_region(Value v) {
    put_line(v);
    put(" {\n");
    ++depth_;
  }

  void close_region() {
    depth_ -= depth_ != 0 ? 1 : 0;
    indent();
    put("}");
  }

  void put_keyword(Value v) {
    put(shader_.info(shader_.op(v)).name);
    if (uses_[v] != 0 || shader_.op(v) == Op::function)
      put(" @", label(v));
  }

  void print_function(Value v) {
    blank_line();
    put_keyword(v);
    put_params(v, "(", ")");
    if (shader_.type(v))
      put(": ", shader_.type(v));
    put_name(label(v), shader_.name(v));
    open_region(v);
  }

  void print_construct(Value v) {
    indent();
    put_params(shader_.end_of(v), "", " = ");
    put_keyword(v);
    if (shader_.op(v) == Op::loop)
      put_params(v, " (", ")", shader_.operands(v));
    else
      put_operands(v);
    put_attributes(v);
    open_region(v);
  }

  void close_case_before(Value label) {
    if (shader_.op(shader_.previous(label)) == Op::switch_)
      return;
    close_region();
    put("\n");
  }

  void print_case(Value v) {
    const Operands operands = shader_.operands(v);
    const uint32_t first = std::min(operands.size(), 1U);
    const uint32_t count = std::min(operands.size() - first, shader_.get(v, attr::labels));
    close_case_before(v);
    indent();
    put_keyword(v);
    put_list(operands.from(first).first(count), " ");
    put(shader_.get(v, attr::is_default) ? " default" : "");
    put_params(v, " (", ")", operands.from(first + count));
    open_region(v);
  }

  // An `else` that only leaves its `if` goes without saying.
  bool is_idle_else(Value v) const {
    const Value jump = shader_.next(v);
    return shader_.op(v) == Op::else_ && shader_.op(jump) == Op::exit &&
           shader_.operands(jump).size() == 1 &&
           shader_.operand(jump, 0) == shader_.construct_of(v);
  }

  void print_label(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::end && shader_.op(shader_.construct_of(v)) == Op::switch_)
      close_case_before(v);
    close_region();
    if (op == Op::end)
      return put("\n");
    put(" ", shader_.info(op).name);
    put_params(v, " (", ")");
    open_region(v);
  }

  void print_plain(Value v) {
    indent();
    if (shader_.type(v))
      put("%", label(v), ": ", shader_.type(v), " = ");
    put(shader_.info(shader_.op(v)).name);
    put_operands(v);
    put_attributes(v);
    if (shader_.type(v))
      put_name(label(v), shader_.name(v));
    put_line(v);
    put_member_name(v);
    put("\n");
  }

  // A comment, which the parser passes over. The shader need not be valid.
  void put_member_name(Value v) {
    const Op op = shader_.op(v);
    if ((op != Op::deref_member && op != Op::extract && op != Op::insert) ||
        shader_.operands(v).empty())
      return;
    Type whole = shader_.type(shader_.operand(v, 0));
    if (!is_valid(shader_, whole))
      return;
    whole = op == Op::deref_member ? shader_.pointee(whole) : whole;
    const uint32_t index = shader_.get(v, attr::index);
    if (!whole.is(Kind::struct_) || index >= shader_.child_count(whole) ||
        !shader_.members(whole)[index].name)
      return;
    put(" // ");
    constexpr size_t longest = 64;
    put_quoted(shader_.text(shader_.members(whole)[index].name).substr(0, longest));
  }

  void print_instruction(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::param || is_idle_else(v) || is_idle_else(shader_.previous(v)))
      return;
    if (op == Op::function)
      print_function(v);
    else if (op == Op::case_)
      print_case(v);
    else if (shader_.is(v, Trait::opens))
      print_construct(v);
    else if (shader_.is(v, Trait::label))
      print_label(v);
    else
      print_plain(v);
  }

  struct GivenLabel {
    Label label;
    bool given = false;
  };

  const Shader &shader_;
  Inventory inventory_;
  ValueMap<uint8_t> uses_; // none, one or more
  ValueMap<GivenLabel> labels_;
  Vec<Label> struct_labels_;
  HashMap<std::string_view, Label> files_;    // by path
  HashMap<uint64_t, GivenLabel> file_labels_; // by Name
  Labeller value_labeller_;
  Labeller construct_labeller_;
  size_t most_bytes_ = size_t{shader_.context().limits.module_bytes} / 2 * 3;
  size_t depth_ = 0;
  std::string text_;
};

} // namespace

std::string print(const Shader &shader) { return Printer(shader).run(); }

std::vector<std::string> print_instructions(const Shader &shader) {
  std::vector<std::string> lines(shader.value_bound());
  Printer(shader).run(&lines);
  return lines;
}

} // namespace weft
