# make, make check, make install. Every *.c here is compiled into the plugin, and every *.kernel.h
# into its kernel images, for CPUs and GPUs.
NAME = myplugin
HETRECO = hetreco
include $(shell $(HETRECO) --sdk)/plugin.mk
