// A call into SPIRV-Tools and its answer, as spirv_tools_client.cpp and spirv_tools_server.cpp pass
// them in a file. Each is one of these headers, and then the text or the words that go with it.
#pragma once

#include <cstdint>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace weft::test {

enum class Verb : uint32_t { parse_environment, assemble, disassemble, validate };

// The options of Verb::validate. The others take those of SPIRV-Tools.
enum ValidatorOption : uint32_t {
  scalar_block_layout = 1,
  workgroup_scalar_block_layout = 2,
  offset_texture_operand = 4,
  bitwise_at_any_width = 8,
};

struct Request {
  Verb verb;
  uint32_t environment;
  uint32_t options;
};

struct Answer {
  int32_t result; // an spv_result_t; after a failure, the text is the message
  uint32_t value; // the environment that was parsed, or where in the input the fault lies
};

template <class Header> struct Message {
  Header header;
  std::string body;

  static Message read(const std::string &path) {
    std::ostringstream stream;
    stream << std::ifstream(path, std::ios::binary).rdbuf();
    const std::string bytes = stream.str();
    Message message = {{}, bytes.substr(sizeof(Header))};
    std::memcpy(&message.header, bytes.data(), sizeof(Header));
    return message;
  }

  void write(const std::string &path) const {
    std::ofstream file(path, std::ios::binary);
    if (!(file.write(reinterpret_cast<const char *>(&header), sizeof header) << body << std::flush))
      throw std::runtime_error("cannot write " + path);
  }

  std::vector<uint32_t> words() const {
    std::vector<uint32_t> words(body.size() / 4);
    body.copy(reinterpret_cast<char *>(words.data()), 4 * words.size());
    return words;
  }
};

inline std::string bytes_of_words(const uint32_t *words, size_t count) {
  return {reinterpret_cast<const char *>(words), 4 * count};
}

} // namespace weft::test
