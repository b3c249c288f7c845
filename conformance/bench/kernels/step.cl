// The least work that still shows a launch that was lost, repeated or run out of order.
kernel void advance(global uint *state, uint input) {
    size_t i = get_global_id(0);
    state[i] = state[i] * 3 + input;
}
