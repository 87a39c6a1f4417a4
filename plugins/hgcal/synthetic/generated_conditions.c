/* hgcal.generated_conditions: a synthetic layout of full low-density modules, with constants. */
#include "../hits/lattice.h"
#include "../modules.h"

#include <hetreco/generator.h>

#include <stdio.h>

enum {
    MODULE_CHANNELS = 6 * HGCAL_CHANNELS_PER_ERX,
    CALIBRATION_POSITION = 18,
    SURROUNDING_POSITION = 16,
    MODULES_PER_ROW = 21,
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
        hgcal_energy_scales_out scales;
        hgcal_planes_out planes;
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
    HR_OUTPUT(scales, hgcal_energy_scales, ""),
    HR_OUTPUT(planes, hgcal_planes, ""),
};

/* Consecutive modules stand behind one another, as towers. */
static void place_module(const hgcal_modules_out *modules, uint32_t index)
{
    const int tower = (int)(index / HGCAL_MAX_PLANES);
    snprintf((char *)modules->typecode[index], HGCAL_TYPECODE_SIZE, "ML-F3W-SYNTHETIC%u", index);
    modules->first_channel[index] = index * MODULE_CHANNELS;
    modules->channels[index] = MODULE_CHANNELS;
    modules->plane[index] = (uint8_t)(index % HGCAL_MAX_PLANES + 1);
    modules->u[index] = (int16_t)(tower % MODULES_PER_ROW - MODULES_PER_ROW / 2);
    modules->v[index] = (int16_t)(tower / MODULES_PER_ROW % MODULES_PER_ROW - MODULES_PER_ROW / 2);
    modules->side[index] = tower < MODULES_PER_ROW * MODULES_PER_ROW ? -1 : 1;
    modules->fed_id[index] = index / (SLOTS * BLOCKS);
    modules->capture_block[index] = (uint8_t)(index / SLOTS % BLOCKS);
    modules->econd[index] = (uint8_t)(index % SLOTS);
}

static bool is_unconnected(uint32_t position)
{
    return position == 8 || position == 17 || position == 19 || position == 28;
}

/* The connected channels take the hexagon's 192 cells row by row. */
static void place_cells(const hgcal_cells_out *cells, const hgcal_modules_out *modules,
                        uint32_t module)
{
    const struct wafer wafer = {WAFER_SPARSE_300, modules->plane[module], modules->side[module],
                                modules->u[module], modules->v[module]};
    const int32_t width = 2 * cells_a_side(wafer.type);
    int32_t cell = -1;
    for (uint32_t i = 0, c = modules->first_channel[module]; i < MODULE_CHANNELS; i++, c++) {
        const uint32_t position = i % HGCAL_CHANNELS_PER_ERX;
        const bool is_normal = !is_unconnected(position) && position != CALIBRATION_POSITION;
        for (cell += is_normal; !cell_exists(wafer.type, cell % width, cell / width);)
            cell++;
        cells->module[c] = module;
        cells->erx[c] = (uint8_t)(i / HGCAL_CHANNELS_PER_ERX);
        cells->kind[c] = (int8_t)(is_unconnected(position) ? -1 : is_normal);
        cells->u[c] = (int16_t)(is_unconnected(position) ? -1 : cell % width);
        cells->v[c] = (int16_t)(is_unconnected(position) ? -1 : cell / width);
        cells->detid[c] = detid_of_cell(wafer, cells->u[c], cells->v[c]);
        if (position == SURROUNDING_POSITION)
            cells->inner[c] = CALIBRATION_POSITION - SURROUNDING_POSITION;
    }
}

static void place_planes(const hgcal_planes_out *planes)
{
    float z = 320;
    for (uint32_t i = 0; i < planes->rows.count; i++) {
        z += i < HGCAL_EE_PLANES ? 1.5f : 7;
        planes->z[i] = z;
        planes->wafer_size[i] = planes->wafer_pitch[i] = USUAL_WAFER_SIZE;
    }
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
        !hr_add_rows(batch, &m->out.constants.rows, 0, channels) ||
        !hr_add_rows(batch, &m->out.scales.rows, 0, m->modules) ||
        !hr_add_rows(batch, &m->out.planes.rows, 0, HGCAL_MAX_PLANES))
        return;
    place_planes(&m->out.planes);
    for (uint32_t module = 0; module < m->modules; module++) {
        place_module(&m->out.modules, module);
        place_cells(&m->out.cells, &m->out.modules, module);
        const bool is_ee = m->out.modules.plane[module] <= HGCAL_EE_PLANES;
        m->out.scales.gev_per_mip[module] = is_ee ? 0.015f : 0.08f;
    }
    hr_random random = hr_random_stream(m->seed, UINT64_MAX);
    for (uint32_t channel = 0; channel < channels; channel++)
        draw_constants(&m->out.constants, channel, &random);
}

const hr_module hgcal_generated_conditions_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "generated_conditions",
    .help = "A synthetic layout, calibration, energy scale and planes",
    .fields = HR_FIELDS(fields),
    .run = run,
};
