// Keys, lists, numbers and formulas of a YAML document.
#include "base/util.h"
#include "io/case/document.h"
#include "io/charconv.h"
#include "io/text.h"

static const char *text_of(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : nullptr;
}

static bool is_blank(ncell_node node) {
    const char *text = text_of(node.yaml);
    return !node.yaml || (text && (!*text || !strcmp(text, "~") || !strcasecmp(text, "null")));
}

static int size_of(const yaml_node_t *node) {
    return (int)(node->type == YAML_MAPPING_NODE
                     ? node->data.mapping.pairs.top - node->data.mapping.pairs.start
                     : node->data.sequence.items.top - node->data.sequence.items.start);
}

int ncell_length_of(ncell_node node) {
    return node.yaml && !text_of(node.yaml) ? size_of(node.yaml) : 0;
}

ncell_node ncell_entry_key(ncell_node mapping, int index) {
    yaml_node_t *key = yaml_document_get_node(&mapping.document->yaml,
                                              mapping.yaml->data.mapping.pairs.start[index].key);
    return (ncell_node){mapping.document, key, mapping.key, key->start_mark.line + 1, nullptr};
}

ncell_node ncell_entry(ncell_node node, int index) {
    yaml_document_t *yaml = &node.document->yaml;
    if (node.yaml->type == YAML_SEQUENCE_NODE) {
        yaml_node_t *item =
            yaml_document_get_node(yaml, node.yaml->data.sequence.items.start[index]);
        return (ncell_node){node.document, item, node.key, item->start_mark.line + 1, nullptr};
    }
    const yaml_node_pair_t pair = node.yaml->data.mapping.pairs.start[index];
    const yaml_node_t *key = yaml_document_get_node(yaml, pair.key);
    return (ncell_node){node.document, yaml_document_get_node(yaml, pair.value),
                        text_of(key) ? text_of(key) : "{...}", key->start_mark.line + 1, nullptr};
}

static char plain(char c) { return (char)(c == '-' || c == ' ' ? '_' : ncell_lower(c)); }

static bool same_word(const char *given, const char *word, size_t length) {
    given = strcasecmp(given, "centre") ? given : "center";
    size_t k = 0;
    while (k < length && plain(given[k]) == word[k]) {
        k++;
    }
    return k == length && !given[k];
}

// Levenshtein's, over the first few letters.
static int64_t edit_distance(const char *given, const char *word, size_t length) {
    constexpr int MOST = 32;
    int64_t row[MOST + 1];
    for (size_t k = 0; k <= MOST; k++) {
        row[k] = (int64_t)k;
    }
    for (int i = 0; given[i] && i < MOST; i++) {
        int64_t diagonal = row[0]++;
        for (size_t k = 1; k <= length; k++) {
            const int64_t swapped = diagonal + (plain(given[i]) != word[k - 1]);
            diagonal = row[k];
            row[k] = ncell_min(swapped, ncell_min(row[k], row[k - 1]) + 1);
        }
    }
    return row[length];
}

typedef struct lookup {
    int index;        // or -1
    char advice[300]; // if so
} lookup;

static lookup look_up(const char *given, const char *words) {
    lookup result = {-1, "use one of: "};
    int64_t least = (int64_t)strlen(given) / 4 + 2;
    const char *word = words;
    for (int index = 0; *word; index++) {
        const size_t length = strcspn(word, " ");
        const int64_t distance = edit_distance(given, word, length);
        if (same_word(given, word, length)) {
            result.index = index;
        } else if (distance < least && distance < (int64_t)length) {
            least = distance;
            snprintf(result.advice, sizeof result.advice,
                     "did you mean '%.*s'? The choices are: ", (int)length, word);
        }
        word += length + (word[length] == ' ');
    }
    strncat(result.advice, words, sizeof result.advice - strlen(result.advice) - 1);
    return result;
}

static nearcell_status refuse_type(ncell_node node, const char *wanted) {
    return NCELL_WRONG(node, "%.80s%s%.80s is %s; it must be %s", node.owner ? node.owner : "",
                       node.owner ? ": " : "", node.key,
                       !node.yaml                            ? "missing"
                       : is_blank(node)                      ? "empty"
                       : ncell_is_a(node, YAML_SCALAR_NODE)  ? "a single value"
                       : ncell_is_a(node, YAML_MAPPING_NODE) ? "a set of keys"
                                                             : "a list",
                       wanted);
}

nearcell_status ncell_check_keys(ncell_node node, const char *keys) {
    if (!ncell_is_a(node, YAML_MAPPING_NODE)) {
        char wanted[300];
        snprintf(wanted, sizeof wanted, "a set of keys, from: %s", keys);
        return refuse_type(node, wanted);
    }
    size_t lines[32] = {};
    for (int k = 0; k < size_of(node.yaml); k++) {
        const ncell_node entry = ncell_entry(node, k);
        const lookup found = look_up(entry.key, keys);
        if (found.index < 0) {
            return NCELL_WRONG(entry, "'%.80s' is not a key of %.80s; %s", entry.key, node.key,
                               strstr(entry.key, "\xC2\xA0") ? "it has a non-breaking space"
                               : strchr(entry.key, ':')      ? "put a space after the colon"
                               : ncell_is_digit(*entry.key)
                                   ? "write numbers with a decimal point, and no commas"
                                   : found.advice);
        }
        if (lines[found.index]) {
            return NCELL_WRONG(entry, "%.80s is given twice, here and on line %zu", entry.key,
                               lines[found.index]);
        }
        lines[found.index] = entry.line;
    }
    return NEARCELL_OK;
}

