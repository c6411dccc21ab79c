# MicroPython for a bare emulated core. bitwing.virtual.image copies this folder into MicroPython's
# ports/ and sets ZIG, BOARD, MCU, HEAP_BYTES, FILESYSTEM, CLANG_TARGET, LINK_TARGET and HEADERS.
BUILD = build
include ../../py/mkenv.mk

MICROPY_ROM_TEXT_COMPRESSION = 1
MICROPY_VFS_LFS2 = 1
MICROPY_VFS_FAT = 1
include $(TOP)/py/py.mk
include $(TOP)/extmod/extmod.mk

CC = $(ZIG)/zig clang
INCLUDES = include libc/include/$(HEADERS) libc/include/generic-musl
CFLAGS += $(CLANG_TARGET) -nostdinc $(addprefix -isystem $(ZIG)/lib/,$(INCLUDES))
CFLAGS += -I. -I$(TOP) -I$(BUILD) -std=gnu99 -Os -DNDEBUG -w -ffunction-sections -fdata-sections
CFLAGS += -fomit-frame-pointer -fno-math-errno -fno-unwind-tables
CFLAGS += -D__int32_t=__INT32_TYPE__ -D__uint32_t=__UINT32_TYPE__ -D__uint8_t=__UINT8_TYPE__
CFLAGS += -DBOARD_MCU='"$(MCU)"' -DBOARD_HEAP_BYTES=$(HEAP_BYTES) -DBOARD_FILESYSTEM_$(FILESYSTEM)

SRC_C = main.c hal.c flash.c shared/libc/string0.c shared/readline/readline.c \
	shared/timeutils/timeutils.c $(addprefix shared/runtime/,gchelper_generic.c \
	interrupt_char.c pyexec.c stdout_helpers.c sys_stdio_mphal.c)
SRC_QSTR += $(SRC_C)
SQRT = $(if $(findstring -mfpu,$(CLANG_TARGET)),$(SRC_LIB_LIBM_SQRT_HW_C),$(SRC_LIB_LIBM_SQRT_SW_C))
OBJ = $(PY_O) $(patsubst %.c,$(BUILD)/%.o,$(SRC_C) $(SRC_LIB_LIBM_C) $(SQRT))

all: $(BUILD)/firmware.elf

$(BUILD)/firmware.elf: $(OBJ) memory.ld
	$(ECHO) "LINK $@"
	$(Q)$(ZIG)/zig cc $(LINK_TARGET) -O2 -g -Wl,-T,memory.ld -Wl,--gc-sections -o $@ $(OBJ)

include $(TOP)/py/mkrules.mk
