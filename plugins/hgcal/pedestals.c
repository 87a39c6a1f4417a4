/* hgcal.pedestals: a level-0 calibration file, from the digis of events without a signal. */
#include "../common/text_output.h"
#include "conditions/calibration_writer.h"
#include "modules.h"

#include <hetreco/kernel.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum noise { NOISE_TOTAL, NOISE_WITHOUT_COMMON_MODE };

/* Integers, so no batch size or order changes them. `cm` is that of a digi: twice the mean. */
struct moments {
    uint64_t events, adc, adc_squared, cm, cm_squared, adc_times_cm;
};

struct pedestals {
    const char *file;
    enum noise noise;
    uint32_t min_events;
    float mip_scale;
    hgcal_modules modules;
    hgcal_cells cells;
    struct {
        hgcal_digis digis;
    } in;

    const char *staged;
    struct measured_detector detector; /* with a copy of the layout, which may be gone by the end */
    size_t channel_count;
    struct moments *moments;
    uint64_t events_taken, misfits; /* the latter have another number of digis */
};

#define HR_SELF struct pedestals
static const hr_field fields[] = {
    HR_OUTPUT_PATH(file, NULL, .help = "the calibration to write, in JSON"),
    HR_PARAM(noise, "total", .choices = "total, without_common_mode",
             .help = "the scatter that is written as Noise"),
    HR_PARAM(min_events, "10", .range = "2..", .help = "a channel that has fewer is masked"),
    HR_PARAM(mip_scale, "1", .unit = "MIP/count", .range = "1e-6..1e6",
             .help = "written as every channel's MIPS_scale"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_CONDITIONS(cells, hgcal_cells),
    HR_INPUT(digis, hgcal_digis, "hgcal_digis"),
};

static void destroy(void *self)
{
    struct pedestals *m = self;
    free(m->detector.typecodes);
    free(m->detector.channel_counts);
    free(m->detector.channels);
    free(m->moments);
    m->detector = (struct measured_detector){.mip_scale = m->mip_scale};
    m->moments = NULL;
    m->events_taken = m->misfits = 0;
}

static void open_output(hr_setup *setup, void *self)
{
    struct pedestals *m = self;
    destroy(m);
    m->staged = hr_stage_file(setup, "file");
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void check_typecodes_differ(hr_batch *batch, const struct pedestals *m)
{
    const size_t count = m->detector.module_count;
    typecode *sorted = hr_scratch(batch, count, sizeof *sorted);
    if (!sorted)
        return;
    memcpy(sorted, m->detector.typecodes, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_text);
    for (size_t i = 1; i < count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            hr_fail(batch,
                    "%s: two modules have the typecode %s, and a calibration could not tell them "
                    "apart; add serial numbers in the locator",
                    m->file, sorted[i]);
}

static void remember_layout(hr_batch *batch, struct pedestals *m)
{
    struct measured_detector *d = &m->detector;
    const size_t count = d->module_count = m->modules.rows.count;
    m->channel_count = m->cells.rows.count;
    d->typecodes = calloc(count, sizeof *d->typecodes);
    d->channel_counts = calloc(count, sizeof *d->channel_counts);
    d->channels = calloc(m->channel_count, sizeof *d->channels);
    m->moments = calloc(m->channel_count, sizeof *m->moments);
    if (!d->typecodes || !d->channel_counts || !d->channels || !m->moments) {
        hr_fail(batch, "%s: out of memory", m->file);
        return;
    }
    memcpy(d->typecodes, m->modules.typecode, count * sizeof *d->typecodes);
    memcpy(d->channel_counts, m->modules.channels, count * sizeof *d->channel_counts);
    check_typecodes_differ(batch, m);
}

static bool has_same_layout(const struct pedestals *m)
{
    const struct measured_detector *d = &m->detector;
    const size_t count = d->module_count;
    return m->modules.rows.count == count &&
           memcmp(d->typecodes, m->modules.typecode, count * sizeof *d->typecodes) == 0 &&
           memcmp(d->channel_counts, m->modules.channels, count * sizeof *d->channel_counts) == 0;
}

static void add_digi(struct moments *sum, const hgcal_digis *digis, size_t i)
{
    const uint16_t flags = digis->flags[i];
    if (digis->tctp[i] != 0 || flags == HGCAL_DIGI_ABSENT || flags == HGCAL_DIGI_INVALID)
        return;
    const uint64_t adc = digis->adc[i], cm = digis->cm[i];
    sum->events++;
    sum->adc += adc;
    sum->adc_squared += adc * adc;
    sum->cm += cm;
    sum->cm_squared += cm * cm;
    sum->adc_times_cm += adc * cm;
}

static void add_event(struct pedestals *m, uint32_t event)
{
    const hr_rows rows = m->in.digis.rows;
    const uint32_t count = hr_rows_in(rows, event);
    if (count != m->channel_count) {
        m->misfits += count > 0;
        return;
    }
    m->events_taken++;
    for (size_t c = 0; c < count; c++)
        add_digi(&m->moments[c], &m->in.digis, rows.offsets[event] + c);
}

static void run(hr_batch *batch, void *self)
{
    struct pedestals *m = self;
    if (m->in.digis.rows.count == 0)
        return;
    if (!m->moments)
        remember_layout(batch, m);
    else if (!has_same_layout(m))
        hr_fail(batch, "%s: the layout changes between the events; take one at a time", m->file);
    for (uint32_t event = 0; event < m->in.digis.rows.events && !hr_failed(batch); event++)
        add_event(m, event);
}

/* The difference is exact, so a constant has no variance at all. */
static double covariance(uint64_t products, uint64_t a, uint64_t b, uint64_t events)
{
    const __int128_t difference = (__int128_t)products * events - (__int128_t)a * b;
    return (double)difference / (double)events / (double)events;
}

static void measure(const struct pedestals *m, const struct moments *sum, double values[MEASURED])
{
    const double events = (double)sum->events;
    if (sum->events < m->min_events)
        return;
    const double variance = covariance(sum->adc_squared, sum->adc, sum->adc, sum->events);
    const double cm_variance = covariance(sum->cm_squared, sum->cm, sum->cm, sum->events) / 4;
    const double shared = covariance(sum->adc_times_cm, sum->adc, sum->cm, sum->events) / 2;
    const double slope = cm_variance > 0 ? shared / cm_variance : 0;
    const double explained = m->noise == NOISE_TOTAL ? 0 : slope * shared;
    values[ADC_PED] = (double)sum->adc / events;
    values[NOISE] = sqrt(fmax(variance - explained, 0));
    values[CM_PED] = (double)sum->cm / events / 2;
    values[CM_SLOPE] = slope;
    values[VALID] = variance > 0; /* else it is stuck */
}

static void write_calibration(hr_setup *setup, const struct pedestals *m)
{
    size_t masked = 0;
    for (size_t c = 0; c < m->channel_count; c++) {
        double *values = m->detector.channels[c].values;
        measure(m, &m->moments[c], values);
        masked += values[VALID] == 0;
    }
    if (!text_write_staged(setup, m->staged, m->file, hgcal_print_calibration, &m->detector))
        return;
    if (masked > 0)
        hr_setup_warn(setup,
                      "%s masks %zu of %zu channels, which never vary or have under %u events",
                      m->file, masked, m->channel_count, m->min_events);
}

static void finish(hr_setup *setup, void *self, bool complete)
{
    const struct pedestals *m = self;
    (void)complete;
    if (m->misfits > 0)
        hr_setup_warn(setup,
                      "%s leaves out events that do not have a digi for each of the layout's %zu "
                      "channels: %" PRIu64,
                      m->file, m->channel_count, m->misfits);
    if (m->events_taken == 0)
        hr_setup_fail(setup, "%s: there was no event to take pedestals from", m->file);
    else
        write_calibration(setup, m);
}

const hr_module hgcal_pedestals_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "pedestals",
    .help = "Writes a level-0 calibration with each channel's pedestal, noise and common mode",
    .fields = HR_FIELDS(fields),
    .open = open_output,
    .run = run,
    .finish = finish,
    .destroy = destroy,
};
