/* What dnnb/mpi.h takes from MPI. The real type differs between MPI libraries, which is no change of dnnb's. */
typedef struct foreign_comm *MPI_Comm;
