/* Clustering for one thread, with a module's digis in any order: paint them onto a grid, and look
 * around each. */
#include "cluster_runs.kernel.h"

#if HR_ON_CPU

/* A run is worked in whole groups and vectors, which costs less than a tail of single digis. */
enum { DIGIS_AT_ONCE = 8, RUN_PADDING = 16 };

enum { LEFT, MIDDLE, RIGHT };
enum { ABOVE, LEVEL, BELOW };

/* The stamps of four cells of a column, from the row above a digi's, in two pairs. */
typedef uint32_t cell_pairs[2];

struct painting {
    struct runs runs;

    /* The grid has a border, and runs column by column. A cell holds the stamp of a digi. Stamps
     * rise, so what earlier modules left is lower than any of this one's, and need not be wiped. */
    uint16_t *grid;
    uint32_t stride, grid_cells;
    int32_t *cell_of; /* by digi; for an invalid one 0, a cell of the border */

    /* Of the run in hand. A digi's place in it counts from 1, and place 0 stands for "none". */
    cell_pairs *around[3]; /* by column, then by place less one */
    uint32_t *parent;      /* by place: an earlier place, or its own; and in the end its cluster */
    uint32_t *is_loose;    /* by place: its parent is not all that it must join */
};

struct run {
    uint32_t begin, length;
    uint32_t stamp; /* this plus a digi's place is the digi's */
};

HR_KERNEL(cluster_find_cells, struct painting, p)
{
    const pixel_digis *digis = &p->runs.cluster.in.digis;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        const uint32_t cell = (digis->col[i] + 2U) * p->stride + digis->row[i];
        p->cell_of[i] = p->runs.module_id[i] == PIXEL_INVALID ? 0 : (int32_t)cell;
    }
    for (size_t i = 0; i < RUN_PADDING; i++)
        p->cell_of[digis->rows.count + i] = 0;
}

/* The neighbours of this cell are within the grid, and never painted. */
HR_FUNCTION uint16_t *cell_zero(const struct painting *p)
{
    return p->grid + p->stride + 1;
}

/* The run after this one finds the stamps used up, and so starts on a clean grid. */
HR_FUNCTION struct run run_before_all(void)
{
    return (struct run){.stamp = UINT16_MAX};
}

/* Paints the run that starts with the valid digi `begin`. */
HR_FUNCTION struct run paint_run(const struct painting *p, const uint16_t *module_id, hr_span event,
                                 struct run previous, uint32_t begin)
{
    struct run run = {.begin = begin, .stamp = previous.stamp + previous.length};
    if (run.stamp > UINT16_MAX - LONGEST_RUN) {
        __builtin_memset(p->grid, 0, p->grid_cells * sizeof *p->grid);
        run.stamp = 0;
    }
    const uint16_t module = module_id[begin];
    const size_t most = hr_min(event.end - begin, LONGEST_RUN);
    const uint16_t *modules = module_id + begin;
    const int32_t *cells = p->cell_of + begin;
    uint16_t *grid = cell_zero(p);
    size_t k = 0;
    for (; k < most; k++) {
        if (__builtin_expect(modules[k] == module, 1))
            grid[cells[k]] = (uint16_t)(run.stamp + 1 + k);
        else if (modules[k] != PIXEL_INVALID)
            break;
    }
    run.length = (uint32_t)k;
    note_run(&p->runs, event.event, module);
    return run;
}

HR_FUNCTION uint32_t remove_digi(const struct painting *p, uint32_t i)
{
    const pixel_digis_out *digis = &p->runs.cluster.out.digis;
    const bool was_valid = p->cell_of[i] != 0;
    digis->module_id[i] = PIXEL_INVALID;
    digis->raw_id[i] = 0;
    p->cell_of[i] = 0;
    return was_valid;
}

HR_KERNEL(cluster_remove_duplicates, struct painting, p)
{
    const pixel_digis *digis = &p->runs.cluster.in.digis;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        p->runs.cluster.out.digis.module_id[i] = digis->module_id[i];
        p->runs.cluster.out.digis.raw_id[i] = digis->raw_id[i];
    }
    struct run run = run_before_all();
    HR_EACH_EVENT (span, digis->rows) {
        for (uint32_t i = span.begin; i < span.end; i++) {
            if (p->cell_of[i] == 0)
                continue;
            if (i >= run.begin + run.length)
                run = paint_run(p, digis->module_id, span, run, i);
            const uint32_t holder = run.begin + (cell_zero(p)[p->cell_of[i]] - run.stamp - 1);
            if (holder != i)
                p->runs.duplicate_counts[span.event] += remove_digi(p, i) + remove_digi(p, holder);
        }
    }
}

HR_FUNCTION void look_around(const struct painting *p, struct run run)
{
    const int32_t *cells = p->cell_of + run.begin;
    const uint16_t *middle = cell_zero(p) - 1, *left = middle - p->stride,
                   *right = middle + p->stride;
    const size_t bytes = sizeof(cell_pairs);
    for (size_t first = 0; first < run.length; first += DIGIS_AT_ONCE) {
        HR_UNROLLED (next, DIGIS_AT_ONCE) {
            const size_t k = first + (size_t)next;
            const ptrdiff_t cell = cells[k];
            __builtin_memcpy(p->around[LEFT][k], left + cell, bytes);
            __builtin_memcpy(p->around[MIDDLE][k], middle + cell, bytes);
            __builtin_memcpy(p->around[RIGHT][k], right + cell, bytes);
        }
    }
}

