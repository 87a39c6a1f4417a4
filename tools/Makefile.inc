pluginexec_PROGRAMS += lib/hetreco/hetreco-files
lib_hetreco_hetreco_files_CPPFLAGS = $(INTERNAL_CPPFLAGS) -I$(srcdir)/plugins \
    $(HDF5_CFLAGS:-I%=-isystem %) $(JSON_CFLAGS:-I%=-isystem %)
lib_hetreco_hetreco_files_LDFLAGS = -Wl,--disable-new-dtags -Wl,-rpath,'$$ORIGIN/..'
lib_hetreco_hetreco_files_LDADD = $(LDADD) $(HDF5_LIBS) $(JSON_LIBS) -lm
lib_hetreco_hetreco_files_SOURCES = \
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
    tools/sheet.c \
    tools/sheet.h \
    tools/sums.c \
    tools/tools.h
