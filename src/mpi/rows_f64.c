typedef double real;
#define ROW_LOOPS dnnb_mpi_rows_f64
#include "row_loops.h"
