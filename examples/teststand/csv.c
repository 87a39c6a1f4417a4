/* teststand.csv: a line for each hit. */
#include <hetreco/io.h>
#include <hetreco/plugins/ecal.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct csv {
    const char *file;
    struct {
        ecal_uncalib_rechits hits;
    } in;
    FILE *stream;
};

#define HR_SELF struct csv
static const hr_field fields[] = {
    HR_OUTPUT_PATH(file, NULL, .help = "to write"),
    HR_INPUT(hits, ecal_uncalib_rechits, "ecal_uncalib"),
};

/* A staged file gets its name only if the job succeeds. */
static void open_file(hr_setup *setup, void *self)
{
    struct csv *m = self;
    const char *staged = hr_stage_file(setup, "file");
    if (!staged)
        return;
    m->stream = fopen(staged, "w");
    if (!m->stream || fputs("event,id,amplitude,jitter\n", m->stream) < 0)
        hr_setup_fail(setup, "cannot write %s: %s", m->file, strerror(errno));
}

/* Batches come one at a time, in the order of input. */
static void run(hr_batch *batch, void *self)
{
    const struct csv *m = self;
    const ecal_uncalib_rechits *hits = &m->in.hits;
    const hr_events events = hr_batch_events(batch);
    for (uint32_t event = 0; event < events.count; event++)
        for (uint32_t i = hits->rows.offsets[event]; i < hits->rows.offsets[event + 1]; i++)
            fprintf(m->stream, "%" PRIu64 ",%" PRIu32 ",%.9g,%.9g\n", events.ids[event].event,
                    hits->id[i], hits->amplitude[i], hits->jitter[i]);
    if (ferror(m->stream))
        hr_fail(batch, "cannot write %s: %s", m->file, strerror(errno));
}

static void finish(hr_setup *setup, void *self, bool complete)
{
    struct csv *m = self;
    (void)complete;
    if (fclose(m->stream) != 0)
        hr_setup_fail(setup, "cannot write %s: %s", m->file, strerror(errno));
    m->stream = NULL;
}

static void destroy(void *self)
{
    const struct csv *m = self;
    if (m->stream)
        fclose(m->stream);
}

const hr_module csv_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "csv",
    .help = "Writes ECAL amplitudes as comma-separated values",
    .fields = HR_FIELDS(fields),
    .open = open_file,
    .run = run,
    .finish = finish,
    .destroy = destroy,
};
