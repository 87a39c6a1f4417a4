#include "link.h"

#include "format.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define RECORD_MARKER 63, 56
#define RECORD_STATE 54, 48
#define RECORD_LENGTH 43, 32

enum { USUAL_RECORD_MARKER = 0x33 };
enum { STATE_EVENT = 5, STATE_STARTING = 10, STATE_STOPPING = 13, STATE_CONTINUING = 18 };

void link_close(struct link *link)
{
    if (link->stream)
        fclose(link->stream);
    link->stream = NULL;
}

static void give_up_file(hr_batch *batch, struct link *link, const char *cause)
{
    const char *path = link->next_file[-1].path;
    if (link->stream)
        hr_give_up_file(batch, path, "from byte %" PRIu64 " on: %s", link->offset, cause);
    else
        hr_give_up_file(batch, path, "%s", cause);
    link_close(link);
}

static bool read_words(hr_batch *batch, struct link *link, uint64_t *words, size_t count)
{
    if (fread(words, sizeof *words, count, link->stream) == count)
        return true;
    give_up_file(batch, link,
                 ferror(link->stream) ? strerror(errno)
                                      : "the file is truncated: it ends inside this record");
    return false;
}

static void warn_of_state(hr_batch *batch, struct link *link, uint32_t state)
{
    if (link->has_warned || state == STATE_EVENT || state == STATE_STARTING ||
        state == STATE_STOPPING || state == STATE_CONTINUING)
        return;
    hr_warn(batch,
            "%s: the record at byte %" PRIu64 " has the unknown state %u; all such are passed over",
            link->next_file[-1].path, link->offset, state);
    link->has_warned = true;
}

/* Returns its length if it is an event's, else 0. */
static uint32_t read_record(hr_batch *batch, struct link *link, uint64_t *payload)
{
    uint64_t header;
    if (!read_words(batch, link, &header, 1))
        return 0;
    if (field_of(header, RECORD_MARKER) != USUAL_RECORD_MARKER) {
        give_up_file(batch, link, "not a record of a test-beam run: it lacks the marker 0x33");
        return 0;
    }
    const uint32_t length = (uint32_t)field_of(header, RECORD_LENGTH);
    if (!read_words(batch, link, payload, length))
        return 0;
    const uint32_t state = (uint32_t)field_of(header, RECORD_STATE);
    warn_of_state(batch, link, state);
    link->offset += (1 + length) * sizeof header;
    return state == STATE_EVENT ? length : 0;
}

static bool is_at_end(FILE *stream)
{
    return ungetc(getc(stream), stream) == EOF && !ferror(stream);
}

static void open_next_file(hr_batch *batch, struct link *link)
{
    link->offset = 0;
    link->stream = fopen(link->next_file++->path, "rbe");
    if (!link->stream) {
        give_up_file(batch, link, strerror(errno));
    } else if (is_at_end(link->stream)) {
        link_close(link);
        give_up_file(batch, link, "the file is empty");
    }
}

static uint32_t read_fragment(hr_batch *batch, struct link *link, uint64_t *words)
{
    uint32_t length = 0;
    while (length == 0 && !hr_failed(batch)) {
        if (!link->stream && link->next_file == link->end_of_files)
            break;
        if (!link->stream)
            open_next_file(batch, link);
        else if (is_at_end(link->stream))
            link_close(link);
        else
            length = read_record(batch, link, words);
    }
    return length;
}

void link_advance(hr_batch *batch, struct link *link)
{
    struct record *window = link->window;
    const struct record passed = window[0];
    if (passed.length > 0)
        link->bytes_passed += (1 + passed.length) * sizeof *passed.words;
    memmove(window, window + 1, (LINK_WINDOW - 1) * sizeof *window);
    window[LINK_WINDOW - 1] =
        (struct record){read_fragment(batch, link, passed.words), passed.words};
}

void link_start(hr_batch *batch, struct link *link, const struct run_file *files, size_t count)
{
    link->number = files->link;
    link->next_file = files;
    link->end_of_files = files + count;
    for (int i = 0; i < LINK_WINDOW; i++)
        link_advance(batch, link);
}
