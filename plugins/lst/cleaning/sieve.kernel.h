/* Duplicate removal on a CPU, for ordinary events: the lists and the table that all steps use.
 *
 * The rows in doubt are posted in a table, by hit or by place. Every row then calls there, and has
 * a duel with each that it finds. Each pass writes a list for the next, where a search would take
 * branches that are hard to predict.
 *
 * The sieve gives up on a NaN and on a crowd. The portable kernels then do the batch. */
#ifndef PLUGINS_LST_SIEVE_KERNEL_H
#define PLUGINS_LST_SIEVE_KERNEL_H

#include "dedup.kernel.h"

enum {
    SIEVE_ROW_BITS = 20,
    SIEVE_MOST_KEYS = LST_PT5_HITS, /* of a row: its hits, or the nine cells around it */
    SIEVE_PAIRS_PER_ROW = 100,      /* more are a crowd */
};

/* A row, and a link to a posting: 1 + its number, or 0. */
struct linked_row {
    uint32_t row, link;
};

struct duel {
    uint32_t row, rival;
};

/* The argument of the kernels. The arrays serve one event after the other. */
struct sieve {
    struct dedup dedup;
    union {
        uint64_t *weakness; /* by row: only a row with less can beat it */
        uint64_t *signatures;
    };
    uint32_t *players, *doubtful;
    uint64_t *table;
    struct linked_row *postings, *callers;
    struct duel *duels;
    uint32_t *gave_up;
};

/* One event's way through the sieve. */
struct contest {
    const struct sieve *sieve;
    hr_span event;
    uint8_t *flags;
    uint8_t loser_bit;
    uint32_t players, doubtful, postings, callers, duels; /* the lengths of the sieve's lists */
    uint32_t table_mask;
    uint64_t pairs;
};

/* A power of two. Many keys recur, so it may be below their number once it fills a cache. */
HR_FUNCTION size_t sieve_table_size(size_t keys)
{
    size_t size = 16;
    while (size < keys / 2 || (size < 2 * keys && size < 1 << 16))
        size *= 2;
    return size;
}

HR_FUNCTION void give_up_if(const struct contest *c, bool condition)
{
    *c->sieve->gave_up |= condition;
}

HR_FUNCTION bool has_given_up(const struct contest *c)
{
    return *c->sieve->gave_up;
}

HR_FUNCTION void count_pairs(struct contest *c, uint32_t pairs)
{
    c->pairs += pairs;
    give_up_if(c, c->pairs > (uint64_t)c->players * SIEVE_PAIRS_PER_ROW);
}

/* Starts from the flags that came in. The players are the rows that take part. */
HR_FUNCTION struct contest open_contest(const struct sieve *s, hr_span event, const uint8_t *flags,
                                        uint8_t loser_bit)
{
    struct contest c = {
        .sieve = s, .event = event, .flags = s->dedup.out.flags.is_dup, .loser_bit = loser_bit};
    give_up_if(&c, may_be_too_crowded(&s->dedup, event.count));
    __builtin_memcpy(c.flags + event.first, flags + event.first, event.count);
    HR_EACH (row, event) {
        s->players[c.players] = (uint32_t)row;
        c.players += !s->dedup.takes_part || s->dedup.takes_part[row];
    }
    return c;
}

/* Puts in doubt those of some rows whose mark has none of the `bits`. */
HR_FUNCTION void doubt_unmarked(struct contest *c, const uint32_t *rows, uint32_t count,
                                const uint8_t *marks, uint8_t bits)
{
    c->doubtful = 0;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t row = rows[k];
        c->sieve->doubtful[c->doubtful] = row;
        c->doubtful += !(marks[row] & bits);
    }
}

HR_FUNCTION void lose_if(const struct contest *c, uint32_t row, bool loses)
{
    c->flags[row] |= loses ? c->loser_bit : 0;
}

HR_FUNCTION void add_duel_if(struct contest *c, uint32_t row, uint32_t rival, bool may_lose)
{
    c->sieve->duels[c->duels] = (struct duel){row, rival};
    c->duels += may_lose & !(c->flags[row] & c->loser_bit);
}

HR_FUNCTION void fight_duels(struct contest *c, dedup_rule *beats)
{
    for (uint32_t k = 0; k < c->duels; k++) {
        const struct duel duel = c->sieve->duels[k];
        lose_if(c, duel.row, beats(&c->sieve->dedup, duel.row, duel.rival));
    }
    c->duels = 0;
}

HR_FUNCTION void clear_table(struct contest *c, uint32_t keys_per_row, uint8_t byte)
{
    const size_t size = sieve_table_size((size_t)c->players * keys_per_row);
    __builtin_memset(c->sieve->table, byte, size * sizeof *c->sieve->table);
    c->table_mask = (uint32_t)size - 1;
    c->postings = c->callers = 0;
}

/* Neighbouring keys get neighbouring entries, since consecutive rows have such hits. Strangers that
 * share an entry cost a duel, and nothing else. */
HR_FUNCTION uint64_t *entry_of(const struct contest *c, uint32_t key)
{
    return &c->sieve->table[key & c->table_mask];
}

HR_FUNCTION uint64_t upper_half(uint64_t word)
{
    return word >> 32 << 32;
}

/* An entry has the upper half of the greatest weakness that is posted there, and then a link. */
HR_FUNCTION void post(struct contest *c, uint32_t key, uint32_t row, uint64_t weakness)
{
    uint64_t *entry = entry_of(c, key);
    c->sieve->postings[c->postings++] = (struct linked_row){row, (uint32_t)*entry};
    *entry = upper_half(hr_max(*entry, weakness)) | c->postings;
}

/* Lists a row if it might be stronger than one that is posted under the key. */
HR_FUNCTION void call_at(struct contest *c, uint32_t key, uint32_t row, uint64_t weakness)
{
    const uint64_t entry = *entry_of(c, key);
    c->sieve->callers[c->callers] = (struct linked_row){row, (uint32_t)entry};
    c->callers += entry > upper_half(weakness);
}

/* Whether the rows have a weakness. If not, a caller can lose too, and takes two places among the
 * duels: so it must not call at more than half of SIEVE_MOST_KEYS. */
enum contest_kind { RANKED, UNRANKED };

/* All callers meet the first row that is posted where they called, then the second, and so on. */
HR_FUNCTION void meet_postings(struct contest *c, enum contest_kind kind, dedup_rule *beats)
{
    const struct sieve *s = c->sieve;
    while (c->callers > 0 && !has_given_up(c)) {
        uint32_t waiting = 0;
        for (uint32_t k = 0; k < c->callers; k++) {
            const uint32_t caller = s->callers[k].row;
            const struct linked_row posted = s->postings[s->callers[k].link - 1];
            if (kind == RANKED) {
                add_duel_if(c, posted.row, caller, s->weakness[caller] < s->weakness[posted.row]);
            } else {
                add_duel_if(c, posted.row, caller, caller != posted.row);
                add_duel_if(c, caller, posted.row, caller != posted.row);
            }
            s->callers[waiting] = (struct linked_row){caller, posted.link};
            waiting += posted.link != 0;
        }
        count_pairs(c, c->callers);
        c->callers = waiting;
        fight_duels(c, beats);
    }
}

#endif