ncell_node ncell_child(ncell_node mapping, const char *key) {
    for (int k = 0; ncell_is_a(mapping, YAML_MAPPING_NODE) && k < size_of(mapping.yaml); k++) {
        const ncell_node entry = ncell_entry(mapping, k);
        if (same_word(entry.key, key, strlen(key))) {
            return entry;
        }
    }
    return (ncell_node){mapping.document, nullptr, key, mapping.line, mapping.key};
}

nearcell_status ncell_count_children(ncell_node node, yaml_node_type_t type, int *count) {
    if (!is_blank(node) && !ncell_is_a(node, type)) {
        return refuse_type(node, type == YAML_MAPPING_NODE
                                     ? "a set of names, as in {name: ...}"
                                     : "a list, with a dash before each item");
    }
    *count = is_blank(node) ? 0 : size_of(node.yaml);
    return *count <= NEARCELL_MAX_ITEMS ? NEARCELL_OK
                                        : NCELL_WRONG(node, "%.80s has %d entries; the limit is %d",
                                                      node.key, *count, NEARCELL_MAX_ITEMS);
}

static nearcell_status read_scalar(ncell_node node, const char *wanted, const char **text) {
    *text = text_of(node.yaml);
    return *text && !is_blank(node) ? NEARCELL_OK : refuse_type(node, wanted);
}

nearcell_status ncell_read_text(ncell_node node, const char **text) {
    return read_scalar(node, "a name", text);
}

nearcell_status ncell_read_choice(ncell_node node, const char *choices, int *index) {
    const char *text = nullptr;
    NCELL_TRY(read_scalar(node, look_up("", choices).advice + strlen("use "), &text));
    const lookup found = look_up(text, choices);
    *index = found.index;
    return *index >= 0 ? NEARCELL_OK
                       : NCELL_WRONG(node, "%.80s is '%.80s'; %s", node.key, text, found.advice);
}

nearcell_status ncell_choose(ncell_node node, const char *choices, int *index) {
    *index = 0;
    return node.yaml ? ncell_read_choice(node, choices, index) : NEARCELL_OK;
}

nearcell_status ncell_read_flag(ncell_node node, bool *flag) {
    int index = 0;
    NCELL_TRY(ncell_choose(node, "false true no yes off on", &index));
    *flag = index % 2;
    return NEARCELL_OK;
}

static void release_formula(void *formula) { ncell_release_formula(formula); }

// Takes Fortran's 1.5D+03 too, but not its 1.5-100, which is a formula here.
static bool parse_constant(const char *text, double *value) {
    const ncell_text whole = {text, text + strlen(text)};
    return ncell_from_chars(whole.begin, whole.end, value) == whole.end ||
           (strpbrk(text, "dD") && !strchr(text, ',') && ncell_parse_number(whole, value));
}

static nearcell_status read_any(ncell_node node, const char *wanted, ncell_quantity kind,
                                bool of_temperature, nearcell_value *value) {
    const char *text = nullptr;
    NCELL_TRY(read_scalar(node, wanted, &text));
    *value = (nearcell_value){};
    if (!parse_constant(text, &value->constant)) {
        nearcell_error cause;
        ncell_formula *formula = ncell_hold(node.document, sizeof *formula, release_formula);
        if (!formula) {
            return NEARCELL_OUT_OF_MEMORY;
        }
        formula->of_temperature = of_temperature;
        if (ncell_compile_formula(formula, text, value, &cause)) {
            return NCELL_WRONG(node, "%.80s is '%.80s': %.300s", node.key, text, cause.message);
        }
    }
    const char *objection = value->function ? nullptr : ncell_objection(kind, value->constant);
    return objection ? NCELL_WRONG(node, "%.80s is %.80s; it must be %s", node.key, text, objection)
                     : NEARCELL_OK;
}

nearcell_status ncell_read_value(ncell_node node, ncell_quantity kind, nearcell_value *value) {
    NCELL_TRY(read_any(node, "a number or a formula", kind, false, value));
    return node.document->steady && value->function && !value->ignores_time
               ? NCELL_WRONG(node, "%.80s depends on t, but a steady state has no time", node.key)
               : NEARCELL_OK;
}

nearcell_status ncell_read_property(ncell_node node, double *constant, nearcell_curve *curve) {
    nearcell_value value;
    NCELL_TRY(read_any(node, "a number, a formula of T or a table", NCELL_POSITIVE, true, &value));
    *constant = value.constant;
    *curve = (nearcell_curve){.function = value.function ? ncell_evaluate_curve : nullptr,
                              .context = value.context};
    return NEARCELL_OK;
}

nearcell_status ncell_read_number(ncell_node node, ncell_quantity kind, double *number) {
    nearcell_value value;
    NCELL_TRY(read_any(node, "a number", kind, false, &value));
    *number = value.constant;
    return value.function ? NCELL_WRONG(node, "%.80s must be a number, and cannot vary", node.key)
                          : NEARCELL_OK;
}

nearcell_status ncell_read_optional(ncell_node node, ncell_quantity kind, double *number) {
    return node.yaml ? ncell_read_number(node, kind, number) : NEARCELL_OK;
}
