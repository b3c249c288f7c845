; A loaded number is itself the position in a local array.
define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %table) {
  %index = load i32, ptr addrspace(1) %out, align 4
  %place = getelementptr i32, ptr addrspace(3) %table, i32 %index
  %value = load i32, ptr addrspace(3) %place, align 4
  store i32 %value, ptr addrspace(1) %out, align 4
  ret void
}
