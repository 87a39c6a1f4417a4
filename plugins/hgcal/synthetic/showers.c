#include "showers.h"

#include "../hits/lattice.h"
#include "../hits/signal.kernel.h"
#include "../raw/format.h"

static const float LARGEST_ADC = 1023, LARGEST_TOT = 4095, TOA_THRESHOLD_COUNTS = 150;
static const float MEAN_PEAK_MIP = 450, CALIBRATION_CELL_SHARE = 0.125f;
static const float COMMON_MODE_COUNTS = 2, TOA_JITTER_COUNTS = 2;

/* Where a shower crosses a module. */
struct spot {
    uint32_t detid; /* of the nearest cell; 0 if there is no shower */
    float u, v, peak_mip, time_ns;
};

static struct spot draw_spot(struct showers *s, size_t module)
{
    struct spot spot = {0};
    if (!hr_random_chance(&s->random, s->fraction))
        return spot;
    const uint32_t first = s->modules->first_channel[module], count = s->modules->channels[module];
    uint32_t c = first;
    for (uint32_t attempt = 0; attempt < count && spot.detid == 0; attempt++) {
        c = first + hr_random_below(&s->random, count);
        spot.detid = s->cells->detid[c];
    }
    spot.u = (float)s->cells->u[c] + hr_random_between(&s->random, -0.5f, 0.5f);
    spot.v = (float)s->cells->v[c] + hr_random_between(&s->random, -0.5f, 0.5f);
    spot.peak_mip = hr_random_exponential(&s->random, MEAN_PEAK_MIP);
    spot.time_ns = hr_random_between(&s->random, 5, 15);
    return spot;
}

/* In the whole hexagon, with any calibration cell inside it. */
static float mip_in_cell(const hgcal_cells *cells, size_t c, const struct spot *spot)
{
    const float du = (float)cells->u[c] - spot->u, dv = (float)cells->v[c] - spot->v;
    const float spread = 1 + (du * du + dv * dv - du * dv); /* the axes are 120 degrees apart */
    return cells->kind[c] < 0 ? 0 : spot->peak_mip / (spread * spread);
}

static float share_of_cell(const hgcal_cells *cells, size_t c)
{
    if (cells->kind[c] == 0)
        return CALIBRATION_CELL_SHARE;
    return cells->inner[c] != 0 ? 1 - CALIBRATION_CELL_SHARE : 1;
}

static uint16_t digitise(float value, float largest)
{
    return (uint16_t)hr_clamp(value + 0.5f, 0, largest);
}

static uint16_t tot_for_charge(const hgcal_calibration *k, size_t c, float charge)
{
    const float on_line = charge / k->tot_slope[c] + k->tot_pedestal[c];
    const float rise = charge - k->tot_p0[c], p1 = k->tot_p1[c];
    const float on_parabola = 2 * rise / (p1 + hr_sqrt(p1 * p1 + 4 * k->tot_p2[c] * rise));
    const float tot = on_line > k->tot_linear_above[c] ? on_line : on_parabola;
    return expand_tot(compress_tot(digitise(tot, LARGEST_TOT)));
}

static void make_digi(struct showers *s, size_t c, float mip, float time_ns, float common_mode)
{
    const hgcal_calibration *k = s->constants;
    const hgcal_digis_out *digis = s->digis;
    const size_t row = digis->rows.offsets[s->event] + c;
    const float signal = k->mip_scale[c] > 0 ? mip / k->mip_scale[c] : 0;
    const float baseline = k->adc_pedestal[c] + k->cm_slope[c] * common_mode;
    const float adc = baseline + signal + hr_random_bell(&s->random, k->noise[c]);
    const float previous = baseline + hr_random_bell(&s->random, k->noise[c]);
    const bool saturates = adc > LARGEST_ADC && k->tot_slope[c] > 0;

    digis->flags[row] = HGCAL_DIGI_PASS_THROUGH;
    digis->tctp[row] = saturates ? HGCAL_TCTP_TOT : 0;
    digis->adc[row] = saturates ? 0 : digitise(adc, LARGEST_ADC);
    digis->adcm1[row] = digitise(previous, LARGEST_ADC);
    digis->tot[row] = saturates ? tot_for_charge(k, c, signal) : 0;
    digis->toa[row] = 0;
    if (signal > TOA_THRESHOLD_COUNTS) {
        const float jitter = hr_random_bell(&s->random, TOA_JITTER_COUNTS);
        digis->toa[row] = digitise(1000 * time_ns / HGCAL_PS_PER_COUNT + jitter, LARGEST_ADC);
    }
}

/* Returns the MIPs that it gets. */
static float make_half_chip(struct showers *s, size_t first, const struct spot *spot)
{
    const float common_mode = hr_random_bell(&s->random, COMMON_MODE_COUNTS);
    const uint16_t sum_of_two =
        digitise(2 * (s->constants->cm_pedestal[first] + common_mode), 2 * LARGEST_ADC);
    float total = 0;
    for (size_t c = first; c < first + HGCAL_CHANNELS_PER_ERX; c++) {
        const float mip = spot->detid ? mip_in_cell(s->cells, c, spot) : 0;
        make_digi(s, c, mip * share_of_cell(s->cells, c), spot->time_ns, common_mode);
        s->digis->cm[s->digis->rows.offsets[s->event] + c] = sum_of_two;
        total += s->cells->kind[c] > 0 ? mip : 0;
    }
    return total;
}

static void add_truth(const struct showers *s, const struct spot *spot, float mip)
{
    hgcal_truth_out *truth = s->truth;
    const size_t row = truth->rows.count;
    if (!hr_add_rows(s->batch, &truth->rows, s->event, 1))
        return;
    const struct wafer wafer = wafer_of(spot->detid, HGCAL_EE_PLANES);
    const struct point point =
        point_on_wafer(wafer, spot->u, spot->v, USUAL_WAFER_SIZE, USUAL_WAFER_SIZE);
    truth->layer[row] = clue_layer_of(wafer);
    truth->x[row] = point.x;
    truth->y[row] = point.y;
    truth->mip_energy[row] = mip;
    truth->time[row] = spot->time_ns;
}

void showers_make(struct showers *s)
{
    for (size_t module = 0; module < s->modules->rows.count; module++) {
        const struct spot spot = draw_spot(s, module);
        float mip = 0;
        for (size_t i = 0; i < s->modules->channels[module]; i += HGCAL_CHANNELS_PER_ERX)
            mip += make_half_chip(s, s->modules->first_channel[module] + i, &spot);
        if (spot.detid)
            add_truth(s, &spot, mip);
    }
}
