#include <hetreco/module.h>

extern const hr_module archive, rank;

void read_arrays(hr_batch *batch, const char *path, const char *group, hr_array *const *arrays,
                 size_t count);
