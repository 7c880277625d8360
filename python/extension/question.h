// What a search is asked, from the arrays and settings that nearcell/_question.py lays out.
#ifndef EXTENSION_QUESTION_H
#define EXTENSION_QUESTION_H

#include "array.h"

// The options point into it, so it must not move. Release it even if posing has failed.
typedef struct question {
    nearcell_points points, targets;
    nearcell_options options;
    void *memory;
} question;

nearcell_status pose_question(question *q, const operation *op);
void release_question(question *q);

#endif
