/* hgcal.pedestals: a level-0 calibration file, from the digis of events without a signal. */
#include "hgcal.h"
#include "modules.h"

#include <hetreco/io.h>

#include <errno.h>
#include <json.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char typecode[HGCAL_TYPECODE_SIZE];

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
    size_t module_count; /* these are copied, since the conditions may be gone by the end */
    typecode *typecodes;
    uint32_t *channels;
    struct moments *moments;
};

#define HR_SELF struct pedestals
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "the calibration to write, in JSON"),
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
    free(m->typecodes);
    free(m->channels);
    free(m->moments);
    m->typecodes = NULL;
    m->channels = NULL;
    m->moments = NULL;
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
    typecode *sorted = hr_scratch(batch, m->module_count, sizeof *sorted);
    if (!sorted)
        return;
    memcpy(sorted, m->typecodes, m->module_count * sizeof *sorted);
    qsort(sorted, m->module_count, sizeof *sorted, by_text);
    for (size_t i = 1; i < m->module_count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            hr_fail(batch,
                    "%s: two modules have the typecode %s, and a calibration could not tell them "
                    "apart; add serial numbers in the locator",
                    m->file, sorted[i]);
}

static void remember_layout(hr_batch *batch, struct pedestals *m)
{
    const size_t count = m->module_count = m->modules.rows.count;
    m->typecodes = calloc(count, sizeof *m->typecodes);
    m->channels = calloc(count, sizeof *m->channels);
    m->moments = calloc(m->cells.rows.count, sizeof *m->moments);
    if (!m->typecodes || !m->channels || !m->moments) {
        hr_fail(batch, "%s: out of memory", m->file);
        return;
    }
    memcpy(m->typecodes, m->modules.typecode, count * sizeof *m->typecodes);
    memcpy(m->channels, m->modules.channels, count * sizeof *m->channels);
    check_typecodes_differ(batch, m);
}

static bool has_same_layout(const struct pedestals *m)
{
    const size_t count = m->module_count;
    return m->modules.rows.count == count &&
           memcmp(m->typecodes, m->modules.typecode, count * sizeof *m->typecodes) == 0 &&
           memcmp(m->channels, m->modules.channels, count * sizeof *m->channels) == 0;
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

static void add_event(hr_batch *batch, const struct pedestals *m, uint32_t event)
{
    const uint32_t *offsets = m->in.digis.rows.offsets;
    const uint32_t count = offsets[event + 1] - offsets[event];
    if (count != 0 && count != m->cells.rows.count)
        hr_fail(batch, "%s: an event has %u digis, but the layout has %u channels", m->file, count,
                m->cells.rows.count);
    for (size_t c = 0; c < count && count == m->cells.rows.count; c++)
        add_digi(&m->moments[c], &m->in.digis, offsets[event] + c);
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
        add_event(batch, m, event);
}

enum measured { ADC_PED, NOISE, CM_PED, CM_SLOPE, VALID, MEASURED };

static double covariance(uint64_t products, uint64_t a, uint64_t b, double events)
{
    return ((double)products - (double)a * (double)b / events) / events;
}

static void measure(const struct pedestals *m, const struct moments *sum, double values[MEASURED])
{
    const double events = (double)sum->events;
    memset(values, 0, MEASURED * sizeof *values);
    if (sum->events < m->min_events)
        return;
    const double variance = covariance(sum->adc_squared, sum->adc, sum->adc, events);
    const double cm_variance = covariance(sum->cm_squared, sum->cm, sum->cm, events) / 4;
    const double shared = covariance(sum->adc_times_cm, sum->adc, sum->cm, events) / 2;
    const double slope = cm_variance > 0 ? shared / cm_variance : 0;
    const double explained = m->noise == NOISE_TOTAL ? 0 : slope * shared;
    values[ADC_PED] = (double)sum->adc / events;
    values[NOISE] = sqrt(fmax(variance - explained, 0));
    values[CM_PED] = (double)sum->cm / events / 2;
    values[CM_SLOPE] = slope;
    values[VALID] = variance > 0; /* else it is stuck */
}

/* As a pattern that matches nothing else. */
static void write_key(FILE *out, const char *text)
{
    char pattern[2 * HGCAL_TYPECODE_SIZE] = "", *end = pattern;
    for (; *text; text++) {
        if (strchr("*?[\\", *text))
            *end++ = '\\';
        *end++ = *text;
    }
    json_object *key = json_object_new_string(pattern);
    fputs(json_object_to_json_string(key), out);
    json_object_put(key);
}

static void write_constant(FILE *out, const char *name, double value, size_t channels)
{
    fprintf(out, ",\n    \"%s\": [", name);
    for (size_t c = 0; c < channels; c++)
        fprintf(out, c > 0 ? ", %.7g" : "%.7g", value);
    fputc(']', out);
}

/* What a pedestal run cannot tell gets a value that changes nothing. */
static void write_entry(FILE *out, const struct pedestals *m, const struct moments *moments,
                        size_t channels)
{
    static const char *const names[MEASURED] = {"ADC_ped", "Noise", "CM_ped", "CM_slope", "Valid"};
    static const char *const zeros[] = {"BXm1_slope", "TOT_ped", "TOT_lin", "TOT_P0", "TOT_P2"};
    for (size_t i = 0; i < MEASURED; i++) {
        fprintf(out, "%s\n    \"%s\": [", i > 0 ? "," : "", names[i]);
        for (size_t c = 0; c < channels; c++) {
            double values[MEASURED];
            measure(m, &moments[c], values);
            fprintf(out, c > 0 ? ", %.7g" : "%.7g", values[i]);
        }
        fputc(']', out);
    }
    write_constant(out, "MIPS_scale", m->mip_scale, channels);
    write_constant(out, "TOTtoADC", 1, channels);
    write_constant(out, "TOT_P1", 1, channels);
    for (size_t i = 0; i < HR_COUNT(zeros); i++)
        write_constant(out, zeros[i], 0, channels);
}

static bool write_file(const struct pedestals *m)
{
    FILE *out = fopen(m->staged, "we");
    if (!out)
        return false;
    const struct moments *moments = m->moments;
    for (size_t module = 0; module < m->module_count; moments += m->channels[module++]) {
        fputs(module > 0 ? ",\n  " : "{\n  ", out);
        write_key(out, m->typecodes[module]);
        fputs(": {", out);
        write_entry(out, m, moments, m->channels[module]);
        fputs("\n  }", out);
    }
    fputs("\n}\n", out);
    const bool has_error = ferror(out);
    return fclose(out) == 0 && !has_error;
}

static void warn_of_masked(hr_setup *setup, const struct pedestals *m)
{
    size_t total = 0, masked = 0;
    for (size_t module = 0; module < m->module_count; module++)
        total += m->channels[module];
    for (size_t c = 0; c < total; c++) {
        double values[MEASURED];
        measure(m, &m->moments[c], values);
        masked += values[VALID] == 0;
    }
    if (masked > 0)
        hr_setup_warn(setup,
                      "%s masks %zu of %zu channels, which never vary or have under %u events",
                      m->file, masked, total, m->min_events);
}

static void finish(hr_setup *setup, void *self, bool complete)
{
    const struct pedestals *m = self;
    (void)complete;
    if (!m->moments)
        hr_setup_fail(setup, "%s: there was no event to take pedestals from", m->file);
    else if (!write_file(m))
        hr_setup_fail(setup, "cannot write %s: %s", m->file, strerror(errno));
    else
        warn_of_masked(setup, m);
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
