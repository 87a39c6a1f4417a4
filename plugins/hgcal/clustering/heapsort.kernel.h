/* Sorts a cluster's hits in one thread. Most clusters have a few, but nothing limits them. */
#ifndef PLUGINS_HGCAL_CLUSTERING_HEAPSORT_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_HEAPSORT_KERNEL_H

#include <hetreco/kernel.h>

/* Puts `key` into the heap, at the vacant `place` or below it. */
HR_FUNCTION void heap_sink(uint64_t *heap, uint32_t count, uint32_t place, uint64_t key)
{
    for (uint32_t child = 2 * place + 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= key)
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = key;
}

HR_FUNCTION void heap_sort(uint64_t *keys, uint32_t count)
{
    for (uint32_t place = count / 2; place-- > 0;)
        heap_sink(keys, count, place, keys[place]);
    while (count > 1) {
        const uint64_t last = keys[--count];
        keys[count] = keys[0];
        heap_sink(keys, count, 0, last);
    }
}

#endif
