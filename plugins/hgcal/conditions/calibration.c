/* hgcal.calibration: each channel's constants, from a level-0 calibration file in JSON. */
#include "../hgcal.h"
#include "../modules.h"
#include "json_conditions.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { COARSE_CODES = 32, FINE_CODES = 8, WALK_TERMS = 3 };

struct calibration {
    const char *file;
    hgcal_modules modules;
    hgcal_cells cells;
    struct {
        hgcal_calibration_out constants;
        hgcal_time_calibration_out timing;
    } out;
};

#define HR_SELF struct calibration
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "the level-0 calibration, in JSON"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_CONDITIONS(cells, hgcal_cells),
    HR_OUTPUT(constants, hgcal_calibration, ""),
    HR_OUTPUT(timing, hgcal_time_calibration, ""),
};

/* One module's part of the file. */
struct entry {
    hr_batch *batch;
    const char *file, *key;
    json_object *arrays;
    size_t rows;            /* of every array */
    size_t first, channels; /* that they fill */
};

static json_object *find_array(const struct entry *entry, const char *name, bool is_required)
{
    json_object *array = json_object_object_get(entry->arrays, name);
    if (!array && is_required)
        hr_fail(entry->batch, "%s: '%s' has no %s", entry->file, entry->key, name);
    else if (array && json_conditions_length(array) != entry->rows)
        hr_fail(entry->batch, "%s: '%s' has %zu values of %s, but %zu of ADC_ped", entry->file,
                entry->key, json_conditions_length(array), name, entry->rows);
    return hr_failed(entry->batch) ? NULL : array;
}

static float read_number(const struct entry *entry, json_object *value, const char *name,
                         size_t channel)
{
    float number;
    if (json_conditions_number(value, &number))
        return number;
    hr_fail(entry->batch, "%s: '%s', %s of channel %zu is %.40s, not a finite number", entry->file,
            entry->key, name, channel, json_object_to_json_string(value));
    return 0;
}

static void read_column(const struct entry *entry, const char *name, float *column)
{
    json_object *array = find_array(entry, name, true);
    for (size_t i = 0; array && i < entry->channels; i++)
        column[entry->first + i] = read_number(entry, json_object_array_get_idx(array, i), name, i);
}

/* An upper bound on every intermediate result, for any digi. */
static double largest_value(const hgcal_calibration_out *k, size_t c)
{
    const double counts = UINT16_MAX;
    const double common_mode = fabsf(k->cm_slope[c]) * (counts + fabsf(k->cm_pedestal[c]));
    const double adc =
        (1.0 + fabsf(k->previous_slope[c])) * (counts + fabsf(k->adc_pedestal[c]) + common_mode);
    const double line = fabsf(k->tot_slope[c]) * (counts + fabsf(k->tot_pedestal[c]));
    const double parabola =
        fabsf(k->tot_p0[c]) + (fabsf(k->tot_p1[c]) + fabsf(k->tot_p2[c]) * counts) * counts;
    return (adc + line + parabola) * (1.0 + fabsf(k->mip_scale[c]));
}

static void read_constants(const struct entry *entry, const hgcal_calibration_out *k)
{
    read_column(entry, "ADC_ped", k->adc_pedestal);
    read_column(entry, "Noise", k->noise);
    read_column(entry, "CM_ped", k->cm_pedestal);
    read_column(entry, "CM_slope", k->cm_slope);
    read_column(entry, "BXm1_slope", k->previous_slope);
    read_column(entry, "TOTtoADC", k->tot_slope);
    read_column(entry, "TOT_ped", k->tot_pedestal);
    read_column(entry, "TOT_lin", k->tot_linear_above);
    read_column(entry, "TOT_P0", k->tot_p0);
    read_column(entry, "TOT_P1", k->tot_p1);
    read_column(entry, "TOT_P2", k->tot_p2);
    read_column(entry, "MIPS_scale", k->mip_scale);

    json_object *valid = find_array(entry, "Valid", true);
    for (size_t i = 0; valid && i < entry->channels; i++) {
        const size_t c = entry->first + i;
        k->valid[c] = read_number(entry, json_object_array_get_idx(valid, i), "Valid", i) != 0;
        if (k->valid[c] && k->noise[c] < 0)
            hr_fail(entry->batch, "%s: '%s', Noise of channel %zu is negative", entry->file,
                    entry->key, i);
        if (k->valid[c] && largest_value(k, c) > FLT_MAX / 2)
            hr_fail(entry->batch,
                    "%s: '%s', channel %zu: the constants are so large that an energy can overflow",
                    entry->file, entry->key, i);
    }
}

