/* A Vulkan program to try the layer on. It runs one workgroup of a compute shader on a buffer of
 * the numbers 0 to 3, and prints the buffer. It does not use Weft.
 *
 *   cc dispatch.c -lvulkan -o dispatch
 *   ./dispatch squares.spv
 */
#include <vulkan/vulkan.h>

#include <stdio.h>
#include <stdlib.h>

enum { number_count = 4 };

static VkPhysicalDevice gpu;
static VkDevice device;

static void check(VkResult result) {
  if (result < VK_SUCCESS) {
    fprintf(stderr, "dispatch: Vulkan error %d\n", result);
    exit(1);
  }
}

/* Takes the first GPU and its first queue family, which has compute on every common driver. */
static void create_device(VkInstance instance) {
  uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &gpu));
  check(count != 0 ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue};
  check(vkCreateDevice(gpu, &info, NULL, &device));
}

static VkDeviceMemory create_buffer(VkBuffer *buffer) {
  const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .size = number_count * sizeof(uint32_t),
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  check(vkCreateBuffer(device, &info, NULL, buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, *buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(gpu, &offered);
  /* Vulkan promises such a type for every plain buffer. */
  const VkFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (offered.memoryTypes[type].propertyFlags & wanted) != wanted)
    ++type;
  const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = needs.size,
                                           .memoryTypeIndex = type};
  VkDeviceMemory memory;
  check(vkAllocateMemory(device, &allocation, NULL, &memory));
  check(vkBindBufferMemory(device, *buffer, memory, 0));
  return memory;
}

static VkDescriptorSet create_set(VkBuffer buffer, VkPipelineLayout *layout) {
  const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                VK_SHADER_STAGE_COMPUTE_BIT, NULL};
  const VkDescriptorSetLayoutCreateInfo set_info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = 1,
      .pBindings = &binding};
  VkDescriptorSetLayout set_layout;
  check(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
  const VkPipelineLayoutCreateInfo layout_info = {.sType =
                                                      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                  .setLayoutCount = 1,
                                                  .pSetLayouts = &set_layout};
  check(vkCreatePipelineLayout(device, &layout_info, NULL, layout));

  const VkDescriptorPoolSize size = {binding.descriptorType, 1};
  const VkDescriptorPoolCreateInfo pool_info = {.sType =
                                                    VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                .maxSets = 1,
                                                .poolSizeCount = 1,
                                                .pPoolSizes = &size};
  VkDescriptorSetAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &set_layout};
  check(vkCreateDescriptorPool(device, &pool_info, NULL, &allocation.descriptorPool));
  const VkDescriptorBufferInfo whole = {buffer, 0, VK_WHOLE_SIZE};
  VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                .descriptorCount = 1,
                                .descriptorType = binding.descriptorType,
                                .pBufferInfo = &whole};
  check(vkAllocateDescriptorSets(device, &allocation, &write.dstSet));
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return write.dstSet;
}

/* This is where the layer translates the shader. */
static VkPipeline create_pipeline(const char *path, VkPipelineLayout layout) {
  static uint32_t words[1 << 16];
  FILE *file = fopen(path, "rb");
  if (file == NULL) {
    perror(path);
    exit(1);
  }
  const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = fread(words, 1, sizeof words, file),
                                           .pCode = words};
  fclose(file);
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"},
      .layout = layout};
  check(vkCreateShaderModule(device, &module, NULL, &info.stage.module));
  VkPipeline pipeline;
  check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

static void run(VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set) {
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
  check(vkCreateCommandPool(device, &pool, NULL, &allocation.commandPool));
  VkCommandBuffer commands;
  check(vkAllocateCommandBuffers(device, &allocation, &commands));

  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                   VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &to_host, 0, NULL, 0, NULL);
  check(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(queue));
}

/* The end of the process frees the Vulkan objects. */
int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: dispatch SHADER.spv\n", stderr);
    return 2;
  }
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance instance;
  check(vkCreateInstance(&info, NULL, &instance));
  create_device(instance);

  VkBuffer buffer;
  void *mapped;
  check(vkMapMemory(device, create_buffer(&buffer), 0, VK_WHOLE_SIZE, 0, &mapped));
  uint32_t *numbers = mapped;
  for (uint32_t i = 0; i < number_count; ++i)
    numbers[i] = i;

  VkPipelineLayout layout;
  VkDescriptorSet set = create_set(buffer, &layout);
  run(create_pipeline(argv[1], layout), layout, set);
  for (uint32_t i = 0; i < number_count; ++i)
    printf("%u%c", numbers[i], i + 1 < number_count ? ' ' : '\n');
  return 0;
}
