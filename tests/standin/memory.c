/* Device memory, which has addresses of its own, and pinned host memory. */
#include "standin.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ALLOCATIONS = 1 << 20, PAGE = 4096 };

/* A number is never used twice, so an address that was freed stays invalid. */
static struct allocation allocations[MAX_ALLOCATIONS];
static size_t allocation_count = MAX_SHARED_VARIABLES;

static struct pinned {
    struct pinned *next;
    char *bytes;
    size_t size;
} * pinned_blocks;

static void empty(struct allocation *allocation)
{
    free(allocation->bytes);
    free(allocation->by_word);
    free(allocation->by_byte);
    *allocation = (struct allocation){0};
}

static void fill(struct allocation *allocation, struct device *device, size_t size)
{
    if (allocation->size != size) {
        empty(allocation);
        *allocation = (struct allocation){.bytes = host_memory(size), .size = size};
    }
    allocation->device = device;
    memset(allocation->bytes, GARBAGE, size);
}

enum status memory_query(size_t *free_bytes, size_t *total_bytes)
{
    if (!current_device)
        return INVALID_CONTEXT;
    *total_bytes = current_device->total_bytes;
    *free_bytes = *total_bytes - current_device->used_bytes;
    return SUCCESS;
}

enum status memory_allocate(uint64_t *address, size_t size)
{
    struct device *device = current_device;
    if (!device || size == 0)
        return device ? INVALID_VALUE : INVALID_CONTEXT;
    if (size > device->total_bytes - device->used_bytes || allocation_count == MAX_ALLOCATIONS)
        return OUT_OF_MEMORY;
    device->used_bytes += size;
    device->allocations++;
    live_objects++;
    *address = DEVICE_TAG | (uint64_t)allocation_count << OFFSET_BITS;
    fill(&allocations[allocation_count++], device, size);
    return SUCCESS;
}

size_t memory_offset(uint64_t address)
{
    return address & ((UINT64_C(1) << OFFSET_BITS) - 1);
}

struct allocation *memory_find(const struct device *device, uint64_t address, size_t size)
{
    const uint64_t number = (address ^ DEVICE_TAG) >> OFFSET_BITS;
    if (number >= allocation_count)
        return NULL;
    struct allocation *allocation = &allocations[number];
    const bool holds = allocation->bytes && memory_offset(address) + size <= allocation->size;
    return holds && allocation->device == device ? allocation : NULL;
}

enum status memory_release(uint64_t address)
{
    struct allocation *allocation = memory_find(current_device, address, 1);
    if (!allocation || memory_offset(address) != 0)
        return complain(INVALID_VALUE, "freeing what this device did not allocate");
    streams_finish(current_device);
    current_device->used_bytes -= allocation->size;
    live_objects--;
    empty(allocation);
    return SUCCESS;
}

void memory_prepare_shared(struct device *device, const uint64_t *sizes)
{
    for (size_t i = 0; sizes[i] > 0; i++) {
        fill(&allocations[i], device, sizes[i]);
        allocations[i].is_shared = true;
    }
}

enum status memory_allocate_pinned(void **block, size_t size)
{
    if (!current_device)
        return INVALID_CONTEXT;
    if (posix_memalign(block, PAGE, size) != 0)
        return OUT_OF_MEMORY;
    struct pinned *pinned = host_memory(sizeof *pinned);
    *pinned = (struct pinned){pinned_blocks, memset(*block, GARBAGE, size), size};
    pinned_blocks = pinned;
    current_device->allocations++;
    live_objects++;
    return SUCCESS;
}

enum status memory_release_pinned(void *block)
{
    struct pinned **link = &pinned_blocks;
    while (*link && (*link)->bytes != block)
        link = &(*link)->next;
    struct pinned *pinned = *link;
    if (!pinned)
        return complain(INVALID_VALUE, "freeing host memory that is not pinned");
    streams_finish(current_device);
    *link = pinned->next;
    free(pinned->bytes);
    free(pinned);
    live_objects--;
    return SUCCESS;
}

bool memory_is_pinned(const void *block, size_t size)
{
    for (const struct pinned *pinned = pinned_blocks; pinned; pinned = pinned->next) {
        const uintptr_t offset = (uintptr_t)block - (uintptr_t)pinned->bytes;
        if (offset < pinned->size && size <= pinned->size - offset)
            return true;
    }
    return false;
}
