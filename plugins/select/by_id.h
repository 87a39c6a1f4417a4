/* What the modules that select by an event's id share. */
#ifndef PLUGINS_SELECT_BY_ID_H
#define PLUGINS_SELECT_BY_ID_H

#include "../common/id_set.h"
#include "modules.h"

struct by_id {
    const char *events, *file;
    bool invert;
    struct id_set set;
    struct {
        hr_mask_out mask;
    } out;
};

static inline void by_id_run(hr_batch *batch, void *self)
{
    const struct by_id *m = self;
    const hr_events events = hr_batch_events(batch);
    for (uint32_t event = 0; event < events.count; event++)
        m->out.mask.pass[event] = id_set_has(&m->set, events.ids[event]) != m->invert;
}

static inline void by_id_destroy(void *self)
{
    struct by_id *m = self;
    id_set_free(&m->set);
}

#endif
