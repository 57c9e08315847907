// The hand-written parts of the value types. Native.cs has the generated structs and enums.

using System;
using System.Runtime.InteropServices;
using System.Text;
using static Townsfolk.Native;

namespace Townsfolk
{
    /// <summary>The flags of a person or a vehicle. Native.cs describes each TF_FLAG_ constant.</summary>
    [Flags]
    public enum Traits : uint
    {
        None = 0,
        Player = TF_FLAG_PLAYER,
        Hosted = TF_FLAG_HOSTED,
        Indoors = TF_FLAG_INDOORS,
        Dead = TF_FLAG_DEAD,
        Seated = TF_FLAG_SEATED,
        Siren = TF_FLAG_SIREN,
        StandIn = TF_FLAG_STAND_IN,
        StandInPassenger = TF_FLAG_STAND_IN_PASSENGER,
        LeftIndicator = TF_FLAG_LEFT_INDICATOR,
        RightIndicator = TF_FLAG_RIGHT_INDICATOR,
        Headlights = TF_FLAG_HEADLIGHTS,
        Looking = TF_FLAG_LOOKING,
    }

    public partial struct Vec3
    {
        public Vec3(float x, float y, float z = 0) { X = x; Y = y; Z = z; }
    }

    /// <summary>Short text that is stored inside a struct, as UTF-8 that ends in a 0.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct Word
    {
        // Tests.cs checks that this is the header's TF_WORD.
        const int Size = 64;
        fixed byte bytes[Size];

        /// <summary>Whether the word equals the text. Comparing it with ASCII text allocates nothing.</summary>
        public bool Is(string text)
        {
            fixed (byte* own = bytes)
            {
                for (int at = 0; at < text.Length; at++)
                {
                    if (text[at] > 127) return ToString() == text;
                    if (at == Size - 1 || own[at] != text[at]) return false;
                }
                return own[text.Length] == 0;
            }
        }

        public override string ToString()
        {
            fixed (byte* own = bytes) return NativeText.Decode(own);
        }
    }

    /// <summary>A string copied to unmanaged memory for one call, as UTF-8 that ends in a 0. Null stays null.</summary>
    unsafe struct NativeText : IDisposable
    {
        readonly byte* bytes;

        public NativeText(string text)
        {
            bytes = null;
            if (text == null) return;
            int length = Encoding.UTF8.GetByteCount(text);
            bytes = (byte*)Marshal.AllocHGlobal(length + 1);
            fixed (char* characters = text) Encoding.UTF8.GetBytes(characters, text.Length, bytes, length);
            bytes[length] = 0;
        }

        public static implicit operator byte*(NativeText text) => text.bytes;

        public void Dispose() => Marshal.FreeHGlobal((IntPtr)bytes);

        /// <summary>Reads UTF-8 that ends in a 0.</summary>
        public static string Decode(byte* first)
        {
            int length = 0;
            while (first[length] != 0) length++;
            return Encoding.UTF8.GetString(first, length);
        }
    }
}
