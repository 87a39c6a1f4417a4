/* Finds the parts that `merge` is given, and reads their provenance. */
#include "base/shard_name.h"
#include "hdf5/attribute.h"
#include "merge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    struct parts *parts;
    struct part *part;
};

static bool is_hardware(const char *key)
{
    static const char *const keys[] = {"backend", "compiler", "device", "host", "processor"};
    for (size_t i = 0; i < HR_COUNT(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static bool begins_with(const char *key, const char *start)
{
    return strncmp(key, start, strlen(start)) == 0;
}

void parts_set_fact(const struct parts *parts, const char *key, const char *value)
{
    if (json_object_object_add(parts->facts, key, required(json_object_new_string(value))) != 0)
        required(NULL);
}

static void take_fact(const struct reading *reading, const char *key, const char *value)
{
    struct parts *parts = reading->parts;
    const char *known = json_object_get_string(json_object_object_get(parts->facts, key));
    if (!known) {
        parts_set_fact(parts, key, value);
        parts->skipped_files += begins_with(key, "skipped.");
    } else if (begins_with(key, TIME_PREFIX)) {
        char *total = allocate_text("%llu", strtoull(known, NULL, 10) + strtoull(value, NULL, 10));
        parts_set_fact(parts, key, total);
        free(total);
    } else if (strcmp(known, value) != 0 && is_hardware(key)) {
        parts_set_fact(parts, key, "several");
    } else if (strcmp(known, value) != 0 && begins_with(key, "crc32.") && !parts->conflict) {
        parts->conflict = allocate_text("%s was made with other conditions: its %s is %s, not %s",
                                        reading->part->path, key, value, known);
    }
}

static void add_hardware(struct part *part, const char *key, const char *value)
{
    char *earlier = part->hardware;
    part->hardware =
        allocate_text("%s%s%s = %s", earlier ? earlier : "", earlier ? "; " : "", key, value);
    free(earlier);
}

static herr_t read_fact(hid_t group, const char *key, const H5A_info_t *info, void *context)
{
    (void)info;
    const struct reading *reading = context;
    if (strcmp(key, "job") == 0 || begins_with(key, "shard") || begins_with(key, "part"))
        return 0;
    reading->part->has_skipped_files |= begins_with(key, "skipped.");
    char *value = attribute_read_long_text(group, key, 0);
    if (value)
        take_fact(reading, key, value);
    if (value && is_hardware(key))
        add_hardware(reading->part, key, value);
    free(value);
    return 0;
}

static bool read_part(struct parts *parts, struct part *part)
{
    struct fault fault = {0};
    hid_t file = input_file_open_root(&fault, part->path);
    hid_t group = H5Gopen2(file, "provenance", H5P_DEFAULT);
    attribute_visit_all(group, read_fact, &(struct reading){parts, part});
    part->job_folder = attribute_read_long_text(group, "shard.folder", 0);
    part->place = place_read(file);
    hdf5_close(&group);
    hdf5_close(&file);
    if (part->place.shard >= part->place.shard_count || part->place.shard_count > MAX_SHARDS ||
        !part->hardware || !part->job_folder)
        fault_set(&fault, "not a part of a shard; other event files are joined by a job, with "
                          "hdf5.reader and hdf5.writer");
    if (!fault_from_mishap(&fault))
        console_error("%s", fault.message);
    return !fault.is_set;
}

/* Takes the path. */
static bool add_part(struct parts *parts, char *path)
{
    if (parts->count == parts->capacity) {
        parts->capacity = 2 * parts->capacity + 64;
        parts->items = reallocate(parts->items, parts->capacity, sizeof *parts->items);
    }
    struct part *part = &parts->items[parts->count++];
    *part = (struct part){.path = path};
    return read_part(parts, part);
}

bool parts_add(struct parts *parts, const char *path)
{
    const struct part_list list = part_list_read(path);
    if (list.count < 0 && errno == ENOTDIR)
        return add_part(parts, allocate_text("%s", path));
    if (list.count <= 0)
        console_error("%s: %s", path,
                      list.count < 0 ? strerror(errno) : "the shard is unfinished: it has no part");
    const char *slash = *path && path[strlen(path) - 1] == '/' ? "" : "/";
    bool is_added = list.count > 0;
    for (int i = 0; i < list.count; i++)
        is_added &= add_part(parts, allocate_text("%s%s%s", path, slash, list.entries[i]->d_name));
    part_list_free(list);
    return is_added;
}

/* Only some shards may have been run with on_bad_file = skip, and the whole needs it then. */
bool parts_read_job(struct parts *parts)
{
    const struct part *part = parts->items;
    while (parts->skipped_files > 0 && !part->has_skipped_files)
        part++;
    struct fault fault = {0};
    hid_t file = input_file_open_root(&fault, part->path);
    hid_t group = H5Gopen2(file, "provenance", H5P_DEFAULT);
    parts->job = attribute_read_long_text(group, "job", 0);
    hdf5_close(&group);
    hdf5_close(&file);
    if (!fault_from_mishap(&fault))
        console_error("%s", fault.message);
    return !fault.is_set;
}

void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        free(parts->items[i].path);
        free(parts->items[i].hardware);
        free(parts->items[i].job_folder);
    }
    free(parts->items);
    free(parts->conflict);
    json_object_put(parts->facts);
    free(parts->job);
}
