#include "base/region.h"

#include <stdio.h>
#include <stdlib.h>

struct region_block {
    struct region_block *next;
    max_align_t data[];
};

void *region_alloc(struct region *region, size_t count, size_t item_size)
{
    struct region_block *block = NULL;
    if (item_size == 0 || count <= PTRDIFF_MAX / item_size)
        block = calloc(1, sizeof *block + count * item_size);
    if (!block) {
        log_failure(region->log, "out of memory");
        return NULL;
    }
    block->next = region->blocks;
    region->blocks = block;
    return block->data;
}

char *region_format(struct region *region, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = region_alloc(region, size, 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void region_free(struct region *region)
{
    while (region->blocks) {
        struct region_block *block = region->blocks;
        region->blocks = block->next;
        free(block);
    }
}
