# The folder NAME/ beside each plugin NAME.so, with its kernel images and its job files.

FOLDER_FILES = $(IMAGES) $(PLUGIN_JOBS)
CLEANFILES += $(FOLDER_FILES:%=lib/hetreco/%)
EXTRA_DIST += $(PLUGIN_JOBS:%=plugins/%)

lib/hetreco/%.ini: plugins/%.ini
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp -f $< $@

all-local: $(FOLDER_FILES:%=lib/hetreco/%)

install-exec-local: all-local
	for file in $(FOLDER_FILES); do \
	    case $$file in *.so) install='$(INSTALL_PROGRAM)' ;; *) install='$(INSTALL_DATA)' ;; esac; \
	    $(MKDIR_P) "$(DESTDIR)$(pkglibdir)/$${file%/*}" && \
	    $$install lib/hetreco/$$file "$(DESTDIR)$(pkglibdir)/$$file" || exit; \
	done
	$(MKDIR_P) "$(DESTDIR)$(libdir)"
	ln -sf $(notdir $(LIBHETRECO)) "$(DESTDIR)$(libdir)/libhetreco.so"

uninstall-local:
	for file in $(FOLDER_FILES); do rm -f "$(DESTDIR)$(pkglibdir)/$$file"; done
	rm -f "$(DESTDIR)$(libdir)/libhetreco.so"
