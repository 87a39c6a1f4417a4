/* Clustering for one thread: paint a module's digis onto a grid, and look around each.
 *
 * It needs each module's digis in one run, as the hardware sends them, though in any order within
 * it. For any other batch it gives up, and the portable kernels take over. */
#include "cluster.kernel.h"

#if HR_ON_CPU

enum {
    LONGEST_RUN = 1 << 14,
    LOOKS_AT_ONCE = 8,
    RUN_PADDING = 16, /* a run is linked in whole vectors, which costs less than a scalar tail */
};

struct cluster_survey {
    uint32_t rows, columns; /* that the digis reach */
    bool gave_up;
};

struct module_row {
    uint32_t module_id, first_digi, n_clusters;
};

/* The stamps around a digi, in pairs of cells with the upper one in the low half. */
struct surroundings {
    uint32_t own[LONGEST_RUN];     /* above, and its own */
    uint32_t left[LONGEST_RUN][2]; /* above left, and left; below left, and one further */
};

struct painting {
    struct cluster cluster;
    struct cluster_survey *survey;

    /* The grid has a border, and runs column by column. A cell holds the stamp of a digi. Stamps
     * rise, so what earlier modules left is lower than any of this one's, and need not be wiped. */
    uint16_t *grid;
    uint32_t stride, grid_cells;
    int32_t *cell_of; /* by digi; for an invalid one 0, a cell of the border */

    /* By a digi's place in its run, counted from 1. Place 0 stands for "none". */
    struct surroundings *around; /* from 0 */
    uint32_t *parent;            /* an earlier place, or its own; and in the end its cluster */
    uint32_t *loose;             /* two more places to join, in 16 bits each */

    uint32_t *seen_in; /* by module: 1 + the last event that had it */
    struct module_row *modules;
    uint32_t *module_counts, *duplicate_counts; /* by event */
};

struct run {
    uint32_t begin, length;
    uint32_t stamp; /* this plus a digi's place is the digi's */
};

HR_KERNEL(cluster_survey_digis, struct painting, p)
{
    const pixel_digis *digis = &p->cluster.in.digis;
    uint16_t last_module = 0, last_row = 0, last_column = 0;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        const uint16_t keep = digis->module_id[i] == PIXEL_INVALID ? 0 : UINT16_MAX;
        const uint16_t module = digis->module_id[i] & keep;
        const uint16_t row = digis->row[i] & keep, column = digis->col[i] & keep;
        last_module = module > last_module ? module : last_module;
        last_row = row > last_row ? row : last_row;
        last_column = column > last_column ? column : last_column;
    }
    const struct extent *extent = &p->cluster.extent;
    p->survey->rows = last_row + 1U;
    p->survey->columns = last_column + 1U;
    p->survey->gave_up = last_module >= extent->modules || last_row >= extent->rows ||
                         last_column >= extent->columns;
}

HR_KERNEL(cluster_find_cells, struct painting, p)
{
    const pixel_digis *digis = &p->cluster.in.digis;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        const uint32_t cell = (digis->col[i] + 1U) * p->stride + digis->row[i];
        p->cell_of[i] = digis->module_id[i] == PIXEL_INVALID ? 0 : (int32_t)cell;
    }
    for (size_t i = 0; i < RUN_PADDING; i++)
        p->cell_of[digis->rows.count + i] = 0;
}

/* Even this cell has all its neighbours within the grid. */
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
    if (p->seen_in[module] == event.event + 1)
        p->survey->gave_up = true;
    p->seen_in[module] = event.event + 1;
    return run;
}

HR_FUNCTION uint32_t remove_digi(const struct painting *p, uint32_t i)
{
    const pixel_digis_out *digis = &p->cluster.out.digis;
    const bool was_valid = p->cell_of[i] != 0;
    digis->module_id[i] = PIXEL_INVALID;
    digis->raw_id[i] = 0;
    p->cell_of[i] = 0;
    return was_valid;
}

HR_KERNEL(cluster_remove_duplicates, struct painting, p)
{
    const pixel_digis *digis = &p->cluster.in.digis;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        p->cluster.out.digis.module_id[i] = digis->module_id[i];
        p->cluster.out.digis.raw_id[i] = digis->raw_id[i];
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
                p->duplicate_counts[span.event] += remove_digi(p, i) + remove_digi(p, holder);
        }
    }
}

HR_FUNCTION uint32_t place_of_stamp(struct run run, uint32_t stamp)
{
    return hr_max(stamp, run.stamp) - run.stamp;
}

HR_FUNCTION size_t padded_length(struct run run)
{
    return (size_t)(run.length + RUN_PADDING - 1) / RUN_PADDING * RUN_PADDING;
}

