/* hgcal.generated_conditions: a synthetic layout of full low-density modules, with constants. */
#include "hgcal.h"
#include "modules.h"

#include <hetreco/generator.h>

#include <stdio.h>

enum {
    MODULE_CHANNELS = 6 * HGCAL_CHANNELS_PER_ERX,
    CALIBRATION_POSITION = 18,
    PLANES = 47,
    MODULES_PER_ROW = 17,
    SLOTS = 12,
    BLOCKS = 4,
};

struct generated_conditions {
    uint32_t modules;
    uint64_t seed;
    struct {
        hgcal_modules_out modules;
        hgcal_cells_out cells;
        hgcal_calibration_out constants;
        hgcal_time_calibration_out timing; /* stays empty, as with CMS's public files */
    } out;
};

#define HR_SELF struct generated_conditions
static const hr_field fields[] = {
    HR_PARAM(modules, "47", .range = "1..40000", .help = "of 222 channels; an endcap is 14650"),
    HR_PARAM(seed, "1", .help = "of the random numbers"),
    HR_OUTPUT(modules, hgcal_modules, ""),
    HR_OUTPUT(cells, hgcal_cells, ""),
    HR_OUTPUT(constants, hgcal_calibration, ""),
    HR_OUTPUT(timing, hgcal_time_calibration, ""),
};

/* Consecutive modules stand behind one another, as towers. */
static void place_module(const hgcal_modules_out *modules, uint32_t index)
{
    const int tower = (int)(index / PLANES);
    snprintf((char *)modules->typecode[index], HGCAL_TYPECODE_SIZE, "ML-F3W-SYNTHETIC%u", index);
    modules->first_channel[index] = index * MODULE_CHANNELS;
    modules->channels[index] = MODULE_CHANNELS;
    modules->plane[index] = (uint8_t)(index % PLANES + 1);
    modules->u[index] = (int16_t)(tower % MODULES_PER_ROW - MODULES_PER_ROW / 2);
    modules->v[index] = (int16_t)(tower / MODULES_PER_ROW % MODULES_PER_ROW - MODULES_PER_ROW / 2);
    modules->side[index] = tower < MODULES_PER_ROW * MODULES_PER_ROW ? -1 : 1;
    modules->fed_id[index] = index / (SLOTS * BLOCKS);
    modules->capture_block[index] = (uint8_t)(index / SLOTS % BLOCKS);
    modules->econd[index] = (uint8_t)(index % SLOTS);
}

static void place_cell(const hgcal_cells_out *cells, uint32_t channel)
{
    const uint32_t place = channel % MODULE_CHANNELS;
    cells->kind[channel] = (int8_t)(place % HGCAL_CHANNELS_PER_ERX != CALIBRATION_POSITION);
    cells->u[channel] = (int16_t)(place % 16);
    cells->v[channel] = (int16_t)(place / 16);
}

static void draw_constants(const hgcal_calibration_out *k, uint32_t c, hr_random *random)
{
    k->adc_pedestal[c] = hr_random_between(random, 90, 150);
    k->noise[c] = hr_random_between(random, 1.2f, 2);
    k->cm_pedestal[c] = 140;
    k->cm_slope[c] = hr_random_between(random, 0.2f, 0.45f);
    k->previous_slope[c] = hr_random_between(random, 0, 0.1f);
    k->mip_scale[c] = hr_random_between(random, 0.06f, 0.09f);
    k->valid[c] = !hr_random_chance(random, 0.005f);
    /* The parabola meets the line where that starts. */
    k->tot_slope[c] = hr_random_between(random, 12, 14);
    k->tot_pedestal[c] = 0;
    k->tot_linear_above[c] = 150;
    k->tot_p2[c] = -0.01f;
    k->tot_p1[c] = k->tot_slope[c] - k->tot_p2[c] * k->tot_linear_above[c];
}

static void run(hr_batch *batch, void *self)
{
    struct generated_conditions *m = self;
    const uint32_t channels = m->modules * MODULE_CHANNELS;
    if (!hr_add_rows(batch, &m->out.modules.rows, 0, m->modules) ||
        !hr_add_rows(batch, &m->out.cells.rows, 0, channels) ||
        !hr_add_rows(batch, &m->out.constants.rows, 0, channels))
        return;
    hr_random random = hr_random_stream(m->seed, UINT64_MAX);
    for (uint32_t module = 0; module < m->modules; module++)
        place_module(&m->out.modules, module);
    for (uint32_t channel = 0; channel < channels; channel++) {
        place_cell(&m->out.cells, channel);
        draw_constants(&m->out.constants, channel, &random);
    }
}

const hr_module hgcal_generated_conditions_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "generated_conditions",
    .help = "A synthetic layout and calibration",
    .fields = HR_FIELDS(fields),
    .run = run,
};
