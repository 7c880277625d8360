// Formulas of x, y, z and t, or of the temperature T, by muParser.
#ifndef NCELL_IO_CASE_FORMULA_H
#define NCELL_IO_CASE_FORMULA_H

#include "nearcell/heat.h"

constexpr int NCELL_LONGEST_FORMULA = 2000;

typedef struct ncell_formula {
    void *parser;
    bool of_temperature; // T is then its only variable, and takes the place of t
    double variables[4]; // x, y, z and t
    bool uses[4];
    char stranger[40]; // the first name that means nothing
    double spare;
} ncell_formula;

// The formula must start as zeros but for its flag, stay where it is, and be released even if this
// fails. The error gives the cause alone. A formula with no variables becomes a constant.
nearcell_status ncell_compile_formula(ncell_formula *formula, const char *text,
                                      nearcell_value *value, nearcell_error *error);
void ncell_release_formula(ncell_formula *formula);

// The function of a nearcell_curve.
double ncell_evaluate_curve(void *formula, double temperature);

#endif
