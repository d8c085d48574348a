# Compiles the module into a jar, with JDK 22 or later: sh build.sh atenbind.jar [FURTHER JAVAC OPTIONS]
set -eu
jar=${1:?name the jar to write, as in: sh build.sh atenbind.jar}
shift
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
# The -J options halve the compiler's own use of the processor.
find "$(dirname "$0")/src/" -name '*.java' \
  -exec javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC --release 22 -parameters "$@" -d "$classes" {} +
jar --create --file "$jar" -C "$classes" .
