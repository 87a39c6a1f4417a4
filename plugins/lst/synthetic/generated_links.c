/* A helix from the beam line has a vertex, a curvature, an azimuth, and a slope cot(theta). Each
 * module takes a span of azimuths and a span of slopes, and the two are compared apart. */
#include "generated_links.h"
#include "sensors.h"
#include "trajectory.h"

enum { STRAIGHT, BENT, PATHS, EXTREMES = 2 * PATHS };

static const float LUMINOUS_REACH = 15; /* cm */

struct span {
    float low, high;
};

/* Of a module. It has two ends along its strips. */
struct outline {
    uint32_t layer;        /* with a disc's 2S modules under the code of its PS ones */
    float phi, half_width; /* rad */
    float r[2], z[2];
    float path[PATHS][2];         /* in the transverse plane, from the beam line */
    struct span lag;              /* of the ends behind the first azimuth, at the pT cut */
    struct span slopes[EXTREMES]; /* on each path, from each end of the luminous region */
};

struct linking {
    hr_batch *batch;
    struct lst_tracker *tracker;
    struct outline *outlines;
    uint32_t count;
    uint16_t *shortlist, *chosen; /* with room for all modules */
};

static struct span span_of(float a, float b)
{
    return (struct span){hr_min(a, b), hr_max(a, b)};
}

static struct span joined(struct span a, struct span b)
{
    return (struct span){hr_min(a.low, b.low), hr_max(a.high, b.high)};
}

static float wrapped(float phi)
{
    const float turn = (float)(2 * HR_PI);
    return phi - turn * hr_round(phi * (1 / turn));
}

static float lag_at(float r, float pt)
{
    return lst_half_turn(r, GEV_PER_CM / pt);
}

static struct span slopes_from(const struct outline *o, int path, float vertex)
{
    return span_of((o->z[0] - vertex) / o->path[path][0], (o->z[1] - vertex) / o->path[path][1]);
}

static struct outline outline_of(const lst_geometry_out *g, uint32_t module, float pt_cut)
{
    const float *centre = g->lower_centre[module];
    const struct lst_cells *cells =
        lst_is_ps_layer(g->layer[module]) ? &lst_ps_strips : &lst_2s_strips;
    const float r = hr_sqrt(centre[0] * centre[0] + centre[1] * centre[1]), drdz = g->drdz[module];
    const bool is_disc = g->layer[module] >= LST_FIRST_DISC;
    const float dz = is_disc ? 0 : lst_half_length(cells) / hr_sqrt(1 + drdz * drdz);
    const float dr = is_disc ? lst_half_length(cells) : dz * drdz;
    const float outwards = centre[2] < 0 ? -dz : dz;
    struct outline o = {
        .layer = lst_layer_or_disc(g->layer[module]),
        .phi = hr_atan2(centre[1], centre[0]),
        .half_width = hr_atan2(lst_half_width(cells), r - dr),
        .r = {r - dr, r + dr},
        .z = {centre[2] + outwards, centre[2] - outwards},
        .lag = {lag_at(r - dr, pt_cut), lag_at(r + dr, pt_cut)},
    };
    for (int end = 0; end < 2; end++) {
        o.path[STRAIGHT][end] = o.r[end];
        o.path[BENT][end] = 2 * lag_at(o.r[end], pt_cut) * pt_cut / GEV_PER_CM;
    }
    for (int i = 0; i < EXTREMES; i++)
        o.slopes[i] = slopes_from(&o, i / 2, i % 2 ? LUMINOUS_REACH : -LUMINOUS_REACH);
    return o;
}

/* Links ------------------------------------------------------------------------------------- */

/* The slopes move steadily between the extremes, so they meet unless one module stays on the same
 * side of the other. */
static bool share_a_slope(const struct outline *a, const struct outline *b)
{
    bool is_above = true, is_below = true;
    for (int i = 0; i < EXTREMES; i++) {
        is_above &= b->slopes[i].low > a->slopes[i].high;
        is_below &= b->slopes[i].high < a->slopes[i].low;
    }
    return !is_above && !is_below;
}

