// Finding one frame among a file's many.
#include "io/reader.h"

// Steps over up to `most` frames, and says how many there were.
static nearcell_status skip_frames(ncell_reader *reader, ncell_frame_skipper *skip, int64_t most,
                                   int64_t *count) {
    for (*count = 0; *count < most && reader->cursor.at < reader->cursor.end; ++*count) {
        NCELL_TRY(skip(reader));
    }
    return NEARCELL_OK;
}

nearcell_status ncell_seek_frame(ncell_reader *reader, ncell_frame_skipper *skip) {
    const ncell_cursor start = reader->cursor;
    const int64_t wanted = reader->options.frame;
    int64_t count = 0;
    NCELL_TRY(skip_frames(reader, skip, wanted < 0 ? INT64_MAX : wanted, &count));
    reader->frame = wanted < 0 ? count + wanted : wanted;
    if (wanted < 0 ? reader->frame < 0 : reader->cursor.at == reader->cursor.end) {
        return NCELL_MALFORMED(reader, 0,
                               "there is no frame %lld; the file has %lld, from 0 to %lld",
                               (long long)wanted, (long long)count, (long long)count - 1);
    }
    if (wanted >= 0) {
        return NEARCELL_OK;
    }
    reader->cursor = start;
    return skip_frames(reader, skip, reader->frame, &count);
}
