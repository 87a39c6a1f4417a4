/* pixel.check_counts: holds each event against the digicluster.bin of pixeltrack-standalone.
 *
 * It is an output, since those always run, and see the events in order. An event's counts are found
 * by the id that pixel.raw_file gave it, so it does not matter which others the job takes. */
#include "modules.h"
#include "pixel.h"

#include <hetreco/io.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MODULES, DIGIS, CLUSTERS, KINDS };
static const char *const kind_names[KINDS] = {"modules", "digis", "clusters"};

/* As in the file, for each event. */
struct counts {
    uint32_t of[KINDS];
};

struct check_counts {
    hr_files files;
    struct {
        hr_any digis; /* with no column, so that a GPU keeps them */
        pixel_module_clusters clusters;
    } in;
    uint64_t listed, checked; /* events */
};

#define HR_SELF struct check_counts
static const hr_field fields[] = {
    HR_FILES(files, NULL, .help = "a digicluster.bin for each raw file, in the same order"),
    HR_INPUT(digis, hr_any, "pixel_digis"),
    HR_INPUT(clusters, pixel_module_clusters, "pixel_clusters"),
};

static void setup(hr_setup *setup, void *self)
{
    struct check_counts *m = self;
    for (size_t i = 0; i < m->files.count; i++) {
        const char *path = m->files.paths[i];
        struct stat status;
        if (stat(path, &status) != 0)
            hr_refuse(setup, "files", "%s: %s", path, strerror(errno));
        else if (!S_ISREG(status.st_mode) || (size_t)status.st_size % sizeof(struct counts) != 0)
            hr_refuse(setup, "files",
                      "%s: truncated, or not a file of counts: those have %zu bytes an event", path,
                      sizeof(struct counts));
        else
            m->listed += (size_t)status.st_size / sizeof(struct counts);
    }
}

/* `event` counts from 1. */
static bool read_counts(hr_batch *batch, const char *path, uint64_t event, struct counts *counts)
{
    const bool is_possible = event - 1 < UINT32_MAX;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t bytes = file < 0 ? -1 : 0;
    if (file >= 0 && is_possible)
        bytes = pread(file, counts, sizeof *counts, (off_t)((event - 1) * sizeof *counts));
    if (bytes < 0)
        hr_fail(batch, "%s: %s", path, strerror(errno));
    else if (bytes != sizeof *counts)
        hr_fail(batch, "%s is too short: it has no counts for event %" PRIu64, path, event);
    if (file >= 0)
        close(file);
    return bytes == sizeof *counts;
}

static struct counts count_event(const struct check_counts *m, uint32_t event)
{
    const uint32_t *digis = m->in.digis.rows.offsets, *rows = m->in.clusters.rows.offsets;
    struct counts counts = {{
        [MODULES] = rows[event + 1] - rows[event],
        [DIGIS] = digis[event + 1] - digis[event],
    }};
    for (uint32_t row = rows[event]; row < rows[event + 1]; row++)
        counts.of[CLUSTERS] += m->in.clusters.n_clusters[row];
    return counts;
}

static void check_event(hr_batch *batch, const hr_files *files, hr_event_id id, struct counts found)
{
    if (id.lumi < 1 || id.lumi > files->count) {
        hr_fail(batch,
                "event %u:%u:%" PRIu64 " is from raw file %u, but 'files' has counts for %zu",
                id.run, id.lumi, id.event, id.lumi, files->count);
        return;
    }
    const char *path = files->paths[id.lumi - 1];
    struct counts wanted;
    if (!read_counts(batch, path, id.event, &wanted))
        return;
    for (int kind = 0; kind < KINDS; kind++)
        if (found.of[kind] != wanted.of[kind])
            hr_fail(batch, "event %u:%u:%" PRIu64 " has %u %s, but %s says %u", id.run, id.lumi,
                    id.event, found.of[kind], kind_names[kind], path, wanted.of[kind]);
}

static void run(hr_batch *batch, void *self)
{
    struct check_counts *m = self;
    const hr_events events = hr_batch_events(batch);
    m->checked += events.count;
    for (uint32_t event = 0; event < events.count && !hr_failed(batch); event++)
        check_event(batch, &m->files, events.ids[event], count_event(m, event));
}

static void finish(hr_setup *setup, void *self, bool complete)
{
    const struct check_counts *m = self;
    if (complete && m->checked < m->listed)
        hr_setup_warn(setup, "only %" PRIu64 " of the %" PRIu64 " events in %s%s were checked",
                      m->checked, m->listed, m->files.paths[0],
                      m->files.count > 1 ? " and the others" : "");
}

const hr_module pixel_check_counts_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "check_counts",
    .help = "Fails the job at the first event whose counts are not those of pixeltrack-standalone",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .finish = finish,
};