/* Returns whether any value is not zero. An absent table is all zeros. */
static bool read_table_row(const struct entry *entry, const char *name, size_t channel,
                           float *values, size_t width)
{
    json_object *table = find_array(entry, name, false);
    json_object *row = table ? json_object_array_get_idx(table, channel) : NULL;
    if (table && json_conditions_length(row) != width) {
        hr_fail(entry->batch, "%s: '%s', %s of channel %zu has %zu values, not %zu", entry->file,
                entry->key, name, channel, json_conditions_length(row), width);
        return false;
    }
    bool any = false;
    for (size_t i = 0; row && i < width; i++) {
        values[i] = read_number(entry, json_object_array_get_idx(row, i), name, channel);
        any |= values[i] != 0;
    }
    return any;
}

static void correct_codes(uint8_t *codes, const float *corrections, uint32_t count)
{
    for (uint32_t code = 0; code < count; code++) {
        const float wrapped = fmodf(truncf((float)code - corrections[code]), (float)count);
        codes[code] = (uint8_t)((uint32_t)(wrapped + (float)count) % count);
    }
}

static void store_codes(const hgcal_time_calibration_out *timing, size_t c, const float *coarse,
                        const float *fine)
{
    correct_codes(timing->coarse_codes[c], coarse, COARSE_CODES);
    correct_codes(timing->fine_codes[c], fine, FINE_CODES);
}

/* The tables get their rows when the first channel needs them. */
static bool start_timing(hr_batch *batch, struct calibration *m)
{
    static const float no_correction[COARSE_CODES];
    hgcal_time_calibration_out *timing = &m->out.timing;
    if (timing->rows.count > 0)
        return true;
    if (!hr_add_rows(batch, &timing->rows, 0, m->cells.rows.count))
        return false;
    store_codes(timing, 0, no_correction, no_correction);
    for (size_t c = 1; c < timing->rows.count; c++) {
        memcpy(timing->coarse_codes[c], timing->coarse_codes[0], sizeof timing->coarse_codes[c]);
        memcpy(timing->fine_codes[c], timing->fine_codes[0], sizeof timing->fine_codes[c]);
    }
    return true;
}

static void read_timing(const struct entry *entry, struct calibration *m)
{
    for (size_t i = 0; i < entry->channels; i++) {
        float coarse[COARSE_CODES] = {0}, fine[FINE_CODES] = {0}, walk[WALK_TERMS] = {0};
        bool corrects = read_table_row(entry, "TOA_CTDC", i, coarse, COARSE_CODES);
        corrects |= read_table_row(entry, "TOA_FTDC", i, fine, FINE_CODES);
        corrects |= read_table_row(entry, "TOA_TW", i, walk, WALK_TERMS);
        if (!corrects || !start_timing(entry->batch, m))
            continue;
        const size_t c = entry->first + i;
        store_codes(&m->out.timing, c, coarse, fine);
        m->out.timing.walk_offset[c] = walk[0];
        m->out.timing.walk_slope[c] = walk[1];
        m->out.timing.walk_threshold[c] = walk[2];
    }
}

