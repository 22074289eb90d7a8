/* Compiles a shader for v3d, and prints what a back end would select instructions from.
 * docs/guides/driver.md explains each step. */
#include <weft/weft.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static WeftContext *context;

static void check(WeftResult result) {
  if (result != WEFT_SUCCESS) {
    fprintf(stderr, "walk: %s\n", weft_context_error(context));
    exit(1);
  }
}

/* A driver gets this structure from the application. */
static VkShaderModuleCreateInfo read_module(const char *path) {
  static uint32_t words[1 << 20];
  FILE *file = fopen(path, "rb");
  if (file == NULL) {
    perror(path);
    exit(1);
  }
  const size_t size = fread(words, 1, sizeof words, file);
  fclose(file);
  return (VkShaderModuleCreateInfo){
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = words};
}

static WeftPipeline *compile(const WeftTarget *target, const VkShaderModuleCreateInfo *module) {
  VkPipelineShaderStageCreateInfo stage = {0};
  stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  check(weft_module_entry_point(context, module, 0, &stage.stage, &stage.pName));

  const WeftOptions options = {.size = sizeof options, .target = target, .backend = true};
  WeftPipeline *pipeline;
  check(weft_pipeline_compile(context, 1, &stage, module, &options, &pipeline));
  return pipeline;
}

static void print_operand(const WeftShader *shader, WeftValue operand) {
  uint64_t bits;
  if (weft_constant(shader, operand, 0, &bits))
    printf(" 0x%" PRIx64, bits);
  else
    printf(" v%" PRIu32, operand);
}

static void print_instructions(const WeftShader *shader) {
  for (WeftValue v = weft_next(shader, 0); v != 0; v = weft_next(shader, v)) {
    const WeftInstruction it = weft_instruction(shader, v);
    int length;
    const char *name = weft_op_name(context, it.op, &length);
    printf("v%" PRIu32 " = %.*s", v, length, name);
    switch (it.op) {
    case WEFT_OP_LOAD_INPUT:
      printf(" location=%" PRIu64, weft_attribute(shader, v, WEFT_ATTRIBUTE_LOCATION));
      printf(" component=%" PRIu64, weft_attribute(shader, v, WEFT_ATTRIBUTE_FIRST_COMPONENT));
      break;
    case WEFT_OP_TEX:
      print_operand(shader, weft_texture_source(shader, v, WEFT_SOURCE_TEXTURE_INDEX));
      print_operand(shader, weft_texture_source(shader, v, WEFT_SOURCE_COORD));
      if (weft_attribute(shader, v, WEFT_ATTRIBUTE_DREF))
        print_operand(shader, weft_texture_source(shader, v, WEFT_SOURCE_COMPARATOR));
      break;
    default:
      for (uint32_t i = 0; i < it.operand_count; ++i)
        print_operand(shader, weft_operand(shader, v, i));
    }
    putchar('\n');
  }
}

static void print_bindings(WeftShader *shader) {
  const WeftInfo *info;
  check(weft_shader_info(shader, &info));
  for (uint32_t i = 0; i < info->binding_count; ++i) {
    const WeftBinding *binding = &info->bindings[i];
    uint32_t slot;
    if (weft_decoration(shader, binding->variable, WEFT_DECORATION_SLOT, &slot))
      printf("set %" PRIu32 " binding %" PRIu32 ": slot %" PRIu32 "\n", binding->set,
             binding->binding, slot);
  }
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: walk SHADER.spv\n", stderr);
    return 2;
  }
  if (weft_context_create(NULL, &context) != WEFT_SUCCESS)
    return 1;
  WeftTarget *target;
  check(weft_target_create(context, "v3d", &target));

  const VkShaderModuleCreateInfo module = read_module(argv[1]);
  WeftPipeline *pipeline = compile(target, &module);
  WeftShader *shader = weft_pipeline_shader(pipeline, 0);
  print_instructions(shader);
  print_bindings(shader);

  weft_pipeline_destroy(pipeline);
  weft_target_destroy(target);
  weft_context_destroy(context);
  return 0;
}
