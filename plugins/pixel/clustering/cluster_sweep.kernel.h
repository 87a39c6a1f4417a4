/* Clustering for one thread, with a module's digis sorted by column, as in simulation. A digi's
 * earlier neighbours then stand just before it, and a vector of digis finds them by comparing
 * itself with shifted copies, a byte for each digi. Gives up on any other order. */
#include "../../common/x86.kernel.h"
#include "cluster_runs.kernel.h"

#include <hetreco/math.h>

#if HR_ON_CPU

enum {
    BACK_AT_ONCE = 4,
    FARTHEST_BACK = 252,
    SWEEP_ROWS = 253,
    NO_ROW = 254, /* of an invalid digi: next to no other, even where a byte wraps */
};

/* From one valid digi to the next. Two digis touch if neither the sum of the steps between them
 * nor their row_distance exceeds TOUCHING. */
enum { TOUCHING = 2 };
enum { SAME_COLUMN = 0, NEXT_COLUMN = TOUCHING, FAR_COLUMN, NEW_MODULE, EARLIER_COLUMN };

/* A neighbour's row: below, level or above. Only level is odd, so the bits of a set tell whether it
 * has both of the others without it. */
enum { ROW_BELOW = 2, ROW_ABOVE = 4, ABOVE_AND_BELOW = ROW_ABOVE | ROW_BELOW };

struct sweep {
    struct runs runs;

    /* By digi. The first two are given with a margin of FARTHEST_BACK in front. */
    uint8_t *rows, *steps;
    uint8_t *back;    /* how far it is to an earlier neighbour, or 0 */
    uint8_t *touched; /* the ROW_ values of all earlier neighbours */

    uint32_t *merged; /* a union-find over a module's labels; in the end, their clusters */
};

/* The first digi from `begin` on that has this value, or `end`. */
HR_FUNCTION uint32_t find_byte(const uint8_t *bytes, uint32_t begin, uint32_t end, uint8_t value)
{
    const uint8_t *found = __builtin_memchr(bytes + begin, value, end - begin);
    return found ? (uint32_t)(found - bytes) : end;
}

HR_FUNCTION uint8_t step_between(const struct sweep *s, size_t earlier, size_t i)
{
    const uint16_t *module_id = s->runs.module_id, *col = s->runs.cluster.in.digis.col;
    const int16_t columns = (int16_t)(col[i] - col[earlier]);
    const uint8_t forward = columns > 1 ? FAR_COLUMN : columns > 0 ? NEXT_COLUMN : SAME_COLUMN;
    const uint8_t in_module = columns < 0 ? EARLIER_COLUMN : forward;
    return module_id[i] == module_id[earlier] ? in_module : NEW_MODULE;
}

HR_FUNCTION void measure_steps(const struct sweep *s, hr_span event)
{
    const uint16_t *row = s->runs.cluster.in.digis.row;
    HR_EACH_SIMD (i, event) {
        const uint8_t own = (uint8_t)row[i];
        s->rows[i] = s->runs.module_id[i] == PIXEL_INVALID ? NO_ROW : own;
    }
    s->steps[event.begin] = NEW_MODULE;
    HR_EACH_SIMD (i, hr_range(event.begin + 1, event.end))
        s->steps[i] = step_between(s, i - 1, i);

    /* Invalid digis are few, so the steps over them are mended afterwards. */
    for (uint32_t i = event.begin; (i = find_byte(s->rows, i, event.end, NO_ROW)) < event.end;) {
        const uint32_t gap = i;
        while (i < event.end && s->rows[i] == NO_ROW)
            s->steps[i++] = SAME_COLUMN;
        if (i < event.end)
            s->steps[i] = gap > event.begin ? step_between(s, gap - 1, i) : NEW_MODULE;
    }
}

/* 0 for a row just below, 1 for the same, and 2 for one just above. */
HR_FUNCTION uint8_t row_distance(uint8_t own, uint8_t other)
{
    return (uint8_t)(own + 1 - other);
}

/* Compares a tile with the next few digis beyond those that it has `seen`. `apart` is the sum of
 * the steps so far. Returns whether a neighbour may lie still farther back. */
