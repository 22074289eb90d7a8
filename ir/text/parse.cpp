// Parses the statements of the text form, which docs/reference/ir.md describes.
#include "ir/text/spelling.h"
#include "ir/text/terms.h"
#include "ir/verify/unverified.h"

#include <weft/ir.h>
#include <weft/op_properties.h>

#include <algorithm>

namespace weft {

namespace {

class Parser {
public:
  // Notes in `text_lines` where each value was made.
  Parser(Scanner &in, Shader &shader, Vec<uint32_t> &text_lines)
      : in_(in), shader_(shader), builder_(shader), terms_(in, shader), text_lines_(text_lines),
        ops_(shader.context()), files_(shader.context()), homes_(shader.context()),
        open_(shader.context()), pending_(shader.context()), operands_(shader.context()) {
    for (const Op op : all_ops())
      ops_[op_info(op).name] = op;
    for (uint32_t number = 0; number < driver_op_count; ++number) {
      if (const OpInfo *const info = shader.context().find_intrinsic(driver_op(number)))
        ops_[info->name] = driver_op(number);
    }
  }

  void run() {
    shader_.set_entry_name("main");
    for (in_.skip_lines(); !in_.at_end(); in_.skip_lines()) {
      statement();
      text_lines_.resize(shader_.value_bound(), in_.line());
    }
    if (!open_.empty())
      in_.expected("'}'");
  }

private:
  // A param or a result that has been read, and is made later.
  struct Pending {
    std::string_view label;
    Type type;
    Attrs attrs;
    Name name;
  };
  struct Open {
    Value construct;
    Value opener; // of the region, or the switch while it is between cases
    Value last_case;
    uint32_t first_result; // in pending_
    SourceLine line;
  };
  // The region in which a label was defined.
  struct Home {
    uint32_t depth = 0;
    Value opener;
  };

  void statement() {
    if (!open_.empty() && in_.take('}'))
      return close_region();
    if (!open_.empty() && shader_.op(open_.back().opener) == Op::switch_)
      return open_case();
    if (in_.take("var"))
      variable();
    else if (in_.take("const"))
      constant();
    else if (!open_.empty())
      return instruction();
    else if (in_.take("function"))
      return open_function();
    else
      declaration();
    in_.expect_statement_end();
  }

  void declaration() {
    if (in_.take("entry")) {
      shader_.set_entry_name(in_.expect_string(room_));
    } else if (in_.take("mode")) {
      const auto mode = in_.expect_choice<Mode>("a mode");
      shader_.set_mode(mode, in_.take('=') ? in_.expect_number() : 1);
    } else if (in_.take("file")) {
      const std::string_view label = in_.expect_word("a file's label");
      files_[label] = terms_.text();
    } else if (in_.take("struct")) {
      structure();
    } else {
      in_.expected("entry, mode, file, struct, const, var or function");
    }
  }

  Name name_from(std::string_view label) { return shader_.add_text(name_in(label)); }

  void structure() {
    const std::string_view label = in_.expect_label('$');
    if (terms_.structs.find(label) != nullptr)
      malformed("$", excerpt(label), " is already defined");
    const bool block = in_.take("block");
    Name name = name_from(label);
    terms_.take_name(name);
    in_.expect('{');
    Vec<Member> members(shader_.context());
    for (in_.skip_lines(); !in_.take('}'); in_.skip_lines()) {
      Member member;
      member.name = in_.peek() == '"' ? terms_.text() : name_from(in_.expect_word("a member"));
      in_.expect(':');
      member.type = terms_.type();
      while (terms_.take_decoration(member.decorations)) {
      }
      if (!in_.take(','))
        in_.expect_statement_end();
      members.push_back(member);
    }
    terms_.structs[label] = shader_.add_struct(members, block, name);
  }

