/* A driver's front end in C: from a pipeline stage and layout, through the pipeline cache, to a
 * listing of scalar instructions.
 *
 *   cc front_end.c $(pkg-config --cflags --libs weft) -o front_end
 *   ./front_end shadow.frag.spv cache-folder
 */
#include <weft/weft.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static WeftContext *context;

static void check(WeftResult result) {
  if (result != WEFT_SUCCESS) {
    fprintf(stderr, "front_end: %s\n", weft_context_error(context));
    exit(1);
  }
}

/* Null where the file cannot be read. */
static void *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (file == NULL)
    return NULL;
  const long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  void *bytes = length > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length) : NULL;
  *size = bytes != NULL ? fread(bytes, 1, (size_t)length, file) : 0;
  fclose(file);
  return bytes;
}

/* What a driver does in vkCreatePipelineLayout. */
static WeftLayout *create_layout(void) {
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_FRAGMENT_BIT, NULL},
      {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL_GRAPHICS, NULL}};
  const VkDescriptorSetLayoutCreateInfo set = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = 2,
      .pBindings = bindings};
  const VkDescriptorSetLayoutCreateInfo *sets[] = {&set};
  const VkPushConstantRange push_constants = {VK_SHADER_STAGE_ALL_GRAPHICS, 0, 128};
  WeftLayout *layout;
  check(weft_layout_create(context, 1, sets, 1, &push_constants, &layout));
  return layout;
}

/* A cache that cannot be read or written only costs time. */
static WeftShader *compile_with_cache(const VkPipelineShaderStageCreateInfo *stage,
                                      const WeftOptions *options, const char *folder) {
  WeftCacheKey key;
  check(weft_cache_key(context, stage, NULL, options, &key));
  char name[2 * sizeof key.bytes + 1];
  for (size_t i = 0; i < sizeof key.bytes; ++i)
    snprintf(name + 2 * i, 3, "%02x", key.bytes[i]);
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);

  WeftShader *shader = NULL;
  size_t size;
  void *stored = read_file(path, &size);
  if (stored != NULL && weft_shader_load(context, &key, stored, size, &shader) != WEFT_SUCCESS)
    fprintf(stderr, "cache: %s\n", weft_context_error(context));
  free(stored);
  fprintf(stderr, "cache: %s\n", shader != NULL ? "hit" : "miss");
  if (shader != NULL)
    return shader;

  check(weft_compile(context, stage, NULL, options, &shader));
  const void *bytes;
  check(weft_shader_save(shader, &key, &bytes, &size));
  FILE *file = fopen(path, "wb");
  if (file != NULL) {
    fwrite(bytes, 1, size, file);
    fclose(file);
  }
  return shader;
}

/* A register is `r` where lanes may differ and `u` where they agree. */
static void print_value(const WeftShader *shader, WeftValue value) {
  const WeftInstruction it = weft_instruction(shader, value);
  uint64_t bits;
  if (weft_number(shader, value) != WEFT_NO_NUMBER)
    printf("%c%" PRIu32, weft_is_divergent(shader, value) ? 'r' : 'u', weft_number(shader, value));
  else if (!weft_constant(shader, value, 0, &bits))
    printf("%s%" PRIu32, it.op == WEFT_OP_VARIABLE ? "var" : "@", value);
  for (uint32_t i = 0; weft_constant(shader, value, i, &bits); ++i)
    printf("%s0x%" PRIx64, i == 0 ? "" : ":", bits);
}

static void print_attribute(const WeftShader *shader, WeftValue value, WeftAttribute attribute,
                            const char *name) {
  if (weft_attribute(shader, value, attribute) != 0)
    printf(" %s=%" PRIu64, name, weft_attribute(shader, value, attribute));
}

/* Instruction selection would be a switch on `it.op` in this loop. */
static void print_listing(const WeftShader *shader) {
  int depth = 0;
  for (WeftValue value = weft_next(shader, 0); value != 0; value = weft_next(shader, value)) {
    const WeftInstruction it = weft_instruction(shader, value);
    depth -= (it.traits >> WEFT_TRAIT_LABEL & 1) != 0;
    printf("%*s", 2 * depth, "");
    depth += (it.traits & (1U << WEFT_TRAIT_OPENS | 1U << WEFT_TRAIT_LABEL)) != 0 &&
             it.op != WEFT_OP_END;
    if (weft_number(shader, value) != WEFT_NO_NUMBER) {
      print_value(shader, value);
      printf(" = ");
    }
    int length;
    const char *name = weft_op_name(context, it.op, &length);
    printf("%.*s", length, name);
    if (it.type.components > 1)
      printf(".x%" PRIu32, it.type.components);
    if (it.op == WEFT_OP_IF || it.op == WEFT_OP_LOOP)
      printf(" @%" PRIu32, value);
    for (uint32_t i = 0; i < it.operand_count; ++i) {
      fputs(i == 0 ? " " : ", ", stdout);
      print_value(shader, weft_operand(shader, value, i));
    }
    print_attribute(shader, value, WEFT_ATTRIBUTE_INDEX, "index");
    print_attribute(shader, value, WEFT_ATTRIBUTE_LOCATION, "location");
    print_attribute(shader, value, WEFT_ATTRIBUTE_DREF, "dref");
    putchar('\n');
  }
}

int main(int argc, char **argv) {
  VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  void *code = argc == 3 ? read_file(argv[1], &module.codeSize) : NULL;
  if (code == NULL) {
    fprintf(stderr, "usage: front_end FRAGMENT_SHADER.spv CACHE_FOLDER\n");
    return 2;
  }
  module.pCode = code;
  const VkPipelineShaderStageCreateInfo stage = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .pNext = &module,
      .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
      .pName = "main"};

  if (weft_context_create(NULL, &context) != WEFT_SUCCESS)
    exit(1);
  WeftTarget *target;
  check(weft_target_create(context, "v3d", &target));
  WeftLayout *layout = create_layout();
  const WeftOptions options = {
      .size = sizeof options,
      .target = target,
      .layout = layout,
      .descriptors = WEFT_DESCRIPTORS_FLAT,
      .passes = WEFT_PASS_REMOVE_UNUSED_VARIABLES | WEFT_PASS_LOWER_MEMORY |
                WEFT_PASS_LOWER_INTERFACE | WEFT_PASS_EXPAND_FUNCTIONS | WEFT_PASS_SCALARIZE |
                WEFT_PASS_SIMPLIFY_ALGEBRA | WEFT_PASS_REDUCE_CONTROL_FLOW |
                WEFT_PASS_BOOLEAN_MASKS | WEFT_PASS_LEAVE_SSA,
      .select_elements = 16};
  WeftShader *shader = compile_with_cache(&stage, &options, argv[2]);

  const WeftInfo *info;
  uint32_t registers;
  check(weft_shader_info(shader, &info));
  check(weft_shader_analyze(shader, &registers));
  printf("; inputs: %" PRIu32 ", outputs: %" PRIu32 ", bindings: %" PRIu32 ", values: %" PRIu32
         "\n",
         info->input_count, info->output_count, info->binding_count, registers);
  print_listing(shader);

  weft_shader_destroy(shader);
  weft_layout_destroy(layout);
  weft_target_destroy(target);
  weft_context_destroy(context);
  free(code);
  return 0;
}
