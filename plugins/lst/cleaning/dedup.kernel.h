/* What the six steps of duplicate removal share.
 *
 * Each asks of every row: is there another that beats it? A beaten row still beats others, so rows
 * are independent, and the answer does not depend on the order of the search. The rules are
 * written so that NaN behaves as it does in CMSSW. */
#ifndef PLUGINS_LST_DEDUP_KERNEL_H
#define PLUGINS_LST_DEDUP_KERNEL_H

#include "../scalar.kernel.h"
#include "index.kernel.h"

/* Each step declares only the members that it uses. */
struct dedup {
    float max_deta, max_dphi, max_dr2;
    bool no_pls_dupclean;
    uint32_t min_shared_hits;
    uint64_t reject_above_pairs;
    struct {
        lst_t5 t5;
        lst_pls pls;
        lst_pt3 pt3;
        lst_pt5 pt5;
        lst_dup_flags flags;
    } in;
    struct {
        lst_dup_flags_out flags;
    } out;
    hr_problem too_crowded;

    uint8_t *takes_part;
    struct lst_index by_hit, by_position;
};

/* Whether row j beats row i. */
typedef bool dedup_rule(const struct dedup *m, uint32_t i, uint32_t j);

HR_FUNCTION bool are_near(const struct dedup *m, const float *eta, const float *phi, uint32_t i,
                          uint32_t j)
{
    const float deta = eta[i] - eta[j], dphi = hr_delta_phi(phi[i], phi[j]);
    return deta * deta + dphi * dphi < m->max_dr2;
}

/* How many of the slots of `counted` hold a hit of `other`. A repeated hit counts each time, so
 * this is not symmetric. */
HR_FUNCTION uint32_t shared_hits(const uint32_t *counted, const uint32_t *other, uint32_t slots)
{
    /* The first and the last few slots, which may overlap, are each a whole vector on a CPU. */
    const uint32_t width = slots > 8 ? 8 : 4, last = slots - width;
    uint32_t shared = 0;
    HR_VECTOR (a, width) {
        uint32_t early = 0, late = 0;
        HR_UNROLLED (b, (int)slots) {
            early |= counted[a] == other[b] ? 1 : 0;
            late |= counted[last + a] == other[b] ? 1 : 0;
        }
        shared += early + (last + a >= width ? late : 0);
    }
    return shared;
}

/* Row i, and what the search needs to pass over most other rows at a glance. */
struct contender {
    uint32_t row;
    const float *scores;
    float worst_rival; /* no row with a higher score beats it; may be infinite */
};

HR_FUNCTION struct contender contender_of(size_t row, const float *scores, bool score_settles)
{
    const struct contender contender = {(uint32_t)row, scores,
                                        score_settles ? scores[row] : HR_INFINITY};
    return contender;
}

/* In a jet a hit is in thousands of rows. Then it pays to look around before walking any ring. */
enum { DENSE_PAIRS_PER_ROW = 500, NEIGHBOURS = 16 };

/* The rows that are most alike were built one after the other. */
HR_FUNCTION bool is_beaten_by_neighbour(const struct dedup *m, hr_span event, uint32_t i,
                                        dedup_rule *beats)
{
    const uint32_t end = hr_min(i + NEIGHBOURS + 1, event.first + event.count);
    for (uint32_t j = i - hr_min(i - event.first, (uint32_t)NEIGHBOURS); j < end; j++)
        if (j != i && takes_part(&m->by_hit, j) && beats(m, i, j))
            return true;
    return false;
}

/* Whether the row that has this key beats row i. */
HR_FUNCTION bool is_beaten_by_key(const struct dedup *m, struct contender i, uint32_t link,
                                  uint32_t slots, uint32_t most_unshared, dedup_rule *beats)
{
    const uint64_t *signatures = m->by_hit.signatures;
    const uint32_t j = (link - 1) / slots;
    const uint32_t lacking = hr_popcount(signatures[i.row] & ~signatures[j]);
    /* One test, not two: each branch here is hard to predict. */
    const uint32_t worse = i.scores[j] > i.worst_rival ? UINT32_MAX : 0;
    return (lacking | worse) <= most_unshared && j != i.row && beats(m, i.row, j);
}