  // A label can be used again once its region has closed.
  void define(std::string_view label, Value v) {
    if (const Home *const home = homes_.find(label);
        home != nullptr && home->depth <= open_.size() &&
        (home->depth == 0 || open_[home->depth - 1].opener == home->opener))
      malformed("%", excerpt(label), " is already defined");
    homes_[label] = {open_.size(), open_.empty() ? Value{} : open_.back().opener};
    terms_.values[label] = v;
  }

  void variable() {
    const std::string_view label = in_.expect_label('%');
    in_.expect(':');
    const auto storage = in_.expect_choice<Storage>("a storage");
    const Type type = terms_.type();
    Variable variable{shader_.add_variable(type, storage), name_from(label)};
    while (terms_.take_decoration(variable.decorations) || terms_.take_name(variable.name)) {
    }
    if (in_.take('='))
      variable.initializer = terms_.operand();
    shader_.variable(variable.value) = variable;
    define(label, variable.value);
  }

  void constant() {
    const std::string_view label = in_.expect_label('%');
    in_.expect('=');
    const Value v = terms_.operand();
    if (!is_literal(shader_.op(v)))
      malformed("%", excerpt(label), " must be a constant");
    define(label, v);
  }

  // "%a: f32 relaxed, %b: i32"; with `arguments`, each is followed by "= operand".
  void declare_values(bool arguments) {
    do {
      Pending pending{in_.expect_label('%'), {}, {}, {}};
      pending.name = name_from(pending.label);
      in_.expect(':');
      pending.type = terms_.type();
      while (terms_.take_attribute(op_info(Op::param), pending.attrs) ||
             terms_.take_name(pending.name)) {
      }
      pending_.push_back(pending);
      if (arguments) {
        in_.expect('=');
        operands_.push_back(terms_.operand());
      }
    } while (in_.take(','));
  }

  // Returns where they start in pending_.
  uint32_t declare_params(bool arguments) {
    const uint32_t first = pending_.size();
    if (in_.take('(') && !in_.take(')')) {
      declare_values(arguments);
      in_.expect(')');
    }
    return first;
  }

  void define(const Pending &pending, Value v) {
    if (pending.name)
      shader_.set_name(v, pending.name);
    define(pending.label, v);
  }

  void make_params(uint32_t first) {
    for (const Pending &pending : pending_.from(first))
      define(pending, builder_.param(pending.type, pending.attrs));
    pending_.truncate(first);
  }

  // "at shader.frag:12" or "at 12", for what is made next.
  void source_line() {
    builder_.line = {};
    if (!in_.take("at"))
      return;
    Scanner ahead = in_;
    const std::string_view label = ahead.expect_word("a source line");
    if (ahead.take(':')) {
      in_ = ahead;
      if (files_.find(label) == nullptr)
        files_[label] = shader_.add_text(label);
      builder_.line.file = files_[label];
    }
    builder_.line.line = in_.expect_number();
  }

  std::string_view optional_label() { return in_.peek() == '@' ? in_.expect_label('@') : ""; }

  void enter(std::string_view label, Value construct, uint32_t first_result) {
    const uint32_t limit = shader_.context().limits.nesting;
    if (open_.size() > limit)
      over_limit(limit, "nested constructs", "nesting");
    in_.expect('{');
    if (!label.empty())
      terms_.constructs[label] = construct;
    open_.push_back({construct, construct, construct, first_result, builder_.line});
  }

  void open_function() {
    const std::string_view label = in_.expect_label('@');
    const Value *const earlier = terms_.constructs.find(label);
    if (earlier != nullptr && shader_.op(*earlier) == Op::function)
      malformed("@", excerpt(label), " is already defined");
    const uint32_t first_param = declare_params(false);
    const Type result = in_.take(':') ? terms_.type() : types::none;
    Name name = name_from(label);
    terms_.take_name(name);
    source_line();
    const Value function = builder_.begin_function(result);
    shader_.set_name(function, name);
    enter(label, function, first_param);
    make_params(first_param);
  }

