/* select.events: events that are listed, in the job or in a file. */
#include "../common/text_file.h"
#include "by_id.h"

#include <string.h>

enum { SHOWN_LENGTH = 80 };

#define HR_SELF struct by_id
static const hr_field fields[] = {
    HR_PARAM(events, "", .help = "a list of " ID_FORMS),
    HR_PATH(file, "", .help = "more of them, one a line"),
    MASK_FIELDS,
};

static int length_of_item(const char *item)
{
    const size_t length = strcspn(item, ",");
    return length < SHOWN_LENGTH ? (int)length : SHOWN_LENGTH;
}

static void setup(hr_setup *setup, void *self)
{
    struct by_id *m = self;
    const char *bad = m->events ? id_set_add_list(&m->set, m->events) : NULL;
    if (m->set.lacks_memory)
        hr_setup_fail(setup, "out of memory");
    else if (bad)
        hr_refuse(setup, "events", "'%.*s' is not " ID_FORMS, length_of_item(bad), bad);
    if (!m->events && !m->file)
        hr_refuse(setup, NULL, "select.events needs the key 'events' or 'file'");
}

static bool read_line(hr_setup *setup, struct by_id *m, char *line, size_t number)
{
    line[strcspn(line, "#")] = '\0';
    const size_t earlier = m->set.count;
    const char *bad = id_set_add_list(&m->set, line);
    if (m->set.lacks_memory)
        hr_setup_fail(setup, "%s: out of memory", m->file);
    else if (bad)
        hr_refuse(setup, "file", "%s:%zu: '%.*s' is not " ID_FORMS, m->file, number,
                  length_of_item(bad), bad);
    /* "1,2,17" could be three events or one. */
    else if (m->set.count > earlier + 1 && !strchr(line, ':'))
        hr_refuse(setup, "file", "%s:%zu: write RUN:LUMI:EVENT with colons, or one EVENT a line",
                  m->file, number);
    else
        return true;
    return false;
}

static void read_file(hr_setup *setup, struct by_id *m)
{
    size_t size;
    char *rest = hr_setup_file(setup, "file", &size);
    if (!rest)
        return;
    if (strlen(rest) != size) {
        hr_refuse(setup, "file", "%s is not a list of events: it is not UTF-8 text", m->file);
        return;
    }
    rest += text_mark_length(rest);
    for (size_t number = 1; rest; number++)
        if (!read_line(setup, m, text_next_line(&rest), number))
            return;
    if (m->set.count == 0)
        hr_setup_warn(setup, "%s lists no event", m->file);
}

static void open_list(hr_setup *setup, void *self)
{
    struct by_id *m = self;
    if (m->file)
        read_file(setup, m);
    id_set_sort(&m->set);
}

const hr_module select_events_module = {
    .size = sizeof(hr_module),
    .name = "events",
    .help = "Selects the events of a list",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .open = open_list,
    .run = by_id_run,
    .destroy = by_id_destroy,
    .on_host = true,
};
