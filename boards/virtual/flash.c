// The flash block device and its filesystem: littlefs at / as on a Pico, or FAT at /flash as on a
// pyboard.
#include <string.h>

#include "extmod/vfs.h"
#include "extmod/vfs_fat.h"
#include "extmod/vfs_lfs.h"
#include "py/mphal.h"
#include "py/runtime.h"

#if defined(BOARD_FILESYSTEM_fat)
#define BLOCK_BYTES 512
#define FILESYSTEM mp_fat_vfs_type
#define ROOT "/flash"
#define LIBRARY "/flash/lib"
#else
#define BLOCK_BYTES 4096
#define FILESYSTEM mp_type_vfs_lfs2
#define ROOT "/"
#define LIBRARY "/lib"
#endif

// The arguments are self, block, buffer and, from littlefs, an offset within the block.
static size_t offset_of(size_t count, const mp_obj_t *args, mp_buffer_info_t *buffer) {
    mp_get_buffer_raise(args[2], buffer, MP_BUFFER_READ);
    return mp_obj_get_int(args[1]) * BLOCK_BYTES + (count > 3 ? mp_obj_get_int(args[3]) : 0);
}

static mp_obj_t flash_read(size_t count, const mp_obj_t *args) {
    mp_buffer_info_t buffer;
    size_t offset = offset_of(count, args, &buffer);
    memcpy(buffer.buf, BOARD_FLASH + offset, buffer.len);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(flash_read_obj, 3, 4, flash_read);

static mp_obj_t flash_write(size_t count, const mp_obj_t *args) {
    mp_buffer_info_t buffer;
    size_t offset = offset_of(count, args, &buffer);
    board_call(SERVICE_FLASH_WRITE, (uintptr_t)buffer.buf, buffer.len, offset);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(flash_write_obj, 3, 4, flash_write);

static mp_obj_t flash_ioctl(mp_obj_t self, mp_obj_t request, mp_obj_t argument) {
    switch (mp_obj_get_int(request)) {
        case MP_BLOCKDEV_IOCTL_BLOCK_COUNT:
            return MP_OBJ_NEW_SMALL_INT(board_call(SERVICE_FLASH_SIZE, 0, 0, 0) / BLOCK_BYTES);
        case MP_BLOCKDEV_IOCTL_BLOCK_SIZE:
            return MP_OBJ_NEW_SMALL_INT(BLOCK_BYTES);
        case MP_BLOCKDEV_IOCTL_BLOCK_ERASE:
            board_call(SERVICE_FLASH_ERASE, BLOCK_BYTES, mp_obj_get_int(argument) * BLOCK_BYTES, 0);
    }
    return MP_OBJ_NEW_SMALL_INT(0);
}
static MP_DEFINE_CONST_FUN_OBJ_3(flash_ioctl_obj, flash_ioctl);

static const mp_rom_map_elem_t flash_methods_table[] = {
    { MP_ROM_QSTR(MP_QSTR_readblocks), MP_ROM_PTR(&flash_read_obj) },
    { MP_ROM_QSTR(MP_QSTR_writeblocks), MP_ROM_PTR(&flash_write_obj) },
    { MP_ROM_QSTR(MP_QSTR_ioctl), MP_ROM_PTR(&flash_ioctl_obj) },
};
static MP_DEFINE_CONST_DICT(flash_methods, flash_methods_table);
static MP_DEFINE_CONST_OBJ_TYPE(flash_type, MP_QSTR_Flash, MP_TYPE_FLAG_NONE, locals_dict, &flash_methods);
static const mp_obj_base_t flash = {&flash_type};

// Calls the filesystem's constructor or its mkfs. A Pico programs littlefs in 256-byte pages.
static mp_obj_t call_on_flash(mp_obj_t function) {
    mp_obj_t args[] = {
        MP_OBJ_FROM_PTR(&flash), MP_OBJ_NEW_QSTR(MP_QSTR_progsize), MP_OBJ_NEW_SMALL_INT(256)
    };
    return mp_call_function_n_kw(function, 1, &FILESYSTEM == &mp_type_vfs_lfs2, args);
}

static void mount(void) {
    mp_obj_t root = MP_OBJ_NEW_QSTR(qstr_from_str(ROOT));
    mp_call_function_2(MP_OBJ_FROM_PTR(&mp_vfs_mount_obj), call_on_flash(MP_OBJ_FROM_PTR(&FILESYSTEM)), root);
    mp_vfs_chdir(root);
}

void board_mount_flash(void) {
    nlr_buf_t failure;
    if (nlr_push(&failure) == 0) {
        mount();
        nlr_pop();
    } else {
        // Real boards, too, format a flash that does not mount.
        call_on_flash(mp_load_attr(MP_OBJ_FROM_PTR(&FILESYSTEM), MP_QSTR_mkfs));
        mount();
    }
    mp_obj_list_append(mp_sys_path, MP_OBJ_NEW_QSTR(qstr_from_str(LIBRARY)));
}
