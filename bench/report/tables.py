"""The tables of docs/performance.md, and the make target that prints each.

Cases and turns are chosen so that all of them take about half an hour on two cores.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    target: str  # with its variables, except ARGS
    arguments: str = ""
    lists_slower: bool = True  # the page has a list of its cases where dnnb is slower than a peer
    shows_cases: bool = True  # or else the page has only the last table that the benchmark prints

    @property
    def is_dnnb_bench(self) -> bool:
        """That program prints summaries as its table, and writes its cases to a CSV file."""
        return self.target.split()[0] == "bench"

    def command(self, *more_arguments: str) -> list[str]:
        return ["make", *self.target.split(), "ARGS=" + " ".join([self.arguments, *more_arguments]).strip()]


TABLES = {
    "products": Table("bench PYTORCH=1", "--seconds 0.08 ^matmul ^half ^int8 ^overhead ^types/matmul ^contraction"),
    "layers": Table("bench PYTORCH=1", "--seconds 0.08 ^softmax ^types/softmax ^copy ^linear ^transformer"),
    "vision": Table("bench PYTORCH=1", "--seconds 0.08 ^vision"),
    "framework": Table("bench PYTORCH=1", "--seconds 0.08 ^recurrent ^resampling ^maths ^gathering"),
    "training": Table("bench-training", "--turns 4"),
    "models": Table("bench-models", "--turns 4 4x4 generate minilm fine-tune/.+/bf16 distilbert/f32 resnet mobilenet"),
    "workloads": Table("bench-models", "--turns 4 ^workload"),
    "llama": Table("bench-llama", "--turns 4 --tokens 4x128"),
    "fast-products": Table("bench", "--seconds 0.08 ^fast", lists_slower=False),
    "fast-models": Table("bench-fast", "--turns 4", lists_slower=False),
    "fast-llama": Table("bench-llama", "--fast --turns 4 --tokens 4x128", lists_slower=False),
    "quantized": Table("bench-quantized", lists_slower=False, shows_cases=False),
    "lora": Table("bench-lora", lists_slower=False),
    "sweep": Table("bench-sweep", "--worst 0", lists_slower=False),
    "cblas": Table("bench-cblas", "--seconds 0.08 ^cblas", lists_slower=False, shows_cases=False),
    "counts": Table("bench-counts", lists_slower=False),
    "mpi": Table("bench-mpi", lists_slower=False),
}

# The chart shows these tables' cases. It is drawn only when one run has them all, so that one caption is true of it.
CHARTED = "products", "layers"
