# Read after the makefile of each PACKAGE in a lean SoC, so that its BIOS takes the least ROM.

CFLAGS += -ffunction-sections -fdata-sections -DSMALL_CRC

# Firmware links none of these.
ifneq ($(filter bios libpqc_bios liblitedram,$(PACKAGE)),)
CFLAGS += -flto -msave-restore -DPQC_SMALLEST
endif

ifeq ($(PACKAGE),bios)
# Firmware keeps the quick driver, and the BIOS gets a small one of its own.
DRIVER := $(patsubst $(LIBPQC_DIRECTORY)/%.c,driver_%.o,$(wildcard $(LIBPQC_DIRECTORY)/*.c))
LIBS := $(filter-out libpqc,$(LIBS))
OBJECTS := $(filter-out cmd_litedram.o,$(OBJECTS)) $(DRIVER) save_restore.o

bios.elf: $(DRIVER) save_restore.o

# The linker wraps only the calls that it sees.
pqc_memtest.o: CFLAGS += -fno-lto

driver_%.o: CFLAGS += -ffreestanding -I$(LIBPQC_DIRECTORY)
driver_%.o: $(LIBPQC_DIRECTORY)/%.c
	$(compile)

save_restore.o: $(PQC_BIOS)save_restore.S
	$(assemble)

-include $(DRIVER:.o=.d)
endif
