pluginexec_PROGRAMS += lib/hetreco/select.so
lib_hetreco_select_so_CPPFLAGS = $(AM_CPPFLAGS) $(JSON_CFLAGS:-I%=-isystem %)
lib_hetreco_select_so_LDADD = $(LDADD) $(JSON_LIBS) -lm
lib_hetreco_select_so_SOURCES = \
    plugins/common/id_set.c \
    plugins/common/id_set.h \
    plugins/common/json_file.c \
    plugins/common/json_file.h \
    plugins/common/text_file.h \
    plugins/select/by_id.h \
    plugins/select/column.c \
    plugins/select/events.c \
    plugins/select/lumis.c \
    plugins/select/modules.h \
    plugins/select/plugin.c \
    plugins/select/rows.c
