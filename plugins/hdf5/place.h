/* Where a part of a shard belongs, as its provenance says. */
#ifndef PLUGINS_HDF5_PLACE_H
#define PLUGINS_HDF5_PLACE_H

#include "library.h"

struct place {
    uint32_t shard, shard_count, number; /* a file that is no part has the count 0 */
    bool is_last;
    char recipe[NAME_SIZE], output[NAME_SIZE], begins[NAME_SIZE], ends[NAME_SIZE];
};

/* Of an open event file. */
struct place place_read(hid_t file);
bool places_are_of_one_job(const struct place *a, const struct place *b);
/* Whether the numbers of `next` are those that come after `before`. */
bool place_is_next(const struct place *before, const struct place *next);

#endif
