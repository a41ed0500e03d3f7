! SPDX-License-Identifier: GPL-2.0
! A module procedure with an OpenMP region, and an external one.
module solver
contains
  subroutine relax(a)
    real :: a(:)
    integer :: i
    !$omp parallel do
    do i = 1, size(a)
      a(i) = a(i) / 2 + 1
    end do
  end subroutine
end module

subroutine rescale(x)
  real :: x
  x = x * 3
end subroutine

program main
  use solver
  real :: a(1000) = 1
  call relax(a)
  call rescale(a(1))
  print *, a(1)
end program
