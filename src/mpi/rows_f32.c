typedef float real;
#define ROW_LOOPS dnnb_mpi_rows_f32
#include "row_loops.h"
