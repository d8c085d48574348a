# Builds an operator library and its bindings, then calls it from C and from Python.
PYTHON ?= python3
BUILD ?= build
ATENBIND = $(PYTHON) -m atenbind
TORCH = $(shell $(ATENBIND) config $(BUILD)/bindings --libtorch-dir)

.PHONY: run
run: $(BUILD)/main $(BUILD)/libmylib.so
	$(BUILD)/main $(BUILD)/libmylib.so
	$(PYTHON) main.py $(BUILD)

$(BUILD)/libmylib.so: scale.cpp $(BUILD)/main
	$(CXX) -std=c++20 -shared -fPIC $(CXXFLAGS) $< -o $@ -I"$(TORCH)/include" -L"$(TORCH)/lib" -ltorch_cpu -lc10

$(BUILD)/main: main.c declarations.yaml atenbind.toml
	$(ATENBIND) generate -o $(BUILD)/bindings
	$(ATENBIND) build $(BUILD)/bindings
	$(CC) -std=c99 $(CFLAGS) $< -o $@ $$($(ATENBIND) config $(BUILD)/bindings --cflags --libs)