  void open_construct(Op op, uint32_t first_result) {
    const std::string_view label = optional_label();
    const uint32_t first_param = op == Op::loop ? declare_params(true) : pending_.size();
    if (op == Op::if_ || op == Op::switch_)
      operands_.push_back(terms_.operand());
    Attrs attrs;
    while (terms_.take_attribute(op_info(op), attrs)) {
    }
    source_line();
    enter(label, builder_.begin(op, {}, operands_, attrs), first_result);
    make_params(first_param);
  }

  void open_case() {
    if (!in_.take("case"))
      in_.expected("'case' or '}'");
    const std::string_view label = optional_label();
    operands_.clear();
    bool is_default = false;
    while (in_.peek() != '(' && in_.peek() != '{' && in_.peek_word() != "at") {
      if (in_.take("default"))
        is_default = true;
      else
        operands_.push_back(terms_.operand());
      in_.take(',');
    }
    const uint32_t count = operands_.size();
    const uint32_t first_param = declare_params(true);
    source_line();
    in_.expect('{');
    Open &top = open_.back();
    top.opener = top.last_case = builder_.begin_case(top.last_case, operands_.from(0).first(count),
                                                     is_default, operands_.from(count));
    if (!label.empty())
      terms_.constructs[label] = top.opener;
    make_params(first_param);
  }

  void close_region() {
    Open &top = open_.back();
    const Op opener = shader_.op(top.opener);
    builder_.line = top.line;
    if (opener == Op::case_) {
      top.opener = top.construct;
      return;
    }
    if (opener == Op::if_ || opener == Op::loop) {
      top.opener = builder_.place(shader_.next_label(top.construct));
      if (in_.take(opener == Op::if_ ? "else" : "continuing")) {
        const uint32_t first_param = declare_params(false);
        in_.expect('{');
        return make_params(first_param);
      }
      if (opener == Op::loop)
        in_.expected("'continuing'");
      builder_.exit(top.construct);
    }
    const Open closed = open_.pop_back();
    text_lines_.resize(shader_.value_bound(), in_.line());
    text_lines_[builder_.end(closed.construct).id] = in_.line();
    make_params(closed.first_result);
    in_.expect_statement_end();
  }

  void instruction() {
    const uint32_t first_result = pending_.size();
    if (in_.peek() == '%') {
      declare_values(false);
      in_.expect('=');
    }
    const std::string_view word = in_.expect_word("an instruction");
    const Op *const op = ops_.find(word);
    if (op == nullptr)
      malformed("there is no op '", excerpt(word), "'");
    const Set<Trait> traits = shader_.info(*op).traits;
    if (traits.has_any({Trait::global, Trait::label}) || *op == Op::param || *op == Op::function)
      malformed("'", word, "' cannot stand here");
    operands_.clear();
    if (traits.has(Trait::opens))
      return open_construct(*op, first_result);
    if (pending_.size() > first_result + 1)
      malformed("only a construct has several results");
    plain_instruction(*op, pending_.size() > first_result ? pending_.pop_back() : Pending{});
  }

  void plain_instruction(Op op, Pending result) {
    const OpInfo &info = shader_.info(op);
    if (info.traits.has_any({Trait::jump, Trait::call}))
      target();
    Value sources[count_of<Source>] = {};
    while (!in_.at_statement_end()) {
      if (terms_.take_attribute(info, result.attrs) || terms_.take_name(result.name))
        continue;
      if (in_.peek_word() == "at")
        break;
      if (info.traits.has(Trait::texture))
        source(sources);
      else
        operands_.push_back(terms_.operand());
      in_.take(',');
    }
    for (uint32_t kind = 0; kind < count_of<Source>; ++kind) {
      if (!sources[kind])
        continue;
      operands_.push_back(sources[kind]);
      result.attrs |= attr::sources(static_cast<Source>(kind));
    }
    source_line();
    in_.expect_statement_end();
    const Value v = builder_.emit(op, result.type, operands_, result.attrs);
    if (!result.label.empty())
      define(result, v);
  }

