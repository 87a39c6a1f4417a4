/* hgcal.readout: the order in which modules are read out, and how FEDs and ECON-Ds are set up. */
#include "../conditions/json_conditions.h"
#include "../modules.h"
#include "crc.kernel.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* As in the test beams of 2024. */
enum { USUAL_SLINK_MARKER = 0x55, USUAL_BLOCK_MARKER = 0x7f, USUAL_ECOND_MARKER = 0x154 };

enum { CRC_TABLE_ROWS = 256 };

struct readout {
    const char *feds, *econds;
    hgcal_modules modules;
    struct {
        hgcal_feds_out feds;
        hgcal_econds_out econds;
        hgcal_crc_table_out crc;
    } out;
};

#define HR_SELF struct readout
static const hr_field fields[] = {
    HR_PATH(feds, "", .help = "the FEDs' settings, in JSON; without it, those of 2024"),
    HR_PATH(econds, "", .help = "the same for the ECON-Ds"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_OUTPUT(feds, hgcal_feds, ""),
    HR_OUTPUT(econds, hgcal_econds, ""),
    HR_OUTPUT(crc, hgcal_crc_table, ""),
};

static uint64_t address_of(const hgcal_modules *modules, uint32_t module)
{
    return (uint64_t)modules->fed_id[module] << 16 |
           (uint64_t)(modules->capture_block[module] << 8 | modules->econd[module]);
}

static int by_address(const void *a, const void *b, void *modules)
{
    const uint64_t ours = address_of(modules, *(const uint32_t *)a);
    const uint64_t theirs = address_of(modules, *(const uint32_t *)b);
    return (ours > theirs) - (ours < theirs);
}

static void order_econds(struct readout *m)
{
    const hgcal_econds_out *econds = &m->out.econds;
    for (uint32_t i = 0; i < econds->rows.count; i++) {
        econds->module[i] = i;
        econds->marker[i] = USUAL_ECOND_MARKER;
    }
    qsort_r(econds->module, econds->rows.count, sizeof *econds->module, by_address, &m->modules);
}

static bool add_fed(hr_batch *batch, hgcal_feds_out *feds, uint32_t id, uint32_t first_econd)
{
    const uint32_t row = feds->rows.count;
    if (!hr_add_rows(batch, &feds->rows, 0, 1))
        return false;
    feds->fed_id[row] = id;
    feds->first_econd[row] = first_econd;
    feds->slink_marker[row] = USUAL_SLINK_MARKER;
    feds->block_marker[row] = USUAL_BLOCK_MARKER;
    feds->passes_mismatches[row] = true;
    return true;
}

static void list_feds(hr_batch *batch, struct readout *m)
{
    const hgcal_modules *modules = &m->modules;
    hgcal_feds_out *feds = &m->out.feds;
    for (uint32_t econd = 0, last = 0; econd < modules->rows.count; econd++) {
        const uint32_t module = m->out.econds.module[econd];
        const bool starts_fed = econd == 0 || modules->fed_id[module] != modules->fed_id[last];
        if (starts_fed && !add_fed(batch, feds, modules->fed_id[module], econd))
            return;
        const uint32_t fed = m->out.econds.fed[econd] = feds->rows.count - 1;
        feds->econds[fed]++;
        feds->blocks[fed] +=
            starts_fed || modules->capture_block[module] != modules->capture_block[last];
        m->out.econds.block[econd] = (uint8_t)(feds->blocks[fed] - 1);
        m->out.econds.slot[econd] = modules->econd[module];
        last = module;
        if (modules->channels[module] > HGCAL_MAX_ERX * HGCAL_CHANNELS_PER_ERX)
            hr_fail(batch, "the cell map gives %s more than the %d half chips that an ECON-D reads",
                    (const char *)modules->typecode[module], HGCAL_MAX_ERX);
    }
}

/* The settings of one FED or module. */
struct entry {
    hr_batch *batch;
    const char *file, *key;
    json_object *settings;
};

static bool find_entry(struct entry *entry, json_object *root, const char *kind, const char *name,
                       json_key_test *test)
{
    entry->key = json_conditions_find_key(root, name, test);
    entry->settings = entry->key ? json_object_object_get(root, entry->key) : NULL;
    if (!entry->key)
        hr_fail(entry->batch, "%s: no key matches the %s %s", entry->file, kind, name);
    return !hr_failed(entry->batch);
}

static void refuse(const struct entry *entry, const char *name, const char *wanted)
{
    json_object *value = json_object_object_get(entry->settings, name);
    hr_fail(entry->batch, "%s: '%s' needs %s as %s, but has %.60s", entry->file, entry->key, name,
            wanted, value ? json_object_to_json_string(value) : "none");
}

static uint16_t read_marker(const struct entry *entry, const char *name, int high, int low)
{
    json_object *value = json_object_object_get(entry->settings, name);
    const char *text =
        json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
    char *end, wanted[64];
    const unsigned long marker = strtoul(text, &end, 16);
    snprintf(wanted, sizeof wanted, "text with a hexadecimal number of %d bits", high - low + 1);
    if (end == text || *end || marker >> (high - low + 1))
        refuse(entry, name, wanted);
    return (uint16_t)marker;
}

/* A key such as "4-9" includes both ends. */
static bool key_has_fed(const char *key, const char *id)
{
    char *dash, *end;
    const unsigned long first = strtoul(key, &dash, 10);
    if (!isdigit((unsigned char)*key) || *dash != '-')
        return json_key_is_pattern_for(key, id);
    const unsigned long last = strtoul(dash + 1, &end, 10), number = strtoul(id, NULL, 10);
    return *end == '\0' && first <= number && number <= last;
}

static void read_fed(hr_batch *batch, const struct readout *m, json_object *root, size_t fed)
{
    static const char mode_name[] = "mismatchPassthroughMode";
    const hgcal_feds_out *feds = &m->out.feds;
    struct entry entry = {.batch = batch, .file = m->feds};
    char id[16];
    snprintf(id, sizeof id, "%u", feds->fed_id[fed]);
    if (!find_entry(&entry, root, "FED", id, key_has_fed))
        return;
    float mode;
    if (!json_conditions_number(json_object_object_get(entry.settings, mode_name), &mode))
        refuse(&entry, mode_name, "0 or 1");
    feds->passes_mismatches[fed] = mode != 0;
    feds->slink_marker[fed] = (uint8_t)read_marker(&entry, "slinkHeaderMarker", SLINK_MARKER);
    feds->block_marker[fed] = (uint8_t)read_marker(&entry, "cbHeaderMarker", BLOCK_MARKER);
}

static uint16_t read_modes(const struct entry *entry, size_t half_chips)
{
    json_object *modes = json_object_object_get(entry->settings, "CalibrationSC");
    uint16_t characterised = 0;
    for (size_t erx = 0; erx < half_chips; erx++) {
        float mode = 0;
        if (erx >= json_conditions_length(modes) ||
            !json_conditions_number(json_object_array_get_idx(modes, erx), &mode))
            refuse(entry, "CalibrationSC", "a list with a number for each half chip");
        characterised |= (uint16_t)((mode != 0) << erx);
    }
    return characterised;
}

static void read_econd(hr_batch *batch, const struct readout *m, json_object *root, size_t econd)
{
    const hgcal_econds_out *econds = &m->out.econds;
    const uint32_t module = econds->module[econd];
    struct entry entry = {.batch = batch, .file = m->econds};
    if (!find_entry(&entry, root, "module", (const char *)m->modules.typecode[module],
                    json_key_is_pattern_for))
        return;
    econds->marker[econd] = read_marker(&entry, "headerMarker", ECOND_MARKER);
    econds->characterised[econd] =
        read_modes(&entry, m->modules.channels[module] / HGCAL_CHANNELS_PER_ERX);
}

static uint32_t times_power_of_x(uint32_t polynomial, int power)
{
    for (; power > 0; power--)
        polynomial = polynomial << 1 ^ (polynomial >> 31 ? CRC_GENERATOR : 0);
    return polynomial;
}

static void tabulate_crc(const hgcal_crc_table_out *table)
{
    uint32_t word_power = 1;
    for (uint32_t i = 0; i < CRC_TABLE_ROWS; i++) {
        for (int byte = 0; byte < 4; byte++)
            table->shifted_bytes[i][byte] = times_power_of_x(i, 32 + 8 * byte);
        table->word_power[i] = word_power;
        word_power = times_power_of_x(word_power, 64);
    }
}

static void run(hr_batch *batch, void *self)
{
    struct readout *m = self;
    if (!hr_add_rows(batch, &m->out.econds.rows, 0, m->modules.rows.count) ||
        !hr_add_rows(batch, &m->out.crc.rows, 0, CRC_TABLE_ROWS))
        return;
    tabulate_crc(&m->out.crc);
    order_econds(m);
    list_feds(batch, m);

    json_object *feds = m->feds ? json_conditions_read(batch, m->feds) : NULL;
    for (size_t fed = 0; feds && fed < m->out.feds.rows.count && !hr_failed(batch); fed++)
        read_fed(batch, m, feds, fed);
    json_object_put(feds);

    json_object *econds = m->econds ? json_conditions_read(batch, m->econds) : NULL;
    for (size_t econd = 0; econds && econd < m->modules.rows.count && !hr_failed(batch); econd++)
        read_econd(batch, m, econds, econd);
    json_object_put(econds);
}

const hr_module hgcal_readout_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "readout",
    .help = "The markers and modes of the FEDs and ECON-Ds",
    .fields = HR_FIELDS(fields),
    .run = run,
};
