"""Frozen quantized layers under PyTorch. Each module uses only those before it:

packed     the packed copy, and the handle by which operators find it
product    the custom operators, and the product that chooses among them
weight     the read-only tensor that stands for a packed copy
state      the stored format
layer      what a linear layer becomes
model      quantize() and dequantize()
"""
