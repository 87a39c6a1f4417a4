/* The kernel language: the subset of C11 that is also C++, compiled for CPUs, NVIDIA and AMD GPUs.
 *
 * A launch runs some number of blocks, each of HR_BLOCK_THREADS threads. A kernel must give the
 * same bits for any number of either; kernels.md in the manual has the rules. Each target defines:
 *
 *     HR_FUNCTION     stands before every function that a kernel calls
 *     HR_SHARED       stands before a variable that the threads of a block share
 *     HR_CONSTANT     stands before a small table outside any function, for `static const`
 *     HR_ON_CPU       1 or 0; guards kernels that only a module's `run_cpu` launches
 *     hr_thread(), hr_block(), hr_blocks(), hr_barrier()
 *     hr_atomic_load, _add, _add64, _min, _max, _or, _swap, _cas: unordered; give the old value
 *     hr_prefetch(address): a hint
 *
 * The threads of a block form warps, of 32 or 64 lanes on a GPU. Only this header knows of them:
 *
 *     hr_lanes_(), hr_shuffle_(value, lane): what that lane gave; all of the warp must call it
 */
#ifndef HETRECO_KERNEL_H
#define HETRECO_KERNEL_H

#include <hetreco/product.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
#error "-ffast-math and its parts would give other bits on each backend"
#endif

#define HR_GPU_BLOCK_THREADS 256

#if defined(__HIP__)
#include <hetreco/target/hip.h>
#elif defined(__CUDACC__)
#include <hetreco/target/cuda.h>
#else
#include <hetreco/target/cpu.h>
#endif

#ifdef __cplusplus
#define HR_ASSERT_ static_assert
#else
#define HR_ASSERT_ _Static_assert
#endif

/* Starts a kernel whose argument is `const type *self`. In an image it defines an entry point. In
 * host code it defines name(batch, items, self), which launches the kernel with a copy of *self on
 * about `items` threads, and does nothing if `items` is 0. A test may call name_body(self) instead,
 * on memory of its own. */
#define HR_KERNEL(name, type, self)                                                      \
    HR_ASSERT_(sizeof(type) <= 4096, "a kernel's argument may have at most 4096 bytes"); \
    HR_FUNCTION void name##_body(const type *self);                                      \
    HR_ENTRY_(name, type)                                                                \
    HR_FUNCTION void name##_body(const type *self)

/* The `items` to launch for a kernel that gives each of `groups` groups a block. */
#define HR_GROUPS(groups) ((size_t)(groups)*HR_GPU_BLOCK_THREADS)

/* Rows `begin` to `end`, counted in the batch. Only HR_EACH_EVENT sets the other members. */
typedef struct hr_span {
    uint32_t begin, end;
    uint32_t event; /* the event that they belong to */
    uint32_t first; /* its first row */
    uint32_t count; /* its number of rows */
} hr_span;

/* hr_min and hr_max take any numbers, and work in the type of their sum. If either is NaN, they
 * give the second. */
/* clang-format off */
#ifdef __cplusplus
template <class type> HR_FUNCTION type hr_min_(type a, type b) { return a < b ? a : b; }
template <class type> HR_FUNCTION type hr_max_(type a, type b) { return a > b ? a : b; }
#define HR_FOR_TYPE_(function, value) function<decltype(value)>
#else
#define HR_MIN_AND_MAX_(type)                                                   \
    HR_FUNCTION type hr_min_##type##_(type a, type b) { return a < b ? a : b; } \
    HR_FUNCTION type hr_max_##type##_(type a, type b) { return a > b ? a : b; }
