CFLAGS ?= -O2 -Wall
override CPPFLAGS += -Iatenbind/include
# The first run path is for a shipped program, in a bundle's bin/, and the second for this folder.
override LDFLAGS += -Latenbind/lib -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN/atenbind/lib'
override LDLIBS += -latenbind

hello: hello.c

.PHONY: run
run: hello
	./hello
