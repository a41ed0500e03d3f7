! SPDX-License-Identifier: GPL-2.0
! Fills "inside" four times between marks, once by OpenMP's workers.
#include <memsamp/roi.h>

module arrays
  use iso_c_binding
  implicit none
  integer, parameter :: length = 1000
  integer(c_long), volatile, bind(c) :: outside(length), inside(length)
end module

program regions
  use arrays
  implicit none
  integer :: pass, i

  do pass = 1, 3
    MEMSAMP_ROI_BEGIN
    do i = 1, length
      inside(i) = i
    end do
    MEMSAMP_ROI_END
    do i = 1, length
      outside(i) = i
    end do
  end do

  ! Deep indentation must leave room for the macro on its line.
                                                            MEMSAMP_ROI_BEGIN
  !$omp parallel do num_threads(3)
  do i = 1, length
    inside(i) = i
  end do
  MEMSAMP_ROI_END

  !$omp parallel do num_threads(3)
  do i = 1, length
    outside(i) = i
  end do
end program
