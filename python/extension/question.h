// What a search is asked, from the arrays and settings that nearcell/_question.py lays out.
#ifndef EXTENSION_QUESTION_H
#define EXTENSION_QUESTION_H

#include "array.h"
#include "nearcell/cuda.h"

typedef struct question {
    nearcell_points points;
    nearcell_options options;
    const operation *op;
} question;

// The question lasts until this returns.
typedef nearcell_status answerer(question *q, void *context);

nearcell_status ask(const operation *op, answerer *answer, void *context);

// It points into itself and into the operation.
typedef struct gpu_question {
    nearcell_cuda_question asked;
    nearcell_points targets;
    nearcell_box box;
    const array *rest; // the inputs that follow the question's
} gpu_question;

// Reads only what is on the host. False if there are per-point radii, a rule or types.
bool pose_for_gpu(const operation *op, gpu_question *q);

#endif
