// Appends with one write a record, so that a killed run leaves whole records.
#include "base/status.h"
#include "io/results/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static nearcell_status refuse(const ncell_journal *journal, int failure, nearcell_error *error) {
    return NCELL_FAIL(error, NEARCELL_FILE_ERROR, "%.400s: cannot write: %s", journal->path.text,
                      strerror(failure));
}

nearcell_status ncell_open_journal(ncell_journal *journal, ncell_path path, const char *footer,
                                   ncell_writer *header, const void *context,
                                   nearcell_error *error) {
    NCELL_TRY(ncell_write_file(path.text, header, context, NULL, error));
    *journal = (ncell_journal){path, footer, open(path.text, O_WRONLY | O_CLOEXEC), 0};
    if (journal->descriptor < 0) {
        return refuse(journal, errno, error);
    }
    journal->length = lseek(journal->descriptor, 0, SEEK_END) - (off_t)strlen(footer);
    return NEARCELL_OK;
}

// Returns 0, or an errno.
static int write_at_end(const ncell_journal *journal, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            pwrite(journal->descriptor, bytes + done, size - done, journal->length + (off_t)done);
        if (written < 0) {
            return errno;
        }
        done += (size_t)written;
    }
    return 0;
}

nearcell_status ncell_append(ncell_journal *journal, char *record, size_t size,
                             nearcell_error *error) {
    const size_t footer = strlen(journal->footer);
    memcpy(record + size, journal->footer, footer);
    const int failure = write_at_end(journal, record, size + footer);
    if (!failure) {
        journal->length += (int64_t)size;
        return NEARCELL_OK;
    }
    // On a full disk, take back the part that fitted.
    if (!ftruncate(journal->descriptor, journal->length + (off_t)footer)) {
        write_at_end(journal, journal->footer, footer);
    }
    return refuse(journal, failure, error);
}

void ncell_close_journal(ncell_journal *journal) {
    if (journal->footer && journal->descriptor >= 0) {
        close(journal->descriptor);
    }
}
