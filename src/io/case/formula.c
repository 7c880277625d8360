// muParser, with Python's spellings allowed, and with what it would silently misread refused.
#include "io/case/formula.h"
#include "base/status.h"
#include "io/text.h"

#include <math.h>
#include <muParserDLL.h>

constexpr int UNEXPECTED_VARIABLE = 6; // muParser's ecUNEXPECTED_VAR, which its C header lacks

static double *find_variable(const char *name, void *context) {
    ncell_formula *formula = context;
    const char *names = formula->of_temperature ? "   T" : "xyzt";
    const char *found = strlen(name) == 1 ? strchr(names, *name) : nullptr;
    if (found) {
        formula->uses[found - names] = true;
        return &formula->variables[found - names];
    }
    if (!*formula->stranger) {
        snprintf(formula->stranger, sizeof formula->stranger, "%s", name);
    }
    return &formula->spare;
}

static double evaluate(void *context, const double position[3], double time) {
    ncell_formula *formula = context;
    memcpy(formula->variables, position, 3 * sizeof *position);
    formula->variables[3] = time;
    return mupEval(formula->parser);
}

double ncell_evaluate_curve(void *formula, double temperature) {
    return evaluate(formula, (double[3]){}, temperature);
}

// With the sign of the divisor, as in Python.
static double modulo(double a, double b) { return a - b * floor(a / b); }

static bool is_letter(char c) {
    return (ncell_lower(c) >= 'a' && ncell_lower(c) <= 'z') || c == '_';
}

// The result is no longer than the text. A lone T or t keeps its case, as they differ.
static void respell(const char *text, char *to) {
    while (*text) {
        ncell_text word = {text, text + 1};
        while (is_letter(*text) && is_letter(*word.end)) {
            word.end++;
        }
        word.end += !strncmp(text, "**", 2);
        const char *symbol = ncell_text_is(word, "and")  ? "&&"
                             : ncell_text_is(word, "or") ? "||"
                             : ncell_text_is(word, "**") ? "^"
                             : ncell_is_line_end(*text)  ? " "
                             : ncell_text_is(word, "t")  ? (*text == 'T' ? "T" : "t")
                                                         : nullptr;
        to = symbol ? stpcpy(to, symbol) : to;
        for (; text < word.end; text++) {
            *to = ncell_lower(*text);
            to += !symbol;
        }
    }
    *to = 0;
}

// muParser takes x = 1 for an assignment, and 0 < x < 1 for (0 < x) < 1.
static const char *find_pitfall(const char *text) {
    bool compared[NCELL_LONGEST_FORMULA + 1] = {false}; // at each depth of brackets
    for (int depth = 0; *text; text++) {
        if (*text == '%' || !strncmp(text, " if ", 4) || !strncmp(text, "not ", 4) ||
            *text & 0x80) {
            return *text == '%'   ? "write mod(a, b) for a remainder"
                   : *text == ' ' ? "write test ? a : b, in quotes"
                   : *text == 'n' ? "there is no `not`; turn the comparison round"
                                  : "it has a unit, or a character that is not ASCII, such as a "
                                    "non-breaking space";
        }
        if (strchr("<>=!", *text)) {
            if (*text == '=' && text[1] != '=') {
                return "write == to compare";
            }
            if (compared[depth]) {
                return "comparisons cannot be chained; write a < x and x < b";
            }
            compared[depth] = true;
            text += text[1] == '=';
        } else if (strchr("(&|?:,", *text)) {
            depth += *text == '(';
            compared[depth] = false;
        } else if (*text == ')' && depth > 0) {
            depth--;
        }
    }
    return nullptr;
}

nearcell_status ncell_compile_formula(ncell_formula *formula, const char *text,
                                      nearcell_value *value, nearcell_error *error) {
    const nearcell_status bad = NEARCELL_BAD_DATA;
    char plain[NCELL_LONGEST_FORMULA + 1];
    if (strlen(text) > NCELL_LONGEST_FORMULA) {
        return NCELL_FAIL(error, bad, "a formula may have %d characters", NCELL_LONGEST_FORMULA);
    }
    respell(text, plain);
    if (find_pitfall(plain)) {
        return NCELL_FAIL(error, bad, "%s", find_pitfall(plain));
    }
    formula->parser = mupCreate(muBASETYPE_FLOAT);
    mupSetVarFactory(formula->parser, find_variable, formula);
    mupDefineConst(formula->parser, "pi", M_PI);
    mupDefineFun1(formula->parser, "erf", erf, true);
    mupDefineFun1(formula->parser, "erfc", erfc, true);
    mupDefineFun1(formula->parser, "floor", floor, true);
    mupDefineFun2(formula->parser, "mod", modulo, true);
    mupDefineFun2(formula->parser, "pow", pow, true);
    mupSetExpr(formula->parser, plain);
    int results = 0;
    const double *values = mupEvalMulti(formula->parser, &results);
    const bool failed = mupError(formula->parser);
    if (failed && mupGetErrorCode(formula->parser) == UNEXPECTED_VARIABLE) {
        return NCELL_FAIL(
            error, bad,
            "a name follows a value; numbers are in SI, with no unit, and a product needs its *");
    }
    if (*formula->stranger) {
        return NCELL_FAIL(error, bad, "'%s' means nothing here; %s", formula->stranger,
                          formula->of_temperature
                              ? "a property is a formula of the temperature, T, in capitals"
                              : "formulas are of x, y, z and t");
    }
    if (failed || results != 1) {
        return NCELL_FAIL(error, bad, "%.200s",
                          results > 1 ? "write numbers with a decimal point, and no commas"
                                      : mupGetErrorMsg(formula->parser));
    }
    const bool *uses = formula->uses;
    const bool moves = uses[0] || uses[1] || uses[2];
    *value = moves || uses[3] ? (nearcell_value){0, evaluate, formula, !moves, !uses[3], 0}
                              : (nearcell_value){.constant = *values};
    return NEARCELL_OK;
}

void ncell_release_formula(ncell_formula *formula) {
    if (formula->parser) {
        mupRelease(formula->parser);
    }
}
