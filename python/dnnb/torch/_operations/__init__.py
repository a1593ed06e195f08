"""One module for each public header: its custom operators, its public functions, and its kernels for ATen's operators.

The public functions keep dnnb's rules, and raise where dnnb refuses.
"""
