subroutine start() bind(c)
  use mpi
  integer :: error
  call MPI_Init(error)
end subroutine

subroutine finish_request(request) bind(c)
  use mpi
  integer :: request, error
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
end subroutine

subroutine commit_type(datatype) bind(c)
  use mpi
  integer :: datatype, error
  call MPI_Type_commit(datatype, error)
end subroutine
