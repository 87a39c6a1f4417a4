#include "base/shard_name.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct shard_name shard_name(uint32_t index, uint32_t count)
{
    struct shard_name name;
    const int digits = snprintf(NULL, 0, "%u", count);
    snprintf(name.text, sizeof name.text, "shard%0*uof%u", digits < 10 ? digits : 10, index, count);
    return name;
}

bool shard_name_parse(const char *path, uint32_t *index, uint32_t *count)
{
    const char *dot = strrchr(path, '.');
    int length = 0;
    if (!dot || sscanf(dot, ".shard%6uof%6u%n", index, count, &length) != 2)
        return false;
    const char *rest = dot + length;
    return rest[strspn(rest, "/")] == '\0' && *index < *count && *count <= MAX_SHARDS;
}

static int is_part(const struct dirent *entry)
{
    return strncmp(entry->d_name, "part", 4) == 0 && isdigit((unsigned char)entry->d_name[4]);
}

static unsigned long number_of(const struct dirent *part)
{
    return strtoul(part->d_name + strlen("part"), NULL, 10);
}

static int by_number(const struct dirent **a, const struct dirent **b)
{
    return (number_of(*a) > number_of(*b)) - (number_of(*a) < number_of(*b));
}

struct part_list part_list_read(const char *folder)
{
    struct part_list parts = {0};
    parts.count = scandir(folder, &parts.entries, is_part, by_number);
    return parts;
}

bool part_list_is_whole(struct part_list parts)
{
    for (int i = 0; i < parts.count; i++)
        if (number_of(parts.entries[i]) != (unsigned long)i)
            return false;
    return parts.count > 0 && strstr(parts.entries[parts.count - 1]->d_name, LAST_PART_MARK);
}

void part_list_free(struct part_list parts)
{
    for (int i = 0; i < parts.count; i++)
        free(parts.entries[i]);
    free(parts.entries);
}