static bool share_an_azimuth(const struct outline *inner, const struct outline *outer)
{
    const float turn = outer->lag.high - inner->lag.low;
    return hr_abs(wrapped(outer->phi - inner->phi)) < inner->half_width + outer->half_width + turn;
}

static float steepness(const struct outline *o, int end)
{
    return hr_abs(o->z[end]) / o->r[end];
}

/* The next layer; and from the barrel, what of the first disc that layer does not hide. */
static uint32_t shortlist_beyond(const struct linking *l, uint32_t layer)
{
    const bool has_next_barrel = layer + 1 < LST_FIRST_DISC;
    uint32_t count = 0;
    float hidden = 0;
    for (uint32_t module = 0; module < l->count; module++) {
        if (l->outlines[module].layer != layer + 1)
            continue;
        l->shortlist[count++] = (uint16_t)module;
        hidden = hr_max(hidden, steepness(&l->outlines[module], 1));
    }
    for (uint32_t module = 0; has_next_barrel && module < l->count; module++)
        if (l->outlines[module].layer == LST_FIRST_DISC &&
            steepness(&l->outlines[module], 0) > hidden)
            l->shortlist[count++] = (uint16_t)module;
    return count;
}

static void link_layer(const struct linking *l, uint32_t layer)
{
    const uint32_t listed = shortlist_beyond(l, layer);
    for (uint32_t module = 0; module < l->count; module++) {
        const struct outline *inner = &l->outlines[module];
        if (inner->layer != layer)
            continue;
        uint32_t count = 0;
        for (uint32_t i = 0; i < listed; i++) {
            const struct outline *outer = &l->outlines[l->shortlist[i]];
            if (share_an_azimuth(inner, outer) && share_a_slope(inner, outer))
                l->chosen[count++] = l->shortlist[i];
        }
        lst_add_list(l->batch, l->tracker, l->chosen, count, l->tracker->geometry.links[module]);
    }
}

/* The pixel map ----------------------------------------------------------------------------- */

/* What a module of the map takes. Its bins of phi may wrap round. */
struct target {
    uint16_t module;
    uint32_t first_phi_bin[LST_SEED_KINDS], phi_bins[LST_SEED_KINDS];
    struct span slopes; /* from the bin of dz in hand */
};

static struct target target_of(const struct outline *o, uint32_t module)
{
    const float least = lag_at(o->r[0], LST_LEAST_HIGH_PT),
                most = lag_at(o->r[1], LST_LEAST_HIGH_PT);
    const struct span lags[LST_SEED_KINDS] = {
        [LST_HIGH_PT] = {-most, most},
        [LST_LOW_PT_POSITIVE] = {least, o->lag.high},
        [LST_LOW_PT_NEGATIVE] = {-o->lag.high, -least},
    };
    /* From a turn before the first bin, so that a cast rounds down. */
    const float phi = o->phi + (float)(3 * HR_PI),
                bins_per_rad = (float)(LST_PHI_BINS / (2 * HR_PI));
    struct target target = {.module = (uint16_t)module};
    for (int kind = 0; kind < LST_SEED_KINDS; kind++) {
        const uint32_t first = (uint32_t)((phi + lags[kind].low - o->half_width) * bins_per_rad);
        const uint32_t last = (uint32_t)((phi + lags[kind].high + o->half_width) * bins_per_rad);
        target.first_phi_bin[kind] = first % LST_PHI_BINS;
        target.phi_bins[kind] = last - first + 1;
    }
    return target;
}

static bool takes_phi_bin(const struct target *target, uint32_t kind, uint32_t bin)
{
    const uint32_t first = target->first_phi_bin[kind];
    return bin - first + (bin < first ? LST_PHI_BINS : 0) < target->phi_bins[kind];
}

static float bin_edge(uint32_t bin, uint32_t bins, float reach)
{
    return reach * (2 * (float)bin / (float)bins - 1);
}

