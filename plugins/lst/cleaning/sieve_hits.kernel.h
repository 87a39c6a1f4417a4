/* The sieve for rows that share hits.
 *
 * Each hit has a champion, its strongest row. A row that is the champion of enough of its hits is
 * safe, and most others lose to one of their champions. Only the rest need be posted. */
#ifndef PLUGINS_LST_SIEVE_HITS_KERNEL_H
#define PLUGINS_LST_SIEVE_HITS_KERNEL_H

#include "sieve.kernel.h"

enum { ROW_MASK = (1 << SIEVE_ROW_BITS) - 1, CLASS_SHIFT = 56, SCORE_SHIFT = CLASS_SHIFT - 32 };

struct hit_rule {
    const uint32_t *hits;
    uint32_t slots; /* an even number */
    bool ties_favour_higher_row;
    /* Where shared hits may be counted from the rival, its repeats count too. It has at most so
     * many if it is of class 0, and at most so many in any case. */
    uint32_t repeats_in_class_0, repeats;
};

HR_FUNCTION uint32_t tie_breaker(struct hit_rule rule, uint32_t row)
{
    return (rule.ties_favour_higher_row ? ~row : row) & ROW_MASK;
}

/* Orders rows by class, and then by score. The lower is the stronger in each. */
HR_FUNCTION uint64_t weakness_of(struct hit_rule rule, size_t row, uint8_t row_class, float score)
{
    const uint32_t bits = hr_bits(score + 0.0f); /* -0 equals 0 */
    const uint32_t rising = bits ^ (bits >> 31 ? UINT32_MAX : UINT32_C(1) << 31);
    return (uint64_t)row_class << CLASS_SHIFT | (uint64_t)rising << SCORE_SHIFT |
           tie_breaker(rule, (uint32_t)row);
}

HR_FUNCTION void give_up_on_nan(const struct contest *c, const float *scores)
{
    uint32_t unordered = 0;
    HR_EACH_SIMD (row, c->event)
        unordered |= scores[row] != scores[row];
    give_up_if(c, unordered);
}

HR_FUNCTION uint32_t hit_in(struct hit_rule rule, size_t row, uint32_t slot)
{
    return rule.hits[row * rule.slots + slot];
}

/* The table gets the least weakness of each hit. */
HR_FUNCTION void crown_champions(struct contest *c, struct hit_rule rule)
{
    clear_table(c, rule.slots, 0xff);
    for (uint32_t k = 0; k < c->players; k++) {
        const uint32_t row = c->sieve->players[k];
        const uint64_t weakness = c->sieve->weakness[row];
        HR_UNROLLED (slot, (int)rule.slots) {
            uint64_t *champion = entry_of(c, hit_in(rule, row, (uint32_t)slot));
            *champion = hr_min(*champion, weakness);
        }
    }
}

/* A bit for each slot whose hit may also be in a stronger row. */
HR_FUNCTION uint32_t contested_slots(const struct contest *c, struct hit_rule rule, uint32_t row)
{
    uint32_t slots = 0;
    HR_UNROLLED (from_last, (int)rule.slots) {
        const uint32_t hit = hit_in(rule, row, rule.slots - 1 - (uint32_t)from_last);
        slots += slots + (*entry_of(c, hit) < c->sieve->weakness[row]);
    }
    return slots;
}

/* So many of its slots a row must share with a rival to lose. */
HR_FUNCTION uint32_t slots_to_lose(const struct contest *c, struct hit_rule rule, uint32_t row)
{
    const bool is_of_class_0 = c->sieve->weakness[row] >> CLASS_SHIFT == 0;
    const uint32_t repeats = is_of_class_0 ? rule.repeats_in_class_0 : rule.repeats;
    return hr_max(c->sieve->dedup.min_shared_hits, repeats + 1) - repeats;
}

HR_FUNCTION void doubt_the_contested(struct contest *c, struct hit_rule rule)
{
    c->doubtful = 0;
    for (uint32_t k = 0; k < c->players; k++) {
        const uint32_t row = c->sieve->players[k];
        const uint32_t contested = hr_popcount(contested_slots(c, rule, row));
        c->sieve->doubtful[c->doubtful] = row;
        c->doubtful += contested >= slots_to_lose(c, rule, row);
    }
}

HR_FUNCTION void meet_champions(struct contest *c, struct hit_rule rule, uint32_t slot,
                                dedup_rule *are_twins)
{
    const struct sieve *s = c->sieve;
    for (uint32_t k = 0; k < c->doubtful; k++) {
        const uint32_t row = s->doubtful[k];
        const uint32_t champion =
            tie_breaker(rule, (uint32_t)*entry_of(c, hit_in(rule, row, slot)));
        lose_if(c, row, (champion != row) & are_twins(&s->dedup, row, champion));
    }
    doubt_unmarked(c, s->doubtful, c->doubtful, c->flags, c->loser_bit);
}

/* A rival that shares n of the contested slots has one among any but n - 1 of them. */
HR_FUNCTION void post_contested_hits(struct contest *c, struct hit_rule rule)
{
    const struct sieve *s = c->sieve;
    uint32_t keys = 0;
    for (uint32_t k = 0; k < c->doubtful; k++) {
        const uint32_t row = s->doubtful[k], needed = slots_to_lose(c, rule, row);
        uint32_t slots = contested_slots(c, rule, row);
        for (; hr_popcount(slots) >= needed; slots &= slots - 1)
            s->postings[keys++] = (struct linked_row){row, hit_in(rule, row, hr_lowest_bit(slots))};
    }
    /* The champions needed the table until now, so each hit has waited in the place of its link. */
    clear_table(c, rule.slots, 0);
    for (uint32_t k = 0; k < keys; k++)
        post(c, s->postings[k].link, s->postings[k].row, s->weakness[s->postings[k].row]);
}

/* `are_twins` says whether a row loses to a stronger one. */
HR_FUNCTION void sieve_by_hits(struct contest *c, struct hit_rule rule, dedup_rule *are_twins)
{
    if (has_given_up(c))
        return;
    crown_champions(c, rule);
    doubt_the_contested(c, rule);
    /* But for a seed's, hits come in pairs, which mostly have one champion. */
    const uint32_t step = rule.slots > LST_PLS_HITS ? 2 : 1;
    for (uint32_t end = rule.slots; end > 0; end -= step)
        meet_champions(c, rule, end - 1, are_twins);
    if (c->doubtful == 0)
        return;
    post_contested_hits(c, rule);
    for (uint32_t k = 0; k < c->players; k++) {
        const uint32_t row = c->sieve->players[k];
        HR_UNROLLED (slot, (int)rule.slots)
            call_at(c, hit_in(rule, row, (uint32_t)slot), row, c->sieve->weakness[row]);
    }
    meet_postings(c, RANKED, are_twins);
}

#endif
