/* hgcal.raw_file: the .bin files of test-beam runs.
 *
 * Only reading tells which events there are, so `next` reads and `run` copies. */
#include "../modules.h"
#include "format.h"
#include "matching.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* An event that `next` has announced and `run` has not taken. */
struct pending {
    struct pending *next;
    uint64_t unmatched;
    uint64_t first_word, orbit_word, bx_word; /* of the trigger's fragment */
    uint32_t lengths[MAX_LINKS];              /* of the others */
    size_t word_count;
    uint64_t words[];
};

struct raw_file {
    hr_files files;
    int32_t trigger_link;
    uint32_t link_feds[MAX_LINKS], link_fed_count;
    struct {
        hgcal_raw_fragments_out fragments;
        hgcal_raw_words_out words;
        hgcal_trigger_out trigger;
    } out;
    hr_problem unmatched_fragment;

    struct run_files run_files;
    size_t trigger, fed_count; /* the first counts among the links that are there */
    size_t link_of_fed[MAX_LINKS];
    uint32_t id_of_fed[MAX_LINKS];

    struct matching *matching;
    uint64_t total_bytes;
    struct pending *first, *last;
};

#define HR_SELF struct raw_file
static const hr_field fields[] = {
    HR_FILES(files, NULL,
             .help = "named as Run123_Link1_File0000000000.bin; shell patterns are allowed"),
    HR_PARAM(trigger_link, "0", .range = "-1..63",
             .help = "the link that has no ECON-D data; -1 if there is none"),
    HR_LIST(link_feds, link_fed_count, "",
            .help = "by link number, without the trigger's; by default 0, 1, 2 and so on"),
    HR_OUTPUT(fragments, hgcal_raw_fragments, "hgcal_raw_fragments"),
    HR_OUTPUT(words, hgcal_raw_words, "hgcal_raw_words"),
    HR_OUTPUT(trigger, hgcal_trigger, "hgcal_trigger", .rows_per_event = 1),
    HR_PROBLEM(
        unmatched_fragment,
        "a fragment that not all links match was left out, before this event or at its run's end"),
};

/* A link's FED does not depend on which others are read. */
static void assign_fed(hr_setup *setup, struct raw_file *m, int32_t link, size_t index)
{
    const uint32_t place = (uint32_t)(link - (m->trigger_link >= 0 && link > m->trigger_link));
    if (m->link_fed_count > 0 && place >= m->link_fed_count)
        hr_refuse(setup, "link_feds", "link %d needs value %u, but the list has only %u", link,
                  place + 1, m->link_fed_count);
    const uint32_t id = m->link_fed_count > 0 ? m->link_feds[place] : place;
    for (size_t fed = 0; fed < m->fed_count && place < m->link_fed_count; fed++)
        if (m->id_of_fed[fed] == id)
            hr_refuse(setup, "link_feds", "two links have the FED %u", id);
    m->link_of_fed[m->fed_count] = index;
    m->id_of_fed[m->fed_count++] = id;
}

static void setup(hr_setup *setup, void *self)
{
    struct raw_file *m = self;
    m->run_files = run_files_sort(setup, m->files);
    const uint64_t links = m->run_files.links;
    if (links && m->trigger_link >= 0 && !(links >> m->trigger_link & 1))
        hr_refuse(setup, "trigger_link",
                  "no file is of link %d; set it to -1 if the run has no such link",
                  m->trigger_link);
    size_t index = 0;
    for (int32_t link = 0; link < MAX_LINKS; link++) {
        if (!(links >> link & 1))
            continue;
        if (link == m->trigger_link)
            m->trigger = index;
        else
            assign_fed(setup, m, link, index);
        index++;
    }
}

static void open_source(hr_setup *setup, void *self)
{
    struct raw_file *m = self;
    m->matching = matching_create(setup, m->run_files);
    for (size_t i = 0; i < m->files.count; i++) {
        struct stat status;
        if (stat(m->files.paths[i], &status) == 0)
            m->total_bytes += (uint64_t)status.st_size;
    }
}

static const struct record *record_of_fed(const struct raw_file *m, size_t fed)
{
    return &m->matching->links[m->link_of_fed[fed]].window[0];
}

