// The structs of townsfolk.h, field for field. That says what each means.

using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Townsfolk
{
    public enum Status { Ok, Nothing, Null, Stale, Invalid, TooSmall, Content, Full, Save, Load, Stopped, Panic }

    public enum Level { Error = 1, Warning, Detail }

    public enum Answer { Done, Yes, No, Blocked, Failed }

    public enum Tier { Near, Mid, Far, Unloaded }

    public enum Awareness { Neutral, Curious, Suspicious, Alert }

    public enum Axes { Town, Unreal, Unity, Godot }

    [Flags]
    public enum Traits : uint { None = 0, Player = 1, Hosted = 2, Indoors = 4, Dead = 8, Seated = 16, Siren = 32, StandIn = 64 }

    [StructLayout(LayoutKind.Sequential)]
    public struct Vec3
    {
        public float X, Y, Z;

        public Vec3(float x, float y, float z = 0) { X = x; Y = y; Z = z; }
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct TownPose
    {
        public Vec3 Position, Velocity;
        public float Heading;
        public Vec3 PreviousPosition;
        public float PreviousHeading;
        public uint Teleports;
    }

    /// <summary>Text within a struct. Comparing it with ASCII makes no garbage.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct Word
    {
        const int Size = 64;
        fixed byte bytes[Size];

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
            fixed (byte* own = bytes) return Text(own);
        }

        internal static string Text(byte* first)
        {
            int length = 0;
            while (first[length] != 0) length++;
            return Encoding.UTF8.GetString(first, length);
        }
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Request
    {
        public ulong Agent;
        public uint Number, Revision;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct TownEvent
    {
        internal uint Size, Reserved;
        public ulong Tick, Agent, Cause, Ticket;
        public Request Request;
        public Word Kind, Subject, Detail, Outcome;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Person
    {
        internal uint Size;
        public Traits Traits;
        public ulong Id, GameTag, Aboard;
        public TownPose Pose;
        public Tier Tier;
        public Awareness Awareness;
        public float Health;
        public Vec3 Target;
        public float WantedSpeed;
        public uint Revision;
        public Word Task, Phase, Cue, Model;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Vehicle
    {
        internal uint Size;
        public Traits Traits;
        public ulong Id, GameTag, Driver;
        public TownPose Pose;
        public Tier Tier;
        public float Steering, Throttle, Brake, Handbrake;
        internal uint Reserved;
        public Word Model;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Move
    {
        internal uint Size, Reserved;
        public ulong Id;
        public TownPose Pose;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct FrameInfo
    {
        internal uint Size;
        public float Blend;
        public ulong Tick;
        public double Seconds;
        public uint Day, TimeOfDay, People, Vehicles;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct TownOptions
    {
        public uint Size, Workers;
        public ulong Seed, Save;
        public uint IsBackground, History;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct Spawn
    {
        public uint Size;
        public Vec3 Position;
        public float Heading;
        public uint IsPlayer;
        public ulong GameTag;
        [MarshalAs(UnmanagedType.LPUTF8Str)] public string Name, Archetype, Behaviour;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct VehicleSpawn
    {
        public uint Size;
        public Vec3 Position;
        public float Heading;
        public uint IsHosted;
        public ulong GameTag;
        [MarshalAs(UnmanagedType.LPUTF8Str)] public string Model, Name;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct PoseReport
    {
        public uint Size;
        public Vec3 Position, Velocity;
        public float Heading;
        public ulong Agent;
        public uint Revision, Given;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct NativeBuffer
    {
        public IntPtr Data;
        public UIntPtr Capacity, Length;
    }
}
