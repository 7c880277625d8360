// A YAML file, and typed access to it that blames the right line.
#ifndef NCELL_IO_CASE_DOCUMENT_H
#define NCELL_IO_CASE_DOCUMENT_H

#include "base/status.h"
#include "heat/scene/quantity.h"
#include "io/case/formula.h"

#include <yaml.h>

// It owns all the memory of a case.
typedef struct ncell_document {
    const char *path;
    nearcell_error *error;
    double end;  // of the run, once that is known
    bool steady; // and so nothing may depend on time
    yaml_document_t yaml;
    struct ncell_holding *holdings;
} ncell_document;

// A value, with the key that led to it. `yaml` is NULL if the key is absent.
typedef struct ncell_node {
    ncell_document *document;
    yaml_node_t *yaml;
    const char *key;
    size_t line;       // from 1
    const char *owner; // the key of the mapping that lacks it
} ncell_node;

// The document must start as zeros, and be freed even if this fails.
nearcell_status ncell_load_document(ncell_document *document, const char *path,
                                    nearcell_error *error, ncell_node *root);
void ncell_free_document(ncell_document *document);

// Zeroed memory that lasts as long as the document. `release` may be NULL.
void *ncell_hold(ncell_document *document, size_t size, void (*release)(void *));

// Writes "path:line: message".
[[gnu::format(printf, 2, 3)]] void ncell_blame_node(ncell_node node, const char *format, ...);
#define NCELL_WRONG(node, ...)                                                                     \
    (ncell_blame_node((node), __VA_ARGS__), (nearcell_status)NEARCELL_BAD_DATA)

// "path:line", or NULL if memory runs out.
const char *ncell_place_of(ncell_node node);

// Reading nodes: nodes.c. Keys and choices match in any letter case. A list of them is separated by
// spaces.

static inline bool ncell_is_a(ncell_node node, yaml_node_type_t type) {
    return node.yaml && node.yaml->type == type;
}

// Refuses anything but a mapping with some of these keys, each at most once.
nearcell_status ncell_check_keys(ncell_node node, const char *keys);
ncell_node ncell_child(ncell_node mapping, const char *key);

// The entries of a sequence or a mapping. A key that is absent or left blank has none.
nearcell_status ncell_count_children(ncell_node node, yaml_node_type_t type, int *count);
ncell_node ncell_entry(ncell_node node, int index);

// How many entries a sequence or a mapping has, with no limit; 0 for anything else.
int ncell_length_of(ncell_node node);

// The key of a mapping's entry, to be read as a value.
ncell_node ncell_entry_key(ncell_node mapping, int index);

// These refuse a node that is absent.
nearcell_status ncell_read_text(ncell_node node, const char **text);
nearcell_status ncell_read_choice(ncell_node node, const char *choices, int *index);
nearcell_status ncell_read_number(ncell_node node, ncell_quantity kind, double *number);
nearcell_status ncell_read_value(ncell_node node, ncell_quantity kind, nearcell_value *value);

// A formula of T goes to the curve, and a number to `constant`.
nearcell_status ncell_read_property(ncell_node node, double *constant, nearcell_curve *curve);

// If the node is absent, these leave the number, take the first choice, and give false.
nearcell_status ncell_read_optional(ncell_node node, ncell_quantity kind, double *number);
nearcell_status ncell_choose(ncell_node node, const char *choices, int *index);
nearcell_status ncell_read_flag(ncell_node node, bool *flag);

#endif
