! SPDX-License-Identifier: GPL-2.0
! A Jacobi sweep on three OpenMP threads.
function relax(first) result(total) bind(c, name="workload_round")
  use iso_c_binding
  implicit none
  logical(c_bool), value :: first
  integer(c_int64_t) :: total
  integer, parameter :: n = 200
  real(8), save :: old(n, n), new(n, n)
  integer :: i, j

  if (first) old = reshape([(mod(i * 7, 13), i = 1, n * n)], [n, n])
  !$omp parallel do num_threads(3) private(i)
  do j = 2, n - 1
    do i = 2, n - 1
      new(i, j) = sqrt(old(i-1, j) + old(i+1, j) + old(i, j-1) + old(i, j+1))
    end do
  end do
  total = int(sum(new), c_int64_t)
end function
