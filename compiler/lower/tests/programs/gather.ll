; Scalars that were loaded from one variable and stored in another come back as a vector.
define spir_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %one = alloca i32, align 4
  %pair = alloca <2 x i32>, align 8
  store i32 %x, ptr %one, align 4
  %copy = load i32, ptr %one, align 4
  store i32 %copy, ptr %pair, align 8
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 7, ptr %second, align 4
  %both = load <2 x i32>, ptr %pair, align 8
  store <2 x i32> %both, ptr addrspace(1) %out, align 8
  ret void
}
