/* The emulator maps what the ELF file's segments ask for and starts at the entry point. */
SECTIONS {
    . = 0x10000000;
    .text : { *(.text*) *(.rodata*) *(.srodata*) }

    /* The stack comes first, so that overrunning it faults. */
    . = 0x20000000;
    .data : {
        board_stack_limit = .;
        . += 16K;
        board_stack_top = .;
        *(.data*) *(.sdata*)
    }
    .bss : { *(.sbss*) *(.bss*) }

    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.eh_frame*) }
}
