"""One module for each public header: its autograd nodes, its public functions, and its translations for backend().

The public functions keep dnnb's rules, and raise where dnnb refuses.
"""
