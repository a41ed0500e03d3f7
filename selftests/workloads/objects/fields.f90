! SPDX-License-Identifier: GPL-2.0
! An allocatable array of a derived type, and a module's own array of it.
module mesh
  implicit none
  type :: node
    real(8) :: heat
    integer :: rank
    real(8) :: never
  end type
  type(node) :: fixed(1000)
contains
  subroutine warm(nodes, n)
    integer, intent(in) :: n
    type(node), intent(inout) :: nodes(n)
    integer :: i
    do i = 1, n
      nodes(i)%heat = i
    end do
  end subroutine

  function total(nodes, n)
    integer, intent(in) :: n
    type(node), intent(in) :: nodes(n)
    real(8) :: total
    integer :: i
    total = 0
    do i = 1, n
      total = total + nodes(i)%heat
    end do
  end function
end module

program fields
  use mesh
  implicit none
  type(node), allocatable :: nodes(:)
  integer, volatile :: n = 1000
  integer :: i
  allocate(nodes(n)) ! nodes
  call warm(nodes, n)
  call warm(fixed, n)
  do i = 1, n
    nodes(i)%rank = i
  end do
  print *, total(nodes, n) + total(fixed, n), nodes(n)%rank
  deallocate(nodes)
end program
