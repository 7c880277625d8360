// What the readers of a case's sections share.
#ifndef NCELL_IO_CASE_CASE_H
#define NCELL_IO_CASE_CASE_H

#include "io/case/document.h"
#include "nearcell/io.h"

// Reads one entry of a section into `item`, whose label is set.
typedef nearcell_status ncell_item_reader(nearcell_heat_model *model, ncell_node node, void *item);

// materials.c
ncell_item_reader ncell_read_material;

// bodies.c
ncell_item_reader ncell_read_body;

// Gives a first guess to the bodies of a steady case that have none.
void ncell_guess_temperatures(const nearcell_heat_model *model);

// beams.c
nearcell_status ncell_read_beam(nearcell_heat_model *model, ncell_node node,
                                const nearcell_beam **beam);

// schedule.c: the sections `time` and `output`
nearcell_status ncell_read_schedule(nearcell_case *heat_case, ncell_node root);

// conditions.c
ncell_item_reader ncell_read_contact, ncell_read_boundary, ncell_read_source, ncell_read_probe;

// The first position in a case sets its dimensions, and the others must agree.
nearcell_status ncell_read_position(nearcell_heat_model *model, ncell_node node,
                                    double position[3]);

// Items of any kind begin with their label.
typedef struct ncell_items {
    const void *first;
    size_t size;
    int count;
} ncell_items;

// The item that a node names. `kind` is such as "material".
nearcell_status ncell_read_reference(ncell_node node, const char *kind, ncell_items items,
                                     int *index);

// A value that may use only the model's axes.
nearcell_status ncell_read_field(const nearcell_heat_model *model, ncell_node node,
                                 ncell_quantity kind, nearcell_value *value);

#endif
