/* pixel.raw_file: the raw.bin of a pixeltrack-standalone data folder.
 *
 * An event is a 32-bit count of fragments, and for each its FED id, its length in bytes, and those
 * bytes. Only reading an event tells where it ends, so `next` reads and `run` copies. */
#include "../modules.h"
#include "../pixel.h"

#include <hetreco/io.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FRAGMENTS = 1 << 16, MAX_EVENT_BYTES = 1 << 30 };
enum { STREAM_BUFFER_BYTES = 1 << 16, PIECE_BYTES = 1 << 20 };

struct event_header {
    uint32_t fragments;
};

struct fragment_header {
    uint32_t fed_id, bytes;
};

struct reading {
    FILE *stream;
    size_t next_file;
    uint64_t event_in_file;
    uint64_t total_bytes, bytes_read;

    /* The events that `next` has announced and `run` has not taken, as the file has them. */
    char *pending;
    size_t pending_bytes, capacity;
    char stream_buffer[STREAM_BUFFER_BYTES];
};

struct raw_file {
    hr_files files;
    struct reading *reading;
    struct {
        pixel_feds_out feds;
        pixel_fed_words_out words;
    } out;
};

#define HR_SELF struct raw_file
static const hr_field fields[] = {
    HR_FILES(files, NULL, .is_divisible = true,
             .help = "raw.bin files, in order; shell patterns are allowed"),
    HR_OUTPUT(feds, pixel_feds, "pixel_feds"),
    HR_OUTPUT(words, pixel_fed_words, "pixel_fed_words"),
};

static void open_source(hr_setup *setup, void *self)
{
    struct raw_file *m = self;
    m->reading = hr_setup_memory(setup, 1, sizeof *m->reading);
    if (!m->reading)
        return;
    m->reading->next_file = m->files.begin;
    for (size_t i = m->files.begin; i < m->files.end; i++) {
        struct stat status;
        if (stat(m->files.paths[i], &status) == 0)
            m->reading->total_bytes += (uint64_t)status.st_size;
        else if (!hr_may_skip_files(setup))
            hr_setup_fail(setup, "%s: %s", m->files.paths[i], strerror(errno));
    }
}

static void close_stream(struct reading *reading)
{
    if (reading->stream)
        fclose(reading->stream);
    reading->stream = NULL;
}

/* Fails the job, or gives up the rest of the file. */
static bool refuse(hr_batch *batch, const struct raw_file *m, const char *cause)
{
    struct reading *reading = m->reading;
    const char *path = m->files.paths[reading->next_file - 1];
    if (reading->event_in_file == 0)
        hr_give_up_file(batch, path, "%s", cause);
    else
        hr_give_up_file(batch, path, "from event %" PRIu64 " on: %s", reading->event_in_file,
                        cause);
    close_stream(reading);
    return false;
}

static void open_next_file(hr_batch *batch, const struct raw_file *m)
{
    struct reading *reading = m->reading;
    reading->event_in_file = 0;
    reading->stream = fopen(m->files.paths[reading->next_file++], "rbe");
    if (reading->stream)
        setvbuf(reading->stream, reading->stream_buffer, _IOFBF, sizeof reading->stream_buffer);
    else
        refuse(batch, m, strerror(errno));
}

/* Returns false at the end of the last file, and on failure. */
static bool move_to_next_event(hr_batch *batch, const struct raw_file *m)
{
    struct reading *reading = m->reading;
    while (!hr_failed(batch) && (reading->stream || reading->next_file < m->files.end)) {
        if (!reading->stream) {
            open_next_file(batch, m);
            continue;
        }
        reading->event_in_file++;
        if (ungetc(getc(reading->stream), reading->stream) != EOF)
            return true;
        if (ferror(reading->stream))
            refuse(batch, m, strerror(errno));
        close_stream(reading);
    }
    return false;
}

/* Appends bytes of the file to the pending ones, and copies them to `header` if that is given. */
static bool read_more(hr_batch *batch, const struct raw_file *m, size_t bytes, void *header)
{
    struct reading *reading = m->reading;
    const size_t needed = reading->pending_bytes + bytes;
    if (needed > reading->capacity) {
        char *grown = realloc(reading->pending, needed + needed / 2);
        if (!grown) {
            hr_fail(batch, "%s: out of memory", m->files.paths[reading->next_file - 1]);
            return false;
        }
        reading->pending = grown;
        reading->capacity = needed + needed / 2;
    }
    char *target = reading->pending + reading->pending_bytes;
    if (fread(target, 1, bytes, reading->stream) != bytes)
        return refuse(batch, m,
                      ferror(reading->stream) ? strerror(errno)
                                              : "the file is truncated: it ends inside this event");
    if (header)
        memcpy(header, target, bytes);
    reading->pending_bytes = needed;
    return true;
}

