/* A shard of the output FILE is a folder of parts:
 *
 *     FILE.shard03of10/part0000.h5, part0001.h5, part0002-last.h5 */
#ifndef CORE_BASE_SHARD_NAME_H
#define CORE_BASE_SHARD_NAME_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

#define PART_FORMAT "part%04u"
#define LAST_PART_MARK "-last"

enum { MAX_SHARDS = 100000 };

/* "shard03of10": with as many digits as the count, so that names sort as numbers do. */
struct shard_name {
    char text[32];
};
struct shard_name shard_name(uint32_t index, uint32_t count);

/* Whether the path ends as a shard's folder does. */
bool shard_name_parse(const char *path, uint32_t *index, uint32_t *count);

/* The parts in a folder, in order. */
struct part_list {
    struct dirent **entries;
    int count; /* or -1, with errno set */
};
struct part_list part_list_read(const char *folder);
/* Whether they go from the first to the last, with no gap. */
bool part_list_is_whole(struct part_list parts);
void part_list_free(struct part_list parts);

#endif
