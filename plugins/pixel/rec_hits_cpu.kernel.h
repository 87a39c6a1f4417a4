/* Hits for one thread. A side's reach and its charge share a word, so a cluster's outline is one
 * small vector, and one pass over the digis makes it.
 *
 * If there is anything to report, or a charge is too large for that word, it gives up, and the
 * portable kernels take over. */
#include "rec_hits.kernel.h"

#if HR_ON_CPU

enum { CHARGE_BITS = 23, CHARGE_MASK = (1 << CHARGE_BITS) - 1, HITS_AT_ONCE = 8 };

/* There must be at least one hit. */
struct packed_hits {
    struct rec_hits hits;
    uint32_t (*sides)[SIDES]; /* by hit */
    bool *gave_up;
};

struct digi_totals {
    uint64_t charge;
    uint32_t strays; /* not 0 if a valid digi has no hit */
};

HR_FUNCTION void extend_sides(uint32_t *__restrict__ sides, const uint32_t *__restrict__ reaches,
                              uint32_t adc)
{
    HR_VECTOR (side, SIDES) {
        const uint32_t farthest = hr_max(sides[side], reaches[side]);
        sides[side] = farthest + ((farthest & ~(uint32_t)CHARGE_MASK) == reaches[side] ? adc : 0);
    }
}

/* An invalid digi adds nothing, to the first hit. */
HR_FUNCTION void add_digis(const struct packed_hits *p, hr_span tile, struct digi_totals *totals)
{
    const pixel_digis *digis = &p->hits.in.digis;
    const uint32_t *first_hit = p->hits.first_hit + (size_t)tile.event * PIXEL_MODULES;
    uint32_t modules[HR_TILE], bounds[HR_TILE][2];
    uint32_t hits[HR_TILE], adcs[HR_TILE], reaches[HR_TILE][SIDES], charge = 0, strays = 0;
    HR_EACH_LANE (i, k, tile)
        modules[k] = hr_min(digis->module_id[i], PIXEL_MODULES - 1U);
    HR_EACH_LOOK_UP (k, tile)
        __builtin_memcpy(bounds[k], &first_hit[modules[k]], sizeof bounds[k]);
    HR_EACH_LANE (i, k, tile) {
        const uint32_t id = (uint32_t)digis->cluster_id[i], first = bounds[k][0];
        const uint32_t keep = is_on_sensor(digis, i) & (id < bounds[k][1] - first) ? ~0U : 0;
        strays |= ~keep & (digis->module_id[i] ^ PIXEL_INVALID);
        hits[k] = (first + id) & keep;
        adcs[k] = digis->adc[i] & keep;
        charge += adcs[k];
        HR_UNROLLED (side, SIDES)
            reaches[k][side] = reach_of(digis, i, side) << CHARGE_BITS & keep;
    }
    uint32_t *charges = (uint32_t *)p->hits.out.hits.charge;
    HR_EACH_LOOK_UP (k, tile) {
        extend_sides(p->sides[hits[k]], reaches[k], adcs[k]);
        charges[hits[k]] += adcs[k];
    }
    totals->charge += charge;
    totals->strays |= strays;
}

HR_KERNEL(hits_pack_outlines, struct packed_hits, p)
{
    const pixel_rec_hits_out *hits = &p->hits.out.hits;
    struct digi_totals totals = {0, 0};
    __builtin_memset(hits->charge, 0, hits->rows.count * sizeof *hits->charge);
    HR_EACH_EVENT (span, p->hits.in.digis.rows)
        HR_EACH_TILE (tile, span)
            add_digis(p, tile, &totals);

    /* A charge of 0 may be a cluster with no digi, and one that has wrapped shows in the total. */
    uint64_t total = 0;
    uint32_t all_bits = 0;
    HR_EACH_SIMD (hit, hr_range(0, hits->rows.count)) {
        const uint32_t charge = (uint32_t)hits->charge[hit];
        all_bits |= charge | (charge - 1);
        total += charge;
    }
    *p->gave_up = totals.strays || all_bits > CHARGE_MASK || total != totals.charge;
}

