/* The conditions files of a pixeltrack-standalone data folder are little-endian memory dumps. */
#ifndef PLUGINS_PIXEL_DUMP_H
#define PLUGINS_PIXEL_DUMP_H

#include <hetreco/io.h>
#include <hetreco/math.h>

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

static inline float dump_f32(const struct dump *dump, size_t offset)
{
    return hr_from_bits(dump_u32(dump, offset));
}

static inline bool dump_load(struct dump *dump, hr_batch *batch, const char *path)
{
    dump->path = path;
    dump->bytes = path ? hr_read_file(batch, path, &dump->size) : NULL;
    return dump->bytes;
}

/* These files have no magic number, so their length is the first sign of the right kind. */
static inline bool dump_has_size(const struct dump *dump, hr_batch *batch, const char *kind,
                                 size_t expected)
{
    if (dump->size != expected)
        hr_fail(batch, "%s: truncated, or not %s: it has %zu bytes, but needs %zu", dump->path,
                kind, dump->size, expected);
    return dump->size == expected;
}

/* Reads a file that ends with a 32-bit count, at `count_offset`, and so many items. */
static inline bool dump_read(struct dump *dump, hr_batch *batch, const char *path, const char *kind,
                             size_t count_offset, size_t item_size)
{
    if (!dump_load(dump, batch, path))
        return false;
    size_t expected = count_offset + sizeof(uint32_t);
    if (dump->size >= expected)
        expected += item_size * dump_u32(dump, count_offset);
    return dump_has_size(dump, batch, kind, expected);
}

#endif
