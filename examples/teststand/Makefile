NAME = teststand
HETRECO = hetreco
include $(shell $(HETRECO) --sdk)/plugin.mk