/* The shapes of a tile of hits along one axis, with room for a last whole vector. */
struct shapes {
    float middle[HR_TILE + HITS_AT_ONCE], lean[HR_TILE + HITS_AT_ONCE];
    int32_t traits[HR_TILE + HITS_AT_ONCE];
};

/* Returns the size. */
HR_FUNCTION int16_t put_shape(struct shapes *shapes, size_t k, int axis, uint32_t low,
                              uint32_t high)
{
    const struct shape shape = shape_along(axis, ends_of(low >> CHARGE_BITS, high >> CHARGE_BITS,
                                                         low & CHARGE_MASK, high & CHARGE_MASK));
    shapes->middle[k] = shape.middle;
    shapes->lean[k] = shape.lean;
    shapes->traits[k] = shape.traits;
    return (int16_t)shape.size;
}

HR_FUNCTION struct shape get_shape(const struct shapes *shapes, size_t k)
{
    return (struct shape){shapes->middle[k], shapes->lean[k], shapes->traits[k], 0};
}

HR_FUNCTION void position_hits(const struct rec_hits *m, uint32_t module, size_t first,
                               uint32_t count, const struct shapes shapes[2], size_t k)
{
    const pixel_rec_hits_out *hits = &m->out.hits;
    const struct sensor sensor = sensor_of(&m->geometry, &m->beam_spot, module);
    HR_EACH_SIMD (lane, hr_range(0, count))
        store_position(hits, first + lane, &sensor, get_shape(&shapes[PIXEL_X], k + lane),
                       get_shape(&shapes[PIXEL_Y], k + lane));
    HR_EACH_SIMD (lane, hr_range(0, count))
        hits->module_id[first + lane] = (uint16_t)module;
}

/* A whole vector spills into the next modules' hits, which have yet to be written. Looks for the
 * tile's modules from `module` on, and returns where to look next. */
HR_FUNCTION uint32_t position_tile(const struct rec_hits *m, hr_span tile,
                                   const struct shapes shapes[2], uint32_t module)
{
    const uint32_t *ends = m->first_hit + (size_t)tile.event * PIXEL_MODULES + 1;
    for (uint32_t hit = tile.begin; hit < tile.end;) {
        while (ends[module] <= hit)
            module++;
        const uint32_t end = ends[module], room = m->out.hits.rows.count - hit;
        if (__builtin_expect(room >= HITS_AT_ONCE, 1))
            position_hits(m, module, hit, HITS_AT_ONCE, shapes, hit - tile.begin);
        else
            position_hits(m, module, hit, room, shapes, hit - tile.begin);
        hit = hr_min(hr_min(hit + HITS_AT_ONCE, end), tile.end);
        module += hit == end;
    }
    return module;
}

HR_KERNEL(hits_estimate_packed, struct packed_hits, p)
{
    const pixel_rec_hits_out *hits = &p->hits.out.hits;
    struct shapes shapes[2] = {0};
    HR_EACH_EVENT (span, hits->rows) {
        uint32_t module = 0;
        HR_EACH_TILE (tile, span) {
            HR_EACH_LANE (hit, k, tile) {
                const uint32_t *sides = p->sides[hit];
                hits->size_x[hit] =
                    put_shape(&shapes[PIXEL_X], k, PIXEL_X, sides[LOW_ROW], sides[HIGH_ROW]);
                hits->size_y[hit] =
                    put_shape(&shapes[PIXEL_Y], k, PIXEL_Y, sides[LOW_COLUMN], sides[HIGH_COLUMN]);
            }
            module = position_tile(&p->hits, tile, shapes, module);
            HR_EACH_SIMD (hit, tile)
                store_polar_position(hits, hit);
        }
    }
}

#endif
