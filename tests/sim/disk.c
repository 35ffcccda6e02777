#include "disk.h"

#include "sim.h"

#include <sqlite3.h>
#include <stdalign.h>

enum { SECTOR_BYTES = 512, INDEX_REGION_BYTES = 32768, MOST_INDEX_REGIONS = 8 };

/* Most writes append, so to remember what each replaced is cheaper than a second copy. */
struct unsynced {
    size_t offset, length, size_before;
    char *replaced; /* the part that lay within the file */
    char *written;  /* filled in at a power cut */
};

struct file {
    struct wf_buf bytes;
    bool exists;
    struct wf_arena arena; /* of the unsynced writes */
    struct unsynced *writes;
    size_t write_count;
};

struct handle {
    sqlite3_file base;
    struct file *file;
    struct file temporary;
};

static struct file database, log_file;
static alignas(int64_t) char log_index[MOST_INDEX_REGIONS][INDEX_REGION_BYTES];
static int index_regions; /* that have been used */
static struct wf_buf saved;
static bool (*may_write)(void);

static void forget_writes(struct file *file) {
    wf_arena_release(&file->arena);
    file->writes = NULL;
    file->write_count = 0;
}

static void erase(struct file *file) {
    forget_writes(file);
    file->bytes.length = 0;
    file->exists = false;
}

static void store(struct file *file, size_t offset, const void *bytes, size_t length) {
    struct wf_buf *buf = &file->bytes;
    if (offset + length > buf->length) {
        char *end = wf_buf_reserve(buf, offset + length - buf->length);
        if (offset > buf->length)
            memset(end, 0, offset - buf->length);
        buf->length = offset + length;
    }
    memcpy(buf->data + offset, bytes, length);
}

static size_t part_within(size_t size, size_t offset, size_t length) {
    return offset >= size ? 0 : size - offset < length ? size - offset : length;
}

static char *copy_out(struct file *file, size_t offset, size_t length) {
    return length
               ? memcpy(wf_arena_reserve(&file->arena, length), file->bytes.data + offset, length)
               : NULL;
}

static struct file *file_of(sqlite3_file *handle) { return ((struct handle *)handle)->file; }

static int read_file(sqlite3_file *handle, void *bytes, int length, sqlite3_int64 offset) {
    const struct wf_buf *buf = &file_of(handle)->bytes;
    const size_t part = part_within(buf->length, (size_t)offset, (size_t)length);
    if (part)
        memcpy(bytes, buf->data + offset, part);
    memset((char *)bytes + part, 0, (size_t)length - part);
    return part == (size_t)length ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *handle, const void *bytes, int length, sqlite3_int64 offset) {
    struct file *file = file_of(handle);
    if (!may_write())
        return SQLITE_FULL;
    struct unsynced write = {(size_t)offset, (size_t)length, file->bytes.length, NULL, NULL};
    write.replaced =
        copy_out(file, write.offset, part_within(write.size_before, write.offset, write.length));
    WF_APPEND(&file->arena, file->writes, file->write_count, write);
    store(file, write.offset, bytes, write.length);
    return SQLITE_OK;
}

static bool sync_now(struct file *file) {
    if (!may_write())
        return false;
    forget_writes(file);
    return true;
}

static int sync_file(sqlite3_file *handle, int flags) {
    (void)flags;
    return sync_now(file_of(handle)) ? SQLITE_OK : SQLITE_IOERR_FSYNC;
}

bool sim_disk_sync_log(void) { return sync_now(&log_file); }

/* One that changes the size counts as a sync. A checkpoint's never does: no schedule vacuums. */
static int truncate_file(sqlite3_file *handle, sqlite3_int64 size) {
    struct file *file = file_of(handle);
    if ((size_t)size >= file->bytes.length)
        return SQLITE_OK;
    if (!sync_now(file))
        return SQLITE_IOERR_TRUNCATE;
    file->bytes.length = (size_t)size;
    return SQLITE_OK;
}

static int measure_file(sqlite3_file *handle, sqlite3_int64 *size) {
    *size = (sqlite3_int64)file_of(handle)->bytes.length;
    return SQLITE_OK;
}

static int close_file(sqlite3_file *handle) {
    struct file *temporary = &((struct handle *)handle)->temporary;
    forget_writes(temporary);
    wf_buf_free(&temporary->bytes);
    return SQLITE_OK;
}

static int lock_file(sqlite3_file *handle, int level) {
    (void)handle, (void)level;
    return SQLITE_OK;
}

