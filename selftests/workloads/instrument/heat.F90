! SPDX-License-Identifier: GPL-2.0
! Array expressions, an allocation and a select case.
program heat
  implicit none
  real(8), allocatable :: plate(:, :)
  integer :: step

  allocate(plate(20, 20), source=0d0)
  do step = 1, 12
    select case (mod(step, 6))
    case (0); plate(1, :) = step
    case (1); plate(:, 1) = 2 * step
    case (2); plate(20, :) = plate(1, :)
    case (3); plate = transpose(plate)
    case (4); plate(10, 10) = maxval(plate)
    case (5); plate(:, 20) = sum(plate, 1) / 20
    end select
    plate(2:19, 2:19) = (plate(1:18, 2:19) + plate(3:20, 2:19) + &
                         plate(2:19, 1:18) + plate(2:19, 3:20)) / 4
  end do
  print '(f12.5)', sum(plate)
end program
