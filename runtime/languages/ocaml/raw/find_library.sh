# Writes the compiler's and the linker's flags for dune. The library is that of the bundle which holds this package, or
# the one that pkg-config knows, or else the one that `atenbind config` names.
set -e

library=atenbind

# dune runs this in a copy of the package.
set --
bundle=
if [ -n "${DUNE_SOURCEROOT:-}" ]; then
  bindings=$(realpath -m "$DUNE_SOURCEROOT/${PWD#"$INSIDE_DUNE"}/../..")
  # Stubs that were generated with this package have a library of their own.
  [ ! -e "$bindings/c/schemas.json" ] || set -- "$bindings"
  [ ! -e "$bindings/files.txt" ] || [ ! -e "$bindings/../../lib/lib$library.so" ] || bundle=${bindings%/*/*}
fi

# Prints a flag on each line. Both tools quote for the shell, and xargs undoes that.
ask() {
  if pkg-config --exists "$library" 2>/dev/null; then
    answer=$(pkg-config "$1" "$library") || exit
  elif command -v atenbind >/dev/null; then
    answer=$(atenbind config "$@") || exit
  else
    echo "cannot find lib$library: put atenbind on PATH, or a bundle's lib/pkgconfig in PKG_CONFIG_PATH" >&2
    exit 1
  fi
  printf '%s\n' "$answer" | xargs printf '%s\n'
}

if [ -n "$bundle" ]; then
  cflags=$(printf '%s\n' "-I$bundle/include/$library" "-I$bundle/include")
  libs=$(printf '%s\n' "-L$bundle/lib" "-Wl,-rpath,$bundle/lib" "-l$library")
else
  cflags=$(ask --cflags "$@")
  libs=$(ask --libs "$@")
fi

# Quotes each line for dune, after the changes of a sed script.
words() {
  echo "("
  printf '%s\n' "$1" "$2" | sed -e "$3" -e 's/[\\"]/\\&/g' -e 's/.*/"&"/'
  echo ")"
}

words -DAB_NO_FORM_CHECK "$cflags" '' >cflags.sexp
# dune gives libs.sexp to ocamlmklib, which hands each flag to a shell as it is, and to ocamlopt, which splits it at
# spaces and quotes the parts. So there a flag is escaped for that shell, with no space left in it. A flag that needed
# escapes means nothing to ocamlopt, which gets it again through -ccopt, its own way to a shell.
special='[ "'\''\\`$&|;<>()]'
escape="s/$special/\\\\&/g"
words '-Wl,-rpath,$ORIGIN/../lib' "$libs" "1b quote; $escape;"' s/\\ /"${IFS%??}"/g; :quote' >libs.sexp
words '' "$(printf '%s\n' "$libs" | sed -n "/$special/{$escape; s/^/-ccopt\n/p}")" '/^$/d' >ocamlopt.sexp
