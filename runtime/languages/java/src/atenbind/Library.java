package atenbind;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

// Finds the library, and checks that it is the one that these bindings were generated for.
@SuppressWarnings("restricted")
final class Library {
  private static final String FILE = "lib" + Forms.LIBRARY + ".so." + Raw.AB_ABI_VERSION;
  private static SymbolLookup symbols;

  private Library() {}

  // Not a static initialiser, whose failure would reach later callers as NoClassDefFoundError with no cause in view.
  static synchronized MemorySegment find(String name) {
    if (symbols == null) {
      symbols = open();
      try {
        check();
        Collector.start();
      } catch (RuntimeException failure) {
        symbols = null;
        throw failure;
      }
    }
    MemorySegment address = symbols.find(name).orElse(null);
    if (address == null) {
      throw unavailable("the library lacks " + name + ": generate and build both with one atenbind");
    }
    return address;
  }

  private static void check() {
    int found = Raw.ab_abi_version();
    if (found != Raw.AB_ABI_VERSION) {
      throw unavailable("the library has ABI version " + found + ", but these bindings need " + Raw.AB_ABI_VERSION
          + ": generate and build both with one atenbind");
    }
    Torch.checkForms("the Java module atenbind", String.join("", Forms.LINES));
  }

  private static SymbolLookup open() {
    Path beside = besideProgram();
    if (beside != null) {
      return load(beside);
    }
    try {
      return SymbolLookup.libraryLookup(FILE, Arena.global());
    } catch (IllegalArgumentException notOnTheLoadersPath) {
      String folder = ask("pkg-config", "--silence-errors", "--variable=libdir", Forms.LIBRARY);
      String file = folder != null ? folder + "/" + FILE : ask("atenbind", "config", "--library");
      if (file == null) {
        throw unavailable("cannot find " + FILE + ": put the jar in a bundle's bin or lib, that lib in "
            + "LD_LIBRARY_PATH, its pkgconfig in PKG_CONFIG_PATH, or atenbind on PATH");
      }
      return load(Path.of(file));
    }
  }

  private static SymbolLookup load(Path file) {
    try {
      return SymbolLookup.libraryLookup(file, Arena.global());
    } catch (IllegalArgumentException failure) {
      throw unavailable("cannot load " + file + ": ldd shows what it lacks");
    }
  }

  // In the bundle in whose bin, lib or share/atenbind/java the jar lies.
  private static Path besideProgram() {
    var source = Library.class.getProtectionDomain().getCodeSource();
    if (source == null || source.getLocation() == null || !source.getLocation().getProtocol().equals("file")) {
      return null;
    }
    try {
      Path code = Path.of(source.getLocation().toURI());
      for (String folder : new String[] {"../lib", "../../../lib"}) {
        Path file = (Files.isDirectory(code) ? code : code.getParent()).resolve(folder).resolve(FILE);
        if (Files.exists(file)) {
          return file;
        }
      }
      return null;
    } catch (URISyntaxException notAPath) {
      return null;
    }
  }

  // What the command prints, or null if it is missing or fails.
  private static String ask(String... command) {
    try {
      Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
      var answer = new String(process.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1);
      // pkg-config may put a backslash before each byte of one character.
      answer = command[0].equals("pkg-config") ? answer.replaceAll("(?s)\\\\(.)", "$1") : answer;
      answer = new String(answer.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8).stripTrailing();
      return process.onExit().join().exitValue() == 0 ? answer : null;
    } catch (IOException missing) {
      return null;
    }
  }

  private static TorchException unavailable(String cause) {
    return TorchException.of(ErrorKind.UNAVAILABLE, "atenbind", cause);
  }

  // On x86-64 and AArch64 Linux an int takes the register or stack slot that a long would, so each letter is l or d.
  static MethodHandle downcall(char result, String parameters) {
    var layouts = new MemoryLayout[parameters.length()];
    for (int index = 0; index < layouts.length; index++) {
      layouts[index] = layout(parameters.charAt(index));
    }
    return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(layout(result), layouts));
  }

  private static MemoryLayout layout(char letter) {
    return letter == 'd' ? ValueLayout.JAVA_DOUBLE : ValueLayout.JAVA_LONG;
  }
}
