/* The cpu backend. A queue does its work at once, in the calling thread, and a launch is a call. */
#include "plugin/library.h"
#include "processor.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NAME_SIZE = 128 };

enum kernels { KERNELS_TUNED, KERNELS_PORTABLE };

struct cpu {
    enum isa isa;
    enum kernels kernels;
    bool isa_is_forced;
};

#define HR_SELF struct cpu
static const hr_field fields[] = {
    HR_PARAM(isa, "auto", .choices = ISA_CHOICES, .help = "the kernel images to load"),
    HR_PARAM(kernels, "tuned", .choices = "tuned, portable",
             .help = "portable runs the kernels of a GPU even where a module has faster ones"),
};

static uint32_t start(void *settings, struct refusal *refusal)
{
    const struct cpu *cpu = settings;
    if (cpu->isa <= processor_best_isa())
        return 1;
    char name[NAME_SIZE];
    processor_name(name, sizeof name);
    refusal->kind = REFUSAL_IMPOSSIBLE;
    snprintf(refusal->text, sizeof refusal->text, "isa = %s, but %s does not have it",
             isa_name(cpu->isa), name);
    return 0;
}

static void *open_cpu(void *settings, uint32_t index, struct device_info *info)
{
    (void)index;
    struct cpu *cpu = settings;
    char name[NAME_SIZE];
    processor_name(name, sizeof name);
    cpu->isa_is_forced = cpu->isa != ISA_AUTO;
    if (!cpu->isa_is_forced)
        cpu->isa = processor_best_isa();
    snprintf(info->description, sizeof info->description, "%s (%s)", name, isa_name(cpu->isa));
    /* With its outputs and constants, such a batch stays in a core's second-level cache. */
    info->batch_bytes = (size_t)128 << 10;
    info->batch_events = 1024;
    info->allows_run_cpu = cpu->kernels == KERNELS_TUNED;
    return cpu;
}

/* Huge pages spare the look-ups in large tables their TLB misses. Linux places a mapping on a huge
 * page's boundary only from version 6.7 on, so this maps more and trims it. */
static void *allocate(void *device, size_t bytes)
{
    (void)device;
    const size_t huge_page = (size_t)2 << 20;
    char *mapping =
        mmap(NULL, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    const size_t before = (huge_page - (uintptr_t)mapping % huge_page) % huge_page;
    if (before > 0)
        munmap(mapping, before);
    munmap(mapping + before + bytes, huge_page - before);
    madvise(mapping + before, bytes, MADV_HUGEPAGE);
    return mapping + before;
}

static void release(void *device, void *block, size_t bytes)
{
    (void)device;
    munmap(block, bytes);
}

static void *load_image(void *device, const char *folder, char error[BACKEND_TEXT_SIZE])
{
    const struct cpu *cpu = device;
    char path[PATH_MAX];
    /* A plugin's compiler may not have known the best level; any gives the same bits. */
    for (enum isa isa = cpu->isa;; isa--) {
        snprintf(path, sizeof path, "%s/cpu-%s.so", folder, isa_name(isa));
        if (cpu->isa_is_forced || isa == ISA_GENERIC || access(path, F_OK) == 0)
            return library_open(path, error);
    }
}

static void *create_queue(void *device, char error[BACKEND_TEXT_SIZE])
{
    (void)error;
    return device;
}

static void destroy_queue(void *queue)
{
    (void)queue;
}

static void fill(void *queue, void *memory, uint8_t byte, size_t bytes)
{
    (void)queue;
    memset(memory, byte, bytes);
}

static void copy(void *queue, void *to, const void *from, size_t bytes,
                 enum copy_direction direction)
{
    (void)queue, (void)direction;
    memcpy(to, from, bytes);
}

static void launch(void *queue, const struct launch *launch)
{
    (void)queue;
    void (*entry)(const void *self);
    memcpy(&entry, &launch->kernel, sizeof entry);
    entry(launch->self);
}

static const char *wait_for(void *queue)
{
    (void)queue;
    return NULL;
}

const struct backend hetreco_backend = {
    .version = PACKAGE_VERSION,
    .name = "cpu",
    .fields = HR_FIELDS(fields),
    .start = start,
    .open = open_cpu,
    .allocate = allocate,
    .release = release,
    .load_image = load_image,
    .unload_image = library_unload_image,
    .find_kernel = library_find_kernel,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .fill = fill,
    .copy = copy,
    .launch = launch,
    .wait = wait_for,
};
