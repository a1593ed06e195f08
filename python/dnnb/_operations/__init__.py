"""The functions on arrays, in one module for each public header.

A forward function returns `out`, or without it a new array from the library of its first input.
"""
