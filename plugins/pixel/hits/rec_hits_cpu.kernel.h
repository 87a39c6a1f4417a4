/* Hits for one thread. A side's reach and its charge share a word, so a cluster's outline is one
 * small vector, and one pass over the digis makes it.
 *
 * If there is anything to report, or a charge is too large for that word, it gives up, and the
 * portable kernels take over. */
#include "rec_hits.kernel.h"

#if HR_ON_CPU

enum { CHARGE_BITS = 23, CHARGE_MASK = (1 << CHARGE_BITS) - 1, HITS_AT_ONCE = 8, TURNS = 4 };

/* The words of an outline. Those after its sides have a reach of 0, so every digi adds to them,
 * until the charge is too large for CHARGE_BITS. Reading the last spares a loop its scalar tail. */
enum { WORDS = 8, WHOLE_CHARGE = WORDS - 1 };

/* By word: whether its reach comes from the row or the column, and whether it counts down. */
#define REACH_MASK (~(uint32_t)CHARGE_MASK)
HR_CONSTANT uint32_t takes_row[WORDS] = {[LOW_ROW] = REACH_MASK, [HIGH_ROW] = REACH_MASK};
HR_CONSTANT uint32_t takes_col[WORDS] = {[LOW_COLUMN] = REACH_MASK, [HIGH_COLUMN] = REACH_MASK};
HR_CONSTANT uint32_t counts_down[WORDS] = {[LOW_ROW] = REACH_MASK, [LOW_COLUMN] = REACH_MASK};

struct packed_hits {
    struct rec_hits hits;
    uint32_t *outlines; /* by hit, and one more for the invalid digis */
    bool *gave_up;
};

/* A tile of digis, ready to be added. Rows and columns stand above CHARGE_BITS. */
struct additions {
    uint32_t first_word[HR_TILE], adc[HR_TILE], row[HR_TILE], col[HR_TILE];
};

/* Returns false if a valid digi has no hit. */
HR_FUNCTION bool prepare_additions(const struct rec_hits *m, hr_span tile, struct additions *to)
{
    const pixel_digis *digis = &m->in.digis;
    uint32_t modules[HR_TILE], bounds[HR_TILE][2];
    uint16_t strays = 0;
    HR_EACH_LANE (i, k, tile)
        modules[k] = tile.event * PIXEL_MODULES + hr_min(digis->module_id[i], PIXEL_MODULES - 1U);
    HR_EACH_LOOK_UP (k, tile)
        __builtin_memcpy(bounds[k], &m->first_hit[modules[k]], sizeof bounds[k]);
    HR_EACH_LANE (i, k, tile) {
        const uint32_t id = (uint32_t)digis->cluster_id[i], first = bounds[k][0];
        const bool has_hit = is_on_sensor(digis, i) & (id < bounds[k][1] - first);
        const uint16_t unless_invalid = digis->module_id[i] ^ PIXEL_INVALID;
        strays |= has_hit ? 0 : unless_invalid;
        to->first_word[k] = WORDS * (has_hit ? first + id : m->out.hits.rows.count);
        to->adc[k] = digis->adc[i];
        to->row[k] = (uint32_t)digis->row[i] << CHARGE_BITS;
        to->col[k] = (uint32_t)digis->col[i] << CHARGE_BITS;
    }
    return strays == 0;
}

HR_FUNCTION void add_digi(const struct packed_hits *p, const struct additions *from, size_t k)
{
    const uint32_t adc = from->adc[k], row = from->row[k], col = from->col[k];
    uint32_t *outline = p->outlines + from->first_word[k];
    HR_VECTOR (word, WORDS) {
        const uint32_t reach =
            (row & takes_row[word]) ^ (col & takes_col[word]) ^ counts_down[word];
        const uint32_t farthest = hr_max(outline[word], reach);
        outline[word] = farthest + ((farthest & REACH_MASK) == reach ? adc : 0);
    }
}

/* A digi must wait for the previous one of its cluster, so distant parts of the tile take turns. */
HR_FUNCTION void add_digis(const struct packed_hits *p, const struct additions *from, size_t count)
{
    if (count < HR_TILE) {
        for (size_t k = 0; k < count; k++)
            add_digi(p, from, k);
        return;
    }
    for (size_t k = 0; k < HR_TILE / TURNS; k++)
        HR_UNROLLED (part, TURNS)
            add_digi(p, from, k + (size_t)part * (HR_TILE / TURNS));
}

HR_KERNEL(hits_pack_outlines, struct packed_hits, p)
{
    bool all_have_hits = true;
    struct additions additions;
    HR_EACH_EVENT (span, p->hits.in.digis.rows) {
        HR_EACH_TILE (tile, span) {
            all_have_hits &= prepare_additions(&p->hits, tile, &additions);
            add_digis(p, &additions, hr_tile_length(tile));
        }
    }
    *p->gave_up = !all_have_hits;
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

/* A whole vector spills into the next modules' hits, which have yet to be written; so the last tile
 * of a batch goes one by one. Looks for the tile's modules from `module` on, and returns where to
 * look next. */
HR_FUNCTION uint32_t position_tile(const struct rec_hits *m, hr_span tile,
                                   const struct shapes shapes[2], uint32_t module, uint32_t at_once)
{
    const uint32_t *ends = m->first_hit + (size_t)tile.event * PIXEL_MODULES + 1;
    for (uint32_t hit = tile.begin; hit < tile.end;) {
        while (ends[module] <= hit)
            module++;
        const uint32_t end = ends[module];
        position_hits(m, module, hit, at_once, shapes, hit - tile.begin);
        hit = hr_min(hr_min(hit + at_once, end), tile.end);
        module += hit == end;
    }
    return module;
}

HR_KERNEL(hits_estimate_packed, struct packed_hits, p)
{
    const pixel_rec_hits_out *hits = &p->hits.out.hits;
    struct shapes shapes[2] = {0};
    uint32_t charge_bits = 0;
    HR_EACH_EVENT (span, hits->rows) {
        uint32_t module = 0;
        HR_EACH_TILE (tile, span) {
            HR_EACH_LANE (hit, k, tile) {
                const uint32_t *sides = p->outlines + WORDS * hit, charge = sides[WHOLE_CHARGE];
                /* A charge of 0, which may be a cluster with no digi, sets the high bits too. */
                charge_bits |= charge | (charge - 1);
                hits->charge[hit] = (int32_t)charge;
                hits->size_x[hit] =
                    put_shape(&shapes[PIXEL_X], k, PIXEL_X, sides[LOW_ROW], sides[HIGH_ROW]);
                hits->size_y[hit] =
                    put_shape(&shapes[PIXEL_Y], k, PIXEL_Y, sides[LOW_COLUMN], sides[HIGH_COLUMN]);
            }
            if (tile.end + HITS_AT_ONCE <= hits->rows.count)
                module = position_tile(&p->hits, tile, shapes, module, HITS_AT_ONCE);
            else
                module = position_tile(&p->hits, tile, shapes, module, 1);
            HR_EACH_SIMD (hit, tile)
                store_polar_position(hits, hit);
        }
    }
    *p->gave_up |= charge_bits > CHARGE_MASK;
}

#endif
