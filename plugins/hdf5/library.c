#include "library.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CAUSE_SIZE = 512 };

const hr_column event_formats[SKIPPED_COLUMNS] = {
    [COLUMN_RUN] = {.name = "run", .element = HR_U32, .width = 1},
    [COLUMN_LUMI] = {.name = "lumi", .element = HR_U32, .width = 1},
    [COLUMN_EVENT] = {.name = "event", .element = HR_U64, .width = 1},
    [COLUMN_CODE] = {.name = "code", .element = HR_U32, .width = 1},
    [COLUMN_COUNT] = {.name = "count", .element = HR_U32, .width = 1},
};
const hr_column offsets_format = {.name = "offsets", .element = HR_U64, .width = 1};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local char mishap[CAUSE_SIZE];

/* Of a failed system call, HDF5 gives a paragraph; its error message is all that a user needs. */
static herr_t note_innermost_cause(unsigned depth, const H5E_error2_t *error, void *cause)
{
    static const char marker[] = "error message = '";
    if (depth > 0 || !error->desc)
        return 0;
    const char *quoted = strstr(error->desc, marker);
    const char *text = quoted ? quoted + strlen(marker) : error->desc;
    snprintf(cause, CAUSE_SIZE, "%.*s", (int)strcspn(text, quoted ? "'" : "\n"), text);
    return 0;
}

static herr_t find_mishap(unsigned depth, const H5E_error2_t *error, void *is_found)
{
    const bool is_system_call = depth == 0 && error->maj_num == H5E_IO;
    const bool lacks_memory = error->min_num == H5E_NOSPACE || error->min_num == H5E_CANTALLOC;
    *(bool *)is_found |= is_system_call || lacks_memory || error->maj_num == H5E_CACHE;
    return 0;
}

/* HDF5 calls this whenever one of its functions fails. */
static herr_t watch_failure(hid_t stack, void *unused)
{
    (void)unused;
    bool is_mishap = false;
    H5Ewalk2(stack, H5E_WALK_UPWARD, find_mishap, &is_mishap);
    if (is_mishap && !*mishap)
        H5Ewalk2(stack, H5E_WALK_UPWARD, note_innermost_cause, mishap);
    return 0;
}

void mishap_watch(void)
{
    watch_failure(H5E_DEFAULT, NULL);
}

void mishap_set(const char *cause)
{
    snprintf(mishap, sizeof mishap, "%s", cause);
}

void mishap_forget(void)
{
    *mishap = '\0';
}

void hdf5_lock(void)
{
    static _Thread_local bool is_prepared;
    pthread_mutex_lock(&lock);
    if (is_prepared)
        return;
    /* HDF5's exit handler crashes on a file that could not be closed, as on a full disk. */
    H5dont_atexit();
#ifdef H5_HAVE__FLOAT16
    /* The fast conversions of f16 make an integer of an infinity, unnoticed. */
    H5Tunregister(H5T_PERS_HARD, NULL, H5T_NATIVE_FLOAT16, H5I_INVALID_HID, NULL);
#endif
    H5Eset_auto2(H5E_DEFAULT, watch_failure, NULL);
    is_prepared = true;
}

void hdf5_unlock(void)
{
    /* HDF5 leaks the errors that a thread still holds when it ends. */
    H5Eclear2(H5E_DEFAULT);
    mishap_forget();
    pthread_mutex_unlock(&lock);
}

HR_PRINTF(2, 0)
static void start_message(struct fault *fault, const char *format, va_list arguments)
{
    fault->is_set = true;
    snprintf(fault->message, sizeof fault->message, "%s: ", fault->path);
    const size_t used = strlen(fault->message);
    vsnprintf(fault->message + used, sizeof fault->message - used, format, arguments);
}

bool fault_from_mishap(struct fault *fault)
{
    if (*mishap && !fault->is_set) {
        snprintf(fault->message, sizeof fault->message, "%s: cannot read: %s", fault->path, mishap);
        fault->is_set = true;
    }
    return !fault->is_set;
}

bool fault_set(struct fault *fault, const char *format, ...)
{
    if (!fault_from_mishap(fault))
        return false;
    va_list arguments;
    va_start(arguments, format);
    start_message(fault, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_from_hdf5(struct fault *fault, const char *format, ...)
{
    if (fault->is_set)
        return false;
    char cause[CAUSE_SIZE] = "HDF5 gives no cause";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost_cause, cause);
    va_list arguments;
    va_start(arguments, format);
    start_message(fault, format, arguments);
    va_end(arguments);
    const size_t used = strlen(fault->message);
    snprintf(fault->message + used, sizeof fault->message - used, ": %s", *mishap ? mishap : cause);
    return false;
}

const char *fault_cause(const struct fault *fault)
{
    return fault->message + strnlen(fault->message, strlen(fault->path) + strlen(": "));
}

void hdf5_close(hid_t *id)
{
    if (*id > 0)
        H5Idec_ref(*id);
    *id = H5I_INVALID_HID;
}

hid_t hdf5_native_type(hr_element element)
{
    const hid_t types[] = {
        [HR_U8] = H5T_NATIVE_UINT8,   [HR_I8] = H5T_NATIVE_INT8,    [HR_U16] = H5T_NATIVE_UINT16,
        [HR_I16] = H5T_NATIVE_INT16,  [HR_U32] = H5T_NATIVE_UINT32, [HR_I32] = H5T_NATIVE_INT32,
        [HR_U64] = H5T_NATIVE_UINT64, [HR_I64] = H5T_NATIVE_INT64,  [HR_F32] = H5T_NATIVE_FLOAT,
        [HR_F64] = H5T_NATIVE_DOUBLE,
    };
    return types[element];
}

hid_t hdf5_access_properties(void)
{
    const hid_t properties = H5Pcreate(H5P_FILE_ACCESS);
    /* Whatever HDF5_DRIVER says: a file is one file, and its handle is a descriptor. */
    H5Pset_fapl_sec2(properties);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Pget_mdc_config(properties, &cache) >= 0) {
        cache.set_initial_size = true;
        cache.initial_size = cache.min_size = cache.max_size = (size_t)256 << 10;
        H5Pset_mdc_config(properties, &cache);
    }
    /* Reads and writes are long, so these buffers would only add a copy. */
    H5Pset_sieve_buf_size(properties, 0);
    H5Pset_cache(properties, 0, 0, 0, 1);
    /* Many cluster file systems have no locks, and no file is read while we write it. */
    H5Pset_file_locking(properties, false, true);
    return properties;
}
