# The folder NAME/ beside each plugin NAME.so, with its kernel images and its job files; and sdk/
# and python/.

IMAGES = $(foreach name,$(KERNEL_FOLDERS),$(IMAGE_FILES:%=$(name)/%))
CLEANFILES += $(IMAGES:%=lib/hetreco/%.d)
-include $(IMAGES:%=lib/hetreco/%.d)

FOLDER_FILES = $(IMAGES) $(PLUGIN_JOBS) $(SDK_FILES) $(PYTHON_FILES)
CLEANFILES += $(FOLDER_FILES:%=lib/hetreco/%)
EXTRA_DIST += $(PLUGIN_JOBS:%=plugins/%)

lib/hetreco/%.ini: plugins/%.ini
	$(COPY)

all-local: $(FOLDER_FILES:%=lib/hetreco/%) $(built_headers)

install-exec-local: all-local install-sdk
	for file in $(filter-out sdk/toolchain.mk,$(FOLDER_FILES)); do \
	    case $$file in *.so) install='$(INSTALL_PROGRAM)' ;; *) install='$(INSTALL_DATA)' ;; esac; \
	    $(MKDIR_P) "$(DESTDIR)$(pkglibdir)/$${file%/*}" && \
	    $$install lib/hetreco/$$file "$(DESTDIR)$(pkglibdir)/$$file" || exit; \
	done
	ln -sf $(notdir $(LIBHETRECO)) "$(DESTDIR)$(libdir)/libhetreco.so"

uninstall-local:
	for file in $(FOLDER_FILES); do rm -f "$(DESTDIR)$(pkglibdir)/$$file"; done
	rm -f "$(DESTDIR)$(libdir)/libhetreco.so" "$(DESTDIR)$(libdir)/pkgconfig/hetreco.pc"
