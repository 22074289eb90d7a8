// A C++ program that uses an installed Weft: it lowers the shader in the named file for v3d.
#include <weft/ir.h>
#include <weft/pipeline.h>
#include <weft/spirv.h>

#include <fstream>
#include <iostream>

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  std::vector<uint32_t> words;
  std::ifstream file(argv[1], std::ios::binary);
  for (uint32_t word = 0; file.read(reinterpret_cast<char *>(&word), sizeof word);)
    words.push_back(word);

  weft::Context context;
  const weft::Result<std::string> text = weft::attempt([&] {
    const weft::Target target = weft::builtin_target("v3d").value();
    weft::Shader shader = weft::read_spirv(context, words).value();
    weft::run_standard_pipeline(shader, {.target = &target}).value();
    return weft::print(shader);
  });
  std::cout << (text ? *text : text.error().message());
  return text ? 0 : 1;
}
