/* The six steps of duplicate removal, through the sieve. */
#ifndef PLUGINS_LST_DEDUP_CPU_KERNEL_H
#define PLUGINS_LST_DEDUP_CPU_KERNEL_H

#include "dedup_pls.kernel.h"
#include "dedup_seeded.kernel.h"
#include "dedup_t5.kernel.h"

#if HR_ON_CPU
#include "sieve_hits.kernel.h"
#include "sieve_places.kernel.h"

/* Quads are class 0. */
HR_FUNCTION struct hit_rule rank_seeds(const struct contest *c)
{
    const lst_pls *pls = &c->sieve->dedup.in.pls;
    struct hit_rule rule = {
        .hits = pls->hits[0], .slots = LST_PLS_HITS, .ties_favour_higher_row = true};
    uint32_t in_quads = 0, in_all = 0;
    HR_EACH_SIMD (row, c->event) {
        const uint32_t repeats = count_repeats(pls->hits[row], LST_PLS_HITS);
        in_quads = hr_max(in_quads, pls->is_quad[row] ? repeats : 0);
        in_all = hr_max(in_all, repeats);
        c->sieve->weakness[row] = weakness_of(rule, row, !pls->is_quad[row], pls->score[row]);
    }
    give_up_on_nan(c, pls->score);
    rule.repeats_in_class_0 = in_quads;
    rule.repeats = in_all;
    return rule;
}

HR_FUNCTION bool pls_are_twins(const struct dedup *m, uint32_t i, uint32_t j)
{
    const bool share_enough = pls_share_enough(m, i, j), in_window = pls_in_window(m, i, j);
    return share_enough & in_window;
}

HR_KERNEL(pls_sieve_pass1, struct sieve, s)
{
    const lst_pls *pls = &s->dedup.in.pls;
    HR_EACH_EVENT (event, pls->rows) {
        struct contest c = open_contest(s, event, pls->is_dup, LST_LOST_FIRST_PASS);
        sieve_by_hits(&c, rank_seeds(&c), pls_are_twins);
    }
}

HR_FUNCTION bool pls_are_near(const struct dedup *m, uint32_t i, uint32_t j)
{
    return are_near(m, m->in.pls.eta, m->in.pls.phi, i, j) && pls_in_window(m, i, j);
}

HR_KERNEL(pls_sieve_pass2, struct sieve, s)
{
    const lst_pls *pls = &s->dedup.in.pls;
    HR_EACH_EVENT (event, pls->rows) {
        struct contest c = open_contest(s, event, s->dedup.in.flags.is_dup, LST_LOST_SECOND_PASS);
        sieve_by_hits(&c, rank_seeds(&c), pls_are_twins);
        doubt_unmarked(&c, s->players, c.players, c.flags, c.loser_bit);
        const struct sieve_grid grid = grid_of(&c, pls->eta, pls->phi, hr_sqrt(s->dedup.max_dr2));
        sieve_by_place(&c, grid, RANKED, pls_are_near);
    }
}

HR_KERNEL(pt3_sieve, struct sieve, s)
{
    const lst_pt3 *pt3 = &s->dedup.in.pt3;
    const struct hit_rule rule = {
        .hits = pt3->hits[0], .slots = LST_PT3_HITS, .ties_favour_higher_row = true};
    HR_EACH_EVENT (event, pt3->rows) {
        struct contest c = open_contest(s, event, pt3->is_dup, LST_LOST_FIRST_PASS);
        HR_EACH_SIMD (row, event)
            s->weakness[row] = weakness_of(rule, row, pt3->first_layer[row], pt3->score[row]);
        give_up_on_nan(&c, pt3->score);
        sieve_by_hits(&c, rule, pt3_share_enough);
    }
}

HR_KERNEL(pt5_sieve, struct sieve, s)
{
    const lst_pt5 *pt5 = &s->dedup.in.pt5;
    const struct hit_rule rule = {.hits = pt5->hits[0], .slots = LST_PT5_HITS};
    HR_EACH_EVENT (event, pt5->rows) {
        struct contest c = open_contest(s, event, pt5->is_dup, LST_LOST_FIRST_PASS);
        HR_EACH_SIMD (row, event)
            s->weakness[row] = weakness_of(rule, row, 0, pt5->score[row]);
        give_up_on_nan(&c, pt5->score);
        sieve_by_hits(&c, rule, pt5_share_enough);
    }
}

HR_FUNCTION uint64_t t5_signature(const uint32_t *hits)
{
    uint64_t signature = 0;
    HR_UNROLLED (slot, LST_T5_HITS)
        signature |= signature_bit(hits[slot]);
    return signature;
}

/* Pairs each player with the row `distance` after it. One that has none in its module drops out. */
HR_FUNCTION uint32_t pair_within_modules(struct contest *c, uint32_t players, uint32_t distance)
{
    const struct sieve *s = c->sieve;
    const lst_t5 *t5 = &s->dedup.in.t5;
    const uint32_t most_unshared = LST_T5_HITS - s->dedup.min_shared_hits;
    while (players > 0 && s->players[players - 1] + distance >= c->event.end)
        players--;
    uint32_t left = 0;
    for (uint32_t k = 0; k < players; k++) {
        const uint32_t lower = s->players[k], higher = lower + distance;
        const bool is_pair = t5->module[lower] == t5->module[higher];
        const uint32_t unshared = hr_popcount(s->signatures[lower] & ~s->signatures[higher]);
        const uint32_t weaker = t5->score[lower] >= t5->score[higher] ? lower : higher;
        add_duel_if(c, weaker, lower + higher - weaker, is_pair & (unshared <= most_unshared));
        s->players[left] = lower;
        left += is_pair;
    }
    count_pairs(c, left);
    return left;
}

HR_FUNCTION bool is_sorted_by_module(const lst_t5 *t5, hr_span event)
{
    uint32_t descents = 0;
    HR_EACH_SIMD (row, hr_range(event.begin + 1, event.end))
        descents += t5->module[row] < t5->module[row - 1];
    return descents == 0;
}

/* A module has a handful of rows, so all its pairs are tried: neighbours, the most alike, first. */
HR_KERNEL(t5_sieve_after_build, struct sieve, s)
{
    const lst_t5 *t5 = &s->dedup.in.t5;
    HR_EACH_EVENT (event, t5->rows) {
        struct contest c = open_contest(s, event, t5->is_dup, LST_LOST_FIRST_PASS);
        give_up_if(&c, !is_sorted_by_module(t5, event));
        HR_EACH_SIMD (row, event)
            s->signatures[row] = t5_signature(t5->hits[row]);
        for (uint32_t left = c.players, distance = 1; left > 0 && !has_given_up(&c); distance++) {
            left = pair_within_modules(&c, left, distance);
            fight_duels(&c, t5_beats_after_build);
        }
    }
}

/* Duplicates are within a window, and one of the two is in no pT5, which is true of few. */
HR_KERNEL(t5_sieve_before_tc, struct sieve, s)
{
    const lst_t5 *t5 = &s->dedup.in.t5;
    const float window = hr_max(s->dedup.max_deta, s->dedup.max_dphi);
    HR_EACH_EVENT (event, t5->rows) {
        struct contest c = open_contest(s, event, s->dedup.in.flags.is_dup, LST_LOST_SECOND_PASS);
        doubt_unmarked(&c, s->players, c.players, t5->part_of_pt5, UINT8_MAX);
        sieve_by_place(&c, grid_of(&c, t5->eta, t5->phi, window), UNRANKED, t5_beats_before_tc);
    }
}

#endif
#endif
