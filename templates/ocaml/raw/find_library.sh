# Writes the compiler's and the linker's flags for dune.
set -e

ask() {
  if pkg-config --exists atenbind 2>/dev/null; then
    pkg-config "$1" atenbind
  elif command -v atenbind >/dev/null; then
    atenbind config "$1"
  else
    echo 'cannot find libatenbind: put atenbind on PATH, or set PKG_CONFIG_PATH="$(atenbind config --pkg-config-dir)"' >&2
    exit 1
  fi
}

# Both tools quote for the shell. xargs undoes that, and each word is then quoted for dune.
words() {
  echo "("
  printf '%s\n' "$1" | xargs printf '%s\n' | sed -e "$2" -e 's/[\\"]/\\&/g' -e 's/.*/"&"/'
  echo ")"
}

cflags=$(ask --cflags)
libs=$(ask --libs)
words "$cflags" '' >cflags.sexp
# OCaml hands linker flags to a shell once more.
words "$libs" 's|[^A-Za-z0-9_.,:=/-]|\\&|g' >libs.sexp