static struct span slopes_from_bin(const struct outline *o, uint32_t dz_bin)
{
    const float low = bin_edge(dz_bin, LST_DZ_BINS, LST_DZ_REACH);
    const float high = bin_edge(dz_bin + 1, LST_DZ_BINS, LST_DZ_REACH);
    return joined(joined(slopes_from(o, STRAIGHT, low), slopes_from(o, STRAIGHT, high)),
                  joined(slopes_from(o, BENT, low), slopes_from(o, BENT, high)));
}

static uint32_t shortlist_at_eta(const struct linking *l, const struct target *targets,
                                 uint32_t target_count, uint32_t eta_bin)
{
    const float low = lst_cot_of_eta(bin_edge(eta_bin, LST_ETA_BINS, LST_ETA_REACH));
    const float high = lst_cot_of_eta(bin_edge(eta_bin + 1, LST_ETA_BINS, LST_ETA_REACH));
    uint32_t count = 0;
    for (uint32_t i = 0; i < target_count; i++)
        if (targets[i].slopes.low < high && targets[i].slopes.high > low)
            l->shortlist[count++] = (uint16_t)i;
    return count;
}

/* `first` is the superbin with the least phi. */
static void map_round_the_beam(const struct linking *l, const struct target *targets,
                               uint32_t listed, uint32_t first)
{
    for (uint32_t kind = 0; kind < LST_SEED_KINDS; kind++) {
        for (uint32_t bin = 0; bin < LST_PHI_BINS; bin++) {
            uint32_t count = 0;
            for (uint32_t i = 0; i < listed; i++)
                if (takes_phi_bin(&targets[l->shortlist[i]], kind, bin))
                    l->chosen[count++] = targets[l->shortlist[i]].module;
            const uint32_t row = kind * LST_SUPERBINS + first + bin * LST_DZ_BINS;
            lst_add_list(l->batch, l->tracker, l->chosen, count,
                         l->tracker->pixel_map.modules[row]);
        }
    }
}

static bool is_in_pixel_map(uint32_t layer)
{
    return layer <= 2 || layer == LST_FIRST_DISC || layer == LST_FIRST_DISC + 1;
}

static void fill_pixel_map(const struct linking *l, struct target *targets)
{
    uint32_t count = 0;
    for (uint32_t module = 0; module < l->count; module++)
        if (is_in_pixel_map(l->tracker->geometry.layer[module]))
            targets[count++] = target_of(&l->outlines[module], module);
    for (uint32_t dz_bin = 0; dz_bin < LST_DZ_BINS; dz_bin++) {
        for (uint32_t i = 0; i < count; i++)
            targets[i].slopes = slopes_from_bin(&l->outlines[targets[i].module], dz_bin);
        for (uint32_t eta_bin = 0; eta_bin < LST_ETA_BINS; eta_bin++)
            map_round_the_beam(l, targets, shortlist_at_eta(l, targets, count, eta_bin),
                               eta_bin * LST_PHI_BINS * LST_DZ_BINS + dz_bin);
    }
}

void lst_compute_links(hr_batch *batch, struct lst_tracker *tracker)
{
    struct linking l = {.batch = batch, .tracker = tracker, .count = tracker->geometry.rows.count};
    HR_SCRATCH(batch, l.outlines, l.count);
    HR_SCRATCH(batch, l.shortlist, l.count);
    HR_SCRATCH(batch, l.chosen, l.count);
    struct target *targets = hr_scratch(batch, l.count, sizeof *targets);
    if (hr_failed(batch))
        return;
    for (uint32_t module = 0; module < l.count; module++)
        l.outlines[module] = outline_of(&tracker->geometry, module, *tracker->pt_cut.pt);
    for (uint32_t layer = 1; layer + 1 < LST_FIRST_DISC_2S; layer++)
        if (layer + 1 != LST_FIRST_DISC)
            link_layer(&l, layer);
    fill_pixel_map(&l, targets);
}
