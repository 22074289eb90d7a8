// Parses what the statements of IR text are made of: types, operands, attributes and decorations.
#include "ir/text/terms.h"

#include "ir/internals.h"
#include "ir/text/spelling.h"
#include "ir/text/type_name.h"
#include "ir/verify/typing.h"

namespace weft {

namespace {

// "f32" or "f32x4"; void for any other word.
Type plain_type_named(std::string_view word) {
  for (const ScalarName &scalar : scalar_names) {
    if (!word.starts_with(scalar.name))
      continue;
    const std::string_view rest = word.substr(scalar.name.size());
    if (rest.empty())
      return scalar.type;
    const uint64_t count = rest[0] == 'x' ? whole_number(rest.substr(1)).value_or(0) : 0;
    if (count >= 2 && count <= Type::count_mask >> Type::count_shift)
      return scalar.type.vector(static_cast<uint32_t>(count));
  }
  return {};
}

bool is_literal(std::string_view word) {
  return !word.empty() && (!is_letter(word[0]) || word == "true" || word == "false" ||
                           word == "inf" || word == "nan");
}

} // namespace

TermParser::TermParser(Scanner &in, Shader &shader)
    : structs(shader.context()), values(shader.context()), constructs(shader.context()), in_(in),
      shader_(shader), wrappers_(shader.context()), composites_(shader.context()),
      parts_(shader.context()), room_(shader.context()) {}

Type TermParser::type() {
  while (true) {
    if (in_.take("array")) {
      in_.expect('<');
      wrappers_.push_back(Storage::none);
    } else if (in_.take("ptr")) {
      in_.expect('<');
      wrappers_.push_back(in_.expect_choice<Storage>("a storage"));
      if (wrappers_.back() == Storage::none)
        malformed("a pointer needs a storage");
      in_.expect(',');
    } else {
      break;
    }
  }
  Type type = innermost_type();
  while (!wrappers_.empty()) {
    const Storage storage = wrappers_.pop_back();
    type = storage == Storage::none ? array_of(type) : shader_.pointer_to(type, storage);
    in_.expect('>');
  }
  return type;
}

Type TermParser::array_of(Type element) {
  uint32_t length = 0;
  bool more = in_.take(',');
  if (more && in_.peek_word() != "stride") {
    length = in_.expect_number();
    more = in_.take(',');
  }
  if (!more)
    return shader_.array_of(element, length);
  if (!in_.take("stride"))
    in_.expected("'stride'");
  in_.expect('=');
  return shader_.array_of(element, length, in_.expect_number());
}

Type TermParser::innermost_type() {
  if (in_.peek() == '$')
    return look_up(structs, '$', in_.expect_label('$'));
  if (plain_type_named(in_.peek_word()))
    return plain_type();
  const auto kind = in_.expect_choice<Kind>("a type");
  const Type bare = Type::make(kind);
  const Type type = bare.is_image()                    ? image_type(kind)
                    : kind == Kind::matrix             ? matrix_type()
                    : kind == Kind::cooperative_matrix ? cooperative_matrix_type()
                    : kind == Kind::tensor             ? tensor_type()
                                                       : bare;
  if (kind == Kind::struct_ || !is_valid(shader_, type))
    malformed("there is no such ", name_of(kind), " type");
  return type;
}

Type TermParser::plain_type() {
  const Type type = plain_type_named(in_.peek_word());
  const uint32_t limit = shader_.context().limits.vector_components;
  if (type.components() > limit)
    over_limit(limit, "components in a vector", "vector_components");
  if (!type || !is_valid(shader_, type))
    in_.expected("a scalar or vector type");
  in_.expect_word("a type");
  return type;
}

Type TermParser::image_type(Kind kind) {
  ImageType image;
  in_.expect('<');
  image.dim = in_.expect_choice<Dim>("a dimension");
  in_.expect(',');
  image.texel = plain_type();
  if (image.texel.is_vector() || !(image.texel.is_integer() || image.texel.is(Kind::float_)))
    malformed("an image's texel type is a float or an integer");
  while (in_.take(',')) {
    if (in_.take("arrayed")) {
      image.arrayed = true;
    } else if (in_.take("multisampled")) {
      image.multisampled = true;
    } else if (in_.take("storage")) {
      image.storage = true;
    } else if (in_.take("depth")) {
      in_.expect('=');
      image.depth = static_cast<uint8_t>(in_.expect_number(2));
    } else if (in_.take("format")) {
      in_.expect('=');
      image.format = in_.expect_choice<Format>("a format");
    } else {
      in_.expected("arrayed, multisampled, storage, depth or format");
    }
  }
  in_.expect('>');
  return Type::image(image).with_kind(kind);
}

Type TermParser::matrix_type() {
  in_.expect('<');
  const Type column = plain_type();
  if (!column.is(Kind::float_) || column.components() > 4)
    malformed("a matrix's column has two to four floats");
  in_.expect(',');
  const uint32_t columns = in_.expect_number(4);
  in_.expect('>');
  return Type::matrix(column, columns);
}

Type TermParser::cooperative_matrix_type() {
  CooperativeMatrixType matrix;
  in_.expect('<');
  matrix.element = plain_type();
  in_.expect(',');
  matrix.rows = in_.expect_number();
  in_.expect(',');
  matrix.columns = in_.expect_number();
  in_.expect(',');
  matrix.scope = in_.expect_choice<Scope>("a scope");
  in_.expect(',');
  matrix.use = in_.expect_choice<MatrixUse>("a, b, accumulator or any");
  in_.expect('>');
  return shader_.cooperative_matrix(matrix);
}

// tensor<f32, rank=2>, or with a shape, tensor<f32, 3, 4>
Type TermParser::tensor_type() {
  in_.expect('<');
  Type contents = plain_type();
  in_.expect(',');
  Vec<uint32_t> shape(shader_.context());
  uint32_t rank = 0;
  if (in_.take("rank")) {
    in_.expect('=');
    rank = in_.expect_number();
  } else {
    do
      shape.push_back(in_.expect_number());
    while (in_.take(','));
    rank = shape.size();
  }
  in_.expect('>');
  while (!shape.empty())
    contents = shader_.array_of(contents, shape.pop_back());
  return shader_.tensor(contents, rank);
}

Value TermParser::scalar(Type type, std::string_view word) {
  const std::optional<uint64_t> bits = scalar_bits(type, word);
  if (!bits)
    malformed("'", excerpt(word), "' is not a value of type ", type_name(shader_, type));
  return shader_.constant(type, *bits);
}

// Outside a composite, the spelling gives the type: true, 1, 1u, 1.0.
Value TermParser::bare_scalar(Type wanted) {
  const std::string_view word = in_.expect_word("a number");
  if (word.ends_with('u'))
    return scalar(types::u32, word.substr(0, word.size() - 1));
  if (wanted.is_scalar())
    return scalar(wanted, word);
  if (word == "true" || word == "false")
    return scalar(types::boolean, word);
  const bool is_float =
      !word.starts_with("0x") && word.find_first_of(".eEn") != std::string_view::npos;
  return scalar(is_float ? types::f32 : types::i32, word);
}

// Gives the operand, or none after opening a composite.
Value TermParser::begin_operand() {
  Type wanted;
  if (!composites_.empty()) {
    const Composite &top = composites_.back();
    const uint32_t index = parts_.size() - top.first_part;
    if (index >= shader_.child_count(top.type))
      malformed("the constant has too many parts");
    wanted = shader_.child_type(top.type, index);
  }
  if (in_.peek() == '%')
    return look_up(values, '%', in_.expect_label('%'));
  if (in_.peek() == '"')
    return shader_.string(in_.expect_string(room_));
  if (is_literal(in_.peek_word()))
    return bare_scalar(wanted);
  if (const bool is_null = in_.take("null"); is_null || in_.take("undef")) {
    in_.expect('(');
    const Type of = type();
    in_.expect(')');
    return is_null ? shader_.zero(of) : shader_.undef(of);
  }
  const std::string_view word = in_.peek_word();
  if (in_.peek() != '$' && word != "array" && word != "matrix" && !plain_type_named(word))
    in_.expected("an operand or an attribute of this op");
  const Type of = type();
  in_.expect('(');
  if (of.is_scalar()) {
    const Value v = scalar(of, in_.expect_word("a number"));
    in_.expect(')');
    return v;
  }
  composites_.push_back({of, parts_.size()});
  return in_.take(')') ? end_composite() : Value{};
}

Value TermParser::end_composite() {
  const Composite top = composites_.pop_back();
  if (top.type.is_vector() && parts_.size() == top.first_part + 1)
    parts_.resize(top.first_part + top.type.components(), parts_.back());
  for (uint32_t i = top.first_part; i < parts_.size(); ++i) {
    if (!shader_.is_constant(parts_[i]) && shader_.op(parts_[i]) != Op::undef)
      malformed("a constant's parts must be constants");
  }
  const Value v = shader_.composite(top.type, parts_.from(top.first_part));
  parts_.truncate(top.first_part);
  check_types(shader_, v);
  return v;
}

Value TermParser::operand() {
  while (true) {
    Value v = begin_operand();
    while (v) {
      if (composites_.empty())
        return v;
      parts_.push_back(v);
      if (in_.take(','))
        break;
      in_.expect(')');
      v = end_composite();
    }
  }
}

Value TermParser::construct() { return look_up(constructs, '@', in_.expect_label('@')); }

Name TermParser::text() { return shader_.add_text(in_.expect_string(room_)); }

uint64_t TermParser::attribute_value(const AttributeInfo &attribute) {
  using Form = AttributeInfo::Form;
  if (attribute.form == Form::flag)
    return 1;
  const auto choice = [&] {
    if (!attribute.values.find(in_.peek_word()))
      in_.expected(join({"a value of ", attribute.name}));
    return in_.expect_choice(attribute.values, attribute.name);
  };
  uint64_t value = 0;
  if (attribute.form == Form::choice) {
    value = choice();
  } else if (attribute.form == Form::set) {
    do
      value |= uint64_t{1} << choice();
    while (in_.take('|'));
  } else if (attribute.form == Form::shuffle_mask) {
    in_.expect('[');
    for (uint32_t i = 0; i == 0 || (i < 4 && in_.take(',')); ++i)
      value |= in_.expect_number(7) << 3 * i;
    in_.expect(']');
  } else if (const std::optional<Op> op =
                 attribute.form == Form::op ? op_from_name(in_.peek_word()) : std::nullopt) {
    in_.expect_word("an op");
    value = static_cast<uint64_t>(*op);
  } else {
    value =
        in_.expect_number(static_cast<uint32_t>(attribute.field.mask() >> attribute.field.shift));
  }
  return value;
}

bool TermParser::take_attribute(const OpInfo &info, Attrs &attrs) {
  for (const uint8_t number : info.attributes()) {
    const AttributeInfo &attribute = all_attributes()[number];
    // Only the "=" tells an attribute named "at" from a source line.
    Scanner ahead = in_;
    const bool is_implied = attribute.name == "sources" && info.traits.has(Trait::texture);
    if (!is_implied && ahead.take(attribute.name) &&
        (attribute.form == AttributeInfo::Form::flag || ahead.take('='))) {
      in_ = ahead;
      attrs.set(attribute.field, attribute_value(attribute));
      return true;
    }
  }
  return false;
}

bool TermParser::take_decoration(Decorations &decorations) {
  if (from_name<Qualifier>(in_.peek_word())) {
    decorations.qualifiers |= in_.expect_choice<Qualifier>("a qualifier");
    return true;
  }
  if (!from_name<Decoration>(in_.peek_word()))
    return false;
  const auto key = in_.expect_choice<Decoration>("a decoration");
  in_.expect('=');
  decorations.set(key, key == Decoration::builtin
                           ? in_.expect_choice(names_of<BuiltIn>, "a built-in")
                           : in_.expect_number());
  return true;
}

bool TermParser::take_name(Name &name) {
  if (!in_.take("name"))
    return false;
  in_.expect('=');
  name = text();
  return true;
}

} // namespace weft