static bool find_entry(json_object *root, const char *typecode, struct entry *entry)
{
    entry->key = json_conditions_find_key(root, typecode, json_key_is_pattern_for);
    if (entry->key)
        entry->arrays = json_object_object_get(root, entry->key);
    else
        hr_fail(entry->batch, "%s: no key matches the module %s", entry->file, typecode);
    return entry->key;
}

/* CMSSW ignores this array, and so do we; but whoever reorders it expects otherwise. */
static void warn_of_channel_order(const struct entry *entry)
{
    json_object *channels = json_object_object_get(entry->arrays, "Channel");
    for (size_t i = 0; i < json_conditions_length(channels); i++) {
        if (json_object_get_int64(json_object_array_get_idx(channels, i)) == (int64_t)i)
            continue;
        hr_warn(entry->batch,
                "%s: '%s' has a Channel array that is not 0, 1, 2, ...; it is ignored, "
                "and row i is channel i",
                entry->file, entry->key);
        return;
    }
}

/* Returns false if the entry's length is not the module's. */
static bool read_module(hr_batch *batch, struct calibration *m, json_object *root, size_t module,
                        bool warns)
{
    const char *typecode = (const char *)m->modules.typecode[module];
    const size_t channels = m->modules.channels[module];
    struct entry entry = {
        .batch = batch, .file = m->file, .first = m->modules.first_channel[module]};
    if (!find_entry(root, typecode, &entry))
        return true;

    json_object *pedestals = json_object_object_get(entry.arrays, "ADC_ped");
    entry.rows = json_conditions_length(pedestals);
    entry.channels = entry.rows < channels ? entry.rows : channels;
    if (entry.rows == 0)
        hr_fail(batch, "%s: '%s' has no array ADC_ped", m->file, entry.key);
    else if (json_conditions_length(json_object_array_get_idx(pedestals, 0)) > 0)
        hr_fail(batch, "%s: '%s' has constants for each gain; that early layout is not supported",
                m->file, entry.key);
    else if (entry.rows == channels / HGCAL_CHANNELS_PER_ERX * (HGCAL_CHANNELS_PER_ERX + 2))
        hr_fail(batch,
                "%s: '%s' has 39 rows for each half chip of %s; leave out those of the two "
                "common-mode channels",
                m->file, entry.key, typecode);
    else if (entry.rows != channels && warns)
        hr_warn(batch, "%s: '%s' has %zu rows, but %s has %zu channels; the rest are %s", m->file,
                entry.key, entry.rows, typecode, channels,
                entry.rows < channels ? "masked" : "ignored");
    warn_of_channel_order(&entry);
    read_constants(&entry, &m->out.constants);
    read_timing(&entry, m);
    return entry.rows == channels;
}

static bool can_give_energy(const hgcal_calibration_out *k)
{
    for (size_t c = 0; c < k->rows.count; c++)
        if (k->valid[c] && k->mip_scale[c] != 0)
            return true;
    return false;
}

static void run(hr_batch *batch, void *self)
{
    struct calibration *m = self;
    json_object *root = json_conditions_read(batch, m->file);
    hr_add_rows(batch, &m->out.constants.rows, 0, m->cells.rows.count);
    size_t mismatches = 0;
    for (size_t module = 0; module < m->modules.rows.count && !hr_failed(batch); module++)
        mismatches += !read_module(batch, m, root, module, mismatches == 0);
    if (mismatches > 1)
        hr_warn(batch, "%s: so it is for %zu modules in all", m->file, mismatches);
    if (!hr_failed(batch) && !can_give_energy(&m->out.constants))
        hr_warn(batch, "%s: every channel has Valid or MIPS_scale 0, so no hit has energy",
                m->file);
    json_object_put(root);
}

const hr_module hgcal_calibration_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "calibration",
    .help = "Pedestals, common mode, TOT and time constants for each channel",
    .fields = HR_FIELDS(fields),
    .run = run,
};