/* The row's own links, by rising length of their rings. */
HR_FUNCTION void order_rings(const struct lst_index *index, hr_span event, uint32_t row,
                             uint32_t slots, uint32_t *own)
{
    uint32_t sizes[LST_PT5_HITS];
    HR_VECTOR (slot, slots)
        sizes[slot] = bucket_of(index, event, index->hits[row * slots + slot])->size;
    HR_VECTOR (slot, slots) {
        uint32_t shorter = 0;
        HR_VECTOR (other, slots)
            shorter += sizes[other] < sizes[slot] + (other < slot);
        own[shorter] = row * slots + slot + 1;
    }
}

/* Walks the shortest rings, side by side so that their cache misses overlap. */
HR_FUNCTION bool is_beaten_in_crowd(const struct dedup *m, hr_span event, struct contender i,
                                    uint32_t slots, uint32_t most_unshared, dedup_rule *beats)
{
    const struct lst_index *index = &m->by_hit;
    uint32_t own[LST_PT5_HITS], links[LST_PT5_HITS];
    order_rings(index, event, i.row, slots, own);
    const uint32_t rings = hr_min(most_unshared + 1, slots);
    HR_VECTOR (ring, slots)
        links[ring] = index->links[own[ring] - 1];
    for (uint32_t shortest = 0; shortest < rings;) {
        if (links[shortest] == own[shortest]) {
            shortest++;
            continue;
        }
        for (uint32_t ring = shortest; ring < rings; ring++) {
            if (is_beaten_by_key(m, i, links[ring], slots, most_unshared, beats))
                return true;
            links[ring] = index->links[links[ring] - 1];
        }
    }
    return false;
}

/* If k of a row's n slots are shared, at most n - k are not: so one of any n - k + 1 leads to the
 * other row, and its signature lacks at most n - k of our bits. Where k is counted from the other
 * row, it may include that row's repeats. */
HR_FUNCTION bool is_beaten_on_hits(const struct dedup *m, hr_span event, struct contender i,
                                   uint32_t slots, dedup_rule *beats)
{
    const struct lst_index *index = &m->by_hit;
    const uint32_t most_unshared = slots - m->min_shared_hits + index->most_repeats[event.event];
    if (index->pairs[event.event] > (uint64_t)event.count * DENSE_PAIRS_PER_ROW)
        return is_beaten_by_neighbour(m, event, i.row, beats) ||
               is_beaten_in_crowd(m, event, i, slots, most_unshared, beats);
    const uint32_t first = i.row * slots + 1, last = first + hr_min(most_unshared, slots - 1);
    for (uint32_t own = first; own <= last; own++)
        for (uint32_t link = index->links[own - 1]; link != own; link = index->links[link - 1])
            if (is_beaten_by_key(m, i, link, slots, most_unshared, beats))
                return true;
    return false;
}

HR_FUNCTION bool is_beaten_in_cell(const struct dedup *m, const struct lst_bucket *cell, uint32_t i,
                                   dedup_rule *beats)
{
    const struct lst_index *index = &m->by_position;
    for (uint32_t link = cell->link; link > 0; link = index->links[link - 1])
        if (link - 1 != i && are_near(m, index->eta, index->phi, i, link - 1) &&
            beats(m, i, link - 1))
            return true;
    return false;
}

HR_FUNCTION bool is_beaten_nearby(const struct dedup *m, hr_span event, uint32_t i,
                                  dedup_rule *beats)
{
    const struct lst_index *index = &m->by_position;
    if (!has_position(index, i))
        return false;
    const struct cells cells = cells_around(index, index->eta[i], index->phi[i]);
    for (uint32_t eta = cells.eta_begin; eta != cells.eta_end; eta++)
        for (uint32_t phi = cells.phi_begin; phi != cells.phi_end; phi++)
            if (is_beaten_in_cell(m, bucket_of_cell(index, event, eta, phi), i, beats))
                return true;
    return false;
}

/* Most events have too few rows for that, which spares the sieve the counting. */
HR_FUNCTION bool may_be_too_crowded(const struct dedup *m, uint64_t rows)
{
    return rows * (rows - 1) / 2 > m->reject_above_pairs;
}

/* The limit counts pairs, not seconds, so every machine gives up on the same events. */
HR_FUNCTION bool is_too_crowded(const struct dedup *m, hr_span span)
{
    const uint64_t nearby = m->by_position.pairs ? m->by_position.pairs[span.event] : 0;
    const bool is_over = may_be_too_crowded(m, span.count) &&
                         m->by_hit.pairs[span.event] + nearby > m->reject_above_pairs;
    hr_report(m->too_crowded, span.event, is_over && span.begin + hr_thread() == span.first);
    return is_over;
}

#endif
