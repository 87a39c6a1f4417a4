/* A mini-doublet as the later stages see it: its anchor hit, in one piece of memory. */
#ifndef PLUGINS_LST_DOUBLET_KERNEL_H
#define PLUGINS_LST_DOUBLET_KERNEL_H

#include "tile.kernel.h"
#include "track.kernel.h"

struct doublet {
    struct vector at;
    float z, r, phi;
    struct vector strip_end; /* from `at`; zero except in a disc's 2S module */
    float layer;
} __attribute__((aligned(16)));

struct doublets {
    lst_md md;
    lst_geometry geometry;
    hr_problem inconsistent;
    struct doublet *table; /* with a spare row, for references that lead nowhere */
};

HR_FUNCTION uint32_t layer_of(struct doublet doublet)
{
    return (uint32_t)(int32_t)doublet.layer;
}

HR_FUNCTION bool is_in_disc(struct doublet doublet)
{
    return doublet.layer >= (float)LST_FIRST_DISC;
}

HR_FUNCTION float distance_of(struct doublet doublet)
{
    return hr_hypot(doublet.r, doublet.z);
}

/* Safe even in an event that is inconsistent. */
HR_FUNCTION uint32_t module_of(const struct doublets *doublets, size_t row)
{
    return hr_min((uint32_t)doublets->md.module[row], doublets->geometry.rows.count - 1);
}

HR_KERNEL(doublets_load, struct doublets, d)
{
    const lst_md *md = &d->md;
    HR_EACH_EVENT (span, md->rows) {
        uint32_t unknown = 0;
        HR_EACH_TILE (tile, span) {
            float r[HR_TILE], phi[HR_TILE];
            HR_EACH_LANE (i, k, tile) {
                r[k] = hr_hypot(md->x[i], md->y[i]);
                phi[k] = hr_atan2(md->y[i], md->x[i]);
            }
            HR_EACH_LOOK_UP (k, tile) {
                const size_t i = tile.begin + k, module = module_of(d, i);
                const float *end = d->geometry.strip_end[module];
                const struct doublet doublet = {{md->x[i], md->y[i]},
                                                md->z[i],
                                                r[k],
                                                phi[k],
                                                {end[0], end[1]},
                                                (float)d->geometry.layer[module]};
                d->table[i] = doublet;
                unknown += (module != md->module[i]) |
                           !is_on_module(&d->geometry, module, md->x[i], md->y[i], md->z[i]);
            }
        }
        hr_report(d->inconsistent, span.event, unknown);
    }
}

struct doublet_tile {
    uint32_t rows[HR_TILE];
    float fields[FIELDS_OF(struct doublet)][HR_TILE];
};

/* For each of `count` tiles, whose rows are set. */
HR_FUNCTION void gather_doublets(const struct doublets *doublets, struct doublet_tile *tiles,
                                 int count)
{
    HR_UNROLLED (i, count)
        gather(tiles[i].fields, FIELDS_OF(struct doublet), doublets->table, tiles[i].rows);
}

HR_FUNCTION struct doublet doublet_in(struct doublet_tile *tile, size_t lane)
{
    struct doublet doublet;
    load_lane(&doublet, tile->fields, FIELDS_OF(struct doublet), lane);
    return doublet;
}

/* The azimuth from the anchor to one end of its strip, 1 or -1. It is as small as its tangent. */
HR_FUNCTION float turn_to_strip_end(struct doublet d, float end)
{
    return end * cross(d.at, d.strip_end) / (square(d.r) + end * dot(d.at, d.strip_end));
}

/* In a disc the azimuth grows with z, by as much as the track bends away from the radial. */
HR_FUNCTION float bend_in_disc(struct doublet a, struct doublet b, float dphi)
{
    return dphi * b.z / (b.z - a.z);
}

/* The angle of the segment from a to b, against the radial direction. */
HR_FUNCTION float segment_bend(struct doublet a, struct doublet b)
{
    const float in_barrel = angle_between(a.at, minus(b.at, a.at));
    return is_in_disc(b) ? bend_in_disc(a, b, hr_delta_phi(b.phi, a.phi)) : in_barrel;
}

/* Whether duplicate removal places a piece that starts here by its second hit, in layer or disc 2,
 * rather than by its first. */
HR_FUNCTION bool is_innermost(struct doublet first)
{
    return (first.layer == 1) | (first.layer == (float)LST_FIRST_DISC);
}

HR_FUNCTION struct doublet either_doublet(bool is_first, struct doublet a, struct doublet b)
{
    const struct doublet chosen = {either_vector(is_first, a.at, b.at),
                                   is_first ? a.z : b.z,
                                   is_first ? a.r : b.r,
                                   is_first ? a.phi : b.phi,
                                   either_vector(is_first, a.strip_end, b.strip_end),
                                   is_first ? a.layer : b.layer};
    return chosen;
}

HR_FUNCTION void copy_hits(uint32_t *hits, const lst_md *md, const uint32_t *rows, int count)
{
    HR_UNROLLED (i, count)
        __builtin_memcpy(&hits[LST_MD_HITS * i], md->hits[rows[i]], sizeof md->hits[0]);
}

#endif
