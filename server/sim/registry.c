#include "sim/pbf/solver.h"
#include "sim/pool/solver.h"
#include "sim/sim.h"
#include "sim/smear/solver.h"
#include "sim/spring/solver.h"
#include "sim/strands/solver.h"

#include <assert.h>

static const sim_solver *const SOLVERS[] = {
    &PBF_SOLVER, &SPRING_SOLVER, &POOL_SOLVER, &SMEAR_SOLVER, &STRANDS_SOLVER,
};

const sim_solver *sim_find_solver(const kind_table *kind) {
    for (size_t i = 0; i < COUNT_OF(SOLVERS); i++)
        if (SOLVERS[i]->kind == kind)
            return SOLVERS[i];
    assert(!"every kind has a solver");
    return NULL;
}