HR_FUNCTION void look_around(const struct painting *p, struct run run)
{
    const int32_t *cells = p->cell_of + run.begin;
    const uint16_t *above = cell_zero(p) - 1, *above_left = above - p->stride;
    for (size_t first = 0; first < run.length; first += LOOKS_AT_ONCE) {
        HR_UNROLLED (next, LOOKS_AT_ONCE) {
            const size_t k = first + (size_t)next;
            const ptrdiff_t cell = cells[k];
            __builtin_memcpy(&p->around->own[k], above + cell, sizeof p->around->own[k]);
            __builtin_memcpy(p->around->left[k], above_left + cell, sizeof p->around->left[k]);
        }
    }
}

/* Of the four neighbours before a digi on the grid, two are enough, since those that touch each
 * other are joined anyway. An earlier digi becomes its parent, and what is left is loose. Returns
 * whether anything is. */
HR_FUNCTION bool link_run(const struct painting *p, struct run run)
{
    uint32_t any_loose = 0, place = 0;
    HR_EACH_SIMD (k, hr_range(0, (uint32_t)padded_length(run))) {
        const uint32_t own_pair = p->around->own[k], left_pair = p->around->left[k][0];
        const uint32_t below_left = p->around->left[k][1] & 0xffff;
        place++;

        const uint32_t holder = place_of_stamp(run, own_pair >> 16);
        const uint32_t left = place_of_stamp(run, left_pair >> 16);
        const uint32_t upper = place_of_stamp(run, hr_max(own_pair & 0xffff, left_pair & 0xffff));
        const uint32_t lower = place_of_stamp(run, below_left) & (left > 0 ? 0 : UINT32_MAX);
        const uint32_t side = hr_max(left, upper);

        /* A repeated pixel only joins the copy that holds the cell. */
        const uint32_t first = holder == place ? hr_max(side, lower) : holder;
        const uint32_t second = holder == place ? hr_min(side, lower) : 0;
        const uint32_t is_earlier = first - 1 < place - 1 ? UINT32_MAX : 0;
        const uint32_t loose = place <= run.length ? (first & ~is_earlier) | second << 16 : 0;
        p->parent[k + 1] = is_earlier ? first : hr_min(holder, place);
        p->loose[k + 1] = loose;
        any_loose |= loose;
    }
    return any_loose != 0;
}

HR_FUNCTION void join_loose_ends(const struct painting *p, struct run run)
{
    for (uint32_t place = 1; place <= run.length; place++)
        for (uint32_t loose = p->loose[place]; __builtin_expect(loose != 0, 0); loose >>= 16)
            if (loose & 0xffff)
                unite(p->parent, place, loose & 0xffff);
}

/* A parent comes before its children, so one pass numbers the clusters by their first digi. A root
 * reads back the number that was just stored, which spares an unpredictable branch. */
HR_FUNCTION uint32_t number_run(const struct painting *p, struct run run)
{
    int32_t *cluster_id = p->cluster.out.digis.cluster_id + run.begin;
    uint32_t *parent = p->parent, clusters = 0;
    parent[0] = (uint32_t)PIXEL_NO_CLUSTER;
    for (size_t place = 1; place <= run.length; place++) {
        const size_t above = parent[place];
        parent[place] = clusters;
        const uint32_t cluster = parent[above];
        parent[place] = cluster;
        cluster_id[place - 1] = (int32_t)cluster;
        clusters += above >= place;
    }
    return clusters;
}

HR_KERNEL(cluster_paint_and_number, struct painting, p)
{
    const struct cluster *m = &p->cluster;
    const uint16_t *module_id =
        m->remove_duplicates ? m->out.digis.module_id : m->in.digis.module_id;
    struct module_row *row = p->modules;
    struct run run = run_before_all();
    HR_EACH_EVENT (span, m->in.digis.rows) {
        for (uint32_t i = span.begin; i < span.end;) {
            if (module_id[i] == PIXEL_INVALID) {
                m->out.digis.cluster_id[i++] = PIXEL_NO_CLUSTER;
                continue;
            }
            run = paint_run(p, module_id, span, run, i);
            if (p->survey->gave_up)
                return;
            look_around(p, run);
            if (link_run(p, run))
                join_loose_ends(p, run);
            *row++ = (struct module_row){module_id[i], i - span.first, number_run(p, run)};
            p->module_counts[span.event]++;
            i += run.length;
        }
    }
}

HR_KERNEL(cluster_publish_modules, struct painting, p)
{
    const pixel_module_clusters_out *out = &p->cluster.out.clusters;
    HR_EACH_SIMD (row, hr_range(0, out->rows.count)) {
        out->module_id[row] = (uint16_t)p->modules[row].module_id;
        out->first_digi[row] = p->modules[row].first_digi;
        out->n_clusters[row] = p->modules[row].n_clusters;
    }
    for (uint32_t event = 0; event < out->rows.events; event++)
        hr_report(p->cluster.duplicate_digi, event, p->duplicate_counts[event]);
}

#endif