/* In pieces, so that memory grows with what the file has, and not with what it claims. */
static bool read_fragment(hr_batch *batch, const struct raw_file *m, size_t bytes)
{
    for (; bytes > PIECE_BYTES; bytes -= PIECE_BYTES)
        if (!read_more(batch, m, PIECE_BYTES, NULL))
            return false;
    return read_more(batch, m, bytes, NULL);
}

static bool read_event(hr_batch *batch, const struct raw_file *m)
{
    struct event_header event;
    if (!read_more(batch, m, sizeof event, &event))
        return false;
    if (event.fragments > MAX_FRAGMENTS)
        return refuse(batch, m, "not pixel raw data: it claims over 65536 fragments");
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < event.fragments; i++) {
        struct fragment_header fragment;
        if (!read_more(batch, m, sizeof fragment, &fragment))
            return false;
        if (fragment.fed_id > UINT16_MAX || fragment.bytes % sizeof(uint64_t) != 0)
            return refuse(batch, m,
                          "not pixel raw data: a fragment has an impossible id or length");
        bytes += fragment.bytes;
        if (bytes > MAX_EVENT_BYTES)
            return refuse(batch, m, "not pixel raw data: it claims over 1 GiB");
        if (!read_fragment(batch, m, fragment.bytes))
            return false;
    }
    return true;
}

static bool next(hr_batch *batch, void *self, hr_event *event)
{
    const struct raw_file *m = self;
    struct reading *reading = m->reading;
    const size_t earlier_bytes = reading->pending_bytes;
    do {
        reading->pending_bytes = earlier_bytes;
        if (!move_to_next_event(batch, m))
            return false;
    } while (!read_event(batch, m));
    event->id = (hr_event_id){1, (uint32_t)reading->next_file, reading->event_in_file};
    event->bytes = reading->pending_bytes - earlier_bytes;
    reading->bytes_read += event->bytes;
    event->expected_events = (uint64_t)((double)(event->index + 1) * (double)reading->total_bytes /
                                            (double)reading->bytes_read +
                                        0.5);
    if (event->skipped)
        reading->pending_bytes = earlier_bytes;
    return true;
}

/* Returns where the next event starts. */
static const char *add_event(hr_batch *batch, struct raw_file *m, uint32_t event, const char *at)
{
    struct event_header header;
    memcpy(&header, at, sizeof header);
    const char *first_fragment = at += sizeof header;
    const uint32_t first_row = m->out.feds.rows.count;
    if (!hr_add_rows(batch, &m->out.feds.rows, event, header.fragments))
        return NULL;
    size_t words = 0;
    for (uint32_t row = first_row; row < m->out.feds.rows.count; row++) {
        struct fragment_header fragment;
        memcpy(&fragment, at, sizeof fragment);
        at += sizeof fragment + fragment.bytes;
        m->out.feds.fed_id[row] = (uint16_t)fragment.fed_id;
        words += m->out.feds.n_words[row] = fragment.bytes / sizeof(uint64_t);
    }

    size_t word = m->out.words.rows.count;
    if (!hr_add_rows(batch, &m->out.words.rows, event, words))
        return NULL;
    at = first_fragment;
    for (uint32_t row = first_row; row < m->out.feds.rows.count; row++) {
        const size_t bytes = m->out.feds.n_words[row] * sizeof(uint64_t);
        memcpy(&m->out.words.word[word], at + sizeof(struct fragment_header), bytes);
        at += sizeof(struct fragment_header) + bytes;
        word += m->out.feds.n_words[row];
    }
    return at;
}

static void run(hr_batch *batch, void *self)
{
    struct raw_file *m = self;
    struct reading *reading = m->reading;
    const char *at = reading->pending;
    for (uint32_t event = 0; at && event < hr_batch_events(batch).count; event++)
        at = add_event(batch, m, event, at);
    if (!at)
        return;
    reading->pending_bytes -= (size_t)(at - reading->pending);
    memmove(reading->pending, at, reading->pending_bytes);
}

static void destroy(void *self)
{
    const struct raw_file *m = self;
    if (!m->reading)
        return;
    close_stream(m->reading);
    free(m->reading->pending);
}

const hr_module pixel_raw_file_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "raw_file",
    .help = "FED fragments, in the format of pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .open = open_source,
    .next = next,
    .run = run,
    .destroy = destroy,
};
