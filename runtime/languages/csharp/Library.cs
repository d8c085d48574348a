using System.ComponentModel;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;

[assembly: DisableRuntimeMarshalling]

namespace Atenbind;

// Finds the library, and checks that it is the one that these bindings were generated for.
internal static class Library
{
    private static readonly string FileName = $"lib{Forms.Library}.so.{Raw.AB_ABI_VERSION}";
    private static readonly object Loading = new();
    private static nint library;

    // Not a static constructor, which would wrap a failure in TypeInitializationException. The checks come back here.
    public static nint Load()
    {
        lock (Loading)
        {
            if (library == 0)
            {
                library = Open();
                try
                {
                    Check();
                    Collector.Start();
                }
                catch
                {
                    library = 0;
                    throw;
                }
            }
            return library;
        }
    }

    public static nint Bind(ref nint function, string name) =>
        function != 0 ? function : function = NativeLibrary.GetExport(Load(), name);

    private static void Check()
    {
        int found = Raw.ab_abi_version();
        if (found != Raw.AB_ABI_VERSION)
        {
            throw Unavailable($"the library has ABI version {found}, but these bindings need {Raw.AB_ABI_VERSION}: "
                + "generate and build both with one atenbind");
        }
        Torch.CheckForms("the .NET package Atenbind", Forms.Lines);
    }

    private static nint Open()
    {
        string? bundle = typeof(Library).Assembly.GetCustomAttributes<AssemblyMetadataAttribute>()
            .FirstOrDefault(entry => entry.Key == "BundleLibraries")?.Value;
        foreach (string? folder in new[] { Path.Combine(AppContext.BaseDirectory, "../lib"), bundle })
        {
            if (folder is not null && File.Exists(Path.Combine(folder, FileName)))
            {
                return NativeLibrary.Load(Path.Combine(folder, FileName));
            }
        }
        if (NativeLibrary.TryLoad(FileName, out nint found))
        {
            return found;
        }
        string? file = Ask("pkg-config", "--silence-errors", "--variable=libdir", Forms.Library) is string libdir
            ? Path.Combine(libdir, FileName)
            : Ask("atenbind", "config", "--library");
        return NativeLibrary.Load(file ?? throw Unavailable($"cannot find {FileName}: put the program in a bundle's "
            + "bin, its lib in LD_LIBRARY_PATH, its pkgconfig in PKG_CONFIG_PATH, or atenbind on PATH"));
    }

    // What the command prints, or null if it is missing or fails.
    private static string? Ask(string command, params string[] arguments)
    {
        try
        {
            using var process = Process.Start(new ProcessStartInfo(command, arguments)
            {
                RedirectStandardOutput = true,
                StandardOutputEncoding = Encoding.Latin1,
            })!;
            string answer = process.StandardOutput.ReadToEnd().TrimEnd('\n');
            process.WaitForExit();
            // pkg-config may put a backslash before each byte of one character.
            answer = command == "pkg-config" && answer.Contains('\\') ? Regex.Replace(answer, @"\\(.)", "$1") : answer;
            return process.ExitCode == 0 ? Encoding.UTF8.GetString(Encoding.Latin1.GetBytes(answer)) : null;
        }
        catch (Win32Exception)
        {
            return null;
        }
    }

    private static TorchException Unavailable(string cause) => TorchException.Of(ErrorKind.Unavailable, "atenbind", cause);
}
