// The joints between bodies: the contacts of a model, by pair.
#ifndef NCELL_HEAT_GEOMETRY_JOINTS_H
#define NCELL_HEAT_GEOMETRY_JOINTS_H

typedef struct ncell_joint {
    int pair;          // a number for the two bodies
    int contact;       // among the model's
    double resistance; // over the spacing
} ncell_joint;

typedef struct ncell_joints {
    int count;
    ncell_joint *items; // in order of their pairs
} ncell_joints;

// 0 if the contact is perfect.
double ncell_joint_resistance(const ncell_joints *joints, int body, int other);

#endif
