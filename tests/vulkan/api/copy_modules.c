/* Shows that nothing in a shader is out of C's reach. It copies each entry point of each module as
 * it was read, and as several back ends take it, and compares each copy with its original.
 *
 *   copy-modules MODULE.spv...
 */
#include "copy_shader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 1 << 22, TARGET_COUNT = 3 };
static const char *const target_names[TARGET_COUNT] = {"scalar", "v3d", "nvk"};

static WeftContext *context;
static WeftTarget *targets[TARGET_COUNT];
static unsigned copies, refusals, failures;

static void report(const char *path, const char *form, const char *problem) {
  fprintf(stderr, "%s, %s: %s\n", path, form, problem);
  ++failures;
}

/* The text also has the names and the source lines, which equality leaves out. */
static void check_copy(const char *path, const char *form, WeftShader *original) {
  WeftShader *copy = NULL;
  bool equal = false;
  const char *texts[2];
  if (copy_shader(context, original, &copy) != WEFT_SUCCESS ||
      weft_shader_equal(original, copy, &equal) != WEFT_SUCCESS ||
      weft_shader_print(original, &texts[0]) != WEFT_SUCCESS ||
      weft_shader_print(copy, &texts[1]) != WEFT_SUCCESS)
    report(path, form, weft_context_error(context));
  else if (!equal || strcmp(texts[0], texts[1]) != 0)
    report(path, form, equal ? "the copy has other text" : "the copy is not equal");
  ++copies;
  weft_shader_destroy(copy);
  weft_shader_destroy(original);
}

/* Only `scalar` has to take every shader. */
static void check_stage(const char *path, const VkPipelineShaderStageCreateInfo *stage) {
  WeftShader *shader;
  if (weft_shader_read(context, stage, NULL, NULL, &shader) == WEFT_SUCCESS)
    check_copy(path, "as read", shader);
  else
    report(path, "as read", weft_context_error(context));
  for (size_t i = 0; i < TARGET_COUNT; ++i) {
    const WeftOptions options = {.size = sizeof options, .target = targets[i], .backend = true};
    const WeftResult result = weft_compile(context, stage, NULL, &options, &shader);
    if (result == WEFT_SUCCESS)
      check_copy(path, target_names[i], shader);
    else if (result == WEFT_ERROR_UNSUPPORTED && i != 0)
      ++refusals;
    else
      report(path, target_names[i], weft_context_error(context));
  }
}

static void check_module(const char *path) {
  static uint32_t words[MOST_WORDS];
  FILE *file = fopen(path, "rb");
  if (file == NULL) {
    report(path, "the file", "it cannot be opened");
    return;
  }
  const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = fread(words, 1, sizeof words, file),
                                           .pCode = words};
  fclose(file);
  VkPipelineShaderStageCreateInfo stage = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .pNext = &module};
  for (uint32_t i = 0;; ++i) {
    if (weft_module_entry_point(context, &module, i, &stage.stage, &stage.pName) != WEFT_SUCCESS)
      report(path, "the file", weft_context_error(context));
    if (stage.pName == NULL)
      return;
    check_stage(path, &stage);
  }
}

int main(int argc, char **argv) {
  if (weft_context_create(NULL, &context) != WEFT_SUCCESS)
    return 1;
  for (size_t i = 0; i < TARGET_COUNT; ++i) {
    if (weft_target_create(context, target_names[i], &targets[i]) != WEFT_SUCCESS)
      return 1;
  }
  for (int i = 1; i < argc; ++i)
    check_module(argv[i]);
  printf("%d modules: %u copies, %u failures; a target refused %u\n", argc - 1, copies, failures,
         refusals);
  for (size_t i = 0; i < TARGET_COUNT; ++i)
    weft_target_destroy(targets[i]);
  weft_context_destroy(context);
  return failures != 0 || copies == 0;
}
