/* What the six steps of duplicate removal share.
 *
 * Each asks of every row: is there another that beats it? A beaten row still beats others, so rows
 * are independent, and the answer does not depend on the order of the search. The rules are
 * written so that NaN behaves as it does in CMSSW. */
#ifndef PLUGINS_LST_DEDUP_KERNEL_H
#define PLUGINS_LST_DEDUP_KERNEL_H

#include "index.kernel.h"

/* Each step declares only the members that it uses. */
struct dedup {
    float max_deta, max_dphi, max_dr2;
    uint32_t min_shared_hits;
    uint64_t max_pairs;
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

/* Whether row j, which may be i itself, beats row i. */
typedef bool dedup_rule(const struct dedup *m, uint32_t i, uint32_t j);

HR_FUNCTION float delta_phi(float a, float b)
{
    const float pi = (float)HR_PI, difference = a - b;
    if (difference > pi)
        return difference - 2 * pi;
    return difference < -pi ? difference + 2 * pi : difference;
}

HR_FUNCTION bool are_near(const struct dedup *m, const float *eta, const float *phi, uint32_t i,
                          uint32_t j)
{
    const float deta = eta[i] - eta[j], dphi = delta_phi(phi[i], phi[j]);
    return deta * deta + dphi * dphi < m->max_dr2;
}

/* How many of the slots of `counted` hold a hit of `other`. A repeated hit counts each time, so
 * this is not symmetric. */
HR_FUNCTION uint32_t shared_hits(const uint32_t *counted, const uint32_t *other, int slots)
{
    uint32_t shared = 0;
    HR_UNROLLED (a, slots) {
        uint32_t found = 0;
        HR_UNROLLED (b, slots)
            found |= counted[a] == other[b];
        shared += found;
    }
    return shared;
}

/* A quick test that most pairs fail: each bit that the other row lacks is a hit that it lacks. */
HR_FUNCTION bool may_share_enough(const struct dedup *m, uint32_t counted, uint32_t other)
{
    const uint64_t *signatures = m->by_hit.signatures;
    const uint32_t lacking = (uint32_t)__builtin_popcountll(signatures[counted] & ~signatures[other]);
    return lacking <= m->by_hit.keys_per_row - m->min_shared_hits;
}

HR_FUNCTION bool is_beaten_in_bucket(const struct dedup *m, const struct lst_index *index,
                                     uint32_t bucket, uint32_t i, dedup_rule *beats)
{
    const uint32_t *end = index->members + index->starts[bucket + 1];
    for (const uint32_t *j = index->members + index->starts[bucket]; j < end; j++)
        if (beats(m, i, *j))
            return true;
    return false;
}

/* If k of a row's n slots are shared, then one of any n - k + 1 is. Counted from the other row, k
 * may include that row's repeats. */
HR_FUNCTION bool is_beaten_on_hits(const struct dedup *m, hr_span event, uint32_t i,
                                   dedup_rule *beats)
{
    const struct lst_index *index = &m->by_hit;
    const uint32_t slots = index->keys_per_row;
    const uint32_t enough = slots - m->min_shared_hits + 1 + index->most_repeats[event.event];
    const uint32_t *buckets = &index->bucket_of[(size_t)i * slots];
    for (uint32_t slot = 0; slot < hr_min(enough, slots); slot++)
        if (is_beaten_in_bucket(m, index, buckets[slot], i, beats))
            return true;
    return false;
}

HR_FUNCTION bool is_beaten_nearby(const struct dedup *m, hr_span event, uint32_t i,
                                  dedup_rule *beats)
{
    const struct lst_index *index = &m->by_position;
    if (!has_position(index, i))
        return false;
    const uint32_t eta_end = cell_along(index, index->eta[i], index->reach) + 1;
    const uint32_t phi_begin = cell_along(index, index->phi[i], -index->reach);
    const uint32_t phi_end = cell_along(index, index->phi[i], index->reach) + 1;
    for (uint32_t eta = cell_along(index, index->eta[i], -index->reach); eta != eta_end; eta++)
        for (uint32_t phi = phi_begin; phi != phi_end; phi++)
            if (is_beaten_in_bucket(m, index, bucket_of_cell(index, event, eta, phi), i, beats))
                return true;
    return false;
}

/* The limit counts pairs, not seconds, so every machine gives up on the same events. */
HR_FUNCTION bool is_too_crowded(const struct dedup *m, hr_span span)
{
    const bool is_over = m->by_hit.pairs[span.event] > m->max_pairs;
    hr_report(m->too_crowded, span.event, is_over && span.begin + hr_thread() == span.first);
    return is_over;
}

#endif
