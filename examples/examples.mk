# The same network in seven languages. Everything that they compile goes under build/.
.PHONY: example-c example-ocaml example-rust example-go example-lua example-java example-csharp lint-languages
.PHONY: jdk dotnet dist-java dist-csharp managed-add

WITH_LIBRARY = PKG_CONFIG_PATH="$$($(BIN)/atenbind config --pkg-config-dir)"
# Go's cache is keyed by this variable, and not by what pkg-config prints.
FOR_GO = $(WITH_LIBRARY) CGO_LDFLAGS="$$($(BIN)/atenbind config --libs)"
CARGO_FLAGS = --quiet --manifest-path examples/rust/Cargo.toml --target-dir build/rust

example-c: build
	@mkdir -p build/c
	$(CC) -std=c99 examples/c/train.c $$($(BIN)/atenbind config --cflags --libs) -o build/c/train
	build/c/train

# dune finds a library among the projects below its root, so the root is a folder of links to both.
example-ocaml: build
	@mkdir -p build/ocaml
	@ln -sfn ../../generated/ocaml build/ocaml/atenbind
	@ln -sfn ../../examples/ocaml build/ocaml/example
	$(WITH_LIBRARY) DUNE_BUILD_DIR="$(CURDIR)/build/ocaml-build" \
	  dune exec --root build/ocaml --no-print-directory example/train.exe

example-rust: build
	$(WITH_LIBRARY) cargo run $(CARGO_FLAGS)

example-go: build
	$(FOR_GO) sh -c 'cd examples/go && go run .'

example-lua: build
	$(BIN)/atenbind generate --templates examples/lua/luajit -o build/lua
	$(WITH_LIBRARY) LUA_PATH='build/lua/luajit/?.lua' luajit examples/lua/train.lua

# These two install their tools from conda-forge, unless PATH has them. .NET 8 is the oldest that the package supports.
WITH_JAVA = PATH="$(CURDIR)/build/jdk/lib/jvm/bin:$$PATH"
WITH_DOTNET = PATH="$(CURDIR)/build/dotnet/lib/dotnet:$$PATH"
DOTNET = $(WITH_DOTNET) ArtifactsPath="$(CURDIR)/build/csharp" Configuration=Release TreatWarningsAsErrors=true \
  DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false \
  DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false dotnet
JAR = build/java/atenbind.jar
DIST ?= dist

jdk:
	@$(WITH_JAVA) javac --release 22 -version > /dev/null 2>&1 || $(CONDA_CREATE) "$(CURDIR)/build/jdk" openjdk=25

dotnet:
	@$(DOTNET) --list-sdks 2> /dev/null | grep -qE '^([89]|[1-9][0-9])\.' || \
	  $(CONDA_CREATE) "$(CURDIR)/build/dotnet" dotnet-sdk=8

$(JAR): $(wildcard generated/java/build.sh generated/java/src/atenbind/*.java) | jdk
	@mkdir -p $(@D)
	$(WITH_JAVA) sh generated/java/build.sh $@ -Xlint:all -Xdoclint:all,-missing -Werror

example-java: build $(JAR)
	$(WITH_LIBRARY) $(WITH_JAVA) java --enable-native-access=ALL-UNNAMED -cp $(JAR) examples/java/Train.java

example-csharp: build dotnet
	$(WITH_LIBRARY) $(DOTNET) run --project examples/csharp

# The programs of benchmarks/managed.py, and the paths of what runs them.
managed-add: $(JAR) dotnet
	$(WITH_JAVA) javac -cp $(JAR) -d build/managed-benchmarks benchmarks/managed_add/java/Add.java
	$(DOTNET) build --verbosity quiet benchmarks/managed_add/csharp
	$(WITH_JAVA) sh -c 'command -v java'
	$(WITH_DOTNET) sh -c 'command -v dotnet'

dist: dist-java dist-csharp

dist-java: .venv/installed $(JAR)
	@mkdir -p $(DIST)
	name=$(DIST)/atenbind-$$($(BIN)/python -c 'import atenbind; print(atenbind.__version__)') && cp $(JAR) $$name.jar && \
	  $(WITH_JAVA) jar --create --file $$name-sources.jar -C generated/java/src .

dist-csharp: dotnet
	$(DOTNET) pack --verbosity quiet --output $(DIST) generated/csharp

lint-languages: build $(JAR) dotnet
	for file in $$(git ls-files '*.rs' ':!generated'); do \
	  rustfmt --edition 2021 --config-path runtime/languages/rust < $$file | diff -u $$file - || exit; \
	done
	$(WITH_LIBRARY) cargo clippy $(CARGO_FLAGS) --package atenbind --package train -- --deny warnings
	! gofmt -l $$(git ls-files '*.go') | grep .
	$(FOR_GO) sh -c 'cd examples/go && go vet . atenbind/...'
	$(BIN)/clang-format --dry-run --Werror $$(git ls-files '*.java' ':!generated')
	$(DOTNET) format whitespace --folder --verify-no-changes --include $$(git ls-files '*.cs' ':!generated')
