"""The keyword arguments, for type checkers. They are the fields of the C structs, and have their defaults."""

from typing import Literal, TypedDict

ActivationName = Literal["none", "relu", "gelu_erf", "gelu_tanh", "silu", "tanh", "sigmoid"]
Reduction = Literal["none", "sum", "mean"]
Route = Literal["auto", "onednn", "own"]


class Common(TypedDict, total=False):
    threads: int
    route: Route | None


class Blend(Common, total=False):
    alpha: float
    beta: float


class Product(Blend, total=False):
    beta_da: float
    beta_db: float


class Matmul(Product, total=False):
    transpose_a: bool
    transpose_b: bool
    flatten: bool
    axis_a: int
    axis_b: int


class Contract(Product, total=False):
    range_begin: int
    range_end: int
    use_range: bool


class Linear(Common, total=False):
    activation: ActivationName
    beta: float
    beta_dx: float
    beta_dw: float
    beta_dbias: float


class Activation(Blend, total=False):
    beta_dx: float


class Softmax(Blend, total=False):
    beta_dx: float
    scale: float
    mode: Literal["axis", "instance", "channel"]
    axis: int
    zero_masked_rows: bool
    causal: bool
    causal_offset: int


class LayerNorm(Common, total=False):
    epsilon: float
    axis: int
    rms: bool
    beta: float
    beta_dx: float
    beta_dweight: float
    beta_dbias: float


class CrossEntropy(Blend, total=False):
    beta_dlogits: float
    label_smoothing: float
    ignore_index: int
    axis: int
    reduction: Reduction


class Attention(Common, total=False):
    scale: float
    causal: bool
    causal_offset: int
    beta_dq: float
    beta_dk: float
    beta_dv: float
