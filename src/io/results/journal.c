// Appends with one write a record, so that a killed run leaves whole records.
#include "base/util.h"
#include "io/results/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

static void note(ncell_prefix *prefix, const char *bytes, size_t size) {
    prefix->length += (int64_t)size;
    prefix->checksum = crc32_z(prefix->checksum, (const Bytef *)bytes, size);
}

static void write_texts(ncell_output *output, const void *context) {
    const char *const *texts = context;
    for (int k = 0; k < 2; k++) {
        ncell_put_long(output, texts[k], strlen(texts[k]), 0);
    }
}

nearcell_status ncell_start_journal(ncell_journal *journal, const char *header,
                                    nearcell_error *error) {
    const char *path = journal->path.text;
    NCELL_TRY(ncell_write_file(path, write_texts, (const char *[]){header, journal->footer},
                               nullptr, error));
    note(&journal->written, header, strlen(header));
    journal->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return journal->descriptor < 0 ? ncell_cannot("write", path, errno, error) : NEARCELL_OK;
}

nearcell_status ncell_reopen_journal(ncell_journal *journal, ncell_prefix prefix,
                                     nearcell_error *error) {
    ncell_prefix *found = &journal->written;
    journal->descriptor = open(journal->path.text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = journal->descriptor < 0 ? -1 : 1;
    while (size > 0 && found->length < prefix.length) {
        char bytes[1 << 15];
        size = read(journal->descriptor, bytes,
                    (size_t)ncell_min(prefix.length - found->length, sizeof bytes));
        note(found, bytes, size < 0 ? 0 : (size_t)size);
    }
    if (size < 0) {
        return ncell_cannot("resume", journal->path.text, errno, error);
    }
    return found->length == prefix.length && found->checksum == prefix.checksum
               ? NEARCELL_OK
               : NCELL_FAIL(error, NEARCELL_BAD_DATA, "%.400s has changed since the checkpoint",
                            journal->path.text);
}

// Returns 0, or an errno.
static int write_at_end(const ncell_journal *journal, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = pwrite(journal->descriptor, bytes + done, size - done,
                                       journal->written.length + (off_t)done);
        if (written < 0) {
            return errno;
        }
        done += (size_t)written;
    }
    return 0;
}

nearcell_status ncell_trim_journal(const ncell_journal *journal, nearcell_error *error) {
    const size_t footer = strlen(journal->footer);
    const int failure = ftruncate(journal->descriptor, journal->written.length + (off_t)footer)
                            ? errno
                            : write_at_end(journal, journal->footer, footer);
    return failure ? ncell_cannot("write", journal->path.text, failure, error) : NEARCELL_OK;
}

nearcell_status ncell_append(ncell_journal *journal, char *record, size_t size,
                             nearcell_error *error) {
    const size_t footer = strlen(journal->footer);
    memcpy(record + size, journal->footer, footer);
    const int failure = write_at_end(journal, record, size + footer);
    if (failure) {
        ncell_trim_journal(journal, nullptr); // on a full disk, take back the part that fitted
        return ncell_cannot("write", journal->path.text, failure, error);
    }
    note(&journal->written, record, size);
    return NEARCELL_OK;
}

void ncell_close_journal(ncell_journal *journal) {
    if (journal->footer && journal->descriptor >= 0) {
        close(journal->descriptor);
    }
}
