/* Sets of event ids, as `select.events` and `hetreco dump` take them. */
#ifndef PLUGINS_COMMON_ID_SET_H
#define PLUGINS_COMMON_ID_SET_H

#include <hetreco/io.h>

#define ID_FORMS "EVENT, RUN:LUMI:EVENT with * for any, or a range of those such as 5:1:*-5:9:*"

enum { ID_RUN, ID_LUMI, ID_EVENT, ID_PARTS };

/* Both ends belong to it. A part that does not count is 0 in both. */
struct id_range {
    unsigned ignored; /* a bit for each part */
    uint64_t first[ID_PARTS], last[ID_PARTS];
};

/* Zero it, add ranges, and sort it; then ask. */
struct id_set {
    struct id_range *ranges;
    size_t count, capacity;
    unsigned forms;    /* a bit for each value of `ignored` */
    bool lacks_memory; /* for the last range that was to be added */
};

/* False if memory runs out. */
bool id_set_add(struct id_set *set, struct id_range range);
/* Takes ID_FORMS, separated by commas. Returns NULL, or the first that was not added. */
const char *id_set_add_list(struct id_set *set, const char *list);
void id_set_sort(struct id_set *set);
bool id_set_has(const struct id_set *set, hr_event_id id);
void id_set_free(struct id_set *set);

#endif
