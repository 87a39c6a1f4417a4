/* Clustering for one thread, with a module's digis sorted by column, as in simulation. All that a
 * sweep along the columns must remember is the latest digi of each row. Gives up on any other
 * order. */
#include "cluster_runs.kernel.h"

#if HR_ON_CPU

struct sweep {
    struct runs runs;
    /* By row, from -1. A mark has a digi's column plus 2 in its high half, and its label below. */
    uint32_t *marks;
    uint32_t (*bridges)[2]; /* marks whose labels turned out to be one cluster */
    uint32_t *merged;       /* a union-find over the labels; in the end, their clusters */
};

struct swept_run {
    uint32_t end, labels, bridges;
};

/* A digi takes the label of any neighbour, or a new one. Its neighbours touch each other, and so
 * are joined already, unless they lie only above and below. */
HR_FUNCTION struct swept_run sweep_run(const struct sweep *s, uint32_t begin, uint32_t limit)
{
    const pixel_digis *digis = &s->runs.cluster.in.digis;
    const uint16_t *module_id = s->runs.module_id, module = module_id[begin];
    int32_t *label_of = s->runs.cluster.out.digis.cluster_id;
    uint32_t labels = 0, bridges = 0, near = 0;
    size_t i = begin;
    __builtin_memset(s->marks, 0, (s->runs.survey->rows + 2) * sizeof *s->marks);
    for (; i < limit; i++) {
        if (__builtin_expect(module_id[i] != module, 0)) {
            if (module_id[i] != PIXEL_INVALID)
                break;
            label_of[i] = PIXEL_NO_CLUSTER;
            continue;
        }
        const uint32_t was_near = near;
        near = (digis->col[i] + 1U) << 16; /* marks from here on are in this column or the last */
        if (__builtin_expect(near < was_near, 0)) {
            s->runs.survey->gave_up = true;
            break;
        }
        uint32_t *marks = s->marks + digis->row[i];
        const uint32_t above = marks[0], level = marks[1], below = marks[2];
        /* A difference is negative for a mark that is not near. Testing the three signs at once
         * makes one rare branch of three that are hard to predict. */
        const uint32_t signs = ~(above - near) & ~(below - near) & (level - near);
        if (__builtin_expect(signs >> 31, 0)) {
            s->bridges[bridges][0] = above;
            s->bridges[bridges++][1] = below;
        }
        const uint32_t latest = hr_max(hr_max(above, below), level);
        const uint32_t label = latest < near ? labels : latest & 0xffff;
        labels += latest < near;
        marks[1] = near + 0x10000 + label;
        label_of[i] = (int32_t)label;
    }
    return (struct swept_run){(uint32_t)i, labels, bridges};
}

/* Labels rise with their first digi and a root is the lowest of its set, so numbering the roots in
 * order numbers the clusters by their first digi. */
HR_FUNCTION uint32_t merge_labels(const struct sweep *s, uint32_t begin, struct swept_run run)
{
    uint32_t *merged = s->merged, clusters = 0;
    for (uint32_t label = 0; label < run.labels; label++)
        merged[label] = label;
    for (uint32_t k = 0; k < run.bridges; k++)
        unite(merged, s->bridges[k][0] & 0xffff, s->bridges[k][1] & 0xffff);
    for (uint32_t label = 0; label < run.labels; label++) {
        const uint32_t parent = merged[label];
        merged[label] = clusters;
        merged[label] = merged[parent];
        clusters += parent == label;
    }
    int32_t *label_of = s->runs.cluster.out.digis.cluster_id;
    for (size_t i = begin; i < run.end && clusters < run.labels; i++)
        if (label_of[i] >= 0)
            label_of[i] = (int32_t)merged[label_of[i]];
    return clusters;
}

HR_KERNEL(cluster_sweep_columns, struct sweep, s)
{
    const struct runs *r = &s->runs;
    struct module_row *row = r->modules;
    HR_EACH_EVENT (span, r->cluster.in.digis.rows) {
        for (uint32_t i = span.begin; i < span.end;) {
            if (r->module_id[i] == PIXEL_INVALID) {
                r->cluster.out.digis.cluster_id[i++] = PIXEL_NO_CLUSTER;
                continue;
            }
            const struct swept_run run = sweep_run(s, i, hr_min(span.end, i + LONGEST_RUN));
            note_run(r, span.event, r->module_id[i]);
            if (r->survey->gave_up)
                return;
            const uint32_t clusters = run.bridges > 0 ? merge_labels(s, i, run) : run.labels;
            *row++ = (struct module_row){r->module_id[i], i - span.first, clusters};
            r->module_counts[span.event]++;
            i = run.end;
        }
    }
}

#endif