HR_FUNCTION bool look_back(const struct sweep *s, hr_span tile, uint8_t *apart, uint8_t seen)
{
    const uint8_t *rows = s->rows - seen, *steps = s->steps - seen;
    uint8_t nearest = FAR_COLUMN;
    HR_EACH_LANE (i, k, tile) {
        const bool is_invalid = s->rows[i] == NO_ROW;
        uint8_t columns = seen ? apart[k] : is_invalid ? FAR_COLUMN : SAME_COLUMN;
        uint8_t back = seen ? s->back[i] : is_invalid, touched = seen ? s->touched[i] : 0;
        HR_UNROLLED (n, BACK_AT_ONCE) {
            columns += (steps - n)[i];
            const uint8_t row = row_distance(s->rows[i], (rows - n - 1)[i]);
            const bool touches = (columns > row ? columns : row) <= TOUCHING;
            back = touches ? (uint8_t)(seen + n + 1) : back;
            touched |= touches ? (uint8_t)(row + ROW_BELOW) : 0;
        }
        apart[k] = columns < FAR_COLUMN ? columns : FAR_COLUMN;
        s->back[i] = back;
        s->touched[i] = touched;
        nearest = columns < nearest ? columns : nearest;
    }
    return nearest < FAR_COLUMN;
}

HR_FUNCTION bool find_neighbours(const struct sweep *s, hr_span event)
{
    uint8_t apart[HR_TILE];
    HR_EACH_TILE (tile, event) {
        bool is_open = look_back(s, tile, apart, 0);
        for (uint8_t seen = BACK_AT_ONCE; is_open; seen += BACK_AT_ONCE) {
            if (seen == FARTHEST_BACK)
                return false;
            is_open = look_back(s, tile, apart, seen);
        }
    }
    return true;
}

/* A digi takes its neighbour's label. One with none reads back the new label that was just stored,
 * which spares an unpredictable branch. Returns the number of labels. */
HR_FUNCTION uint32_t label_singly(const struct sweep *s, hr_span digis, uint32_t labels_before)
{
    int32_t *label_of = s->runs.cluster.out.digis.cluster_id, labels = (int32_t)labels_before;
    HR_EACH (i, digis) {
        const size_t back = s->back[i];
        label_of[i] = labels;
        label_of[i] = label_of[i - back];
        labels += back == 0;
    }
    return (uint32_t)labels;
}

#if X86_BITS == 512

/* The same for a vector of digis at a time. Lanes 0 to 15 stand for the digis before it, and 16 to
 * 31 for its own. Each digi points to a neighbour, and four rounds of following those pointers lead
 * to an earlier digi or a new label. */
HR_FUNCTION uint32_t label_run(const struct sweep *s, hr_span run)
{
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i own = _mm512_add_epi32(lanes, _mm512_set1_epi32(X86_LANES));
    __m512i earlier = _mm512_setzero_si512();
    uint32_t labels = 0;
    for (uint32_t i = run.begin; i < run.end; i += X86_LANES) {
        const __mmask16 in_run = (__mmask16)_bzhi_u32(UINT16_MAX, hr_min(run.end - i, X86_LANES));
        const __m512i back = _mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(in_run, s->back + i));
        if (_mm512_cmpgt_epi32_mask(back, own))
            return label_singly(s, hr_range(i, run.end), labels);
        const __mmask16 is_new = _mm512_mask_testn_epi32_mask(in_run, back, back);
        const __m512i fresh = _mm512_add_epi32(lanes, _mm512_set1_epi32((int32_t)labels));
        __m512i source = _mm512_sub_epi32(own, back);
        HR_UNROLLED (round, 4)
            source = _mm512_permutex2var_epi32(lanes, source, source);
        earlier =
            _mm512_permutex2var_epi32(earlier, source, _mm512_maskz_expand_epi32(is_new, fresh));
        _mm512_mask_storeu_epi32(s->runs.cluster.out.digis.cluster_id + i, in_run, earlier);
        labels += hr_popcount(is_new);
    }
    return labels;
}

#else