static int check_lock(sqlite3_file *handle, int *is_held) {
    (void)handle;
    *is_held = 0;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *handle, int operation, void *argument) {
    (void)handle, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int sector_size(sqlite3_file *handle) {
    (void)handle;
    return SECTOR_BYTES;
}

/* As SQLite assumes of any disk under Linux. */
static int characteristics(sqlite3_file *handle) {
    (void)handle;
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static int map_index(sqlite3_file *handle, int region, int bytes, int extend,
                     void volatile **memory) {
    (void)handle, (void)extend;
    if (region >= MOST_INDEX_REGIONS || bytes != INDEX_REGION_BYTES)
        return SQLITE_IOERR_SHMMAP;
    if (region >= index_regions)
        index_regions = region + 1;
    *memory = log_index[region];
    return SQLITE_OK;
}

void sim_disk_wipe_index(void) { memset(log_index, 0, (size_t)index_regions * INDEX_REGION_BYTES); }

static int lock_index(sqlite3_file *handle, int offset, int count, int flags) {
    (void)handle, (void)offset, (void)count, (void)flags;
    return SQLITE_OK;
}

static void fence_index(sqlite3_file *handle) { (void)handle; }

static int unmap_index(sqlite3_file *handle, int and_delete) {
    (void)handle, (void)and_delete;
    return SQLITE_OK;
}

static struct file *file_named(const char *path) {
    return !path                          ? NULL
           : wf_ends_with(path, ".db")    ? &database
           : wf_ends_with(path, "db-wal") ? &log_file
                                          : NULL;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *base, int flags,
                     int *opened_flags) {
    static const sqlite3_io_methods methods = {.iVersion = 2,
                                               .xClose = close_file,
                                               .xRead = read_file,
                                               .xWrite = write_file,
                                               .xTruncate = truncate_file,
                                               .xSync = sync_file,
                                               .xFileSize = measure_file,
                                               .xLock = lock_file,
                                               .xUnlock = lock_file,
                                               .xCheckReservedLock = check_lock,
                                               .xFileControl = control_file,
                                               .xSectorSize = sector_size,
                                               .xDeviceCharacteristics = characteristics,
                                               .xShmMap = map_index,
                                               .xShmLock = lock_index,
                                               .xShmBarrier = fence_index,
                                               .xShmUnmap = unmap_index};
    (void)vfs;
    struct handle *handle = (struct handle *)base;
    *handle = (struct handle){.base.pMethods = &methods, .file = file_named(path)};
    handle->file = handle->file ? handle->file : &handle->temporary;
    handle->file->exists = true;
    if (opened_flags)
        *opened_flags = flags;
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int sync_folder) {
    (void)vfs, (void)sync_folder;
    if (!may_write())
        return SQLITE_IOERR_DELETE;
    if (file_named(path))
        erase(file_named(path));
    return SQLITE_OK;
}

static int find_file(sqlite3_vfs *vfs, const char *path, int flags, int *exists) {
    (void)vfs, (void)flags;
    const struct file *file = file_named(path);
    *exists = file && file->exists && file->bytes.length;
    return SQLITE_OK;
}

static int complete_path(sqlite3_vfs *vfs, const char *path, int size, char *full) {
    (void)vfs;
    sqlite3_snprintf(size, full, "%s", path);
    return SQLITE_OK;
}

void sim_disk_install(bool (*allows_write)(void)) {
    static sqlite3_vfs vfs;
    may_write = allows_write;
    /* As journal/open.c does, which is too late once a VFS has been looked up. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    vfs = *sqlite3_vfs_find("unix");
    vfs.zName = "simulated";
    vfs.szOsFile = sizeof(struct handle);
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    vfs.xAccess = find_file;
    vfs.xFullPathname = complete_path;
    sqlite3_vfs_register(&vfs, 1);
}

void sim_disk_erase(void) {
    erase(&database);
    erase(&log_file);
}

void sim_disk_save(void) {
    saved.length = 0;
    wf_buf_add(&saved, database.bytes.data, database.bytes.length);
}

void sim_disk_restore(void) {
    sim_disk_erase();
    store(&database, 0, saved.data, saved.length);
    database.exists = true;
}

static void take_back_writes(struct file *file) {
    for (size_t i = file->write_count; i-- > 0;) {
        struct unsynced *write = &file->writes[i];
        write->written = copy_out(file, write->offset, write->length);
        if (write->replaced)
            store(file, write->offset, write->replaced,
                  part_within(write->size_before, write->offset, write->length));
        file->bytes.length = write->size_before;
    }
}

static void lose_writes(struct file *file, const char *name) {
    enum { ALL, SUFFIX, SUBSET, WAY_COUNT };
    if (!file->write_count)
        return;
    take_back_writes(file);
    const int way = sim_below(WAY_COUNT), loss_percent = 1 + sim_below(30);
    const size_t reached = way == ALL      ? 0
                           : way == SUFFIX ? (size_t)sim_below((int)file->write_count)
                                           : file->write_count;
    size_t whole = 0;
    for (size_t i = 0; i < reached; i++) {
        const struct unsynced *write = &file->writes[i];
        size_t length = write->length;
        if (way == SUBSET && sim_chance(loss_percent)) {
            const size_t sector = (write->offset + (size_t)sim_below((int)length)) / SECTOR_BYTES;
            length = part_within(sector * SECTOR_BYTES, write->offset, length);
        }
        if (length)
            store(file, write->offset, write->written, length);
        whole += length == write->length;
    }
    sim_trace("  %s keeps %zu of %zu unsynced writes", name, whole, file->write_count);
    sim_counts[SIM_LOST_WRITES] += (int64_t)(file->write_count - whole);
    forget_writes(file);
}

void sim_disk_cut_power(void) {
    lose_writes(&database, "the database");
    lose_writes(&log_file, "the log");
}
