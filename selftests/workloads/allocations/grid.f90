! SPDX-License-Identifier: GPL-2.0
module grids
  integer(2), allocatable :: grid(:)
contains
  subroutine make_grid()
    allocate(grid(131072))
  end subroutine
end module

subroutine use_grid()
  use grids
  integer :: i
  do i = 1, size(grid), 512
    grid(i) = 1
  end do
end subroutine

program main
  use grids
  call make_grid()
  call use_grid()
end program
