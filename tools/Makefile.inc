pluginexec_PROGRAMS += lib/hetreco/hetreco-tools
lib_hetreco_hetreco_tools_CPPFLAGS = $(INTERNAL_CPPFLAGS) -I$(srcdir)/plugins -I$(srcdir)/tools \
    $(HDF5_CFLAGS:-I%=-isystem %) $(JSON_CFLAGS:-I%=-isystem %)
lib_hetreco_hetreco_tools_LDFLAGS = -Wl,--disable-new-dtags -Wl,-rpath,'$$ORIGIN/..'
lib_hetreco_hetreco_tools_LDADD = $(LDADD) $(HDF5_LIBS) $(JSON_LIBS) -lm
lib_hetreco_hetreco_tools_SOURCES = \
    core/base/file.c \
    core/base/shard_name.c \
    core/cli/command.c \
    core/cli/console.c \
    core/cli/job_command.c \
    core/cli/json_text.c \
    core/cli/option_value.c \
    core/data/shape.c \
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
    tools/compare/compare.c \
    tools/compare/compare.h \
    tools/compare/problems.c \
    tools/compare/products.c \
    tools/cursor.c \
    tools/dump.c \
    tools/event_file.c \
    tools/event_file.h \
    tools/inspect.c \
    tools/main.c \
    tools/memory.c \
    tools/merge/join.c \
    tools/merge/merge.c \
    tools/merge/merge.h \
    tools/merge/order.c \
    tools/merge/parts.c \
    tools/print.c \
    tools/sheet.c \
    tools/sheet.h \
    tools/submit/htcondor.c \
    tools/submit/options.c \
    tools/submit/sandbox.c \
    tools/submit/sbatch.c \
    tools/submit/script.c \
    tools/submit/slurm.c \
    tools/submit/submit.c \
    tools/submit/submit.h \
    tools/sums.c \
    tools/tools.h \
    tools/words.c \
    tools/words.h
