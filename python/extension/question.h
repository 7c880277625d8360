// What a search is asked, from the arrays and settings that nearcell/_question.py lays out.
#ifndef EXTENSION_QUESTION_H
#define EXTENSION_QUESTION_H

#include "array.h"

typedef struct question {
    nearcell_points points;
    nearcell_options options;
    const operation *op;
} question;

// The question lasts until this returns.
typedef nearcell_status answerer(question *q, void *context);

nearcell_status ask(const operation *op, answerer *answer, void *context);

#endif
