# Builds an operator library and its bindings, then calls it from C and from Python.
PYTHON ?= python3
BUILD ?= build
ATENBIND = $(PYTHON) -m atenbind
TORCH = $(shell $(PYTHON) -c 'import importlib.util as u; print(*u.find_spec("torch").submodule_search_locations)')

.PHONY: run
run: $(BUILD)/main $(BUILD)/libmylib.so
	$(BUILD)/main $(BUILD)/libmylib.so
	$(PYTHON) main.py $(BUILD)

$(BUILD)/libmylib.so: scale.cpp
	mkdir -p $(BUILD)
	$(CXX) -std=c++20 -shared -fPIC $(CXXFLAGS) $< -o $@ -I"$(TORCH)/include" -L"$(TORCH)/lib" -ltorch_cpu -lc10

$(BUILD)/main: main.c declarations.yaml
	$(ATENBIND) generate declarations.yaml -o $(BUILD)/bindings --target c,python
	$(ATENBIND) build $(BUILD)/bindings
	$(CC) -std=c99 $(CFLAGS) $< -o $@ $$($(ATENBIND) config $(BUILD)/bindings --cflags --libs)