HR_MIN_AND_MAX_(int32_t) HR_MIN_AND_MAX_(uint32_t) HR_MIN_AND_MAX_(float)
HR_MIN_AND_MAX_(int64_t) HR_MIN_AND_MAX_(uint64_t) HR_MIN_AND_MAX_(double)
#define HR_FOR_TYPE_(function, value)                                                         \
    _Generic(value,                                                                           \
        int32_t: function##int32_t_, uint32_t: function##uint32_t_, float: function##float_,  \
        int64_t: function##int64_t_, uint64_t: function##uint64_t_, double: function##double_)
#endif
#define hr_min(a, b) HR_FOR_TYPE_(hr_min_, (a) + (b))(a, b)
#define hr_max(a, b) HR_FOR_TYPE_(hr_max_, (a) + (b))(a, b)
/* clang-format on */

HR_FUNCTION hr_span hr_range(uint32_t begin, uint32_t end)
{
    const hr_span span = {begin, end, 0, 0, 0};
    return span;
}

/* This block's share of `count` items: contiguous, so that a CPU can vectorise it. */
HR_FUNCTION hr_span hr_block_share(uint32_t count)
{
    const uint32_t grid = hr_blocks() * HR_BLOCK_THREADS;
    const uint32_t each = (count + grid - 1) / grid * HR_BLOCK_THREADS;
    const uint32_t begin = hr_min(hr_block() * each, count);
    return hr_range(begin, hr_min(begin + each, count));
}

/* How many rows an event has. */
HR_FUNCTION uint32_t hr_rows_in(hr_rows rows, size_t event)
{
    return rows.offsets[event + 1] - rows.offsets[event];
}

/* So many items for each event, as the `from` of hr_size_output. It has no offsets. */
HR_FUNCTION hr_rows hr_even_rows(uint32_t events, uint32_t each)
{
    const hr_rows rows = {events * each, events, NULL};
    return rows;
}

/* The event that holds `row`, or rows.events if none does. */
HR_FUNCTION uint32_t hr_event_of(hr_rows rows, uint32_t row)
{
    uint32_t low = 0, high = rows.events;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (rows.offsets[middle + 1] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The part of this block's share that lies in the first event from `event` on that has any. */
HR_FUNCTION hr_span hr_event_share_(hr_rows rows, uint32_t event)
{
    const hr_span share = hr_block_share(rows.count);
    for (; event < rows.events && rows.offsets[event] < share.end; event++) {
        const uint32_t first = rows.offsets[event], end = rows.offsets[event + 1];
        const hr_span span = {hr_max(first, share.begin), hr_min(end, share.end), event, first,
                              end - first};
        if (span.begin < span.end)
            return span;
    }
    return hr_range(0, 0);
}

/* The threads of the block share the rows of a span. */
#define HR_EACH(i, span)                                                           \
    for (size_t i = (span).begin + hr_thread(), i##_end = (span).end; i < i##_end; \
         i += HR_BLOCK_THREADS)

/* The same, with the promise that no pass touches what another writes: no atomics. */
#define HR_EACH_SIMD(i, span) HR_INDEPENDENT_ HR_EACH (i, span)

/* Walks this block's share of a product, one span for each event that has rows in it. */
#define HR_EACH_EVENT(span, rows)                                                          \
    for (hr_span span =                                                                    \
             hr_event_share_(rows, hr_event_of(rows, hr_block_share((rows).count).begin)); \
         span.begin < span.end; span = hr_event_share_(rows, span.event + 1))

HR_FUNCTION hr_span hr_tile_from_(hr_span span, uint32_t begin)
{
    span.begin = begin;
    span.end = hr_min(begin + HR_TILE, span.end);
    return span;
}

/* Gives each thread tiles of a span: up to HR_TILE rows, which on a GPU is one. A thread can take a
 * tile through several loops, with arrays of HR_TILE values between them. That keeps table look-ups
 * out of the loops that a CPU should vectorise: its gather instructions are slower than loads. */
#define HR_EACH_TILE(tile, span)                                                   \
    for (hr_span tile = hr_tile_from_(span, (span).begin + hr_thread() * HR_TILE); \
         tile.begin < tile.end;                                                    \
         tile = hr_tile_from_(span, tile.begin + HR_BLOCK_THREADS * HR_TILE))

/* Row i of the batch is place k of the tile. No pass may touch what another writes. */
#define HR_EACH_LANE(i, k, tile) \
    HR_INDEPENDENT_ for (size_t k = 0, i = (tile).begin; k < hr_tile_length(tile); k++, i++)

HR_FUNCTION size_t hr_tile_length(hr_span tile)
{
    return HR_TILE == 1 ? 1 : tile.end - tile.begin;
}

/* The loop for look-ups: found[k] = table[index[k]]. It is unrolled, and stays scalar. */
#define HR_EACH_LOOK_UP(k, tile) \
    HR_UNROLL_ for (size_t k = 0; k < hr_tile_length(tile); k++, hr_stay_scalar_())

/* Gives each of `count` groups to a whole block, whose threads may then meet at barriers. */
#define HR_EACH_GROUP(group, count) \
    for (uint32_t group = hr_block(); group < (count); group += hr_blocks())

/* A loop of a constant, small length in one thread. */
#define HR_UNROLLED(i, count) HR_UNROLL_ for (int i = 0; i < (count); i++)

/* The same for a loop that a CPU should do as one vector: unrolling it first would prevent that. */
#define HR_VECTOR(i, count) HR_WHOLE_ for (uint32_t i = 0; i < (count); i++)

/* The values of the caller's lane and of those before it, added up. */
HR_FUNCTION uint32_t hr_warp_scan_(uint32_t value)
{
    const uint32_t lane = hr_thread() % hr_lanes_();
    for (uint32_t distance = 1; distance < hr_lanes_(); distance *= 2) {
        const uint32_t earlier = hr_shuffle_(value, (lane - distance) % hr_lanes_());
        value += lane >= distance ? earlier : 0;
    }
    return value;
}

/* Every thread of the block calls this. Returns *running plus the values of the threads before
 * the caller, and adds the values of all threads to *running. */
HR_FUNCTION uint32_t hr_block_scan(uint32_t value, uint32_t *running)
{
    HR_SHARED uint32_t warp_sums[(HR_BLOCK_THREADS + 31) / 32];
    const uint32_t own_warp = hr_thread() / hr_lanes_(), up_to_caller = hr_warp_scan_(value);
    if (hr_thread() % hr_lanes_() == hr_lanes_() - 1)
        warp_sums[own_warp] = up_to_caller;
    hr_barrier();
    uint32_t before = *running + up_to_caller - value;
    for (uint32_t warp = 0; warp < HR_BLOCK_THREADS / hr_lanes_(); warp++) {
        before += warp < own_warp ? warp_sums[warp] : 0;
        *running += warp_sums[warp];
    }
    hr_barrier();
    return before;
}

/* Every thread of the block calls this, with the same `total`, and all their values are added to
 * it. That takes far fewer atomics than a call of hr_atomic_add64 by each. */
HR_FUNCTION void hr_block_add64(uint64_t *total, uint64_t value)
{
    const uint32_t lane = hr_thread() % hr_lanes_();
    for (uint32_t distance = 1; distance < hr_lanes_(); distance *= 2) {
        const uint64_t high = hr_shuffle_((uint32_t)(value >> 32), lane ^ distance);
        value += high << 32 | hr_shuffle_((uint32_t)value, lane ^ distance);
    }
    if (lane == 0 && value > 0)
        hr_atomic_add64(total, value);
}

/* Records `count` cases of a problem in an event. In a HR_EACH_SIMD loop, count into a local
 * variable and report that after the loop. */
HR_FUNCTION void hr_report(hr_problem problem, uint32_t event, uint32_t count)
{
    if (count > 0)
        hr_atomic_add(&problem.counts[event], count);
}

HR_FUNCTION void hr_sum_(hr_sums sums, size_t index, int64_t value)
{
    const bool fits = index < sums.count;
    hr_atomic_add64(&sums.totals[fits ? index : sums.count], fits ? (uint64_t)value : 1);
}

/* Adds to one of the totals. An index beyond them adds nothing, and fails the job if they are kept.
 * It is an atomic, so not for a HR_EACH_SIMD loop. */
#define hr_sum(sums, index, value) hr_sum_(sums, (index) | 0, (value) | 0) /* integers only */

#endif