  // "@label" or "@label(a, b)"
  void target() {
    operands_.push_back(terms_.construct());
    if (!in_.take('(') || in_.take(')'))
      return;
    do
      operands_.push_back(terms_.operand());
    while (in_.take(','));
    in_.expect(')');
  }

  void source(std::span<Value> sources) {
    const uint32_t kind = in_.expect_choice(names_of<Source>, "a texture's source or attribute");
    if (sources[kind])
      malformed("the source ", names_of<Source>[kind], " is given twice");
    in_.expect('=');
    sources[kind] = terms_.operand();
  }

  Scanner &in_;
  Shader &shader_;
  Builder builder_;
  TermParser terms_;
  Vec<uint32_t> &text_lines_;
  HashMap<std::string_view, Op> ops_;
  HashMap<std::string_view, Name> files_;
  HashMap<std::string_view, Home> homes_;
  Vec<Open> open_;
  Vec<Pending> pending_;
  Vec<Value> operands_;
  Vec<char> room_{shader_.context()};
};

Stage parse_header(Scanner &in) {
  in.skip_lines();
  if (!in.take("weft"))
    in.expected("'weft', which IR text starts with");
  const uint32_t version = in.expect_number();
  if (version == 0)
    malformed("IR text has no version 0");
  if (version > text_version)
    unsupported("the IR text has version ", version, ", and this Weft reads up to ", text_version);
  in.expect_statement_end();
  in.skip_lines();
  if (!in.take("stage"))
    in.expected("'stage'");
  const std::optional<Stage> stage = stage_from_name(in.peek_word());
  if (!stage)
    in.expected("a stage");
  in.expect_word("a stage");
  in.expect_statement_end();
  return *stage;
}

// Makes the error give a line of the text, and show it.
void point_at(Error &error, std::string_view text, uint32_t line) {
  for (uint32_t i = 1; i < line; ++i)
    text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  error.source = join({"line ", line});
  error.cause += "\n  " + excerpt(text.substr(0, text.find_last_not_of(" \t\r") + 1));
}

Shader parse_statements(Context &context, std::string_view text, Vec<uint32_t> &text_lines) {
  if (text.size() > context.limits.module_bytes)
    over_limit(context.limits.module_bytes, "bytes", "module_bytes");
  Scanner in(text);
  try {
    Shader shader(context, parse_header(in));
    Parser(in, shader, text_lines).run();
    return shader;
  } catch (Error &error) {
    point_at(error, text, in.line());
    throw;
  }
}

// The verifier gives the source line of what it refuses, so it is shown the text's lines instead.
Error locate_fault(Shader &shader, std::string_view text, const Vec<uint32_t> &text_lines) {
  for (uint32_t id = 1; id < text_lines.size(); ++id)
    shader.set_line({id}, {{}, text_lines[id]});
  Error error = verify(shader).error();
  const std::string_view source = error.source;
  if (const std::optional<uint64_t> line = whole_number(source.substr(source.find(':') + 1)))
    point_at(error, text, static_cast<uint32_t>(*line));
  return error;
}

} // namespace

Result<Shader> parse_unverified(Context &context, std::string_view text) {
  return attempt([&] {
    Vec<uint32_t> text_lines(context);
    return parse_statements(context, text, text_lines);
  });
}

Result<Shader> parse(Context &context, std::string_view text) {
  return attempt([&] {
    Vec<uint32_t> text_lines(context);
    Shader shader = parse_statements(context, text, text_lines);
    if (const Result<> verdict = verify(shader); !verdict)
      throw verdict.error().kind == ErrorKind::out_of_memory
          ? verdict.error()
          : locate_fault(shader, text, text_lines);
    return shader;
  });
}

bool is_ir_text(std::string_view text) {
  Scanner in(text);
  in.skip_lines();
  return in.take("weft") && is_digit(in.peek());
}

} // namespace weft
