// Loads a YAML file with libyaml.
#include "io/case/document.h"
#include "io/reader.h"

#include <errno.h>

// libyaml's time is quadratic in nesting and in anchors.
constexpr int LARGEST_FILE = 4 << 20;
constexpr int DEEPEST = 32;
constexpr int MOST_ANCHORS = 4096;

typedef struct ncell_holding {
    struct ncell_holding *next;
    void (*release)(void *);
    max_align_t data[];
} ncell_holding;

void *ncell_hold(ncell_document *document, size_t size, void (*release)(void *)) {
    ncell_holding *holding = calloc(1, sizeof *holding + size);
    if (!holding) {
        ncell_describe(document->error, "out of memory");
        return nullptr;
    }
    *holding = (ncell_holding){document->holdings, release};
    document->holdings = holding;
    return holding->data;
}

void ncell_free_document(ncell_document *document) {
    while (document->holdings) {
        ncell_holding *holding = document->holdings;
        document->holdings = holding->next;
        if (holding->release) {
            holding->release(holding->data);
        }
        free(holding);
    }
    yaml_document_delete(&document->yaml);
}

void ncell_blame_node(ncell_node node, const char *format, ...) {
    char cause[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    ncell_describe(node.document->error, "%.380s:%zu: %s", node.document->path, node.line, cause);
}

const char *ncell_place_of(ncell_node node) {
    const size_t size = strlen(node.document->path) + 24;
    char *place = ncell_hold(node.document, size, nullptr);
    if (place) {
        snprintf(place, size, "%.360s:%zu", node.document->path, node.line);
    }
    return place;
}

static nearcell_status refuse_syntax(ncell_document *document, const yaml_parser_t *parser,
                                     ncell_text text) {
    if (parser->error == YAML_MEMORY_ERROR) {
        return NCELL_FAIL(document->error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    }
    ncell_node at = {document, .line = parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) { // it gives an offset instead
        for (size_t k = 0; k < parser->problem_offset && k < ncell_text_length(text); k++) {
            at.line += text.begin[k] == '\n';
        }
        return NCELL_WRONG(at, "%s; save the file as UTF-8 text", parser->problem);
    }
    char context[200] = "";
    if (parser->context) {
        snprintf(context, sizeof context, ", %s from line %zu", parser->context,
                 parser->context_mark.line + 1);
    }
    const bool tab = strstr(parser->problem, "tab") || strstr(parser->problem, "cannot start any");
    return NCELL_WRONG(at, "this is not valid YAML: %s%s; %s", parser->problem, context,
                       tab ? "indent with spaces, not tabs"
                           : "check the indents and brackets, and put formulas in quotes");
}

static nearcell_status check_events(ncell_document *document, yaml_parser_t *parser,
                                    ncell_text text) {
    int depth = 0;
    int anchors = 0;
    int documents = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) {
            return refuse_syntax(document, parser, text);
        }
        type = event.type;
        const bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        const bool blank = type == YAML_SCALAR_EVENT && !event.data.scalar.length;
        const ncell_node at = {document, .line = event.start_mark.line + 1};
        documents += depth == 0 && (opens || (type == YAML_SCALAR_EVENT && !blank));
        depth += opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        // All three kinds of event begin with their anchor.
        anchors += (opens || type == YAML_SCALAR_EVENT) && event.data.scalar.anchor;
        yaml_event_delete(&event);
        if (depth > DEEPEST || anchors > MOST_ANCHORS) {
            return NCELL_WRONG(at, "a case may nest %d deep, and have %d anchors", DEEPEST,
                               MOST_ANCHORS);
        }
        if (documents > 1) {
            return NCELL_WRONG(at, "a second document begins here; a file holds one case");
        }
    }
    return NEARCELL_OK;
}

static nearcell_status parse(ncell_document *document, ncell_text text, bool load) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        return NCELL_FAIL(document->error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.begin,
                                 ncell_text_length(text));
    const nearcell_status status = !load ? check_events(document, &parser, text)
                                   : yaml_parser_load(&parser, &document->yaml)
                                       ? NEARCELL_OK
                                       : refuse_syntax(document, &parser, text);
    yaml_parser_delete(&parser);
    return status;
}

nearcell_status ncell_load_document(ncell_document *document, const char *path,
                                    nearcell_error *error, ncell_node *root) {
    document->error = error;
    char *copy = ncell_hold(document, strlen(path) + 1, nullptr);
    if (!copy) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    document->path = memcpy(copy, path, strlen(path) + 1);
    char *bytes = nullptr;
    size_t size = 0;
    const int failure = ncell_load_file(path, LARGEST_FILE, &bytes, &size);
    nearcell_status status =
        failure
            ? NCELL_FAIL(error, failure == ENOMEM ? NEARCELL_OUT_OF_MEMORY : NEARCELL_FILE_ERROR,
                         "%.400s: cannot read: %s", path,
                         failure == EFBIG ? "a case file may have 4 MiB" : strerror(failure))
            : NEARCELL_OK;
    for (int pass = 0; pass < 2 && status == NEARCELL_OK; pass++) {
        status = parse(document, (ncell_text){bytes, bytes + size}, pass);
    }
    free(bytes);
    yaml_node_t *top = yaml_document_get_root_node(&document->yaml);
    *root = (ncell_node){document, top, "the case", top ? top->start_mark.line + 1 : 1, nullptr};
    return status;
}