/* The place, less one, of the digi in a cell around digi k. It is negative, and so very large, for
 * a cell that is empty. */
HR_FUNCTION uint32_t neighbour(const struct painting *p, struct run run, size_t k, int column,
                               int row)
{
    return (p->around[column][k][row / 2] >> row % 2 * 16 & 0xffff) - run.stamp - 1;
}

HR_FUNCTION uint32_t padded(uint32_t length)
{
    return (length + RUN_PADDING - 1) / RUN_PADDING * RUN_PADDING;
}

/* A digi's earliest neighbour becomes its parent. Earlier neighbours that touch each other are
 * joined already, so that is enough unless they form two groups, or a later copy holds the digi's
 * cell. */
HR_FUNCTION bool link_run(const struct painting *p, struct run run)
{
    static const int ring[8][2] = {
        {MIDDLE, ABOVE}, {RIGHT, ABOVE}, {RIGHT, LEVEL}, {RIGHT, BELOW},
        {MIDDLE, BELOW}, {LEFT, BELOW},  {LEFT, LEVEL},  {LEFT, ABOVE},
    };
    uint32_t any_loose = 0, own = 0;
    HR_EACH_SIMD (k, hr_range(0, padded(run.length))) {
        uint32_t around[8], earliest = own, groups = 0;
        HR_UNROLLED (n, 8) {
            around[n] = neighbour(p, run, k, ring[n][0], ring[n][1]);
            earliest = hr_min(earliest, around[n]);
        }
        /* Going round, a group starts after each side that has no earlier digi. */
        HR_UNROLLED (side, 4) {
            const uint32_t onward = hr_min(around[2 * side + 1], around[(2 * side + 2) % 8]);
            groups += (around[2 * side] >= own) & (onward < own);
        }
        const int32_t holder = (int32_t)neighbour(p, run, k, MIDDLE, LEVEL);
        const uint32_t is_loose = (groups > 1) | (holder > (int32_t)own);
        const bool is_digi = (holder >= 0) & (own < run.length);
        p->parent[k + 1] = is_digi ? earliest + 1 : 0;
        p->is_loose[k + 1] = is_loose;
        any_loose |= is_digi ? is_loose : 0;
        own++;
    }
    return any_loose != 0;
}

HR_FUNCTION void join_loose_digi(const struct painting *p, struct run run, uint32_t k)
{
    HR_UNROLLED (column, 3) {
        HR_UNROLLED (row, 3) {
            const uint32_t other = neighbour(p, run, k, column, row);
            if (other < k || (column == MIDDLE && row == LEVEL && other != k))
                unite(p->parent, k + 1, other + 1);
        }
    }
}

HR_FUNCTION void join_run(const struct painting *p, struct run run)
{
    look_around(p, run);
    if (!link_run(p, run))
        return;
    for (uint32_t k = 0; k < run.length; k++)
        if (__builtin_expect(p->is_loose[k + 1], 0))
            join_loose_digi(p, run, k);
}

/* A parent comes before its children, so one pass numbers the clusters by their first digi. A root
 * reads back the number that was just stored, which spares an unpredictable branch. */
HR_FUNCTION uint32_t number_run(const struct painting *p, struct run run)
{
    uint32_t *parent = p->parent, clusters = 0;
    parent[0] = (uint32_t)PIXEL_NO_CLUSTER;
    for (size_t first = 1; first <= run.length; first += DIGIS_AT_ONCE) {
        HR_UNROLLED (next, DIGIS_AT_ONCE) {
            const size_t place = first + (size_t)next, above = parent[place];
            parent[place] = clusters;
            parent[place] = parent[above];
            clusters += above >= place;
        }
    }
    return clusters;
}

/* Whole vectors spill into the next run, which has yet to be written. */
HR_FUNCTION void store_cluster_ids(const struct painting *p, struct run run)
{
    const pixel_digis_out *digis = &p->runs.cluster.out.digis;
    const uint32_t length = hr_min(padded(run.length), digis->rows.count - run.begin);
    HR_EACH_SIMD (k, hr_range(0, length))
        digis->cluster_id[run.begin + k] = (int32_t)p->parent[k + 1];
}

HR_KERNEL(cluster_paint_and_number, struct painting, p)
{
    const struct cluster *m = &p->runs.cluster;
    const uint16_t *module_id = p->runs.module_id;
    struct module_row *row = p->runs.modules;
    struct run run = run_before_all();
    HR_EACH_EVENT (span, m->in.digis.rows) {
        for (uint32_t i = span.begin; i < span.end;) {
            if (module_id[i] == PIXEL_INVALID) {
                m->out.digis.cluster_id[i++] = PIXEL_NO_CLUSTER;
                continue;
            }
            run = paint_run(p, module_id, span, run, i);
            if (p->runs.survey->gave_up)
                return;
            join_run(p, run);
            *row++ = (struct module_row){module_id[i], i - span.first, number_run(p, run)};
            store_cluster_ids(p, run);
            p->runs.module_counts[span.event]++;
            i += run.length;
        }
    }
}

#endif