HR_FUNCTION uint32_t label_run(const struct sweep *s, hr_span run)
{
    return label_singly(s, run, 0);
}

#endif

/* A digi's earlier neighbours touch each other, and so are joined already, unless they lie only
 * above and below. Then it is a bridge. */
HR_FUNCTION uint32_t find_bridge(const struct sweep *s, uint32_t begin, uint32_t end)
{
    return find_byte(s->touched, begin, end, ABOVE_AND_BELOW);
}

HR_FUNCTION void cross_bridge(const struct sweep *s, uint32_t bridge)
{
    const int32_t *label_of = s->runs.cluster.out.digis.cluster_id;
    for (uint32_t i = bridge - s->back[bridge]; i < bridge; i++)
        if (row_distance(s->rows[bridge], s->rows[i]) <= TOUCHING)
            unite(s->merged, (uint32_t)label_of[bridge], (uint32_t)label_of[i]);
}

/* Labels rise with their first digi and a root is the lowest of its set, so numbering the roots in
 * order numbers the clusters by their first digi. */
HR_FUNCTION uint32_t merge_labels(const struct sweep *s, hr_span run, uint32_t labels,
                                  uint32_t bridge)
{
    uint32_t *merged = s->merged, clusters = 0;
    for (uint32_t label = 0; label < labels; label++)
        merged[label] = label;
    for (; bridge < run.end; bridge = find_bridge(s, bridge + 1, run.end))
        cross_bridge(s, bridge);
    for (uint32_t label = 0; label < labels; label++) {
        const uint32_t parent = merged[label];
        merged[label] = clusters;
        merged[label] = merged[parent];
        clusters += parent == label;
    }
    int32_t *label_of = s->runs.cluster.out.digis.cluster_id;
    for (size_t i = run.begin; i < run.end && clusters < labels; i++)
        label_of[i] = (int32_t)merged[label_of[i]];
    return clusters;
}

/* Fills rows of modules from `row` on. */
HR_FUNCTION void number_clusters(const struct sweep *s, hr_span event, struct module_row *row)
{
    const struct runs *r = &s->runs;
    uint32_t bridge = find_bridge(s, event.begin, event.end);
    hr_span run = hr_range(0, find_byte(s->steps, event.begin, event.end, NEW_MODULE));
    while (run.end < event.end) {
        run = hr_range(run.end, find_byte(s->steps, run.end + 1, event.end, NEW_MODULE));
        uint32_t clusters = label_run(s, run);
        note_run(r, event.event, r->module_id[run.begin]);
        r->survey->gave_up |= clusters > LONGEST_RUN;
        if (r->survey->gave_up)
            return;
        if (bridge < run.end) {
            clusters = merge_labels(s, run, clusters, bridge);
            bridge = find_bridge(s, run.end, event.end);
        }
        *row++ = (struct module_row){r->module_id[run.begin], run.begin - event.first, clusters};
        r->module_counts[event.event]++;
    }
    for (uint32_t i = event.begin; (i = find_byte(s->rows, i, event.end, NO_ROW)) < event.end; i++)
        r->cluster.out.digis.cluster_id[i] = PIXEL_NO_CLUSTER;
}

HR_FUNCTION uint8_t *past_margin(uint8_t *bytes)
{
    __builtin_memset(bytes, 0, FARTHEST_BACK);
    return bytes + FARTHEST_BACK;
}

HR_KERNEL(cluster_sweep_columns, struct sweep, given)
{
    struct sweep s = *given;
    s.rows = past_margin(s.rows);
    s.steps = past_margin(s.steps);
    struct module_row *row = s.runs.modules;
    HR_EACH_EVENT (event, s.runs.cluster.in.digis.rows) {
        measure_steps(&s, event);
        s.runs.survey->gave_up =
            find_byte(s.steps, event.begin, event.end, EARLIER_COLUMN) < event.end ||
            !find_neighbours(&s, event);
        if (!s.runs.survey->gave_up)
            number_clusters(&s, event, row);
        if (s.runs.survey->gave_up)
            return;
        row += s.runs.module_counts[event.event];
    }
}

#endif
