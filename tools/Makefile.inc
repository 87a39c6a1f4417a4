pluginexec_PROGRAMS += lib/hetreco/hetreco-files
lib_hetreco_hetreco_files_CPPFLAGS = $(INTERNAL_CPPFLAGS) -I$(srcdir)/plugins \
    $(HDF5_CFLAGS:-I%=-isystem %) $(JSON_CFLAGS:-I%=-isystem %)
lib_hetreco_hetreco_files_LDFLAGS = -Wl,--disable-new-dtags -Wl,-rpath,'$$ORIGIN/..'
lib_hetreco_hetreco_files_LDADD = $(LDADD) $(HDF5_LIBS) $(JSON_LIBS) -lm
lib_hetreco_hetreco_files_SOURCES = \
    core/base/file.c \
    core/base/shard_name.c \
    core/cli/command.c \
    core/cli/console.c \
    core/cli/job_command.c \
    core/cli/json_text.c \
    plugins/common/id_set.c \
    plugins/hdf5/attribute.c \
    plugins/hdf5/group.c \
    plugins/hdf5/input_column.c \
    plugins/hdf5/input_file.c \
    plugins/hdf5/library.c \
    plugins/hdf5/output_column.c \
    plugins/hdf5/output_file.c \
    plugins/hdf5/place.c \
    plugins/hdf5/sums.c \
    tools/compare.c \
    tools/compare.h \
    tools/compare_problems.c \
    tools/compare_products.c \
    tools/cursor.c \
    tools/dump.c \
    tools/event_file.c \
    tools/event_file.h \
    tools/inspect.c \
    tools/main.c \
    tools/merge.c \
    tools/merge.h \
    tools/merge_events.c \
    tools/merge_order.c \
    tools/merge_parts.c \
    tools/sheet.c \
    tools/sheet.h \
    tools/submit.c \
    tools/submit.h \
    tools/submit_htcondor.c \
    tools/submit_options.c \
    tools/submit_sandbox.c \
    tools/submit_script.c \
    tools/submit_slurm.c \
    tools/sums.c \
    tools/tools.h
