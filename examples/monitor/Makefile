NAME = monitor
HETRECO = hetreco
include $(shell $(HETRECO) --sdk)/plugin.mk
