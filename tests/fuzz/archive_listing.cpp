// Writes the container of a Fossilize archive, and its modules.
#include "tests/fuzz/archive_listing.h"

#include "tools/input/archive.h"
#include "tools/input/text.h"

#include <fmt/format.h>
#include <zlib.h>

namespace weft::fuzz {

namespace {

std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string stored(size, '\0');
  compress(reinterpret_cast<Bytef *>(stored.data()), &size, tools::as_bytes(bytes).data(),
           bytes.size());
  return stored.substr(0, size);
}

} // namespace

std::string archive_from_listing(std::string_view listing, bool compress) {
  std::string archive = std::string(tools::archive_magic) + std::string(3, '\0') + '\6';
  while (listing.size() >= 3) {
    const size_t end = std::min(listing.find("\n@", 3), listing.size());
    const std::string_view payload = listing.substr(3, end - 3);
    const std::string stored = compress ? deflated(payload) : std::string(payload);
    const uint64_t crc = compress && listing[1] % 2 != 0
                             ? crc32_z(0, tools::as_bytes(stored).data(), stored.size())
                             : 0;
    archive += fmt::format("{:0>24}{:0>16}", listing[1], listing[2]);
    for (const uint64_t word :
         std::initializer_list<uint64_t>{stored.size(), compress ? 2U : 1U, crc, payload.size()}) {
      for (uint32_t i = 0; i < 4; ++i)
        archive += static_cast<char>(word >> 8 * i);
    }
    archive += stored;
    listing.remove_prefix(std::min(end + 1, listing.size()));
  }
  return archive;
}

std::string module_listing(char hash, std::span<const uint32_t> words) {
  std::string varints;
  for (uint32_t word : words) {
    for (; word >= 0x80; word >>= 7)
      varints += static_cast<char>(word | 0x80);
    varints += static_cast<char>(word);
  }
  return fmt::format(R"(@4{0}{{"version":6,"shaderModules":{{"{0:0>16}":)"
                     R"({{"varintOffset":0,"varintSize":{1},"codeSize":{2}}}}}}})",
                     hash, varints.size(), words.size_bytes()) +
         '\0' + varints + '\n';
}

} // namespace weft::fuzz
