// The report's tables of what the model is made of.
#include "io/results/figures.h"

void ncell_start_table_row(ncell_output *output, const char *name) {
    NCELL_HTML(output, "<tr><td>");
    ncell_put_text(output, name);
}

static void put_shape(ncell_output *output, const nearcell_body *body, int dim) {
    const nearcell_shape_kind kind = body->shape.kind;
    if (!body->cloud && kind == NEARCELL_MESH) {
        NCELL_HTML(output, "mesh of %lld triangles", (long long)body->shape.mesh.count);
    } else {
        NCELL_HTML(output, "%s",
                   body->cloud                 ? "points"
                   : kind == NEARCELL_CYLINDER ? "cylinder"
                   : kind == NEARCELL_SPHERE   ? (dim == 2 ? "disc" : "sphere")
                                               : "box");
    }
}

static void put_bodies(ncell_output *output, const nearcell_heat_model *model,
                       const nearcell_heat_state *state) {
    NCELL_HTML(output,
               "<table><tr><th>Body<th class=words>Material<th>Particles<th>Volume, m&sup3;%s"
               "<th class=words>Shape\n",
               ncell_per(model));
    for (int k = 0; k < model->body_count; k++) {
        const nearcell_body *body = &model->bodies[k];
        ncell_start_table_row(output, ncell_name_of(body->label));
        NCELL_HTML(output, "<td class=words>");
        ncell_put_text(output, body->hole ? "a hole"
                               : body->cloud && body->cloud->material
                                   ? "by particle"
                                   : ncell_name_of(model->materials[body->material].label));
        NCELL_HTML(output, "<td>%lld<td>%.6g<td class=words>", (long long)state->body_particles[k],
                   state->body_volume[k]);
        put_shape(output, body, model->dim);
        NCELL_HTML(output, "\n");
    }
    NCELL_HTML(output, "</table>\n");
}

static void put_property(ncell_output *output, double constant, const nearcell_curve *curve) {
    if (curve->count) {
        double least = curve->values[0];
        double most = least;
        for (int k = 1; k < curve->count; k++) {
            least = curve->values[k] < least ? curve->values[k] : least;
            most = curve->values[k] > most ? curve->values[k] : most;
        }
        NCELL_HTML(output, "<td>a table of T, %.6g to %.6g", least, most);
    } else {
        NCELL_HTML(output, curve->function ? "<td>a function of T" : "<td>%.6g", constant);
    }
}

static void put_materials(ncell_output *output, const nearcell_heat_model *model) {
    const bool melts = ncell_can_melt(model);
    NCELL_HTML(output,
               "<table><tr><th>Material<th>Density, kg/m&sup3;<th>Specific heat, J/(kg K)"
               "<th>Conductivity, W/(m K)%s\n",
               melts ? "<th>Latent heat, J/kg<th>Melts at" : "");
    for (int k = 0; k < model->material_count; k++) {
        const nearcell_material *m = &model->materials[k];
        ncell_start_table_row(output, ncell_name_of(m->label));
        NCELL_HTML(output, "<td>%.6g", m->density);
        put_property(output, m->specific_heat, &m->specific_heat_curve);
        put_property(output, m->conductivity, &m->conductivity_curve);
        if (m->latent_heat > 0) {
            NCELL_HTML(output, "<td>%.6g<td>%.6g", m->latent_heat, m->solidus);
            NCELL_HTML(output, m->liquidus > m->solidus ? " to %.6g " : " ", m->liquidus);
            NCELL_HTML(output, "%s", ncell_degrees(model));
        } else if (melts) {
            NCELL_HTML(output, "<td><td>");
        }
        NCELL_HTML(output, "\n");
    }
    NCELL_HTML(output, "</table>\n");
}

static void put_contacts(ncell_output *output, const nearcell_heat_model *model) {
    NCELL_HTML(output,
               "<table><tr><th>Contact<th class=words>Between<th>Resistance, K m&sup2;/W\n");
    for (int k = 0; k < model->contact_count; k++) {
        const nearcell_contact *contact = &model->contacts[k];
        ncell_start_table_row(output, ncell_name_of(contact->label));
        for (int side = 0; side < 2; side++) {
            NCELL_HTML(output, "%s", side ? " and " : "<td class=words>");
            ncell_put_text(output, ncell_name_of(contact->bodies[side]->label));
        }
        NCELL_HTML(output, "<td>%.6g\n", contact->resistance);
    }
    NCELL_HTML(output, "</table>\n");
}

void ncell_put_solids(ncell_output *output, const ncell_recording *recording) {
    const nearcell_heat_model *model = &recording->heat_case->model;
    put_bodies(output, model, recording->state);
    put_materials(output, model);
    if (model->contact_count) {
        put_contacts(output, model);
    }
}

static void put_conditions(ncell_output *output, const nearcell_boundary *b) {
    const nearcell_value values[] = {b->flux, b->coefficient, b->emissivity};
    static const char *const names[] = {"flux", "convection", "radiation"};
    int count = 0;
    for (int k = 0; k < 3; k++) {
        if (values[k].function || values[k].constant != 0) {
            NCELL_HTML(output, "%s%s", count++ ? ", " : "", names[k]);
        }
    }
    NCELL_HTML(output, "%s", count ? "" : b->fixed ? "fixed temperature" : "insulated");
}

static void put_sources(ncell_output *output, const nearcell_heat_model *model,
                        const nearcell_heat_state *state, const char *watts) {
    const char *per = ncell_per(model);
    NCELL_HTML(output, "<table><tr><th>Source<th class=words>Kind<th>%s%s\n", watts, per);
    for (int k = 0; k < model->source_count; k++) {
        const nearcell_beam *beam = model->sources[k].beam;
        ncell_start_table_row(output, ncell_exchange_name(model, model->boundary_count + k));
        if (beam) {
            NCELL_HTML(output, "<td class=words>Gaussian beam, &sigma; = %.6g m", beam->sigma);
        } else {
            NCELL_HTML(output, "<td class=words>within %.6g m&sup3;%s", state->source_volume[k],
                       per);
        }
        NCELL_HTML(output, "<td>%.6g\n", state->watts[model->boundary_count + k]);
    }
    NCELL_HTML(output, "</table>\n");
}

void ncell_put_exchanges(ncell_output *output, const ncell_recording *recording) {
    const nearcell_heat_model *model = &recording->heat_case->model;
    const nearcell_heat_state *state = recording->state;
    const char *watts = recording->heat_case->steady ? "In, W" : "In at the end, W";
    NCELL_HTML(output,
               "<table><tr><th>Boundary<th class=words>Condition<th>Area, m&sup2;%s<th>%s%s\n",
               ncell_per(model), watts, ncell_per(model));
    for (int k = 0; k < model->boundary_count; k++) {
        ncell_start_table_row(output, ncell_exchange_name(model, k));
        NCELL_HTML(output, "<td class=words>");
        put_conditions(output, &model->boundaries[k]);
        NCELL_HTML(output, "<td>%.6g<td>%.6g\n", state->boundary_area[k], state->watts[k]);
    }
    if (state->boundary_area[model->boundary_count] > 0) {
        NCELL_HTML(output, "<tr><td><i>%s</i><td class=words>insulated<td>%.6g<td>0\n",
                   model->boundary_count ? "the rest" : "the whole surface",
                   state->boundary_area[model->boundary_count]);
    }
    NCELL_HTML(output, "</table>\n");
    if (model->source_count) {
        put_sources(output, model, state, watts);
    }
}
