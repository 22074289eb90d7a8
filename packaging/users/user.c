/* A C program that uses an installed Weft: it compiles the fragment shader in the named file. */
#include <weft/weft.h>

#include <stdio.h>

int main(int argc, char **argv) {
  static uint32_t words[1024];
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL)
    return 2;
  const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = fread(words, 1, sizeof words, file),
                                           .pCode = words};
  fclose(file);
  const VkPipelineShaderStageCreateInfo stage = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
      .pName = "main"};

  WeftContext *context = NULL;
  WeftShader *shader = NULL;
  if (weft_context_create(NULL, &context) != WEFT_SUCCESS)
    return 1;
  const WeftResult result = weft_compile(context, &stage, &module, NULL, &shader);
  puts(result == WEFT_SUCCESS ? "compiled" : weft_context_error(context));
  weft_shader_destroy(shader);
  weft_context_destroy(context);
  return result == WEFT_SUCCESS ? 0 : 1;
}
