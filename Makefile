# Each target installs what is missing, builds through a CMake preset and runs. docs/building.md has the details.
PREFIX ?= /usr/local
PROCESSES ?= 2

# A path reaches its recipe as it was typed. Make would expand a $ in it on the way.
override DATA := $(value DATA)
override TEXT := $(value TEXT)
export DATA TEXT

# $(call build,PRESET,TARGET,OPTIONS)
build = cmake --preset $(1) --log-level=WARNING $(3) $(CMAKE_ARGS) >/dev/null && cmake --build build/$(1) --target $(2)
# $(call only,PART): a build with no other part, so that it needs no other part's packages
only = $(foreach part,TESTS EXAMPLES BENCH,-DDNNB_BUILD_$(part)=$(if $(filter $(part),$(1)),ON,OFF))

.PHONY: all demo demo-resnet demo-gpt test test-campaign test-emulated bench bench-counts install package wheel lint clean
.PHONY: demo-autograd demo-mpi demo-resnet-mpi test-mpi bench-mpi bench-cblas
.PHONY: test-python test-python-oldest test-python-slow bench-finetune bench-models bench-training bench-llama
.PHONY: demo-lora bench-lora bench-quantized bench-fast bench-curves bench-sweep bench-report
.NOTPARALLEL:
.SILENT:
MAKEFLAGS += --no-print-directory

all:
	scripts/setup build
	$(call build,library,all)

demo:
	scripts/setup build examples $(if $(DATA),,data)
	$(call build,release,fashion_mnist,$(call only,EXAMPLES))
	build/release/examples/fashion_mnist $(ARGS) $(if $(DATA),-- "$$DATA")

demo-autograd:
	scripts/setup build examples
	$(call build,release,autograd,$(call only,EXAMPLES))
	build/release/examples/autograd

demo-resnet:
	scripts/setup build examples $(if $(DATA),,data)
	$(call build,release,fashion_mnist_resnet,$(call only,EXAMPLES))
	build/release/examples/fashion_mnist_resnet $(ARGS) $(if $(DATA),-- "$$DATA")

demo-gpt:
	scripts/setup build examples $(if $(TEXT),,text)
	$(call build,release,train_gpt,$(call only,EXAMPLES))
	build/release/examples/train_gpt $(ARGS) $(if $(TEXT),-- "$$TEXT")

demo-lora:
	scripts/setup build python $(if $(TEXT),,text)
	scripts/python run --with peft examples/finetune_lora.py $(ARGS) -- "$${TEXT:-/usr/share/games/fortunes/computers}"

test:
	scripts/setup build test
	$(call build,release,all,$(call only,TESTS))
	ctest --preset release $(ARGS)

test-campaign:
	scripts/setup build test $(if $(LINKED_ONLY),,campaign)
	$(call build,release,dnnb_campaign,$(call only,TESTS))
	build/release/tests/campaign/dnnb_campaign $(ARGS) \
	    $(if $(LINKED_ONLY),,.deps/*-onednn/lib/libdnnl.so.3 .deps/onednn-3.*/lib/libdnnl.so.3)

test-emulated:
	scripts/setup build emulators
	tests/emulated/run $(ARGS)

bench:
	scripts/setup build $(if $(PYTORCH)$(EIGEN),eigen)
ifdef PYTORCH
	bench/with-pytorch $(ARGS)
else
	$(call build,release,dnnb_bench,$(call only,BENCH) -DDNNB_BENCH_EIGEN=$(if $(EIGEN),ON,OFF))
	build/release/bench/dnnb_bench $(ARGS)
endif

bench-cblas:
	scripts/setup build openblas
	$(call build,release,dnnb_bench,$(call only,BENCH))
	build/release/bench/dnnb_bench $(or $(ARGS),^cblas)

bench-counts:
	scripts/setup build
	$(call build,release,dnnb_bench_counts,$(call only,BENCH))
	build/release/bench/dnnb_bench_counts

demo-mpi:
	scripts/setup build examples mpi $(if $(DATA),,data)
	$(call build,release,fashion_mnist_mpi,$(call only,EXAMPLES))
	scripts/mpi-local $(PROCESSES) build/release/examples/fashion_mnist_mpi $(ARGS) $(if $(DATA),-- "$$DATA")

demo-resnet-mpi:
	scripts/setup build examples mpi $(if $(DATA),,data)
	$(call build,release,fashion_mnist_resnet_mpi,$(call only,EXAMPLES))
	scripts/mpi-local $(PROCESSES) build/release/examples/fashion_mnist_resnet_mpi $(ARGS) $(if $(DATA),-- "$$DATA")

test-mpi:
	scripts/setup build test mpi
	$(call build,release,dnnb_test_mpi,$(call only,TESTS))
	ctest --preset release -L mpi $(ARGS)

bench-mpi:
	scripts/setup build mpi
	$(call build,release,dnnb_bench_mpi,$(call only,BENCH))
	scripts/mpi-local $(PROCESSES) build/release/bench/dnnb_bench_mpi $(ARGS)

test-python:
	scripts/setup build python
	scripts/python test $(ARGS)

test-python-oldest:
	scripts/setup build python
	scripts/python test-oldest $(ARGS)

test-python-slow:
	scripts/setup python
	scripts/python test-slow

bench-finetune:
	scripts/setup build python
	scripts/python run bench/python/finetune.py $(ARGS)

bench-models:
	scripts/setup build python
	scripts/python run bench/python/models.py $(ARGS)

bench-fast:
	scripts/setup build python
	scripts/python run bench/python/fast.py $(ARGS)

bench-lora:
	scripts/setup build python
	scripts/python run --with peft --with bitsandbytes bench/python/lora.py $(ARGS)

bench-quantized:
	scripts/setup build python
	scripts/python run --with onnx --with onnxruntime bench/python/quantized.py $(ARGS)

bench-curves:
	scripts/setup build python examples data text
	$(call build,release,fashion_mnist fashion_mnist_resnet train_gpt,$(call only,EXAMPLES))
	scripts/python run bench/python/curves.py $(ARGS)

bench-training:
	scripts/setup build python
	scripts/python run bench/python/training.py $(ARGS)

bench-sweep:
	scripts/setup build python
	scripts/python run bench/python/sweep.py $(ARGS)

bench-llama:
	scripts/setup build python
	$(call build,release,dnnb_bench_llama,$(call only,BENCH))
	scripts/python run bench/python/llama.py build/release/bench/dnnb_bench_llama $(ARGS)

# Each table runs one of the targets above, which installs and builds what it needs.
bench-report:
	scripts/setup build python
	python3 bench/report/main.py $(ARGS)

install: all
	cmake --install build/library --prefix "$(PREFIX)"

package: all
	cmake --build build/library --target package

wheel:
	scripts/setup build python
	scripts/python wheel

lint:
	scripts/setup build test examples mpi python clang lint
	scripts/lint

clean:
	rm -rf build
