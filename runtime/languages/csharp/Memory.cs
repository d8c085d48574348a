using System.Runtime.InteropServices;

namespace Atenbind;

// Reads results.
internal static unsafe class Memory
{
    public static int GetInt(nint at) => *(int*)at;

    public static long GetLong(nint at) => *(long*)at;

    public static double GetDouble(nint at) => *(double*)at;

    public static Scalar GetScalar(nint at) => *(Scalar*)at;

    public static string CopyText(long address) => Marshal.PtrToStringUTF8((nint)address)!;

    public static string TakeText(long address)
    {
        string text = CopyText(address);
        Raw.ab_list_free((nint)address);
        return text;
    }

    // Takes the addresses at which C left the list's start and its length.
    public static T[] TakeList<T>(nint start, nint length, int size, Func<nint, T> read)
    {
        var items = new T[GetInt(length)];
        for (int index = 0; index < items.Length; index++)
        {
            items[index] = read(*(nint*)start + (nint)size * index);
        }
        Raw.ab_list_free(*(nint*)start);
        return items;
    }
}