static void hold_event(hr_batch *batch, struct raw_file *m, size_t word_count)
{
    struct pending *event = malloc(sizeof *event + word_count * sizeof(uint64_t));
    if (!event) {
        hr_fail(batch, "out of memory");
        return;
    }
    const struct record *trigger = &m->matching->links[m->trigger].window[0];
    *event = (struct pending){.unmatched = m->matching->passed_over,
                              .first_word = trigger->words[0],
                              .orbit_word = trigger->words[trigger->length - 2],
                              .bx_word = trigger->words[trigger->length - 1]};
    for (size_t fed = 0; fed < m->fed_count; fed++) {
        const struct record *record = record_of_fed(m, fed);
        memcpy(event->words + event->word_count, record->words, record->length * sizeof(uint64_t));
        event->lengths[fed] = record->length;
        event->word_count += record->length;
    }
    *(m->first ? &m->last->next : &m->first) = event;
    m->last = event;
}

static uint64_t estimate_events(const struct raw_file *m, uint64_t events_so_far)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < m->matching->link_count; i++)
        bytes += m->matching->links[i].bytes_passed;
    return (uint64_t)((double)events_so_far * (double)m->total_bytes / (double)bytes);
}

/* The links are always one event ahead, so that the last of a run can record what follows it. */
static bool next(hr_batch *batch, void *self, hr_event *event)
{
    struct raw_file *m = self;
    if (event->index == 0)
        matching_advance(batch, m->matching);
    if (!m->matching->has_event)
        return false;
    size_t word_count = 0;
    for (size_t fed = 0; fed < m->fed_count; fed++)
        word_count += record_of_fed(m, fed)->length;
    event->id = (hr_event_id){m->matching->run, 1, m->matching->event.l1a};
    event->bytes = word_count * sizeof(uint64_t);
    if (!event->skipped)
        hold_event(batch, m, word_count);

    const uint64_t left_over = matching_advance(batch, m->matching);
    if (hr_failed(batch))
        return false;
    if (!event->skipped)
        m->last->unmatched += left_over;
    event->expected_events = estimate_events(m, event->index + 1);
    return true;
}

static bool add_event(hr_batch *batch, struct raw_file *m, uint32_t event,
                      const struct pending *pending)
{
    const size_t first_row = m->out.fragments.rows.count, first_word = m->out.words.rows.count;
    if (!hr_add_rows(batch, &m->out.fragments.rows, event, m->fed_count) ||
        !hr_add_rows(batch, &m->out.words.rows, event, pending->word_count))
        return false;
    for (size_t fed = 0; fed < m->fed_count; fed++) {
        m->out.fragments.fed_id[first_row + fed] = m->id_of_fed[fed];
        m->out.fragments.n_words[first_row + fed] = pending->lengths[fed];
    }
    memcpy(m->out.words.word + first_word, pending->words, pending->word_count * sizeof(uint64_t));
    m->out.trigger.type[event] = (uint16_t)field_of(pending->first_word, SLINK_TYPE);
    m->out.trigger.subtype[event] = (uint8_t)field_of(pending->first_word, SLINK_SUBTYPE);
    m->out.trigger.orbit[event] = (uint32_t)field_of(pending->orbit_word, SLINK_ORBIT);
    m->out.trigger.bx[event] = (uint16_t)field_of(pending->bx_word, SLINK_BX);
    hr_report(m->unmatched_fragment, event, (uint32_t)hr_min(pending->unmatched, UINT32_MAX));
    return true;
}

static void drop_first(struct raw_file *m)
{
    struct pending *first = m->first;
    m->first = first->next;
    free(first);
}

static void run(hr_batch *batch, void *self)
{
    struct raw_file *m = self;
    const uint32_t events = hr_batch_events(batch).count;
    const struct pending *pending = m->first;
    for (uint32_t event = 0; event < events; event++, pending = pending->next)
        if (!add_event(batch, m, event, pending))
            return;
    for (uint32_t event = 0; event < events; event++)
        drop_first(m);
}

static void destroy(void *self)
{
    struct raw_file *m = self;
    if (m->matching)
        matching_close(m->matching);
    while (m->first)
        drop_first(m);
}

const hr_module hgcal_raw_file_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "raw_file",
    .help = "S-link fragments and triggers, from the .bin files of test-beam runs",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .open = open_source,
    .next = next,
    .run = run,
    .destroy = destroy,
};
