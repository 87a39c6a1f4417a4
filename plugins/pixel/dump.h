/* The conditions files of a pixeltrack-standalone data folder are little-endian memory dumps. */
#ifndef PLUGINS_PIXEL_DUMP_H
#define PLUGINS_PIXEL_DUMP_H

#include <hetreco/io.h>

#include <string.h>

struct dump {
    const char *path, *bytes;
    size_t size;
};

static inline uint32_t dump_u32(const struct dump *dump, size_t offset)
{
    uint32_t value;
    memcpy(&value, dump->bytes + offset, sizeof value);
    return value;
}

/* Reads a file that ends with a 32-bit count, at `count_offset`, and so many items. These files
 * have no magic number, so their length is the first sign of the right kind. */
static inline bool dump_read(struct dump *dump, hr_batch *batch, const char *path, const char *kind,
                             size_t count_offset, size_t item_size)
{
    dump->path = path;
    dump->bytes = hr_read_file(batch, path, &dump->size);
    if (!dump->bytes)
        return false;
    size_t expected = count_offset + sizeof(uint32_t);
    if (dump->size >= expected)
        expected += item_size * dump_u32(dump, count_offset);
    if (dump->size != expected)
        hr_fail(batch, "%s: truncated, or not %s: it has %zu bytes, but needs %zu", path, kind,
                dump->size, expected);
    return dump->size == expected;
}

#endif
