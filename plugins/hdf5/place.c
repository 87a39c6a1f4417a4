#include "place.h"

#include "attribute.h"

#include <stdlib.h>
#include <string.h>

struct place place_read(hid_t file)
{
    struct place place = {0};
    char shard[NAME_SIZE], part[NAME_SIZE], *slash;
    hid_t group = H5Gopen2(file, "provenance", H5P_DEFAULT);
    if (attribute_read_text(group, "shard", 0, shard) &&
        attribute_read_text(group, "part", 0, part)) {
        place.shard = (uint32_t)strtoul(shard, &slash, 10);
        place.shard_count = *slash == '/' ? (uint32_t)strtoul(slash + 1, NULL, 10) : 0;
        place.number = (uint32_t)strtoul(part, NULL, 10);
        place.is_last = strstr(part, "last");
        attribute_read_text(group, "shard.recipe", 0, place.recipe);
        attribute_read_text(group, "shard.output", 0, place.output);
        attribute_read_text(group, "part.begins", 0, place.begins);
        attribute_read_text(group, "part.ends", 0, place.ends);
    }
    hdf5_close(&group);
    return place;
}

bool places_are_of_one_job(const struct place *a, const struct place *b)
{
    return a->shard_count == b->shard_count && strcmp(a->recipe, b->recipe) == 0 &&
           strcmp(a->output, b->output) == 0;
}

bool place_is_next(const struct place *before, const struct place *next)
{
    if (before->shard_count == 0 || before->shard_count != next->shard_count)
        return false;
    if (before->is_last)
        return next->shard == before->shard + 1 && next->number == 0;
    return next->shard == before->shard && next->number == before->number + 1;
}
