; A local array that is used at one type stays typed, and its index is counted in elements.
@tile = internal addrspace(3) global [8 x [9 x float]] undef, align 4

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) !kernel_arg_name !0 {
entry:
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %from = getelementptr float, ptr addrspace(1) %in, i64 %id
  %value = load float, ptr addrspace(1) %from, align 4
  %row = getelementptr [9 x float], ptr addrspace(3) @tile, i64 %id
  %cell = getelementptr i8, ptr addrspace(3) %row, i64 4
  store float %value, ptr addrspace(3) %cell, align 4
  call spir_func void @_Z7barrierj(i32 1)
  br label %loop

loop:
  %walker = phi ptr addrspace(3) [ @tile, %entry ], [ %later, %loop ]
  %sum = phi float [ 0.000000e+00, %entry ], [ %more, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %item = load float, ptr addrspace(3) %walker, align 4
  %more = call float @llvm.fmuladd.f32(float %item, float 2.000000e+00, float %sum)
  %later = getelementptr i8, ptr addrspace(3) %walker, i64 36
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %end, label %loop

end:
  store float %more, ptr addrspace(1) %out, align 4
  ret void
}

!0 = !{!"out", !"in", !"n"}
